//! `cargo xtask bundle`

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use crate::cargo::{Executable, Package, Target, Workspace};
use crate::piglit;

/// A test file whose name starts with this runs cargo, which the bundle's host does not have.
const NEEDS_CARGO: &str = "cargo_";

/// The program's name in the bundle. Every bundle has it.
const CLI: &str = "polykern";

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Take only binaries with one of these in their name, such as `benches/` or `polykern-cli`
    filters: Vec<String>,
    /// The cargo profile. `dev` builds sooner, but is no use for benchmarks
    #[arg(long, default_value = "release")]
    profile: String,
    /// List the binaries, and build nothing
    #[arg(long)]
    list: bool,
}

/// One binary of the bundle.
struct Entry<'a> {
    /// Its path in the archive, such as `tests/polykern.launch`.
    name: String,
    package: &'a str,
    target: &'a Target,
    /// Whether it holds the tests inside a library or program.
    unit_tests: bool,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let mut entries: Vec<_> = workspace.packages.iter().flat_map(entries).collect();
    for filter in &options.filters {
        let matches = entries.iter().any(|entry| entry.name.contains(filter));
        ensure!(matches, "no binary has `{filter}` in its name; `--list` shows the names");
    }
    entries.retain(|Entry { name, .. }| {
        let Options { filters, .. } = options;
        name == CLI || filters.is_empty() || filters.iter().any(|filter| name.contains(filter))
    });
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    if options.list {
        entries.iter().for_each(|entry| println!("{}", entry.name));
        return Ok(());
    }
    let built = build(workspace, &entries, &options.profile)?;
    pack(workspace, &entries, &built)
}

fn entries(package: &Package) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    for target in package.targets.iter().filter(|_| package.name != env!("CARGO_PKG_NAME")) {
        let mut add = |name, unit_tests| {
            entries.push(Entry { name, package: &package.name, target, unit_tests });
        };
        let qualified = format!("{}.{}", package.name, target.name);
        match target.kind() {
            "test" if target.name.starts_with(NEEDS_CARGO) => {}
            "test" => add(format!("tests/{qualified}"), false),
            "bench" => add(format!("benches/{qualified}"), false),
            "example" => add(format!("examples/{qualified}"), false),
            kind @ ("lib" | "bin") => {
                if kind == "bin" && [CLI, piglit::NAME].contains(&&*target.name) {
                    add(target.name.clone(), false);
                }
                if target.test {
                    add(format!("tests/{}.{kind}", package.name), true);
                }
            }
            _ => {}
        }
    }
    entries
}

fn build(workspace: &Workspace, entries: &[Entry], profile: &str) -> Result<Vec<Executable>> {
    // With `--workspace`, dependencies have the same features, and so one build, for any filter.
    let mut named = BTreeSet::from(["--workspace".to_owned()]);
    let mut unit_tests = BTreeSet::new();
    for Entry { package, target, unit_tests: is_unit_tests, .. } in entries {
        if *is_unit_tests {
            let kind = if target.kind() == "lib" { "--lib" } else { "--bins" };
            unit_tests.extend([format!("--package={package}"), kind.to_owned()]);
        } else {
            named.insert(format!("--{}={}", target.kind(), target.name));
        }
    }
    let mut built = Vec::new();
    for (command, selection) in [(&["build"][..], named), (&["test", "--no-run"], unit_tests)] {
        if !selection.is_empty() {
            let selection: Vec<_> = selection.iter().map(String::as_str).collect();
            built
                .extend(workspace.build(&[command, &["--profile", profile], &selection].concat())?);
        }
    }
    Ok(built)
}

fn pack(workspace: &Workspace, entries: &[Entry], built: &[Executable]) -> Result<()> {
    let sh = &workspace.sh;
    let stage = sh.create_temp_dir()?;
    let stage = stage.path();
    for folder in ["tests", "examples", "benches"] {
        sh.create_dir(stage.join(folder))?;
    }
    for entry in entries {
        // A program is built twice: as itself, and as the harness of its unit tests.
        let is_entry = |built: &&Executable| {
            built.target == *entry.target
                && (entry.target.kind() != "bin" || built.is_harness() == entry.unit_tests)
        };
        let built = built.iter().find(is_entry);
        let from = &built.with_context(|| format!("cargo did not build {}", entry.name))?.path;
        let to = stage.join(&entry.name);
        cmd!(sh, "strip -o {to} {from}").quiet().run()?;
    }
    if entries.iter().any(|entry| entry.name == piglit::NAME) {
        piglit::copy_tests(workspace, &stage.join("piglit-tests"))?;
    }

    let archive = Path::new("bundle/binaries.tar.gz");
    sh.create_dir("bundle")?;
    cmd!(sh, "tar -czf {archive} -C {stage} .").quiet().run()?;
    sh.copy_file("xtask/run.sh", "bundle/run.sh")?;
    let mebibytes = fs::metadata(sh.current_dir().join(archive))?.len() as f64 / f64::from(1 << 20);
    println!(
        "bundle/: {} binaries, {mebibytes:.1} MiB. Run bundle/run.sh on the host.",
        entries.len()
    );
    Ok(())
}
