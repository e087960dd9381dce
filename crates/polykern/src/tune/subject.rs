//! The kernel that is tuned, and how a configuration's defines reach it.

use polykern_core::{bail, error};

use super::Config;
use crate::compiling::{Kernel, not_found};
use crate::devices::Device;
use crate::project::Value;
use crate::registry::Registry;
use crate::{Project, Result, Source};

pub(super) enum Subject {
    InSource {
        source: Source,
        name: String,
    },
    /// A project's kernel, with a value for each of the project's parameters.
    Declared {
        project: Project,
        values: Vec<Value>,
        id: usize,
    },
}

impl Subject {
    pub(super) fn declared_in<'r>(
        registry: &'r Registry,
        name: &str,
    ) -> Result<(&'r Device, Self)> {
        let id = registry.id(name)?;
        let Some((device, project, values)) = registry.origin() else {
            bail!(Unsupported, "a registry of modules has no source to tune: use `Tuner::new`");
        };
        Ok((device, Self::Declared { project: project.clone(), values: values.to_vec(), id }))
    }

    pub(super) fn name(&self) -> &str {
        match self {
            Self::InSource { name, .. } => name,
            Self::Declared { project, id, .. } => &project.kernels()[*id].name,
        }
    }

    pub(super) fn compile(&self, device: &Device, config: &Config) -> Result<Kernel> {
        match self {
            Self::InSource { source, name } => {
                device.compile(&with_defines(source, config))?.kernel(name)
            }
            Self::Declared { project, values, id } => {
                let mut values = values.clone();
                for (name, value) in config.defines() {
                    let value = i64::try_from(value);
                    let value = value.map_err(|_| error!(Invalid, "`{name}` is too large"))?;
                    values[parameter(project, *id, name)?] = value.into();
                }
                Registry::with_values(device, project.clone(), &values)?.get(*id).cloned()
            }
        }
    }

    /// The text that all candidates are made from. It does not depend on the values that the tuned
    /// defines had before, so a program that has adopted a winner finds it again.
    pub(super) fn source(&self, device: &Device, first: &Config) -> Result<Source> {
        match self {
            Self::InSource { source, .. } => Ok(with_defines(source, first)),
            Self::Declared { project, values, id } => {
                let mut values = values.clone();
                for (name, _) in first.defines() {
                    let index = parameter(project, *id, name)?;
                    values[index] = project.params()[index].default.clone();
                }
                let plan = project.plan(&device.info().into(), &values)?;
                let Some(planned) = &plan.kernels[*id] else {
                    bail!(Unsupported, "it has no source for {device}");
                };
                Ok(plan.units[planned.unit].source.clone())
            }
        }
    }
}

fn with_defines(source: &Source, config: &Config) -> Source {
    config.defines().fold(source.clone(), |source, (name, value)| source.define(name, value))
}

/// The index of the integer parameter that a kernel sees by this name. Its own come last, and win.
fn parameter(project: &Project, kernel: usize, name: &str) -> Result<usize> {
    let seen = project.params().iter().enumerate().filter(|(_, param)| {
        param.kernel.is_none_or(|owner| owner == kernel) && param.default.as_integer().is_some()
    });
    let found = seen.clone().rfind(|(_, param)| param.name == name).map(|(index, _)| index);
    let mut names = seen.map(|(_, param)| param.name.as_str());
    found.ok_or_else(|| not_found("its manifest", "integer parameter", name, &mut names))
}
