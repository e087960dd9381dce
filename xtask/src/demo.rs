//! `cargo xtask demo`. It installs nothing, as the host device is always there.

use anyhow::Result;
use xshell::cmd;

use crate::cargo::{Workspace, program};
use crate::setup;

pub(crate) fn run(workspace: &Workspace) -> Result<()> {
    let built =
        workspace.build(&["build", "--workspace", "--bin", "polykern", "--example", "saxpy"])?;
    let (cli, saxpy) = (program(&built, "polykern")?, program(&built, "saxpy")?);

    setup::private_caches(workspace);
    for device in setup::list_devices(workspace, &cli)? {
        println!("\nsaxpy on {} ({})", device.id, device.name);
        if device.backend == "cuda" && !setup::has_nvrtc(workspace, &cli)? {
            println!(
                "Left out, as CUDA needs NVRTC. `cargo xtask test` puts that in the build folder."
            );
            continue;
        }
        cmd!(workspace.sh, "{saxpy}").env("POLYKERN_DEVICE", device.id).quiet().run()?;
    }
    Ok(())
}
