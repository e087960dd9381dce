//! Files that release 0.1.0 wrote for the values here. They open whole, and are written the same.

use polykern_core::safety::{Check, Formula, Input, Operation, SafeForm};
use polykern_core::{
    Access, AddressSpace, ArgInfo, ArgKind, Binary, GlobalInfo, Interface, KernelInfo, Language,
    MathMode, Problem, Result, Scalar, Type,
};
use polykern_formats::{CacheKey, Prebuilt, PrebuiltWriter, Proofs, SafeBinary};
use polykern_source::Source;

const ENTRY: &[u8] = include_bytes!("samples/every-field-v1.pkc");
const PREBUILT: &[u8] = include_bytes!("samples/every-setting-v1.pkb");

/// An interface that sets every field, and has every variant of every enum.
fn interface() -> Interface {
    use ArgKind::*;

    let mut full = ArgInfo::default();
    (full.name, full.declared_type) = (Some("x".into()), Some("const real*".into()));
    (full.element_size, full.size) = (Some(4), Some(8));
    let mut args = vec![full];
    let mut add = |set: &dyn Fn(&mut ArgInfo)| {
        args.push(ArgInfo::default());
        set(args.last_mut().unwrap());
    };
    add(&|arg| arg.is_const = true);
    add(&|arg| arg.is_restrict = true);
    add(&|arg| arg.is_volatile = true);
    for kind in [Value, Pointer, Local, Image2d, Image3d, Texture, Surface, Sampler, DeviceQueue] {
        add(&|arg| arg.kind = kind);
    }
    for space in
        [AddressSpace::Global, AddressSpace::Constant, AddressSpace::Local, AddressSpace::Private]
    {
        add(&|arg| arg.address_space = space);
    }
    for access in [Access::ReadOnly, Access::WriteOnly, Access::ReadWrite] {
        add(&|arg| arg.access = Some(access));
    }
    let scalars = {
        use Scalar::*;
        [Bool, I8, U8, I16, U16, I32, U32, I64, U64, F16, Bf16, F32, F64].map(Type::Scalar)
    };
    let others = [Type::Vector(Scalar::F32, 3), Type::Struct("Body".into()), Type::Void];
    for element in scalars.iter().chain(&others) {
        add(&|arg| arg.element = element.clone());
    }

    let mut kernel = KernelInfo::default();
    (kernel.name, kernel.symbol) = ("ns::k<int>".into(), "_ZN2ns1kIiEEvv".into());
    kernel.aliases = vec!["ns::k<signed>".into()];
    kernel.attributes = vec!["reqd_work_group_size(8,4,2)".into()];
    (kernel.required_group_size, kernel.args) = (Some([8, 4, 2]), args);
    let mut global = GlobalInfo::default();
    (global.name, global.symbol) = ("ns::table".into(), "_ZN2ns5tableE".into());
    (global.size, global.address_space) = (64, AddressSpace::Constant);
    let mut interface = Interface::default();
    (interface.kernels, interface.globals) = (vec![kernel, KernelInfo::default()], vec![global]);
    interface
}

fn described_binary() -> Binary {
    let mut binary = Binary::new(b"code".into());
    (binary.interface, binary.log) = (Some(interface()), "a warning".into());
    binary
}

/// Sources that use all that a fingerprint covers, each with the language of its compiler.
fn sources() -> [(Source, Language); 6] {
    let text = "#include \"a.h\"\n#include <absent.h>\n#include \"b.h\"\n// \"Größe\"\t\\";
    let portable = || {
        let source = Source::portable("k.pk", text);
        source.header("a.h", "#include \"b.h\"").header("b.h", "#pragma once\nint b;")
    };
    [
        (portable(), Language::Cuda),
        (portable().math(MathMode::Fast), Language::Cuda),
        (portable().deterministic(), Language::OpenCl),
        (portable().define("TILE", 8).define("SQUARE(x)", "x * x").option("-w"), Language::OpenCl),
        (Source::cuda("k.cu", "native").instantiate("k<int>").option("-lineinfo"), Language::Cuda),
        (Source::opencl("k.cl", "native"), Language::OpenCl),
    ]
}

fn key() -> CacheKey {
    "5".repeat(64).parse().unwrap()
}

#[test]
fn a_cache_entry_keeps_every_field() {
    assert_eq!(key().decode(ENTRY).unwrap(), described_binary());
    assert_eq!(key().encode(&described_binary()), ENTRY);
}

