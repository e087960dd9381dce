//! The slow check that portable kernels compile as HIP.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;
use xshell::cmd;

use crate::cargo::{Workspace, program};
use crate::install::HIPCC;

const ARCHITECTURE: &str = "gfx90a";

/// Compiles the `.hip` units of every kernels.toml. The one in tests/hip covers the dialect.
pub(crate) fn check(workspace: &Workspace) -> Result<()> {
    let sh = &workspace.sh;
    if which::which("hipcc").is_err() {
        HIPCC.install(sh)?;
    }
    let cli = program(&workspace.build(&["build", "--bin=polykern"])?, "polykern")?;
    let scratch = sh.create_temp_dir()?;

    for (index, manifest) in manifests(&sh.current_dir())?.iter().enumerate() {
        let folder = scratch.path().join(index.to_string());
        let written =
            cmd!(sh, "{cli} emit {manifest} --target {ARCHITECTURE} -o {folder}").read()?;
        let mut compiled = 0;
        for unit in written.lines().filter(|path| path.ends_with(".hip")) {
            let text = sh.read_file(unit)?;
            // A unit made from a .cu file has nothing of polykern's, and may use what only CUDA has.
            if text.contains("namespace pk") {
                compile(workspace, Path::new(unit), &text)?;
                compiled += 1;
            }
        }
        ensure!(compiled > 0, "{} has no portable kernel", manifest.display());
    }
    Ok(())
}

fn compile(Workspace { sh, .. }: &Workspace, unit: &Path, text: &str) -> Result<()> {
    let options = text.lines().next().and_then(|line| line.strip_prefix("// Options:"));
    let options = options.context("the unit names no options")?.split_whitespace();
    let object = unit.with_extension("o");
    let hipcc = cmd!(sh, "hipcc --offload-arch={ARCHITECTURE} {options...} -c {unit} -o {object}");
    // Left to itself, hipcc hands over to nvcc on a machine with CUDA.
    Ok(hipcc.env("HIP_PLATFORM", "amd").run()?)
}

fn manifests(root: &Path) -> Result<Vec<PathBuf>> {
    let mut manifests = Vec::new();
    for entry in ["crates", "tests"].into_iter().flat_map(|folder| WalkDir::new(root.join(folder)))
    {
        manifests.extend(Some(entry?.into_path()).filter(|path| path.ends_with("kernels.toml")));
    }
    ensure!(!manifests.is_empty(), "found no kernels.toml");
    Ok(manifests)
}
