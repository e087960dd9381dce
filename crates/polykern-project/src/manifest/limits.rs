//! How large a project may be. Each limit is far above real use, and keeps a mistake quick to refuse.

use polykern_core::Result;

use super::Lines;
use super::schema::{Manifest, Text};

pub(super) const MANIFEST_BYTES: usize = 8 << 20;
/// In all sources and headers together.
pub(super) const TEXT_BYTES: usize = 256 << 20;
pub(super) const LIST_DEPTH: usize = 64;
/// The entries met in expanding every list and every kernel's sources.
pub(super) const LIST_ENTRIES: usize = 1_000_000;
/// A parameter's values for different hardware.
pub(super) const PARAMETER_VALUES: usize = 256;

const KERNELS: usize = 20_000;
/// A kernel's arguments, defines or parameters, and the shared parameters or include folders.
const ITEMS: usize = 1024;

pub(super) fn check(manifest: &Manifest, lines: &Lines) -> Result<()> {
    let refuse = |excess: Option<&Text>, limit: usize, what: &str| match excess {
        Some(excess) => Err(lines.fault(excess, format!("over the limit of {limit} {what}"))),
        None => Ok(()),
    };
    refuse(manifest.kernel.get(KERNELS).map(|kernel| &kernel.name), KERNELS, "kernels")?;
    refuse(manifest.include_dirs.get(ITEMS), ITEMS, "include folders")?;
    refuse(manifest.params.keys().nth(ITEMS), ITEMS, "parameters")?;
    manifest.kernel.iter().try_for_each(|kernel| {
        refuse(kernel.args.get(ITEMS), ITEMS, "arguments")?;
        refuse(kernel.defines.keys().nth(ITEMS), ITEMS, "defines")?;
        refuse(kernel.params.keys().nth(ITEMS), ITEMS, "parameters")
    })
}
