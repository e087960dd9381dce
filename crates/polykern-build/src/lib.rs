//! For build scripts: embeds the kernels of a `kernels.toml` and generates typed launchers for them.
//! It needs no SDK and no device.
//!
//! ```no_run
//! // build.rs
//! fn main() -> polykern_build::Result<()> {
//!     polykern_build::embed("kernels.toml")
//! }
//! ```
//!
//! In the crate, `polykern::include_kernels!()` then declares `Kernels`, `KernelId`, `Params` and
//! the structs that the kernels take.

#![allow(clippy::needless_doctest_main, reason = "the example is a whole build script")]

mod check;
mod generate;
mod launcher;
mod names;
mod signatures;
mod structs;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs};

pub use polykern_core::{Error, Result};
use polykern_core::{Language, bail, error};
use polykern_formats::Prebuilt;
use polykern_project::Project;

use self::structs::Structs;

/// Embeds a manifest's sources and headers, and generates its Rust API. Cargo runs the build
/// script again when one of them changes.
///
/// A manifest with another name, such as `physics.toml`, is included with
/// `polykern::include_kernels!("physics")`.
///
/// # Errors
///
/// `Invalid` for a fault in the manifest or its files, for a second manifest of the same name, for
/// a struct that cannot be generated, and outside a build script. `Compile` or `Argument` for a
/// kernel in OpenCL C or the dialect that does not compile, or is not as it is declared. `Io` if the
/// manifest cannot be read or the output written.
pub fn embed(manifest: impl AsRef<Path>) -> Result<()> {
    generate(manifest.as_ref(), None)
}

/// The same as [`embed`], and embeds the file that `polykern compile` wrote for this manifest. On
/// the cards that it has code for, the program then needs only the driver.
///
/// The build fails if the file is older than a change to the kernels.
///
/// # Errors
///
/// Those of [`embed`] and of [`Prebuilt::file`]. `NotFound` if the file lacks a kernel as it is
/// now, and `Unsupported` if a kernel cannot be prebuilt.
pub fn embed_with_prebuilt(manifest: impl AsRef<Path>, prebuilt: impl AsRef<Path>) -> Result<()> {
    generate(manifest.as_ref(), Some(prebuilt.as_ref()))
}

fn generate(manifest: &Path, prebuilt: Option<&Path>) -> Result<()> {
    let out_dir = env::var_os("OUT_DIR").map(PathBuf::from);
    let out_dir =
        out_dir.ok_or_else(|| error!(Invalid, "OUT_DIR is not set: call this from build.rs"))?;
    let project = Project::load(manifest)?;
    for input in inputs(manifest, &project, &out_dir) {
        println!("cargo::rerun-if-changed={}", input.display());
    }

    let folder = manifest.parent().unwrap_or(manifest);
    let mut signatures = check::check(&project, folder, |line| println!("{line}"))?;

    let stem = manifest.file_stem().unwrap_or_default().to_string_lossy();
    claim(&stem, manifest)?;
    let embedded = format!("{stem}.project");
    write(&out_dir.join(&embedded), &project.to_embedded()?)?;
    let code = format!("{stem}.pkb");
    if let Some(path) = prebuilt {
        println!("cargo::rerun-if-changed={}", path.display());
        let prebuilt = current_prebuilt(manifest, &project, path)?;
        signatures.extend(signatures::in_prebuilt(&project, &prebuilt)?);
        write(&out_dir.join(&code), prebuilt.as_bytes())?;
    }
    let structs = Structs::new(&project, &signatures)?;
    let module = generate::module(&project, &structs, &embedded, prebuilt.and(Some(&code)))?;
    let safe = format!("{stem}.safe.rs");
    write(&out_dir.join(&safe), module.safe)?;
    write(
        &out_dir.join(format!("{stem}.rs")),
        format!("{}\ninclude!({safe:?});\n", module.unchecked),
    )
}

/// Outputs are named after their manifest, so a second one of that name would replace them.
fn claim(stem: &str, manifest: &Path) -> Result<()> {
    static CLAIMED: Mutex<BTreeMap<String, PathBuf>> = Mutex::new(BTreeMap::new());

    let mut claimed = CLAIMED.lock().unwrap_or_else(PoisonError::into_inner);
    let first = claimed.entry(stem.to_owned()).or_insert_with(|| manifest.to_owned());
    if first != manifest {
        let (first, second) = (first.display(), manifest.display());
        bail!(Invalid, "{first} and {second} would both be included as \"{stem}\": rename one");
    }
    Ok(())
}

