//! The files of Debian's packages, as data for checks. Nothing is installed, and no root is needed.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use xshell::cmd;

use crate::cargo::Workspace;
use crate::install::{run_with_consent, succeeds};

pub(crate) fn is_available() -> bool {
    which::which("apt-get").is_ok()
}

/// The folder that holds those files of `package` that match one of `patterns`.
pub(crate) fn unpack(workspace: &Workspace, package: &str, patterns: &[&str]) -> Result<PathBuf> {
    let sh = &workspace.sh;
    let home = sh.create_dir(workspace.scratch.join("debian"))?;
    let folder = home.join(package);
    if folder.exists() {
        return Ok(folder);
    }
    ensure!(is_available(), "found no apt-get to fetch Debian's package `{package}`");

    // The folder gets its name last, so that an interrupted download is not taken for a whole one.
    let partial = folder.with_extension("partial");
    sh.remove_path(&partial)?;
    let _inside = sh.push_dir(sh.create_dir(&partial)?);
    let lists = format!("-oDir::State::Lists={}", sh.create_dir(home.join("lists"))?.display());
    let own_lists = &["-qq", "-oDir::Cache::pkgcache=", "-oDir::Cache::srcpkgcache=", &lists];
    let is_listed = succeeds(cmd!(sh, "apt-cache {own_lists...} show {package}"));
    // One unreachable source fails the update, though the others may have the package.
    let update = (!is_listed).then(|| cmd!(sh, "apt-get {own_lists...} update").ignore_status());
    let download = cmd!(sh, "apt-get {own_lists...} download {package}");
    run_with_consent(
        &format!("the kernels of Debian's package `{package}`, in the build folder"),
        &Vec::from_iter(update.into_iter().chain([download])),
    )?;

    let archive = sh.read_dir(".")?.pop().context("apt-get fetched nothing")?;
    let pipeline = r#"dpkg-deb --fsys-tarfile "$0" | tar -x --wildcards "$@""#;
    cmd!(sh, "sh -c {pipeline} {archive} {patterns...}").quiet().run()?;
    sh.remove_path(archive)?;
    fs::rename(partial, &folder)?;
    Ok(folder)
}
