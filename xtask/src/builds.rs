//! The slow checks of builds other than the usual one.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::cargo::Workspace;
use crate::install::{MINGW, run_with_consent, succeeds};

pub(crate) fn each_backend_alone(Workspace { sh, .. }: &Workspace) -> Result<()> {
    for features in ["", "cuda", "opencl", "host"] {
        cmd!(
            sh,
            "cargo clippy -p polykern --no-default-features --features={features} -- -D warnings"
        )
        .run()?;
    }
    Ok(())
}

pub(crate) fn with_oldest_rust(Workspace { sh, .. }: &Workspace) -> Result<()> {
    let oldest = env!("CARGO_PKG_RUST_VERSION");
    if !succeeds(cmd!(sh, "rustup run {oldest} cargo --version")) {
        let install = cmd!(sh, "rustup toolchain install {oldest} --profile minimal");
        run_with_consent("the oldest supported Rust", &[install.arg("--no-self-update")])?;
    }
    Ok(cmd!(sh, "rustup run {oldest} cargo check --workspace --all-targets").run()?)
}

/// The library needs no C compiler for these.
pub(crate) fn for_other_targets(Workspace { sh, .. }: &Workspace) -> Result<()> {
    for target in ["aarch64-unknown-linux-gnu", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"] {
        add_target(sh, target)?;
        cmd!(sh, "cargo check -p polykern --target {target}").run()?;
    }
    Ok(())
}

/// The GNU target, because build scripts compile C, and Microsoft's compiler runs only on Windows.
pub(crate) fn for_windows(Workspace { sh, .. }: &Workspace) -> Result<()> {
    let target = "x86_64-pc-windows-gnu";
    add_target(sh, target)?;
    if which::which("x86_64-w64-mingw32-gcc").is_err() {
        MINGW.install(sh)?;
    }
    Ok(cmd!(sh, "cargo check --workspace --all-targets --target {target}").run()?)
}

fn add_target(sh: &Shell, target: &str) -> Result<()> {
    if sh.path_exists(cmd!(sh, "rustc --print target-libdir --target {target}").read()?) {
        return Ok(());
    }
    let install = cmd!(sh, "rustup target add {target}");
    run_with_consent(&format!("Rust's standard library for {target}"), &[install])
}
