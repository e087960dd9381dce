//! The tables and keys of a manifest.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Spanned;

use crate::UnitPer;

pub(super) type Text = Spanned<String>;
pub(super) type Table<T> = BTreeMap<Text, T>;

/// Read first, so that a newer manifest is refused for its version and not for its keys.
#[derive(Deserialize)]
pub(super) struct Version {
    pub(super) version: Spanned<u32>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Manifest {
    #[serde(rename = "version")]
    _version: u32,
    pub(super) unit_per: UnitPer,
    pub(super) include_dirs: Vec<Text>,
    pub(super) lists: Table<Vec<Text>>,
    pub(super) types: Table<String>,
    pub(super) params: Table<toml::Value>,
    pub(super) kernel: Vec<Kernel>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Kernel {
    pub(super) name: Text,
    pub(super) doc: Option<String>,
    pub(super) sources: Spanned<Vec<Text>>,
    pub(super) entry: Option<Text>,
    pub(super) args: Vec<Text>,
    pub(super) group_size: Option<Spanned<toml::Value>>,
    pub(super) min_groups: Option<Spanned<toml::Value>>,
    #[serde(default)]
    pub(super) deterministic: bool,
    pub(super) fast_math: Option<Spanned<bool>>,
    #[serde(default)]
    pub(super) defines: Table<toml::Value>,
    #[serde(default)]
    pub(super) params: Table<toml::Value>,
    #[serde(default)]
    pub(super) cuda: Backend,
    #[serde(default)]
    pub(super) opencl: Backend,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Backend {
    pub(super) entry: Option<Text>,
    pub(super) options: Vec<Text>,
    pub(super) attributes: Vec<Text>,
}
