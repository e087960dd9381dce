//! `cargo xtask fuzz`

use anyhow::{Result, ensure};
use xshell::cmd;

use crate::cargo::Workspace;
use crate::install::run_with_consent;

pub(crate) const FOLDER: &str = "fuzz";

/// Each target, with the folders of the inputs that it starts from.
const TARGETS: &[(&str, &[&str])] = &[
    ("cuda_code", &["crates/polykern-conformance/kernels/nvcc", "fuzz/seeds/cuda_code"]),
    ("dwarf", &["fuzz/seeds/dwarf"]),
    ("host_code", &["fuzz/seeds/host_code"]),
    ("includes", &["fuzz/seeds/includes"]),
    ("manifest", &["crates/polykern-project/tests/samples"]),
    ("npy", &["crates/polykern-cli/tests/cli/arrays"]),
    ("obj", &["crates/polykern-subdiv/tests/subdiv/meshes"]),
    ("opencl", &["fuzz/seeds/opencl"]),
    ("parser", &["fuzz/seeds/parser"]),
    ("preprocessor", &["fuzz/seeds/preprocessor"]),
    ("selectors", &["fuzz/seeds/selectors"]),
    (
        "stored",
        &["crates/polykern-formats/tests/samples", "crates/polykern-project/tests/prebuilt"],
    ),
    ("tuning", &["crates/polykern/tests/samples"]),
    ("values", &["fuzz/seeds/values"]),
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The targets to run, by default all
    #[arg(value_parser = TARGETS.iter().map(|(name, _)| *name).collect::<Vec<_>>())]
    targets: Vec<String>,
    /// How long to run each
    #[arg(long, default_value_t = 120)]
    seconds: u32,
}

pub(crate) fn run(workspace: &Workspace, Options { targets, seconds }: &Options) -> Result<()> {
    let sh = &workspace.sh;
    if which::which("cargo-fuzz").is_err() {
        run_with_consent("cargo-fuzz", &[cmd!(sh, "cargo install --locked cargo-fuzz")])?;
    }
    workspace.outside_manifest(FOLDER)?;
    // The parsers have no unsafe code for a sanitizer to watch, and stable Rust needs none.
    let build = ["--release", "--sanitizer=none"];
    let limits = [format!("-max_total_time={seconds}"), "-timeout=10".into()];
    let mut failed = Vec::new();
    for &(name, seeds) in TARGETS {
        if targets.is_empty() || targets.iter().any(|wanted| wanted == name) {
            let corpus = sh.create_dir(format!("{FOLDER}/corpus/{name}"))?;
            let limits = &limits;
            let fuzz =
                cmd!(sh, "cargo fuzz run {build...} {name} {corpus} {seeds...} -- {limits...}");
            failed.extend(fuzz.run().is_err().then_some(name));
        }
    }
    ensure!(failed.is_empty(), "{} failed: see {FOLDER}/artifacts", failed.join(", "));
    Ok(())
}
