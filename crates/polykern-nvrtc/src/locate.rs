//! Finds NVRTC and the toolkit's headers, by looking at files only.

use std::cmp::Reverse;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use polykern_core::{Result, bail, error};

use crate::Target;

/// The major versions and their file names, newest first.
const LIBRARIES: [(u32, &str); 2] = if cfg!(windows) {
    [(13, "nvrtc64_130_0.dll"), (12, "nvrtc64_120_0.dll")]
} else {
    [(13, "libnvrtc.so.13"), (12, "libnvrtc.so.12")]
};

/// Where a toolkit or a conda environment keeps its libraries.
const LIBRARY_FOLDERS: &[&str] =
    if cfg!(windows) { &["bin/x64", "bin", "Library/bin"] } else { &["lib64", "lib"] };

/// Where the wheels keep NVRTC, below `site-packages/nvidia`.
const WHEEL_FOLDERS: [&str; 2] = if cfg!(windows) {
    ["cu13/bin/x86_64", "cuda_nvrtc/bin"]
} else {
    ["cu13/lib", "cuda_nvrtc/lib"]
};

/// A header of each of the three packages that hold them.
const LANDMARKS: [&str; 3] = ["cuda_fp16.h", "cuda/std/version", "crt/mma.h"];

/// One NVRTC on this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Installation {
    pub(crate) library: PathBuf,
    /// The folders of `cuda_fp16.h`, libcu++ and the like.
    pub(crate) include_dirs: Vec<PathBuf>,
}

/// Reads an environment variable.
type Environment<'a> = &'a dyn Fn(&str) -> Option<OsString>;

impl Installation {
    pub(crate) fn find(target: Target) -> Result<Self> {
        let environment = |name: &str| env::var_os(name).filter(|value| !value.is_empty());
        match environment("POLYKERN_NVRTC") {
            Some(path) => Self::at(path.as_ref()).map_err(|error| error.context("POLYKERN_NVRTC")),
            None => Self::search(&search_folders(&environment), target),
        }
    }

    /// The first NVRTC that suits the target. Failing that any, which will then say what is wrong.
    fn search(folders: &[PathBuf], target: Target) -> Result<Self> {
        let mut found = folders
            .iter()
            .flat_map(|folder| LIBRARIES.map(|(major, name)| (major, folder.join(name))))
            .filter(|(_, path)| path.is_file());
        match found.clone().find(|&(major, _)| target.suits(major)).or_else(|| found.next()) {
            Some((_, path)) => Self::at(&path),
            None => Err(not_found(folders, target)),
        }
    }

    /// What to install, if one of the `missing` headers is from a package that this one lacks.
    pub(crate) fn advice_for<'a>(
        &self,
        mut missing: impl Iterator<Item = &'a str>,
        target: Target,
    ) -> Option<String> {
        const STEMS: [&str; 8] =
            ["cooperative_groups", "crt/", "cub/", "cuComplex", "cuda", "mma.h", "nv/", "thrust/"];
        let has = |name| self.include_dirs.iter().any(|folder| folder.join(name).is_file());
        let header = missing.find(|name| STEMS.iter().any(|stem| name.starts_with(stem)))?;
        let (library, how) = (self.library.display(), how_to_install(target));
        (!LANDMARKS.into_iter().all(has)).then(|| {
            format!("\n`{header}` is one of CUDA's headers, and not beside {library}. {how}.")
        })
    }

    fn at(path: &Path) -> Result<Self> {
        if !path.is_file() {
            bail!(Unavailable, "{} is not a file; expected the NVRTC library", path.display());
        }
        // Canonical paths on Windows take a form that NVRTC's include search does not.
        let library = if cfg!(windows) { std::path::absolute(path) } else { path.canonicalize() }
            .map_err(|cause| error!(Io, "{}", path.display()).caused_by(cause))?;
        Ok(Self { include_dirs: include_dirs(&library), library })
    }
}

