//! Parameters, and the hardware that picks their values.

use std::collections::BTreeMap;
use std::fmt;

use polykern_core::{DeviceInfo, DeviceKind, Language};
use serde::{Deserialize, Serialize};

/// A define whose value can differ between devices and be set at run time.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Param {
    /// The macro's name.
    pub name: String,
    /// Its field in the generated parameter struct.
    #[doc(hidden)]
    pub field: String,
    /// The index of the only kernel that sees it, if it is not the whole project's.
    pub kernel: Option<usize>,
    /// Its value on hardware that has no value of its own.
    pub default: Value,
    /// By architecture, device kind or backend.
    pub(crate) overrides: BTreeMap<String, Value>,
}

/// The value of a [`Param`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Value {
    /// A whole number.
    Integer(i64),
    /// Source text, such as a type's name.
    Text(String),
}

/// What kernels are compiled for.
#[derive(Clone, Debug)]
pub struct Target {
    pub(crate) language: Language,
    /// HIP takes CUDA's language, but none of what is meant for NVIDIA's compiler.
    pub(crate) hip: bool,
    kind: DeviceKind,
    architecture: Option<String>,
}

impl Target {
    /// A GPU that compiles `language`, of an architecture such as `sm_90` if that is known.
    pub fn gpu(language: Language, architecture: Option<&str>) -> Self {
        let architecture = architecture.map(plain_architecture);
        Self { language, hip: false, kind: DeviceKind::Gpu, architecture }
    }

    /// An AMD GPU through HIP, for [`Project::standalone`](crate::Project::standalone).
    pub fn hip(architecture: Option<&str>) -> Self {
        Self { hip: true, ..Self::gpu(Language::Cuda, architecture) }
    }
}

/// An architecture as a manifest names it: `sm_90` for `compute_90a`, `gfx90a` for `gfx90a:xnack-`.
pub(crate) fn plain_architecture(name: &str) -> String {
    match name.strip_prefix("sm_").or(name.strip_prefix("compute_")) {
        Some(number) => format!("sm_{}", number.trim_end_matches(char::is_alphabetic)),
        None => name.split(':').next().unwrap_or(name).to_owned(),
    }
}

impl From<&DeviceInfo> for Target {
    fn from(info: &DeviceInfo) -> Self {
        Self { kind: info.kind, ..Self::gpu(info.language, info.architecture.as_deref()) }
    }
}

impl Param {
    /// The value for the target's architecture, or else its kind, or else its backend.
    pub fn value_for(&self, target: &Target) -> &Value {
        let backend = match target.language {
            _ if target.hip => "hip",
            Language::Cuda => "cuda",
            _ => "opencl",
        };
        let kind = target.kind.to_string();
        let mut keys = target.architecture.as_deref().into_iter().chain([&*kind, backend]);
        keys.find_map(|key| self.overrides.get(key)).unwrap_or(&self.default)
    }
}

impl Value {
    /// The number, if it is one.
    pub fn as_integer(&self) -> Option<i64> {
        match self {
            Self::Integer(number) => Some(*number),
            Self::Text(_) => None,
        }
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}
