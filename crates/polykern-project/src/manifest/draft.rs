//! Writes a manifest for kernels that exist already.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;

use heck::{ToSnakeCase, ToUpperCamelCase};
use polykern_core::{KernelInfo, Language, MathMode, Type};
use polykern_source::{Settings, Source};

use super::{RESERVED, VERSION};
use crate::target::Toolchain;
use crate::{Arg, Project};

impl Project {
    /// The text of a manifest for the `kernels` that a compiler of `language` found in `source`.
    /// Its paths are the source's own.
    pub fn draft(source: &Source, language: Language, kernels: &[KernelInfo]) -> String {
        let mut text = format!("version = {VERSION}\n");
        let settings = source.settings();
        if !settings.include_dirs.is_empty() {
            text += &format!(
                "include_dirs = {}\n",
                array(settings.include_dirs.iter().map(|dir| dir.display()))
            );
        }
        let args = kernels.iter().flat_map(|kernel| &kernel.args);
        let structs = args.filter_map(|arg| match &arg.element {
            Type::Struct(name) => Some(name),
            _ => None,
        });
        for (index, name) in structs.collect::<BTreeSet<_>>().into_iter().enumerate() {
            text += if index == 0 { "\n[types]\n" } else { "" };
            text += &format!("{} = \"crate::{}\"\n", string(name), name.to_upper_camel_case());
        }

        let mut taken: HashSet<_> =
            RESERVED.iter().map(|name| name.to_upper_camel_case()).collect();
        let shared = shared_keys(&settings, language);
        for kernel in kernels {
            let entry = kernel.aliases.first().unwrap_or(&kernel.name);
            let name =
                unique(&entry.to_snake_case(), |name| taken.insert(name.to_upper_camel_case()));
            text += &format!("\n[[kernel]]\nname = \"{name}\"\n");
            if name != *entry {
                text += &format!("entry = {}\n", string(entry));
            }
            text += &format!(
                "sources = {}\nargs = {}\n{shared}",
                array([source.name()]),
                array(args_of(kernel))
            );
        }
        text
    }
}

fn args_of(kernel: &KernelInfo) -> impl Iterator<Item = Arg> {
    let mut taken = HashSet::new();
    kernel.args.iter().enumerate().map(move |(index, info)| {
        let arg = Arg::from_reflection(index, info);
        Arg { name: unique(&arg.name, |name| taken.insert(name.to_owned())), ..arg }
    })
}

/// The keys that repeat how the source was compiled.
fn shared_keys(settings: &Settings<'_>, language: Language) -> String {
    let mut keys = match settings.math {
        MathMode::Deterministic => "deterministic = true\n".to_owned(),
        MathMode::Fast => "fast_math = true\n".to_owned(),
        _ => String::new(),
    };
    for (head, value) in &settings.defines {
        keys += &format!("defines.{} = {}\n", string(head), string(value));
    }
    if let Some(toolchain) = Toolchain::of(language).filter(|_| !settings.options.is_empty()) {
        keys += &format!("{}.options = {}\n", toolchain.key(), array(settings.options));
    }
    keys
}

/// The first of `name`, `name_2`, `name_3` and so on that can be claimed.
fn unique(name: &str, mut claim: impl FnMut(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}_{number}"));
    [name.to_owned()].into_iter().chain(numbered).find(|name| claim(name)).unwrap_or_default()
}

/// A JSON string is a TOML string too.
fn string(text: impl Display) -> String {
    serde_json::Value::from(text.to_string()).to_string()
}

fn array(items: impl IntoIterator<Item: Display>) -> String {
    format!("[{}]", items.into_iter().map(string).collect::<Vec<_>>().join(", "))
}
