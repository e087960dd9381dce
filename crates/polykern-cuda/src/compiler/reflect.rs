//! Adds what the debug build knows to the interface of the real one.

use std::collections::HashMap;

use polykern_core::{KernelInfo, Result, bail, error};

use super::dwarf::Dwarf;
use super::ptx::{Entry, Ptx};

/// Describes every kernel that is the same in both builds. An error names the others, which keep
/// what their symbols and sizes tell.
pub(super) fn describe(kernels: &mut [KernelInfo], debug_ptx: &str) -> Result<()> {
    let unreadable = || error!(Compile, "the debug build's PTX is not understood");
    let ptx = Ptx::parse(debug_ptx).ok_or_else(unreadable)?;
    let info = ptx.section(".debug_info").ok_or_else(unreadable)?;
    let abbreviations = ptx.section(".debug_abbrev").ok_or_else(unreadable)?;
    let dwarf = Dwarf::parse(&info, &abbreviations).map_err(|cause| unreadable().context(cause))?;
    let entries: HashMap<_, _> = ptx.entries.iter().map(|entry| (entry.symbol, entry)).collect();

    let mut different = Vec::new();
    for kernel in kernels {
        if let Some([x, y, z]) = entries.get(&*kernel.symbol).copied().and_then(group_size) {
            kernel.required_group_size = Some([x, y, z]);
            kernel.attributes.insert(0, format!("reqd_work_group_size({x},{y},{z})"));
        }
        match dwarf.parameters(&kernel.symbol) {
            Some(args) if args.iter().map(|a| a.size).eq(kernel.args.iter().map(|a| a.size)) => {
                kernel.args = args;
            }
            _ => different.push(format!("`{}`", kernel.name)),
        }
    }
    if !different.is_empty() {
        bail!(Compile, "the debug build has other parameters for {}", different.join(", "));
    }
    Ok(())
}

/// Whether the kernel has the launch bounds that are all that `GROUP_SIZE` leaves in the real build.
pub(super) fn may_lack_group_size(kernel: &KernelInfo) -> bool {
    kernel.required_group_size.is_none()
        && kernel.attributes.iter().any(|attribute| attribute.starts_with("launch_bounds"))
}

/// Decodes the launch bounds that `GROUP_SIZE` gives a kernel in the debug build.
fn group_size(entry: &Entry<'_>) -> Option<[usize; 3]> {
    let sides = entry.directive(".minnctapersm").first()?.checked_sub(1 << 30)?;
    let (y, z) = (sides >> 15, sides & 0x7fff);
    Some([entry.directive(".maxntid").first()?.checked_div(y * z)?, y, z])
}