/// Reads a prebuilt file, which must hold the project as it is now.
fn current_prebuilt(manifest: &Path, project: &Project, path: &Path) -> Result<Prebuilt> {
    let advise = |error: Error| {
        let (manifest, path) = (manifest.display(), path.display());
        let advice = format!("run `polykern compile {manifest} --target TARGETS -o {path}`");
        let message = format!("{error}\n  {advice}");
        error.with_message(message)
    };
    let prebuilt = Prebuilt::file(path).map_err(advise)?;
    let checked = project.check_prebuilt(&prebuilt, Language::Cuda);
    checked.map_err(|error| advise(error.context(format!("{} is out of date", path.display()))))?;
    Ok(prebuilt)
}

/// The files that were read, and the places in which a new header would be found.
fn inputs(manifest: &Path, project: &Project, out_dir: &Path) -> BTreeSet<PathBuf> {
    let root = Path::new(".").join(manifest.parent().unwrap_or(manifest));
    let files: Vec<_> = project.files().map(|file| root.join(file)).collect();
    let own_folders = files.iter().filter_map(|file| file.parent()).map(Path::to_owned);
    let include_dirs = project.include_dirs().iter().map(|dir| root.join(dir));
    // Cargo watches a folder's whole tree, so one that holds the build's output is always stale.
    let out_dir = out_dir.canonicalize().unwrap_or_default();
    let folders: BTreeSet<_> = own_folders
        .chain(include_dirs)
        .filter(|folder| folder.canonicalize().is_ok_and(|folder| !out_dir.starts_with(folder)))
        .collect();
    // So is a path with no file, which is therefore the last resort.
    let absent = project.absent_headers().map(|header| root.join(header));
    let absent: Vec<_> = absent
        .filter(|header| !header.ancestors().any(|folder| folders.contains(folder)))
        .collect();
    folders.into_iter().chain(files).chain(absent).chain([manifest.to_owned()]).collect()
}

fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, content)
        .map_err(|cause| error!(Io, "cannot write {}", path.display()).caused_by(cause))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_manifests_cannot_share_a_name() {
        claim("twin", Path::new("a/twin.toml")).unwrap();
        let error = claim("twin", Path::new("b/twin.toml")).unwrap_err().to_string();
        assert!(error.starts_with("a/twin.toml and b/twin.toml would both"), "{error}");
    }

    #[test]
    fn prebuilt_code_must_be_of_the_kernels_as_they_are() {
        let root = tempfile::tempdir().unwrap();
        let [manifest, header, file] =
            ["k.toml", "k.h", "k.pkb"].map(|name| root.path().join(name));
        let load = |tile: u32, text: &str| {
            let kernel = "[[kernel]]\nname = 'k'\nsources = ['k.cu']\nargs = []";
            let params = format!("params.TILE = {{ default = 1, sm_90 = {tile} }}");
            fs::write(&manifest, format!("version = 1\n{params}\n{kernel}")).unwrap();
            fs::write(root.path().join("k.cu"), "#include \"k.h\"").unwrap();
            fs::write(&header, text).unwrap();
            Project::load(&manifest).unwrap()
        };
        let check = |project| current_prebuilt(&manifest, &project, &file).map(drop);
        assert!(check(load(2, "old")).unwrap_err().to_string().contains("polykern compile"));

        let writer = polykern_formats::PrebuiltWriter::default();
        for plan in load(2, "old").plans_to_prebuild(Language::Cuda, "sm_90").unwrap() {
            let binary = polykern_core::Binary::default();
            writer.add(&plan.units[0].source, Language::Cuda, "sm_90", &binary).unwrap();
        }
        fs::write(&file, writer.finish().unwrap().as_bytes()).unwrap();
        check(load(2, "old")).unwrap();
        for changed in [load(2, "new"), load(3, "old")] {
            assert!(check(changed).unwrap_err().to_string().contains("k.pkb is out of date"));
        }
    }
}
