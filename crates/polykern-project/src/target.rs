//! What kernels are compiled for.

use polykern_core::{DeviceInfo, DeviceKind, Language};
use polykern_lang::Output;

/// What kernels are compiled for.
#[derive(Clone, Debug)]
pub struct Target {
    /// `None` for a compiler that no manifest has a source for.
    pub(crate) toolchain: Option<Toolchain>,
    kind: DeviceKind,
    architecture: Option<String>,
}

/// A family of compilers, which a manifest can give options and parameters of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Toolchain {
    Cuda,
    /// It takes CUDA's language, but none of what is meant for NVIDIA's compiler.
    Hip,
    OpenCl,
}

impl Target {
    /// A GPU that compiles `language`, of an architecture such as `sm_90` if that is known.
    pub fn gpu(language: Language, architecture: Option<&str>) -> Self {
        let architecture = architecture.map(plain_architecture);
        Self { toolchain: Toolchain::of(language), kind: DeviceKind::Gpu, architecture }
    }

    /// An AMD GPU through HIP, for [`Project::standalone`](crate::Project::standalone).
    pub fn hip(architecture: Option<&str>) -> Self {
        Self { toolchain: Some(Toolchain::Hip), ..Self::gpu(Language::Cuda, architecture) }
    }

    /// The keys that a manifest has for it, the most specific first.
    pub(crate) fn keys(&self) -> impl Iterator<Item = String> {
        let toolchain = self.toolchain.map(|toolchain| toolchain.key().to_owned());
        [self.architecture.clone(), Some(self.kind.to_string()), toolchain].into_iter().flatten()
    }
}

impl From<&DeviceInfo> for Target {
    fn from(info: &DeviceInfo) -> Self {
        Self { kind: info.kind, ..Self::gpu(info.language, info.architecture.as_deref()) }
    }
}

impl Toolchain {
    /// That of a backend whose compiler is given `language`.
    pub(crate) fn of(language: Language) -> Option<Self> {
        match language {
            Language::Cuda => Some(Self::Cuda),
            Language::OpenCl => Some(Self::OpenCl),
            _ => None,
        }
    }

    pub(crate) fn language(self) -> Language {
        match self {
            Self::Cuda | Self::Hip => Language::Cuda,
            Self::OpenCl => Language::OpenCl,
        }
    }

    pub(crate) fn output(self) -> Output {
        match self {
            Self::Cuda => Output::Cuda,
            Self::Hip => Output::Hip,
            Self::OpenCl => Output::OpenCl,
        }
    }

    /// Its name in a manifest.
    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::Hip => "hip",
            Self::OpenCl => "opencl",
        }
    }
}

/// An architecture as a manifest names it: `sm_90` for `compute_90a`, `gfx90a` for `gfx90a:xnack-`.
pub(crate) fn plain_architecture(name: &str) -> String {
    match name.strip_prefix("sm_").or(name.strip_prefix("compute_")) {
        Some(number) => format!("sm_{}", number.trim_end_matches(char::is_alphabetic)),
        None => name.split(':').next().unwrap_or(name).to_owned(),
    }
}
