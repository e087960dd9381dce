//! `[params]` tables and `defines`.

use std::collections::BTreeMap;
use std::mem::discriminant;

use heck::ToSnakeCase;
use polykern_core::{Result, bail};
use polykern_source::define_line;

use super::schema::Table;
use super::{Lines, limits};
use crate::target::plain_architecture;
use crate::{Param, Value};

/// Reads the project's parameters, or those of the kernel with this index and name.
pub(super) fn read(
    table: &Table<toml::Value>,
    kernel: Option<(usize, &str)>,
    lines: &Lines,
) -> Result<Vec<Param>> {
    (table.iter())
        .map(|(name, toml)| {
            param(name.get_ref(), toml, kernel).map_err(|error| lines.blame(name, error))
        })
        .collect()
}

/// A parameter's field in the generated struct.
pub(super) fn field(name: &str, kernel: Option<&str>) -> String {
    format!("{}_{name}", kernel.unwrap_or_default()).to_snake_case()
}

fn param(name: &str, toml: &toml::Value, kernel: Option<(usize, &str)>) -> Result<Param> {
    let mut overrides = BTreeMap::new();
    match toml.as_table() {
        Some(table) if table.len() > limits::PARAMETER_VALUES => {
            bail!(Invalid, "over the limit of {} values", limits::PARAMETER_VALUES)
        }
        Some(table) => {
            for (key, toml) in table {
                overrides.insert(key.clone(), define(name, toml)?);
            }
        }
        None => _ = overrides.insert("default".to_owned(), define(name, toml)?),
    }
    let Some(default) = overrides.remove("default") else {
        bail!(Invalid, "parameter `{name}` has no `default`");
    };
    for (key, value) in &overrides {
        if !is_hardware(key) {
            bail!(
                Invalid,
                "parameter `{name}`: `{key}` is none of cuda, opencl, hip, gpu, cpu, or an \
                 architecture such as sm_90 or gfx90a"
            );
        }
        if discriminant(value) != discriminant(&default) {
            bail!(Invalid, "parameter `{name}` mixes integers and strings");
        }
    }
    let field = field(name, kernel.map(|(_, name)| name));
    Ok(Param {
        name: name.to_owned(),
        field,
        kernel: kernel.map(|(index, _)| index),
        default,
        overrides,
    })
}

fn is_hardware(key: &str) -> bool {
    let number = key.strip_prefix("sm_").or(key.strip_prefix("gfx"));
    ["cuda", "opencl", "hip", "gpu", "cpu"].contains(&key)
        || number.is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
            && plain_architecture(key) == key
}

/// A value that can be the body of the macro `name`.
pub(super) fn define(name: &str, toml: &toml::Value) -> Result<Value> {
    let value = value(toml).map_err(|error| error.context(format!("`{name}`")))?;
    define_line(name, &value.to_string())?;
    Ok(value)
}

pub(super) fn value(toml: &toml::Value) -> Result<Value> {
    match toml {
        toml::Value::Integer(number) => Ok(Value::Integer(*number)),
        toml::Value::String(text) => Ok(Value::Text(text.clone())),
        _ => bail!(Invalid, "expected an integer or a string, found a TOML {}", toml.type_str()),
    }
}
