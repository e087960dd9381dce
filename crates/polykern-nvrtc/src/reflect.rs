//! Adds what the debug build knows to the interface of the real one.

use std::collections::{BTreeSet, HashMap, HashSet};

use polykern_core::{ArgInfo, KernelInfo, Result, Type, error};
use polykern_lang::lex::{Kind, Lexer};

use crate::dwarf::Dwarf;
use crate::names;
use crate::ptx::{Entry, Ptx};

/// What is left to tell once the kernels are described.
pub(crate) struct Reflection {
    /// The symbols of the variables that are `const`.
    pub(crate) constants: HashSet<String>,
    /// An error names the kernels that differ between the builds, which keep what their symbols and
    /// sizes tell.
    pub(crate) outcome: Result<()>,
}

/// Describes every kernel that is the same in both builds.
pub(crate) fn describe(kernels: &mut [KernelInfo], debug_ptx: &str) -> Result<Reflection> {
    let unreadable = || error!(Compile, "the debug build's PTX is not understood");
    let ptx = Ptx::parse(debug_ptx).ok_or_else(unreadable)?;
    let info = ptx.section(".debug_info").ok_or_else(unreadable)?;
    let abbreviations = ptx.section(".debug_abbrev").ok_or_else(unreadable)?;
    let dwarf =
        Dwarf::parse(&info, &abbreviations).map_err(|cause| unreadable().caused_by(cause))?;
    let entries: HashMap<_, _> = ptx.entries.iter().map(|entry| (entry.symbol, entry)).collect();

    let mut different = Vec::new();
    for kernel in kernels {
        if let Some([x, y, z]) = entries.get(&*kernel.symbol).copied().and_then(group_size)
            && kernel.required_group_size.replace([x, y, z]) != Some([x, y, z])
        {
            kernel.attributes.insert(0, format!("reqd_work_group_size({x},{y},{z})"));
        }
        match dwarf.parameters(&kernel.symbol) {
            Some(args) if args.iter().map(|a| a.size).eq(kernel.args.iter().map(|a| a.size)) => {
                kernel.args = args;
            }
            _ => different.push(format!("`{}`", kernel.name)),
        }
    }
    let outcome = match &different[..] {
        [] => Ok(()),
        _ => Err(error!(
            Compile,
            "the debug build has other parameters for {}",
            different.join(", ")
        )),
    };
    Ok(Reflection { constants: dwarf.constants().map(String::from).collect(), outcome })
}

/// Text that makes a debug build describe the structs behind the kernels' pointers, if one lacks its
/// size: NVRTC leaves out a struct whose members no code names. `scope_of` tells the namespaces of a
/// kernel whose symbol does not.
pub(crate) fn size_probe(
    kernels: &[KernelInfo],
    scope_of: impl Fn(&str) -> String,
) -> Option<String> {
    const PROBE: &str = "
        template <class T, class = char> struct pk_sized {};
        template <class T> struct pk_sized<T, decltype(char(sizeof(T)))> { char pk_bytes[sizeof(T) > 0]; };
        template <class T> struct pk_target {};
        template <class T> struct pk_target<T*> : pk_sized<T> {};
        template <class T> struct pk_target<T&> : pk_sized<T> {};
        template <class... T> struct pk_targets {};
        template <class H, class... T> struct pk_targets<H, T...> { pk_target<H> pk_head; pk_targets<T...> pk_tail; };
        template <class F> struct pk_probe;
        template <class... T> struct pk_probe<void(T...)> : pk_targets<T...> {};
    ";
    let lacks_size =
        |arg: &ArgInfo| matches!(arg.element, Type::Struct(_)) && arg.element_size.is_none();
    let types = kernels.iter().filter(|kernel| kernel.args.iter().any(lacks_size)).map(|kernel| {
        match names::parameter_types(&kernel.symbol) {
            Some(types) => format!("void({})", types.join(", ")),
            None => format!("decltype(::{}{})", scope_of(&kernel.name), kernel.name),
        }
    });
    let kernels = types.enumerate().map(|(index, function)| {
        format!("__global__ void pk_probe_{index}(pk_probe<{function}>) {{}}\n")
    });
    let text = Some(kernels.collect::<String>())
        .filter(|it| !it.is_empty())
        .map(|it| [PROBE, &it].concat())?;
    // The names are those after preprocessing, so no macro may apply to them again.
    let words = Lexer::new(&text).filter(|it| it.kind == Kind::Word && !it.raw.starts_with("__"));
    let words = BTreeSet::from_iter(words.map(|token| token.raw));
    Some(words.into_iter().map(|word| format!("\n#undef {word}")).collect::<String>() + &text)
}

/// Whether the kernel has the launch bounds that are all that `GROUP_SIZE` leaves in the real build.
pub(crate) fn may_lack_group_size(kernel: &KernelInfo) -> bool {
    kernel.required_group_size.is_none()
        && kernel.attributes.iter().any(|attribute| attribute.starts_with("launch_bounds"))
}

/// Decodes the launch bounds that `GROUP_SIZE` gives a kernel in the debug build.
fn group_size(entry: &Entry<'_>) -> Option<[usize; 3]> {
    let sides = entry.directive(".minnctapersm").first()?.checked_sub(1 << 30)?;
    let (y, z) = (sides >> 15, sides & 0x7fff);
    Some([entry.directive(".maxntid").first()?.checked_div(y * z)?, y, z])
}
