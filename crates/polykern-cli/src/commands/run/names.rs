//! Matches the names on the command line with a kernel's parameters.

use anyhow::{Error, Result, anyhow};
use polykern::KernelInfo;

use crate::output::explain;

/// The values in the order of the parameters, each of which must have exactly one.
pub(super) fn in_order<'a, T>(kernel: &KernelInfo, named: &'a [(String, T)]) -> Result<Vec<&'a T>> {
    let mut values = vec![None; kernel.args.len()];
    for (name, value) in named {
        let index = position(kernel, name)?;
        if values[index].replace(value).is_some() {
            return Err(blame(kernel, index, &anyhow!("given both by name and by position")));
        }
    }
    let missing = (0..values.len()).filter(|&index| values[index].is_none());
    let missing: Vec<_> = missing.map(|index| format!("`{}`", label(kernel, index))).collect();
    if !missing.is_empty() {
        return Err(with_signature(kernel, format!(" needs a value for {}", missing.join(", "))));
    }
    Ok(values.into_iter().flatten().collect())
}

/// The index of the parameter that has this name, or this position from 1.
pub(super) fn position(kernel: &KernelInfo, name: &str) -> Result<usize> {
    let indices = 0..kernel.args.len();
    let is_it = |&index: &usize| label(kernel, index) == name || (index + 1).to_string() == name;
    indices.clone().find(is_it).ok_or_else(|| {
        let labels = indices.map(|index| label(kernel, index));
        let nearest = labels.map(|label| (strsim::osa_distance(&label, name), label)).min();
        let hint = match nearest {
            _ if count_named(kernel, name) > 1 => " alone; give those by position".to_owned(),
            Some((edits, label)) if edits <= name.len().div_ceil(3) && edits < label.len() => {
                format!("; did you mean `{label}`?")
            }
            _ => String::new(),
        };
        with_signature(kernel, format!(" has no parameter `{name}`{hint}"))
    })
}

/// What to call a parameter: its name, or its position if it has no name of its own.
pub(super) fn label(kernel: &KernelInfo, index: usize) -> String {
    let name = kernel.args[index].name.clone().filter(|name| count_named(kernel, name) == 1);
    name.unwrap_or_else(|| (index + 1).to_string())
}

/// Says which argument an error is about, as the library does.
pub(super) fn blame(kernel: &KernelInfo, index: usize, error: &Error) -> Error {
    let name = kernel.args[index].name.as_ref().map_or(String::new(), |name| format!(" `{name}`"));
    with_signature(kernel, format!(", argument {}{name}: {}", index + 1, explain(error)))
}

/// The parameters of a C++ pack share one name.
fn count_named(kernel: &KernelInfo, name: &str) -> usize {
    kernel.args.iter().filter(|arg| arg.name.as_deref() == Some(name)).count()
}

fn with_signature(kernel: &KernelInfo, complaint: String) -> Error {
    anyhow!("kernel `{}`{complaint}\n  {kernel}", kernel.name)
}
