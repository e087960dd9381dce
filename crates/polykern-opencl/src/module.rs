use std::sync::Arc;

use polykern_core::{
    Binary, Buffer, Diagnostic, Error, Interface, Kernel, Module, Result, Unit, bail, error,
};

use crate::build_input::{BuildInput, c_options, usual_options};
use crate::context::Context;
use crate::kernel::ClKernel;
use crate::program::Program;
use crate::{parameterless, reflection, types};

#[derive(Debug)]
pub(crate) struct ClModule {
    program: Arc<Program>,
    interface: Interface,
    log: String,
}

impl ClModule {
    pub(crate) fn compile(context: &Arc<Context>, unit: &Unit) -> Result<Self> {
        let input = BuildInput::new(context.adapter, unit)?;
        let refused = |error: Error| {
            let log = input.folders.restore(&error.to_string());
            let error = error.with_diagnostics(Diagnostic::from_log(&log)).with_message(log);
            error.context(format_args!("cannot compile `{}`", unit.name))
        };
        if let (Some(log), Some(interface)) = (&unit.translation_log, &unit.interface) {
            let program = Program::from_source(context, &input.text, &input.options_for(interface));
            let program = Arc::new(program.map_err(refused)?);
            return Ok(Self { program, interface: interface.clone(), log: log.clone() });
        }

        let mut unresolved = Vec::new();
        let mut reflect = |program: &Program, input: &BuildInput| {
            if let Some(agreed) =
                unit.interface.as_ref().and_then(|it| reflection::confirm(program, it))
            {
                return Ok(agreed);
            }
            reflection::reflect(program, |names| {
                let resolved = types::resolve(context, input, names);
                unresolved
                    .extend(names.iter().filter(|name| !resolved.contains_key(*name)).cloned());
                resolved
            })
        };
        let (program, interface) = match Program::from_source(context, &input.text, &input.options)
        {
            Ok(program) => reflect(&program, &input).map(|interface| (program, interface)),
            Err(error) if context.adapter.quirks.needs_parameters => {
                parameterless::build(context, &input, error, reflect)
            }
            Err(error) => Err(error),
        }
        .map_err(refused)?;

        let warnings = unresolved.iter().map(|name| {
            let file = &unit.name;
            format!(
                "{file}: warning: cannot resolve the type `{name}`, so its arguments go unchecked"
            )
        });
        let messages = program.log.messages.lines().map(|line| input.folders.restore(line));
        let log = messages.chain(warnings).collect::<Vec<_>>().join("\n");
        Ok(Self { program: Arc::new(program), interface, log })
    }

    /// # Safety
    ///
    /// As for [`Device::load`](polykern_core::Device::load).
    pub(crate) unsafe fn load(context: &Arc<Context>, binary: Binary) -> Result<Self> {
        if binary.code.is_empty() {
            bail!(Invalid, "the binary is empty");
        }
        // What a binary does under other options than its first is up to the driver.
        let options = binary.build_options.unwrap_or_else(|| usual_options(context.adapter));
        // SAFETY: the caller vouches for the code.
        let program = unsafe { Program::from_code(context, &binary.code, &c_options(options)?) }?;
        let interface = match binary.interface {
            Some(interface) => interface,
            // With no source, there is no compiler to ask about typedefs and structs.
            None => reflection::reflect(&program, |_| types::Resolved::new())?,
        };
        Ok(Self { program: Arc::new(program), interface, log: binary.log })
    }

    pub(crate) fn built_in(context: &Arc<Context>, name: &str) -> Result<Self> {
        let program = Program::built_in(context, name)?;
        let interface = reflection::reflect(&program, |_| types::Resolved::new())?;
        Ok(Self { program: Arc::new(program), interface, log: String::new() })
    }
}

impl Module for ClModule {
    fn interface(&self) -> &Interface {
        &self.interface
    }

    fn log(&self) -> &str {
        &self.log
    }

    fn kernel(&self, index: usize) -> Result<Box<dyn Kernel>> {
        let info = self.interface.kernels.get(index);
        let info = info.ok_or_else(|| error!(NotFound, "the module has no kernel {index}"))?;
        Ok(Box::new(ClKernel::new(&self.program, info)?))
    }

    unsafe fn global(&self, _index: usize) -> Result<Box<dyn Buffer>> {
        bail!(Unsupported, "OpenCL hides module globals from the host: pass a CONSTANT buffer")
    }

    fn binary(&self) -> Result<Binary> {
        let mut binary = Binary::new(self.program.code()?);
        binary.interface = Some(self.interface.clone());
        binary.log = self.log.clone();
        binary.build_options = Some(self.program.options.to_string_lossy().into_owned());
        Ok(binary)
    }
}
