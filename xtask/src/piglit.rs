//! piglit's OpenCL C program tests, through the front end. `tests/piglit` runs them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;
use xshell::cmd;

use crate::cargo::{Workspace, program};
use crate::debian;
use crate::setup::{self, Device};

/// The name of the package, and of the program that runs its tests.
pub(crate) const NAME: &str = "piglit";

/// One file in so many is in the sample.
const SAMPLE_STEP: &str = "60";

/// The folder that holds `tests` and `generated_tests`.
pub(crate) fn tests(workspace: &Workspace) -> Result<PathBuf> {
    let package = debian::unpack(workspace, NAME, &["*/tests/cl/*", "*/generated_tests/cl/*"])?;
    let mut folders = WalkDir::new(package).into_iter().flatten().map(|it| it.into_path());
    folders.find(|it| it.join("generated_tests").is_dir()).context("the package holds no tests")
}

pub(crate) fn check_sample(workspace: &Workspace, devices: &[Device]) -> Result<()> {
    let runner = build(workspace, NAME, "dev")?;
    let (sh, tests) = (&workspace.sh, tests(workspace)?);
    for Device { id, .. } in devices {
        cmd!(sh, "{runner} {tests} --every {SAMPLE_STEP} --device {id}").run()?;
    }
    Ok(cmd!(sh, "{runner} {tests} --every {SAMPLE_STEP} --target sm_90").run()?)
}

/// Every device must pass what an OpenCL CPU device passes with its own compiler.
pub(crate) fn check_all(workspace: &Workspace) -> Result<()> {
    let runner = build(workspace, NAME, "release")?;
    let devices = setup::devices(workspace, &build(workspace, "polykern", "dev")?)?;
    let (sh, tests) = (&workspace.sh, tests(workspace)?);
    let cpu = devices.iter().find(|it| it.backend == "opencl" && it.kind == "cpu");
    let cpu = &cpu.context("found no OpenCL CPU device for a reference; PoCL is one")?.id;
    let reference = workspace.scratch.join("piglit.tsv");
    cmd!(sh, "{runner} {tests} --device {cpu} --make-reference {reference}").run()?;

    let mut failures = 0;
    for Device { id, .. } in &devices {
        let run = cmd!(sh, "{runner} {tests} --device {id} --against {reference}");
        failures += usize::from(run.run().is_err());
    }
    cmd!(sh, "{runner} {tests} --target sm_90").run()?;
    ensure!(failures == 0, "{failures} devices missed cases");
    Ok(())
}

fn build(workspace: &Workspace, name: &str, profile: &str) -> Result<PathBuf> {
    program(&workspace.build(&["build", "--workspace", "--bin", name, "--profile", profile])?, name)
}

/// Copies the tests to `folder`.
pub(crate) fn copy_tests(workspace: &Workspace, folder: &Path) -> Result<()> {
    let tests = tests(workspace)?;
    Ok(cmd!(workspace.sh, "cp -R {tests} {folder}").quiet().run()?)
}
