//! The slow check that the libraries' APIs still fit the programs of the last release.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use xshell::cmd;

use crate::cargo::Workspace;
use crate::install::run_with_consent;

/// The commit of release 0.1.0.
const RELEASE: &str = "faa7d10";

/// The libraries in that release.
const LIBRARIES: &[&str] = &[
    "polykern",
    "polykern-bench",
    "polykern-build",
    "polykern-conformance",
    "polykern-core",
    "polykern-cuda",
    "polykern-kernels-cl",
    "polykern-kernels-cuda",
    "polykern-opencl",
    "polykern-qrng",
    "polykern-source",
    "polykern-subdiv",
];

/// The breaks that CHANGELOG.md lists: a library, a lint, and the items that it may name.
const ALLOWED: &[(&str, &str, &[&str])] = &[
    (
        "polykern-core",
        "trait_method_unsafe_added",
        &[
            "Buffer::view",
            "Device::allocate",
            "Device::allocate_host",
            "Device::allocate_image",
            "Event::span_since",
            "Graph::instantiate",
            "Module::global",
            "Queue::wait_for",
        ],
    ),
    ("polykern-kernels-cuda", "pub_module_level_const_missing", &["HOST_HEADERS"]),
    ("polykern-source", "feature_missing", &["manifest"]),
    ("polykern-source", "module_missing", &["project"]),
    ("polykern-source", "enum_missing", &["ArgType", "Value"]),
    ("polykern-source", "struct_missing", &["Arg", "KernelSpec", "Param", "Project", "Target"]),
    ("polykern-source", "struct_missing", &["CacheKey", "Prebuilt", "PrebuiltWriter"]),
];

/// One item that a lint has found.
#[derive(Debug, PartialEq)]
struct Break<'a> {
    lint: &'a str,
    description: &'a str,
}

pub(crate) fn check(workspace: &Workspace) -> Result<()> {
    let (sh, tool) = (&workspace.sh, install(workspace)?);
    let mut unlisted = String::new();
    for &library in LIBRARIES {
        let options = ["--baseline-rev", RELEASE, "--release-type=minor", "--color=never"];
        let check = cmd!(sh, "{tool} semver-checks --package {library} {options...}");
        eprintln!("$ {check}");
        let output = check.ignore_status().output()?;
        let [report, log] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
        let found = breaks(&report);
        ensure!(output.status.success() || !found.is_empty(), "{library} was not checked:\n{log}");
        for Break { lint, description } in found.iter().filter(|it| !it.is_allowed_in(library)) {
            unlisted += &format!("\n{library}, {lint}: {description}");
        }
    }
    ensure!(unlisted.is_empty(), "these break programs, and are not listed:{unlisted}");
    Ok(())
}

fn install(Workspace { sh, scratch, .. }: &Workspace) -> Result<PathBuf> {
    let root = scratch.join("semver");
    let tool = root.join(format!("bin/cargo-semver-checks{}", std::env::consts::EXE_SUFFIX));
    if !tool.exists() {
        let install = cmd!(sh, "cargo install --locked --root {root} cargo-semver-checks");
        run_with_consent("cargo-semver-checks, in the build folder", &[install])?;
    }
    Ok(tool)
}

fn breaks(report: &str) -> Vec<Break<'_>> {
    let mut breaks = Vec::new();
    for section in report.split("--- failure ").skip(1) {
        let lint = section.split(':').next().unwrap_or_default();
        let items = section.lines().skip_while(|line| *line != "Failed in:").skip(1);
        let items = items.map_while(|line| line.strip_prefix("  "));
        breaks.extend(items.map(|description| Break { lint, description }));
    }
    breaks
}

impl Break<'_> {
    fn is_allowed_in(&self, library: &str) -> bool {
        let allowed = ALLOWED.iter().filter(|it| (it.0, it.1) == (library, self.lint));
        allowed.flat_map(|it| it.2).any(|item| self.names(item))
    }

    /// Whether it is about an item whose path ends in `item`.
    fn names(&self, item: &str) -> bool {
        let description = self.description.replace(['<', '>'], "");
        let mut paths = description.split([' ', ',']);
        paths.any(|path| {
            path.strip_suffix(item).is_some_and(|it| it.is_empty() || it.ends_with("::"))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_listed_items_of_a_report_are_allowed() {
        let report = "\n--- failure struct_missing: pub struct removed or renamed ---\n\n\
                      Description:\nIt is gone.\n        ref: a link\n\nFailed in:\n  \
                      struct polykern_source::Project, previously in file src/project.rs:29\n  \
                      struct polykern_source::OtherProject, previously in file src/other.rs:1\n\n\
                      --- failure trait_missing: pub trait removed or renamed ---\n\nFailed in:\n  \
                      trait polykern_source::Project, previously in file src/project.rs:29\n";
        let found = breaks(report);
        let allowed_in = |library| Vec::from_iter(found.iter().map(|it| it.is_allowed_in(library)));
        assert_eq!(allowed_in("polykern-source"), [true, false, false]);
        assert_eq!(allowed_in("polykern"), [false; 3]);

        let method = Break { lint: "", description: "trait method <a::Device>::allocate_host in" };
        assert!(method.names("Device::allocate_host") && !method.names("Device::allocate"));
    }
}
