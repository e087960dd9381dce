//! The slow checks that run unit tests under a model of threads or of memory.

use anyhow::{Result, ensure};
use xshell::{Cmd, cmd};

use crate::cargo::Workspace;
use crate::install::run_with_consent;

pub(crate) fn with_shuttle(Workspace { sh, scratch, .. }: &Workspace) -> Result<()> {
    let (folder, _flags) =
        (scratch.join("shuttle"), sh.push_env("RUSTFLAGS", "--cfg=polykern_shuttle"));
    let tests = ["--release", "--package=polykern", "--no-default-features", "--lib"];
    let tests = &tests;
    cmd!(sh, "cargo clippy --target-dir {folder} {tests...} --tests -- --deny=warnings").run()?;
    run_some(|| cmd!(sh, "cargo test --target-dir {folder} {tests...} -- stand_in::models"))
}

pub(crate) fn with_miri(Workspace { sh, scratch, .. }: &Workspace) -> Result<()> {
    if cmd!(sh, "rustup run nightly cargo miri --version").quiet().ignore_stderr().read().is_err() {
        let install =
            cmd!(sh, "rustup toolchain install nightly --profile=minimal -c miri,rust-src");
        run_with_consent("Miri, with a nightly Rust", &[install])?;
    }
    // A device's own threads end soon after their last work, and nothing joins them.
    let _flags = sh.push_env("MIRIFLAGS", "-Zmiri-disable-isolation -Zmiri-ignore-leaks");
    let folder = scratch.join("miri");
    ["polykern", "polykern-cuda"].into_iter().try_for_each(|package| {
        let miri = || cmd!(sh, "rustup run nightly cargo miri test --target-dir {folder}");
        run_some(|| miri().args(["--package", package, "--lib", "--", "packing::"]))
    })
}

/// Runs tests that a filter picks, of which there must be some.
pub(crate) fn run_some<'a>(tests: impl Fn() -> Cmd<'a>) -> Result<()> {
    ensure!(tests().arg("--list").read()?.contains(": test"), "`{}` picks no test", tests());
    Ok(tests().run()?)
}
