//! Compiles a project's units, and finds its declared kernels in them.

use std::sync::OnceLock;

use polykern_core::error;

use super::check::find_declared;
use crate::compiling::{Kernel, Module};
use crate::devices::Device;
use crate::project::{Plan, Value};
use crate::{ErrorKind, Prebuilt, Project, Result, Source};

pub(super) struct Units {
    pub(super) device: Device,
    pub(super) project: Project,
    pub(super) values: Vec<Value>,
    plan: Plan,
    prebuilt: Option<Prebuilt>,
    /// A failure is kept too, so that a broken unit is compiled once and not once per kernel.
    modules: Box<[OnceLock<Result<Module>>]>,
}

impl Units {
    pub(super) fn new(
        device: &Device,
        project: Project,
        values: &[Value],
        prebuilt: Option<Prebuilt>,
    ) -> Result<Self> {
        let plan = project.plan(&device.info().into(), values)?;
        let modules = plan.units.iter().map(|_| OnceLock::new()).collect();
        Ok(Self {
            device: device.clone(),
            project,
            values: values.to_vec(),
            plan,
            prebuilt,
            modules,
        })
    }

    pub(super) fn has_source(&self, id: usize) -> bool {
        self.unit_of(id).is_some()
    }

    pub(super) fn unit_of(&self, id: usize) -> Option<usize> {
        self.plan.kernels[id].as_ref().map(|planned| planned.unit)
    }

    pub(super) fn name(&self, unit: usize) -> &str {
        self.plan.units[unit].source.name()
    }

    pub(super) fn kernel(&self, id: usize) -> Result<Kernel> {
        let spec = &self.project.kernels()[id];
        let Some(planned) = &self.plan.kernels[id] else {
            let (device, language) = (&self.device, self.device.info().language);
            let error = error!(
                Unsupported,
                "kernel `{}` has no source for {device}: give it one in the portable dialect or in {language}",
                spec.name
            );
            return Err(error.with_kernel(&spec.name));
        };
        let module = self.module(planned.unit)?;
        let index = find_declared(spec, planned, module.name(), module.kernels())?;
        module.kernel_at(index, planned.group_size)
    }

    pub(super) fn module(&self, unit: usize) -> Result<Module> {
        self.modules[unit]
            .get_or_init(|| self.load_or_compile(&self.plan.units[unit].source))
            .clone()
    }

    fn load_or_compile(&self, source: &Source) -> Result<Module> {
        let Some(prebuilt) = &self.prebuilt else { return self.device.compile(source) };
        // SAFETY: the caller of `Registry::with_prebuilt` vouches for it.
        unsafe { self.device.load_prebuilt(prebuilt, source) }.or_else(|reason| {
            tracing::info!("compiling for {}: {reason}", self.device);
            self.device.compile(source).map_err(|error| match error.kind() {
                ErrorKind::Unavailable => {
                    error.context(format!("{reason}, and compiling it failed"))
                }
                _ => error,
            })
        })
    }
}
