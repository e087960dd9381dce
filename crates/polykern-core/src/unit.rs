//! What goes into a compiler, and what comes out.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Interface;
use crate::machine::Code;

/// One translation unit in a backend's own language: decoded, with its defines and prelude in the
/// text and its includes resolved.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Unit {
    /// The file's name, for messages.
    pub name: String,
    /// The text to compile.
    pub text: String,
    /// The headers that the text includes by name. OpenCL C units have them inlined instead.
    pub headers: Vec<Header>,
    /// Where the compiler looks for includes that could not be followed, such as `#include MACRO`.
    pub include_dirs: Vec<PathBuf>,
    /// The user's compiler options, one argument each.
    pub options: Vec<String>,
    /// C++ expressions that name the template kernels to instantiate, such as `scale<float>`.
    pub instantiations: Vec<String>,
    /// How floating-point arithmetic is compiled.
    pub math: MathMode,
    /// Whether the compiler may read user files that the unit does not hold, through
    /// `#include MACRO` or an option such as `-I`. Such a unit must not be cached.
    pub reads_files: bool,
    /// The kernels, where the front end has read the source.
    pub interface: Option<Interface>,
    /// The front end's warnings, if it has written the text. The [`interface`](Self::interface) is
    /// then exact, and the compiler's own warnings are about no text of the user's.
    pub translation_log: Option<String>,
    /// In place of the text, for a device with [`MachineCode`](crate::Capability::MachineCode).
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
}

/// A header held in memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Header {
    /// The name that `#include` finds it by.
    pub name: String,
    /// Its content.
    pub text: String,
}

/// How a compiler treats floating-point arithmetic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MathMode {
    /// The compiler's defaults, which may fuse `a * b + c`.
    #[default]
    Standard,
    /// Approximate division, roots and functions, with denormals flushed.
    Fast,
    /// The same bits on every device: no contraction, denormals kept, and division and square root
    /// correctly rounded.
    Deterministic,
}

/// Compiled code, with what is known about it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Binary {
    /// The code, in any form that the backend loads.
    pub code: Vec<u8>,
    /// Its reflection. Without it, the backend finds out what it can from the code.
    pub interface: Option<Interface>,
    /// The compiler's warnings.
    pub log: String,
    /// The options that it was built with, for a driver that builds it again on loading.
    pub build_options: Option<String>,
}

impl Binary {
    /// Code that comes with no reflection.
    pub fn new(code: Vec<u8>) -> Self {
        Self { code, ..Self::default() }
    }
}
