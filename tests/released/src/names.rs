//! What `polykern` passes on from other crates, where `cargo semver-checks` does not look.
#![expect(unused_imports, reason = "each of them has to compile")]

use polykern::backend::{
    ArgValue, Backend, Buffer, Command, Compiler, Device, Event, Graph, Header, HostMemory, Kernel,
    Launch, Module, Queue, SamplerInfo, Unit, downcast,
};
use polykern::project::{Arg, ArgType, KernelSpec, Param, Target, Value};
use polykern::{
    Access, AddressSpace, Addressing, ArgInfo, ArgKind, Binary, Capability, DeviceInfo, DeviceKind,
    DriverStatus, Error, ErrorKind, Filter, GlobalInfo, ImageInfo, Interface, KernelInfo,
    KernelLimits, Language, MathMode, Pod, Prebuilt, PrebuiltWriter, Project, RawBuffer,
    RawContext, RawQueue, Result, Scalar, Source, Type, Zeroable, bf16, bytemuck, f16,
};

/// The functions of the types that have moved to another crate since.
const _: fn() = || {
    let _: fn(&'static str) -> Result<Project> = Project::load;
    let _: fn(&Source, Language, &[KernelInfo]) -> String = Project::draft;
    let _: fn(&Project) -> &[KernelSpec] = Project::kernels;
    let _: fn(&Project) -> &[Param] = Project::params;
    let _: fn(&Project, &Target) -> Vec<Value> = Project::values_for;
    let _ = (Project::types, Project::files, Project::include_dirs, Project::standalone);
    let _: fn(&KernelSpec, &KernelInfo) -> Result<()> = KernelSpec::check;
    let _: for<'a> fn(&'a Param, &Target) -> &'a Value = Param::value_for;
    let _: fn(&Value) -> Option<i64> = Value::as_integer;
    let _: fn(&ArgType) -> Option<&Type> = ArgType::element;
    let _: fn(Language, Option<&str>) -> Target = Target::gpu;
    let _: fn(Option<&str>) -> Target = Target::hip;
    let _: fn(Vec<u8>) -> Result<Prebuilt> = Prebuilt::from_bytes;
    let _: fn(&'static str) -> Result<Prebuilt> = Prebuilt::file;
    let _: fn(PrebuiltWriter) -> Result<Prebuilt> = PrebuiltWriter::finish;
    let _ = (Prebuilt::as_bytes, Prebuilt::targets);
};
