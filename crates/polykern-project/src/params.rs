//! Parameters, and their values on each target.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Target;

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

impl Param {
    /// The value for the target's architecture, or else its kind, or else its backend.
    pub fn value_for(&self, target: &Target) -> &Value {
        target.keys().find_map(|key| self.overrides.get(&key)).unwrap_or(&self.default)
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
