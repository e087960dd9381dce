//! Finding kernels, and what is known about them.

use polykern::{AddressSpace, Capability, ErrorKind, KernelInfo};

use super::arguments::ARGUMENTS;
use super::basics::BASICS;
use super::groups::GROUPS;
use super::{native_cuda, native_opencl};
use crate::check::{Check, Stop, ensure, equal, refused};
use crate::{Case, Fixture};

pub(super) fn cases() -> Vec<Case> {
    let mut list = vec![
        Case::new("reflection/unknown-name", unknown_name),
        Case::new("reflection/parameter-facts", parameter_facts),
        Case::new("reflection/limits", limits),
        Case::new("reflection/no-globals", no_globals),
    ];
    for file in [BASICS, ARGUMENTS, GROUPS, native_cuda::NATIVE, native_opencl::NATIVE] {
        let case = Case::new(format!("reflection/{}", file.name()), move |t| {
            file.check_reflection(t.module(&file)?.kernels())
        });
        list.push(case.needs(file.language()));
    }
    list
}

/// The kernel with this name.
pub(super) fn find<'a>(kernels: &'a [KernelInfo], name: &str) -> Check<&'a KernelInfo> {
    let found = kernels.iter().find(|kernel| kernel.name == name);
    found.ok_or_else(|| Stop::fail(format!("there is no kernel `{name}`")))
}

fn unknown_name(t: &Fixture) -> Check {
    let module = t.module(&BASICS)?;
    refused(module.kernel("sxapy"), ErrorKind::NotFound, &["basics.pk", "did you mean `saxpy`?"])?;
    refused(module.kernel(""), ErrorKind::NotFound, &["`churn`", "`saxpy`"])
}

fn parameter_facts(t: &Fixture) -> Check {
    let saxpy = t.kernel(&BASICS, "saxpy")?;
    let facts = saxpy.info().args.iter().map(|arg| {
        (arg.declared_type.as_deref(), arg.size, arg.element_size, arg.address_space, arg.is_const)
    });
    let expected = [
        (Some("float*"), Some(8), Some(4), AddressSpace::Global, false),
        (Some("const float*"), Some(8), Some(4), AddressSpace::Global, true),
        (Some("float"), Some(4), Some(4), AddressSpace::Private, false),
        (Some("uint"), Some(4), Some(4), AddressSpace::Private, false),
    ];
    equal(Vec::from_iter(facts), expected)
}

fn limits(t: &Fixture) -> Check {
    let plain = t.kernel(&BASICS, "saxpy")?.limits().clone();
    let is_sound = (64..=t.info().max_group_size).contains(&plain.max_group_size)
        && (1..=plain.max_group_size).contains(&plain.preferred_multiple)
        && plain.local_memory < 64
        && plain.registers != Some(0);
    ensure(is_sound, format_args!("saxpy cannot have {plain:?}"))?;

    equal(t.kernel(&GROUPS, "crowd")?.limits().max_group_size, 16)
}

fn no_globals(t: &Fixture) -> Check {
    let module = t.module(&BASICS)?;
    let (kind, advice) = if t.info().has(Capability::Globals) {
        (ErrorKind::NotFound, "no global `table`")
    } else {
        (ErrorKind::Unsupported, "pass a CONSTANT buffer")
    };
    refused(module.read_global::<u32>("table"), kind, &[advice])?;
    refused(module.write_global("table", &[1u32]), kind, &[advice])
}
