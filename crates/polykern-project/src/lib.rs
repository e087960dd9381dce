//! A kernel project: what a `kernels.toml` declares, with the text of all its files.

mod attributes;
mod excerpt;
#[cfg(feature = "manifest")]
mod manifest;
mod params;
mod plan;
mod prebuilt;
mod signature;
mod standalone;
mod target;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use polykern_core::{Language, MathMode, Result, bail, error};
use polykern_source::{language_of, languages_for};
use serde::{Deserialize, Serialize};

pub use self::params::{Param, Value};
#[doc(hidden)]
pub use self::plan::{Plan, PlannedKernel, PlannedUnit};
pub use self::signature::{Arg, ArgType};
pub use self::target::Target;
use self::target::Toolchain;

/// The version of the form in which a build script hands a project to the program.
const EMBEDDED_VERSION: u32 = 1;

/// The kernels of a manifest. It needs no file once it is loaded.
///
/// Its serde form is for the build script of the same release. The manifest is what to store.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Project {
    kernels: Vec<KernelSpec>,
    params: Vec<Param>,
    types: BTreeMap<String, String>,
    unit_per: UnitPer,
    /// Every source and header, by its path from the manifest's folder.
    files: Arc<BTreeMap<String, Arc<str>>>,
    /// For each file, the functions that have an attribute macro in it or in its headers.
    marked: BTreeMap<String, Vec<String>>,
    /// The marked functions whose source states a group size.
    sized: BTreeSet<String>,
    include_dirs: Vec<PathBuf>,
    #[serde(skip)]
    absent_headers: BTreeSet<String>,
}

/// Which kernels are compiled together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum UnitPer {
    Kernel,
    /// Those with the same files and options.
    #[default]
    File,
    /// All with the same options.
    Options,
}

/// One kernel, as its manifest declares it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KernelSpec {
    /// The name that the program knows it by.
    pub name: String,
    /// Its description.
    pub doc: Option<String>,
    /// Its parameters, in order.
    pub args: Vec<Arg>,
    place: String,
    files: Vec<String>,
    defines: BTreeMap<String, Value>,
    math: MathMode,
    /// One to three sides, or none. A string names a parameter.
    group_size: Vec<Value>,
    min_groups: Option<Value>,
    cuda: BackendSpec,
    opencl: BackendSpec,
    /// For the portable source alone, when it is written out as HIP.
    hip: BackendSpec,
}

/// What differs between backends.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct BackendSpec {
    /// The kernel's name in the source, such as `ns::scale<float>`.
    entry: String,
    options: Vec<String>,
    attributes: Vec<String>,
}

impl Project {
    /// The kernels, in the order of their declarations.
    pub fn kernels(&self) -> &[KernelSpec] {
        &self.kernels
    }

    /// The parameters: the project's, then each kernel's own.
    pub fn params(&self) -> &[Param] {
        &self.params
    }

    /// The path of the Rust type that stands for each struct in the manifest's `[types]`.
    pub fn types(&self) -> &BTreeMap<String, String> {
        &self.types
    }

    /// The sources and headers, by their paths from the manifest's folder.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.keys().map(String::as_str)
    }

    /// Where an `#include "…"` found no file, and so was left to the compiler.
    #[doc(hidden)]
    pub fn absent_headers(&self) -> impl Iterator<Item = &str> {
        self.absent_headers.iter().map(String::as_str)
    }

    /// The include folders, by their paths from the manifest's folder.
    pub fn include_dirs(&self) -> &[PathBuf] {
        &self.include_dirs
    }

    /// The text that a build script embeds.
    #[inline] // Only build scripts pay to compile it.
    #[doc(hidden)]
    pub fn to_embedded(&self) -> Result<String> {
        let json = serde_json::to_string(self);
        let json =
            json.map_err(|cause| error!(Invalid, "cannot embed the project").caused_by(cause))?;
        Ok(format!("{EMBEDDED_VERSION}\n{json}"))
    }

    /// Reads what [`to_embedded`](Self::to_embedded) wrote.
    #[inline] // Only programs with a manifest pay to compile it.
    #[doc(hidden)]
    pub fn from_embedded(text: &str) -> Result<Self> {
        let Some(json) = text.strip_prefix(&format!("{EMBEDDED_VERSION}\n")) else {
            bail!(Invalid, "the kernels were embedded by another version of polykern-build");
        };
        serde_json::from_str(json)
            .map_err(|cause| error!(Invalid, "bad embedded kernels").caused_by(cause))
    }
}

impl KernelSpec {
    /// Where it is declared, as `kernels.toml:12`.
    #[doc(hidden)]
    pub fn place(&self) -> &str {
        &self.place
    }

    /// How many numbers a vector argument of `lanes` lanes holds on the host. Three lanes take the
    /// room of four, except in a `.cu` file.
    #[doc(hidden)]
    pub fn stored_lanes(&self, lanes: u8) -> u8 {
        if lanes == 3 && !self.has_source(Language::Cuda) { 4 } else { lanes }
    }

    /// The macro that each of its units defines.
    fn own_macro(&self) -> String {
        format!("PK_KERNEL_{}", self.name)
    }

    fn has_source(&self, language: Language) -> bool {
        self.files.iter().any(|file| language_of(file) == Some(language))
    }

    /// The language of the source that `toolchain` gets, and what goes with it. A native source
    /// overrides the portable one, except under HIP.
    fn source_for(&self, toolchain: Toolchain) -> Option<(Language, &BackendSpec)> {
        let backend = match toolchain {
            Toolchain::Hip if self.has_source(Language::Portable) => {
                return Some((Language::Portable, &self.hip));
            }
            Toolchain::Cuda | Toolchain::Hip => &self.cuda,
            Toolchain::OpenCl => &self.opencl,
        };
        let mut taken = languages_for(toolchain.language()).iter().copied();
        let language = taken.find(|&language| self.has_source(language))?;
        Some((language, if language == Language::OpenCl { &self.opencl } else { backend }))
    }

    /// Its headers and its sources in `language`.
    fn files_in(&self, language: Language) -> impl Iterator<Item = &str> {
        let files = self.files.iter().map(String::as_str);
        files.filter(move |file| language_of(file).is_none_or(|own| own == language))
    }
}

impl BackendSpec {
    /// The entry without its namespaces and template arguments.
    fn function(&self) -> &str {
        let path = self.entry.split('<').next().unwrap_or_default();
        path.rsplit("::").next().unwrap_or_default().trim()
    }

    fn is_template(&self) -> bool {
        self.entry.contains('<')
    }
}
