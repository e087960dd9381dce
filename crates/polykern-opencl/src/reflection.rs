//! Reads kernels' signatures from the driver.

use std::collections::{BTreeSet, HashMap};

use opencl_sys::{
    CL_KERNEL_ARG_ACCESS_QUALIFIER, CL_KERNEL_ARG_ACCESS_READ_ONLY,
    CL_KERNEL_ARG_ACCESS_READ_WRITE, CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
    CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_ADDRESS_LOCAL,
    CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_NAME, CL_KERNEL_ARG_TYPE_CONST,
    CL_KERNEL_ARG_TYPE_NAME, CL_KERNEL_ARG_TYPE_QUALIFIER, CL_KERNEL_ARG_TYPE_RESTRICT,
    CL_KERNEL_ARG_TYPE_VOLATILE, CL_KERNEL_ATTRIBUTES, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
    CL_KERNEL_NUM_ARGS,
};
use polykern_core::{Access, AddressSpace, ArgInfo, ArgKind, Interface, KernelInfo, Result};

use crate::api::{Answer, Handle, query};
use crate::names::{built_in, split_attributes};
use crate::program::Program;
use crate::quirks::Quirks;
use crate::types::Resolved;

/// `resolve` is asked about the type names that are not built in.
pub(crate) fn reflect(
    program: &Program,
    resolve: impl FnOnce(&[String]) -> Resolved,
) -> Result<Interface> {
    let mut interface = Interface::default();
    for name in program.kernel_names()? {
        interface.kernels.push(reflect_kernel(program, name)?);
    }

    let args = interface.kernels.iter().flat_map(|kernel| &kernel.args);
    let mut names: BTreeSet<_> = args.filter_map(element_name).collect();
    names.retain(|name| built_in(name).is_none());
    let resolved = resolve(&Vec::from_iter(names));

    for arg in interface.kernels.iter_mut().flat_map(|kernel| &mut kernel.args) {
        let Some(name) = element_name(arg) else { continue };
        if let Some(element) = built_in(&name).or_else(|| resolved.get(&name).cloned()) {
            (arg.element, arg.element_size) = element;
        }
        arg.size = match arg.kind {
            ArgKind::Value => arg.element_size,
            _ => Some(program.context.adapter.pointer_size),
        };
    }
    Ok(interface)
}

/// The driver's kernels with the front end's parameters, unless the two have read the source differently.
pub(crate) fn confirm(program: &Program, read: &Interface) -> Option<Interface> {
    let mut interface = reflect(program, |_| Resolved::new()).ok()?;
    let by_name: HashMap<_, _> = read.kernels.iter().map(|kernel| (&kernel.name, kernel)).collect();
    for kernel in &mut interface.kernels {
        let own = by_name.get(&kernel.name)?;
        let agree = |(theirs, ours): (&ArgInfo, &ArgInfo)| {
            (&theirs.name, theirs.kind) == (&ours.name, ours.kind)
                && theirs.size.is_none_or(|_| theirs.size == ours.size)
        };
        if kernel.args.len() != own.args.len() || !kernel.args.iter().zip(&own.args).all(agree) {
            return None;
        }
        kernel.args.clone_from(&own.args);
    }
    Some(interface)
}

/// The name of a value's type, or of the type behind a pointer.
fn element_name(arg: &ArgInfo) -> Option<String> {
    let declared = arg.declared_type.as_deref()?;
    let element = match arg.kind {
        ArgKind::Value => declared,
        ArgKind::Pointer | ArgKind::Local => declared.strip_suffix('*').unwrap_or(declared),
        _ => return None,
    };
    let words = element.split_whitespace().filter(|word| !matches!(*word, "const" | "volatile"));
    Some(words.collect::<Vec<_>>().join(" "))
}

fn reflect_kernel(program: &Program, name: String) -> Result<KernelInfo> {
    let kernel = program.create_kernel(&name)?;
    let count = parameter_count(&kernel)?;
    let quirks = &program.context.adapter.quirks;
    // SAFETY: the kernel is alive.
    let ask = || unsafe { query!(clGetKernelInfo(kernel.raw(), CL_KERNEL_ATTRIBUTES)) }.ok();
    let attributes: Option<String> = if quirks.garbles_attributes { None } else { ask() };

    let mut info = KernelInfo::default();
    info.name = source_name(quirks, &name);
    info.symbol = name;
    info.args = (0..count).map(|i| reflect_arg(quirks, &kernel, i).unwrap_or_default()).collect();
    info.attributes = split_attributes(&attributes.unwrap_or_default());
    info.required_group_size = required_group_size(program, &kernel)?;
    if let Some([x, y, z]) = info.required_group_size {
        // Some drivers leave it out of the attributes, and some spell it as the source did.
        info.attributes.retain(|attribute| !attribute.starts_with("reqd_work_group_size"));
        info.attributes.insert(0, format!("reqd_work_group_size({x},{y},{z})"));
    }
    Ok(info)
}