#[test]
fn build_options_are_kept_under_their_name() {
    let mut binary = Binary::default();
    binary.build_options = Some("-w".into());
    let entry = key().encode(&binary);
    assert!(entry.ends_with(br#""build_options":"-w"}"#));
    assert_eq!(key().decode(&entry).unwrap(), binary);
}

#[test]
fn a_prebuilt_file_finds_each_source_by_its_fingerprint() -> Result<()> {
    let (prebuilt, writer) = (Prebuilt::from_bytes(PREBUILT)?, PrebuiltWriter::default());
    for ((source, language), code) in sources().into_iter().zip(0..) {
        let binary = Binary::new(vec![code]);
        writer.add(&source, language, "sm_90", &binary)?;
        let found = prebuilt.find(&source, language, &|_| Some(0))?;
        assert_eq!(found.collect::<Result<Vec<_>>>()?, [binary]);
    }
    let after_version = "PKBUILT\0".len() + size_of::<u32>();
    assert_eq!(writer.finish()?.as_bytes()[after_version..], PREBUILT[after_version..]);
    Ok(())
}

#[test]
fn version_2_keeps_what_the_front_end_knows() -> Result<()> {
    const SAMPLE: &[u8] = include_bytes!("samples/front-end-v2.pkb");

    let text = "typedef struct { struct { float3 at[2]; } inner; } S; kernel void k(global S* s) { *s = s[1]; }";
    let (source, mut binary) = (Source::opencl("k.cl", text), Binary::new(vec![1]));
    binary.interface = source.to_unit(Language::Cuda)?.interface;
    let prebuilt = Prebuilt::from_bytes(SAMPLE)?;
    let found =
        prebuilt.find(&source, Language::Cuda, &|_| Some(0))?.collect::<Result<Vec<_>>>()?;
    assert_eq!(found, [binary]);
    let kernel = &found[0].interface.as_ref().unwrap().kernels[0];
    assert!(kernel.takes_grid && kernel.args[0].is_written == Some(true));
    assert_eq!(kernel.args[0].fields[0].fields[0].len, Some(2));
    Ok(())
}

/// Code with a form that sets every field, and has every variant of every enum.
fn safe_binary() -> SafeBinary {
    use {Input::*, Operation as Op, Problem::*};

    let value = Value { argument: 1, offset: 2, size: 4, is_signed: true };
    let hidden = vec![value, Len(3), Start(4), GroupSize(0), Groups(1), Items(2), Offset(1)];
    let mut operations = vec![Op::Input(value), Op::Constant(-1), Op::Sum(0, -2, 1)];
    operations.extend([Op::Product(1, 2), Op::Quotient(2, 3), Op::Least(3, 4), Op::Power(5)]);
    let accesses = [Read, Write, WriteToConst, Misalignment, NullPointer];
    let checks =
        accesses.into_iter().chain([DivisionByZero, Assertion, Divergence]).map(|problem| {
            let (place, memory) = (("k.cl".into(), 5, 6), Some("x".into()));
            Check { problem, place, memory, argument: Some(1), scale: 4 }
        });
    let form = SafeForm {
        conditions: Formula { operations, margins: vec![6] },
        requirements: vec!["n <= len(x)".into()],
        checks: checks.collect(),
        hidden,
        tag: 7,
        private_bytes: 8,
        local_bytes: 16,
    };
    SafeBinary { binary: Binary::new(vec![2]), forms: vec![("k".into(), form)] }
}

#[test]
fn version_2_keeps_safe_code_apart_from_the_rest() -> Result<()> {
    let (source, cuda, rank) =
        (Source::opencl("k.cl", "kernel void k() {}"), Language::Cuda, &|_: &str| Some(0));
    let prebuilt = Prebuilt::from_bytes(include_bytes!("samples/safe-v2.pkb").as_slice())?;
    let unchecked = prebuilt.find(&source, cuda, rank)?.collect::<Result<Vec<_>>>()?;
    assert_eq!(unchecked, [Binary::new(vec![1])]);
    for proofs in [Proofs::Typical, Proofs::Any] {
        let safe = prebuilt.find_safe(&source, cuda, proofs, rank)?.collect::<Result<Vec<_>>>()?;
        assert_eq!(safe, [safe_binary()]);
    }
    Ok(())
}

#[test]
fn version_1_has_no_safe_code() -> Result<()> {
    let prebuilt = Prebuilt::from_bytes(PREBUILT)?;
    for (source, language) in sources() {
        let found = prebuilt.find_safe(&source, language, Proofs::Any, &|_| Some(0));
        assert!(found.is_err_and(|error| error.to_string().contains("has no safe forms")));
    }
    Ok(())
}
