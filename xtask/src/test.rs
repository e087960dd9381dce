//! `cargo xtask test`

use anyhow::{Context, Result, bail};
use xshell::cmd;

use crate::cargo::{Workspace, program};
use crate::install::{OPENSUBDIV, QUANTLIB, succeeds};
use crate::setup;

/// A check that runs with the devices and the CUDA compiler set up.
type Check = fn(&Workspace) -> Result<()>;

/// What `--full` adds.
const SLOW_CHECKS: &[(&str, Check)] = &[
    ("prebuilt code", crate::prebuilt::check),
    ("portable kernels as HIP", crate::hip::check),
    ("piglit's program tests", crate::piglit::check_all),
    ("real kernels from Debian", crate::real_kernels::check),
    ("random programs", |workspace| ignored(workspace, "random_programs", "many_seeds")),
    ("hostile kernels", hostile_kernels),
    ("the algorithms on every type", algorithms),
    ("piglit's tests in safe forms", |workspace| {
        let _checking = workspace.sh.push_env("POLYKERN_CHECK", "1");
        crate::piglit::check_all(workspace)
    }),
    ("the MPI example", crate::mpi::check),
    ("Brownian paths against QuantLib", against_quantlib),
    ("seeded meshes against OpenSubdiv", |workspace| with_opensubdiv(workspace, "seeded_meshes")),
    ("the largest inputs", largest_inputs),
    ("the tests in the checking mode", in_checking_mode),
    ("the host device with sub-groups of 32", with_wide_sub_groups),
    ("threads under shuttle", crate::models::with_shuttle),
    ("argument packing under Miri", crate::models::with_miri),
    ("each backend alone", crate::builds::each_backend_alone),
    ("the oldest Rust", crate::builds::with_oldest_rust),
    ("the Windows target", crate::builds::for_windows),
    ("the library for Arm, macOS and Windows", crate::builds::for_other_targets),
    ("semver against the last release", crate::semver::check),
    ("a program on the packages", crate::outside::from_packages),
    ("a program on a git URL", crate::outside::from_git),
    ("the suite on Intel's CPU runtime", crate::drivers::check_intel),
    ("every kernel on Oclgrind", crate::drivers::check_oclgrind),
];

/// Slow checks that need what no task can install, and so run only when `--slow` names them.
const ON_REQUEST: &[(&str, Check)] = &[
    ("outputs of 17 GiB", |workspace| ignored(workspace, "qrng", "more_than_2_to_the_32")),
    ("algorithms past 4 GiB", |workspace| ignored(workspace, "algo", "alone::more_than")),
    ("OpenSubdiv's shapes", |workspace| with_opensubdiv(workspace, "shapes")),
];

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Also run the slow checks
    #[arg(long)]
    full: bool,
    /// Run nothing but the slow checks with this in their name
    #[arg(long, value_name = "WORD", conflicts_with = "full")]
    slow: Option<String>,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let slow_checks: Vec<_> = match &options.slow {
        Some(word) => {
            SLOW_CHECKS.iter().chain(ON_REQUEST).filter(|(name, _)| name.contains(word)).collect()
        }
        None => SLOW_CHECKS.iter().filter(|_| options.full).collect(),
    };
    let built = match &options.slow {
        Some(word) if slow_checks.is_empty() => bail!("no slow check has `{word}` in its name"),
        Some(_) => workspace.build(&["build", "--bin=polykern"])?,
        None => workspace.build(&["test", "--workspace", "--no-run"])?,
    };
    let cli = program(&built, "polykern")?;

    setup::private_caches(workspace);
    let devices = setup::devices(workspace, &cli)?;
    for device in &devices {
        eprintln!("Testing on {} ({})", device.id, device.name);
    }
    setup::nvrtc(workspace, &cli)?;
    if options.slow.is_none() {
        cmd!(workspace.sh, "cargo test --workspace --no-fail-fast").run()?;
        if crate::debian::is_available() || workspace.sh.var_os("CI").is_some() {
            crate::piglit::check_sample(workspace, &devices)
                .context("the sample of piglit failed")?;
        } else {
            eprintln!("The sample of piglit's tests is left out, as only apt-get can fetch them.");
        }
    }
    for (name, check) in slow_checks {
        eprintln!("\nSlow check: {name}");
        check(workspace).with_context(|| format!("the slow check `{name}` failed"))?;
    }
    Ok(())
}

/// The limits that only hundreds of megabytes reach.
fn largest_inputs(workspace: &Workspace) -> Result<()> {
    ["manifest", "subdiv"].into_iter().try_for_each(|test| ignored(workspace, test, "large_"))
}

fn against_quantlib(workspace: &Workspace) -> Result<()> {
    let Workspace { sh, scratch, .. } = workspace;
    let program = sh.create_dir(scratch)?.join("quantlib");
    let source = "crates/polykern-qrng/tests/qrng/reference/quantlib.cpp";
    let build = || cmd!(sh, "c++ -O1 -Wall -Wextra {source} -lQuantLib -o {program}");
    if !succeeds(build()) {
        QUANTLIB.install(sh)?;
        build().run()?;
    }
    let _program = sh.push_env("POLYKERN_QUANTLIB", &program);
    ignored(workspace, "qrng", "quantlib::")
}

fn with_opensubdiv(workspace: &Workspace, filter: &str) -> Result<()> {
    let sh = &workspace.sh;
    if !succeeds(cmd!(sh, "c++ -E -x c++ -include opensubdiv/version.h /dev/null")) {
        OPENSUBDIV.install(sh)?;
    }
    ignored(workspace, "subdiv", filter)
}

fn algorithms(workspace: &Workspace) -> Result<()> {
    ["thorough", "alone::scratch"].into_iter().try_for_each(|it| ignored(workspace, "algo", it))
}

fn hostile_kernels(Workspace { sh, .. }: &Workspace) -> Result<()> {
    crate::models::run_some(|| {
        cmd!(sh, "cargo test --workspace --lib -- --ignored no_proof_hides")
    })?;
    let on_devices = cmd!(sh, "cargo run --bin=polykern -- conformance hostile/ --device all");
    Ok(on_devices.env("POLYKERN_HOSTILE_KERNELS", "100").run()?)
}

/// Runs the ignored tests of the binary `test` that have `filter` in their name: at least one.
fn ignored(Workspace { sh, .. }: &Workspace, test: &str, filter: &str) -> Result<()> {
    crate::models::run_some(|| {
        cmd!(sh, "cargo test --workspace --test={test} -- --ignored {filter}")
    })
}

fn with_wide_sub_groups(Workspace { sh, .. }: &Workspace) -> Result<()> {
    let suite = cmd!(sh, "cargo run --bin=polykern -- conformance --device host");
    Ok(suite.env("POLYKERN_HOST_SUB_GROUP_SIZE", "32").run()?)
}

fn in_checking_mode(Workspace { sh, .. }: &Workspace) -> Result<()> {
    Ok(cmd!(sh, "cargo test --workspace --no-fail-fast").env("POLYKERN_CHECK", "1").run()?)
}
