//! A kernel's `group_size` and `min_groups`.

use std::collections::BTreeSet;

use polykern_core::{Result, bail};

use super::{Lines, params, schema};
use crate::plan::{Defines, count, group_size};
use crate::{KernelSpec, Param, Value};

pub(super) fn read(
    table: &schema::Kernel,
    visible: &[&Param],
    spec: &mut KernelSpec,
    lines: &Lines,
) -> Result<()> {
    if let Some(toml) = &table.group_size {
        let checked = sides(toml.get_ref()).and_then(|sides| {
            on_all_hardware(&sides, visible, spec, |defines| group_size(&sides, defines))?;
            Ok(sides)
        });
        spec.group_size = checked.map_err(|error| lines.blame(toml, error))?;
    }
    if let Some(toml) = &table.min_groups {
        if table.group_size.is_none() {
            return Err(lines.fault(toml, "`min_groups` needs a `group_size`"));
        }
        let checked = params::value(toml.get_ref()).and_then(|least| {
            let bounds = std::slice::from_ref(&least);
            on_all_hardware(bounds, visible, spec, |defines| count(&least, defines))?;
            Ok(least)
        });
        spec.min_groups = Some(checked.map_err(|error| lines.blame(toml, error))?);
    }
    Ok(())
}

fn sides(toml: &toml::Value) -> Result<Vec<Value>> {
    let sides = toml.as_array().map_or(std::slice::from_ref(toml), Vec::as_slice);
    if !(1..=3).contains(&sides.len()) {
        bail!(Invalid, "a group has one to three sides, not {}", sides.len());
    }
    sides.iter().map(params::value).collect()
}

/// Runs `check` with each set of values that the parameters named in `bounds` can have, so that a
/// bad one fails the build and not the machine that it is meant for.
fn on_all_hardware<T>(
    bounds: &[Value],
    visible: &[&Param],
    spec: &KernelSpec,
    check: impl Fn(&Defines<'_>) -> Result<T>,
) -> Result<()> {
    let is_named =
        |name: &str| bounds.iter().any(|bound| matches!(bound, Value::Text(text) if text == name));
    let named: Vec<_> = visible.iter().filter(|param| is_named(&param.name)).collect();
    let defines_for = |hardware: &str| -> Defines<'_> {
        let params = named
            .iter()
            .map(|param| (&*param.name, param.overrides.get(hardware).unwrap_or(&param.default)));
        params.chain(spec.defines.iter().map(|(name, value)| (&**name, value))).collect()
    };
    check(&defines_for("default"))?;
    for hardware in named.iter().flat_map(|param| param.overrides.keys()).collect::<BTreeSet<_>>() {
        check(&defines_for(hardware)).map_err(|error| error.context(format!("on {hardware}")))?;
    }
    Ok(())
}