/// How to get NVRTC with all its headers.
fn how_to_install(target: Target) -> String {
    let wheels = if target.suits(13) {
        "nvidia-cuda-nvrtc nvidia-cuda-runtime nvidia-cuda-cccl nvidia-cuda-crt"
    } else {
        "nvidia-cuda-nvrtc-cu12 nvidia-cuda-runtime-cu12 nvidia-cuda-cccl-cu12 nvidia-cuda-nvcc-cu12"
    };
    format!(
        "Install the CUDA toolkit, or run `pip install {wheels}` or `conda install cuda-nvrtc \
         cuda-cudart-dev cuda-cccl cuda-crt`"
    )
}

fn not_found(folders: &[PathBuf], target: Target) -> polykern_core::Error {
    let [(_, newer), (_, older)] = LIBRARIES;
    let folders: String = folders.iter().map(|path| format!("\n  {}", path.display())).collect();
    error!(
        Unavailable,
        "NVRTC, the CUDA compiler library, is not installed. {}, or set POLYKERN_NVRTC to the \
         library's path. Looked for {newer} and {older} in:{folders}",
        how_to_install(target)
    )
}

/// The folders that may hold NVRTC, the most deliberate choice first.
fn search_folders(environment: Environment<'_>) -> Vec<PathBuf> {
    let path = |name| environment(name).map(PathBuf::from);
    let list = |name| env::split_paths(&environment(name).unwrap_or_default()).collect::<Vec<_>>();
    let libraries = |root: PathBuf| LIBRARY_FOLDERS.iter().map(move |folder| root.join(folder));

    let mut folders = list(if cfg!(windows) { "PATH" } else { "LD_LIBRARY_PATH" });
    folders.extend(["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(path).flat_map(libraries));
    folders.extend(loader_folders());
    folders
        .extend(toolkits(environment).into_iter().chain(path("CONDA_PREFIX")).flat_map(libraries));

    let mut pythons: Vec<_> =
        ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(path).collect();
    pythons.extend(path("HOME").map(|home| home.join(".local")));
    pythons
        .extend(path("APPDATA").iter().flat_map(|data| children(&data.join("Python"), "Python")));
    for folder in list("PATH") {
        if folder.join("python.exe").is_file() {
            pythons.push(folder);
        } else if folder.join("python3").is_file() {
            pythons.extend(folder.parent().map(Path::to_owned));
        }
    }
    pythons.extend(cfg!(unix).then(|| "/usr/local".into()));
    let packages = pythons.iter().flat_map(|prefix| package_folders(prefix));
    for nvidia in list("PYTHONPATH").into_iter().chain(packages).map(|path| path.join("nvidia")) {
        folders.extend(WHEEL_FOLDERS.map(|folder| nvidia.join(folder)));
    }

    // A relative entry would load code from wherever the program happens to run.
    let mut seen = std::collections::HashSet::new();
    folders.retain(|folder| folder.is_absolute() && seen.insert(folder.clone()));
    folders
}

/// Where the system's loader looks. Asking it would open the library, which a warm start avoids.
fn loader_folders() -> Vec<PathBuf> {
    if cfg!(windows) {
        return Vec::new();
    }
    let mut folders = Vec::new();
    for file in children(Path::new("/etc/ld.so.conf.d"), "") {
        folders.extend(fs::read_to_string(file).unwrap_or_default().lines().map(PathBuf::from));
    }
    folders.extend(["/usr/lib64", "/usr/lib"].map(PathBuf::from));
    folders
}

fn toolkits(environment: Environment<'_>) -> Vec<PathBuf> {
    if cfg!(windows) {
        let programs = PathBuf::from(environment("ProgramFiles").unwrap_or_default());
        return children(&programs.join("NVIDIA GPU Computing Toolkit/CUDA"), "v");
    }
    let usual = ["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from);
    usual.into_iter().chain(children(Path::new("/usr/local"), "cuda-")).collect()
}

/// Where the Python at `prefix` installs packages.
fn package_folders(prefix: &Path) -> Vec<PathBuf> {
    let mut parents = children(&prefix.join("lib"), "python3");
    parents.extend([prefix.join("Lib"), prefix.to_owned()]);
    let folders = parents.iter().flat_map(|p| [p.join("site-packages"), p.join("dist-packages")]);
    folders.filter(|folder| folder.is_dir()).collect()
}

/// The entries of a folder whose names start with `prefix`, the highest version first.
pub(crate) fn children(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let mut paths: Vec<_> = (fs::read_dir(folder).into_iter().flatten().flatten())
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
        .collect();
    paths.sort_by_cached_key(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let numbers = name.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse().ok());
        Reverse((numbers.collect::<Vec<u64>>(), path.clone()))
    });
    paths
}

/// The header folders that belong to a library: those of its toolkit, or of the wheels beside it.
fn include_dirs(library: &Path) -> Vec<PathBuf> {
    const FOLDERS: [&str; 5] = [
        "include",
        "include/cccl",
        "cuda_runtime/include",
        "cuda_cccl/include",
        "cuda_nvcc/include",
    ];
    let below = |root: &Path| -> Vec<_> {
        let has_landmark = |folder: &PathBuf| LANDMARKS.iter().any(|f| folder.join(f).is_file());
        FOLDERS.map(|folder| root.join(folder)).into_iter().filter(has_landmark).collect()
    };
    let mut roots = library.ancestors().skip(2).take(2);
    roots.find_map(|root| Some(below(root)).filter(|dirs| !dirs.is_empty())).unwrap_or_default()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn tree(files: &[&str]) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for path in files.iter().map(|file| root.join(file)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        (folder, root)
    }

    /// Searches with `variable` set to the tree's root, leaving out the machine's own folders.
    #[track_caller]
    fn check(variable: &str, files: &[&str], driver: u32, library: &str, includes: &[&str]) {
        let (_folder, root) = tree(files);
        let mut folders = search_folders(&|name| (name == variable).then(|| root.clone().into()));
        folders.retain(|folder| folder.starts_with(&root));
        let expected = Installation {
            library: root.join(library),
            include_dirs: includes.iter().map(|folder| root.join(folder)).collect(),
        };
        let found = Installation::search(&folders, Target::for_device(90, driver)).unwrap();
        assert_eq!(found, expected);
    }

    #[test]
    fn finds_a_toolkit() {
        let files =
            ["lib64/libnvrtc.so.13", "include/cuda_fp16.h", "include/cccl/cuda/std/version"];
        for variable in ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"] {
            check(variable, &files, 13000, files[0], &["include", "include/cccl"]);
        }
    }

    #[test]
    fn finds_wheels() {
        let files = [
            "lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12",
            "lib/python3.12/site-packages/nvidia/cuda_nvrtc/include/nvrtc.h",
            "lib/python3.12/site-packages/nvidia/cuda_runtime/include/cuda_fp16.h",
        ];
        let include = "lib/python3.12/site-packages/nvidia/cuda_runtime/include";
        check("VIRTUAL_ENV", &files, 13000, files[0], &[include]);
    }

    #[test]
    fn versions_compare_as_numbers() {
        let (_folder, root) = tree(&["python3", "python3.9", "python3.12", "python3.10"]);
        let expected = ["python3.12", "python3.10", "python3.9", "python3"];
        assert_eq!(children(&root, "python"), expected.map(|name| root.join(name)));
    }

    #[test]
    fn takes_the_newest_that_the_driver_runs() {
        let files = ["libnvrtc.so.12", "libnvrtc.so.13"];
        check("LD_LIBRARY_PATH", &files, 13000, files[1], &[]);
        check("LD_LIBRARY_PATH", &files, 12080, files[0], &[]);
        check("LD_LIBRARY_PATH", &files[1..], 12080, files[1], &[]);
    }

    #[test]
    fn says_what_to_install_and_where_it_looked() {
        let (_folder, root) = tree(&[]);
        let folders = [root];
        let error = Installation::search(&folders, Target::for_device(90, 12080)).unwrap_err();
        let message = error.to_string();
        assert!(message.contains("pip install nvidia-cuda-nvrtc-cu12"), "{message}");
        assert!(message.contains("nvidia-cuda-cccl-cu12 nvidia-cuda-nvcc-cu12"), "{message}");
        assert!(message.ends_with(folders[0].to_str().unwrap()), "{message}");
    }
}
