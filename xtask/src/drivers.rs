//! The slow checks on two more OpenCL drivers: Intel's CPU runtime, and the Oclgrind simulator.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;
use xshell::{Cmd, cmd};

use crate::cargo::{Workspace, program};
use crate::install::OCLGRIND;
use crate::report::Report;
use crate::setup::{Wheels, install_wheels};

const INTEL: Wheels = Wheels {
    what: "Intel's OpenCL runtime for CPUs (900 MB), under Intel's licence, in the build folder",
    // Its libraries are data files, which pip installs only under a prefix.
    place: &["--ignore-installed", "--prefix"],
    names: &["intel-opencl-rt==2026.2.1", "intel-cmplr-lib-rt==2026.2.1", "tbb==2023.2.0"],
};

/// A package, a test binary of it, and parts of the names of tests that suit a simulator.
const SIMULATED_TESTS: &[(&str, &str, &str)] = &[
    (
        "polykern-algo",
        "algo",
        "--include-ignored thorough::of_u32 thorough::maps thorough::lines segments_are",
    ),
    ("polykern-bench", "smoke", "every_benchmark"),
    (
        "polykern-qrng",
        "qrng",
        "every_shape floats_round a_kernel_draws generated_values integers_are_exact no_probability any_range_of_paths",
    ),
    (
        "polykern-subdiv",
        "subdiv",
        "polygons non_manifold no_boundary bilinear loop_ edits a_pole one_evaluator opensubdivs_table a_range_above \
         stored:: wide_limits",
    ),
];

/// The kernels of those packages that a macro makes, and so no search finds.
const MACRO_KERNELS: [&str; 2] = ["of_probabilities", "of_integers"];

/// Those that only NVIDIA's cards run, where compute-sanitizer sees them.
const NVIDIA_KERNELS: [&str; 2] = ["count_digits", "move_tiles"];

pub(crate) fn check_intel(workspace: &Workspace) -> Result<()> {
    ensure!(
        cfg!(all(target_os = "linux", target_arch = "x86_64")),
        "this check needs Linux on x86-64"
    );
    let folder = workspace.scratch.join("intel");
    if !folder.exists() {
        install_wheels(workspace, &INTEL, &folder)?;
    }
    let library = find(&folder, "libintelocl.so").context("the wheels hold no libintelocl.so")?;
    Driver::new(workspace, "intel", &library)?.pass_suite().map(drop)
}

