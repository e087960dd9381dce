//! The slow check on the kernels that Debian's packages ship. `tests/real-kernels` does it.

use anyhow::Result;
use xshell::cmd;

use crate::cargo::{Workspace, program};
use crate::debian;

/// Many of their kernels need no macros from their programs.
const PACKAGES: [&str; 3] = ["python3-pyfai", "python3-silx", "ufo-filters-data"];

pub(crate) fn check(workspace: &Workspace) -> Result<()> {
    let unpack = |package| debian::unpack(workspace, package, &["*.cl"]);
    let folders = PACKAGES.into_iter().map(unpack).collect::<Result<Vec<_>>>()?;
    let built = workspace.build(&["build", "--workspace", "--bin=real-kernels"])?;
    let checker = program(&built, "real-kernels")?;
    Ok(cmd!(workspace.sh, "{checker} {folders...}").run()?)
}
