//! Runs GPU kernels on CUDA or OpenCL, chosen at run time, from a binary that builds with no SDK.
//!
//! polykern reads each kernel's signature from the compiler, and refuses a wrong launch by name
//! before the driver sees it. [`Queue::run`] keeps every access of the kernel inside its memory.
//!
//! ```
//! use polykern::{Device, Grid, Source, args};
//!
//! let source = Source::portable(
//!     "saxpy.pk",
//!     "KERNEL void saxpy(GLOBAL float* y, GLOBAL const float* x, float a, uint n) {
//!          uint i = get_global_id(0);
//!          if (i < n) y[i] += a * x[i];
//!      }",
//! );
//! let device = Device::best()?;
//! let saxpy = device.compile(&source)?.kernel("saxpy")?;
//!
//! let queue = device.queue();
//! let x = queue.upload(&[1.0f32, 2.0, 3.0])?;
//! let y = queue.zeros::<f32>(3)?;
//! queue.run(&saxpy, Grid::cover(3), args![&y, &x, 2.0f32, 3u32])?;
//! assert_eq!(queue.download(&y)?, [2.0, 4.0, 6.0]);
//! # Ok::<(), polykern::Error>(())
//! ```
//!
//! Handles are cheap to clone, work from any thread, and keep alive what they need. So does work in
//! flight: anything may be dropped at any time, and no drop waits for the device.

// The derive names this crate as a program does.
#[cfg(test)]
extern crate self as polykern;

// Each folder imports only from those above it here.
mod threads;

#[doc(hidden)]
pub mod file;

mod caching;

mod ordering;

mod pooling;

mod devices;

mod memory;

mod images;

mod structs;

mod compiling;

mod launching;

mod graphs;

pub mod profile;

mod registry;

pub mod tune;

#[cfg(test)]
mod stand_in;

pub use bytemuck::{self, Pod, Zeroable};
#[cfg(feature = "half")]
pub use half::{bf16, f16};
pub use polykern_core::{
    Access, AddressSpace, Addressing, ArgInfo, ArgKind, Binary, Capability, DeviceInfo, DeviceKind,
    Diagnostic, DriverStatus, Error, ErrorKind, FieldInfo, Filter, GlobalInfo, ImageInfo,
    Interface, KernelInfo, KernelLimits, Language, MathMode, Place, Problem, RawBuffer, RawContext,
    RawQueue, Related, Result, Scalar, Severity, Type, Violation,
};
pub use polykern_formats::{Prebuilt, PrebuiltWriter};
#[cfg(feature = "host")]
pub use polykern_host::HostBackend;
pub use polykern_macros::Struct;
#[doc(inline)]
pub use polykern_project::{self as project, Project};
pub use polykern_source::Source;

pub use self::caching::{Cache, CacheUsage};
#[doc(hidden)]
pub use self::compiling::ArgName;
pub use self::compiling::{Compiler, KeptCheck, Kernel, Module, Origin, Safety};
pub use self::devices::{
    Device, Discovery, Event, FoundDevice, MissingBackend, Queue, discover, register_backend,
};
pub use self::graphs::{Graph, Node, Recorder};
pub use self::images::{Image, Image2d, Image3d, ImageLayout, Pixel, Sampler};
pub use self::launching::{
    Argument, Bytes, DevicePointer, DeviceQueue, Extent, Grid, Launcher, Local, Named, Null, Reach,
    Reaching, Untyped,
};
pub use self::memory::{Buffer, Download, HostBuffer};
pub use self::ordering::flush_drops;
pub use self::pooling::PoolStats;
pub use self::registry::{Progress, Registry, prebuild};
#[doc(hidden)]
pub use self::structs::derived;
pub use self::structs::{Struct, fields_of};
pub use self::threads::copiers::max_transfer_threads;
pub use self::tune::Tuner;

/// What a backend outside polykern implements, for [`register_backend`].
pub mod backend {
    pub use polykern_core::{
        ArgValue, Backend, Buffer, Command, Compiler, Device, Event, Graph, GridOrigin, Header,
        HostMemory, Kernel, Launch, Module, Queue, SamplerInfo, Unit, downcast,
    };
}

/// The same property-test cases on every run.
#[cfg(test)]
fn seeded_cases() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