pub(crate) fn check_oclgrind(workspace: &Workspace) -> Result<()> {
    let Workspace { sh, scratch, .. } = workspace;
    if which::which("oclgrind").is_err() {
        OCLGRIND.install(sh)?;
    }
    let oclgrind = which::which("oclgrind")?.canonicalize()?;
    let prefix = oclgrind.ancestors().nth(2).context("oclgrind lies in no bin folder")?;
    let library =
        ["lib64", "lib"].iter().find_map(|lib| find(&prefix.join(lib), "liboclgrind-rt-icd.so"));
    let driver =
        Driver::new(workspace, "oclgrind", &library.context("found no liboclgrind-rt-icd.so")?)?;
    let _races = sh.push_env("OCLGRIND_DATA_RACES", "1");

    // It tells only on stderr, so first see that it does: of one element too far, and of a race.
    let (cli, wrong) = (&driver.cli, scratch.join("wrong.pk"));
    sh.write_file(&wrong, "KERNEL void wrong(GLOBAL int* x) { *x = x[3] + get_global_id(0); }")?;
    let log = driver
        .alone(cmd!(sh, "{cli} run {wrong} wrong --exact 2 x=zeros:3 --unchecked"))
        .read_stderr()?;
    let is_heard = log.contains("Invalid read") && log.contains("data race");
    ensure!(
        is_heard && expect_no_finding(&log).is_err(),
        "Oclgrind missed a planted fault:\n{log}"
    );

    // Its own program preloads it, whatever drivers the loader lists.
    let preloaded = cmd!(
        sh,
        "{oclgrind} {cli} run {wrong} wrong --device opencl --exact 2 x=zeros:3 --unchecked"
    );
    ensure!(preloaded.read_stderr()?.contains("Invalid read"), "`oclgrind` was passed by");

    expect_no_finding(&driver.pass_suite()?)?;

    let mut unseen = shipped_kernels(workspace)?;
    for (package, test, filters) in SIMULATED_TESTS {
        let built = workspace.build(&["test", "--workspace", "--no-run", "--test", test])?;
        let binary = built.iter().find(|built| built.is_harness()).context("no test was built")?;
        let tests = sh.cmd(&binary.path).arg("--test-threads=1").args(filters.split(' '));
        eprintln!("$ {tests}");
        let output =
            driver.alone(tests).env("OCLGRIND_INST_COUNTS", "1").ignore_status().output()?;
        let [counts, log] =
            [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
        expect_no_finding(&log)?;
        let verdict = counts.rsplit_once("\nfailures:").map_or(&*log, |(_, names)| names);
        ensure!(output.status.success(), "tests of {package} failed on Oclgrind:{verdict}");
        unseen.retain(|name| !counts.contains(&format!("for kernel '{name}'")));
    }
    ensure!(unseen.is_empty(), "no test ran these kernels on Oclgrind: {}", unseen.join(", "));
    Ok(())
}

/// Each of Oclgrind's findings names its kernel on an indented line.
fn expect_no_finding(log: &str) -> Result<()> {
    let has_finding = log.contains("\n\tKernel: ") || log.contains("OCLGRIND FATAL ERROR");
    let start = Vec::from_iter(log.lines().take(60)).join("\n");
    ensure!(!has_finding, "Oclgrind has found something. Its log begins:\n{start}");
    Ok(())
}

/// The kernels that the crates of [`SIMULATED_TESTS`] define.
fn shipped_kernels(Workspace { sh, .. }: &Workspace) -> Result<Vec<String>> {
    let mut names = Vec::from(MACRO_KERNELS.map(String::from));
    for (package, ..) in SIMULATED_TESTS {
        for file in sh.read_dir(format!("crates/{package}/kernels"))? {
            let text = format!("\n{}", sh.read_file(file)?);
            names.extend(text.split("\nKERNEL ").skip(1).filter_map(|rest| {
                Some(rest.split_once("void ")?.1.split_once('(')?.0.to_owned())
            }));
        }
    }
    names.retain(|name| !NVIDIA_KERNELS.contains(&name.as_str()));
    Ok(names)
}

fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    let mut entries = WalkDir::new(folder).max_depth(3).into_iter().flatten();
    entries.find(|entry| entry.file_name() == name).map(|entry| entry.into_path())
}

/// One OpenCL driver, listed in a folder of its own.
struct Driver<'a> {
    workspace: &'a Workspace,
    name: &'a str,
    vendors: PathBuf,
    cli: PathBuf,
}

impl<'a> Driver<'a> {
    fn new(workspace: &'a Workspace, name: &'a str, library: &Path) -> Result<Self> {
        let vendors = workspace.scratch.join("vendors").join(name);
        workspace.sh.write_file(vendors.join("only.icd"), format!("{}\n", library.display()))?;
        let cli = program(&workspace.build(&["build", "--bin=polykern"])?, "polykern")?;
        Ok(Self { workspace, name, vendors, cli })
    }

    /// Has a command find this driver's device, and no other.
    fn alone<'c>(&self, command: Cmd<'c>) -> Cmd<'c> {
        let command = command.env("OCL_ICD_VENDORS", &self.vendors).env("CUDA_VISIBLE_DEVICES", "");
        ["OCL_ICD_FILENAMES", "OCLGRIND_LOG", "POLYKERN_DEVICE"]
            .into_iter()
            .fold(command, Cmd::env_remove)
    }

    /// Runs the conformance suite and keeps its report. Gives what was written on stderr.
    fn pass_suite(&self) -> Result<String> {
        let (Workspace { sh, scratch, .. }, cli) = (self.workspace, &self.cli);
        let suite = cmd!(sh, "{cli} conformance --device opencl --json");
        eprintln!("$ {suite}");
        let output = self.alone(suite).ignore_status().output()?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        let path = scratch.join(format!("conformance/{}.json", self.name));
        sh.write_file(&path, output.stdout)?;

        let report = Report::read(&path).with_context(|| format!("{}\n{log}", output.status))?;
        ensure!(output.status.success(), "the suite failed:\n{}", report.failures());
        let is_meant = |driver: &str| driver.to_lowercase().contains(self.name);
        ensure!(report.drivers().all(is_meant), "the suite ran on another driver");
        eprintln!("The suite passes. Its report is {}", path.display());
        Ok(log)
    }
}