pub(crate) fn parameter_count(kernel: &Handle) -> Result<u32> {
    // SAFETY: the kernel is alive.
    unsafe { query!(clGetKernelInfo(kernel.raw(), CL_KERNEL_NUM_ARGS)) }
}

fn source_name(quirks: &Quirks, reported: &str) -> String {
    reported
        .strip_prefix("_cl_")
        .filter(|_| quirks.renames_built_ins)
        .unwrap_or(reported)
        .to_owned()
}

pub(crate) fn required_group_size(
    program: &Program,
    kernel: &Handle,
) -> Result<Option<[usize; 3]>> {
    let sides: [usize; 3] = program.about(kernel, CL_KERNEL_COMPILE_WORK_GROUP_SIZE)?;
    Ok((!sides.contains(&0)).then_some(sides))
}

fn about<T: Answer>(kernel: &Handle, index: u32, which: u32) -> Option<T> {
    // SAFETY: the kernel is alive, and any bytes are a valid answer.
    unsafe { query!(clGetKernelArgInfo(kernel.raw(), index, which)) }.ok()
}

/// All but the resolved type and the sizes. `None` where the driver keeps no argument information.
fn reflect_arg(quirks: &Quirks, kernel: &Handle, index: u32) -> Option<ArgInfo> {
    let type_name: String = about(kernel, index, CL_KERNEL_ARG_TYPE_NAME)?;
    if type_name.is_empty() {
        return None;
    }
    let qualifiers: u64 = about(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER)?;

    let mut arg = ArgInfo::default();
    let name =
        about(kernel, index, CL_KERNEL_ARG_NAME).map(|name: String| source_name(quirks, &name));
    arg.name = name.filter(|name| !name.is_empty());
    arg.address_space = match about(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER)? {
        CL_KERNEL_ARG_ADDRESS_GLOBAL => AddressSpace::Global,
        CL_KERNEL_ARG_ADDRESS_CONSTANT => AddressSpace::Constant,
        CL_KERNEL_ARG_ADDRESS_LOCAL => AddressSpace::Local,
        _ => AddressSpace::Private,
    };
    let is_pointer = type_name.ends_with('*');
    arg.kind = match (type_name.as_str(), arg.address_space) {
        ("image2d_t", _) => ArgKind::Image2d,
        ("image3d_t", _) => ArgKind::Image3d,
        ("sampler_t", _) => ArgKind::Sampler,
        ("queue_t", _) => ArgKind::DeviceQueue,
        (_, AddressSpace::Local) => ArgKind::Local,
        (_, AddressSpace::Private) => ArgKind::Value,
        _ if is_pointer => ArgKind::Pointer,
        // A pipe, or an image of another shape.
        _ => ArgKind::Unknown,
    };
    if is_pointer {
        arg.is_const = qualifiers & u64::from(CL_KERNEL_ARG_TYPE_CONST) != 0
            || arg.address_space == AddressSpace::Constant;
        arg.is_restrict = qualifiers & u64::from(CL_KERNEL_ARG_TYPE_RESTRICT) != 0;
        arg.is_volatile = qualifiers & u64::from(CL_KERNEL_ARG_TYPE_VOLATILE) != 0;
    } else if arg.kind != ArgKind::Value {
        arg.access = match about(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER)? {
            CL_KERNEL_ARG_ACCESS_READ_ONLY => Some(Access::ReadOnly),
            CL_KERNEL_ARG_ACCESS_WRITE_ONLY => Some(Access::WriteOnly),
            CL_KERNEL_ARG_ACCESS_READ_WRITE => Some(Access::ReadWrite),
            _ => None,
        };
    }
    let constness = if arg.is_const { "const " } else { "" };
    let volatility = if arg.is_volatile { "volatile " } else { "" };
    arg.declared_type = Some(format!("{constness}{volatility}{type_name}"));
    Some(arg)
}
