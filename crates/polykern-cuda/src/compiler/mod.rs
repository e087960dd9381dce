//! Turns CUDA C++ into code and its reflection, with NVRTC and no device.

mod builder;
mod cubin;
mod dwarf;
mod host_code;
mod image;
mod instances;
mod locate;
mod names;
mod nvrtc;
mod options;
mod ptx;
mod reflect;
mod target;
#[cfg(test)]
mod tests;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;

use polykern_core::{Binary, Compiler, Language, Result, Unit, bail, error};
use polykern_kernels_cuda::{STANDARD_HEADERS, has_prelude};

use self::builder::Builder;
pub(crate) use self::image::Image;
use self::instances::Instances;
use self::locate::Installation;
pub(crate) use self::names::kernel as kernel_from_sizes;
use self::nvrtc::{Nvrtc, Output};
use self::ptx::Ptx;
pub(crate) use self::target::Target;

/// Compiles for one target. NVRTC is looked for when first needed, and opened by the first compile.
#[derive(Debug)]
pub(crate) struct NvrtcCompiler {
    target: Target,
    installation: OnceLock<Result<Installation>>,
}

impl NvrtcCompiler {
    pub(crate) fn new(target: Target) -> Self {
        Self { target, installation: OnceLock::new() }
    }

    /// Text that changes with the library, the headers, the target and this module.
    pub(crate) fn identity(&self) -> Result<String> {
        let Installation { library, include_dirs } = self.installation()?;
        let stand_ins = BuildHasherDefault::<DefaultHasher>::default().hash_one(STANDARD_HEADERS);
        let revision = env!("COMPILER_REVISION");
        let mut identity = format!("NVRTC for {}; {revision} {stand_ins:016x}", self.target);
        for path in [library].into_iter().chain(include_dirs) {
            let (size, time) = (path.metadata())
                .and_then(|file| Ok((file.len(), file.modified()?)))
                .map_err(|cause| error!(Io, "{}: {cause}", path.display()))?;
            let time = time.duration_since(UNIX_EPOCH).unwrap_or_default();
            identity += &format!("; {}, {size} bytes, modified at {time:?}", path.display());
        }
        Ok(identity)
    }

    fn installation(&self) -> Result<&Installation> {
        self.installation
            .get_or_init(|| Installation::find(self.target))
            .as_ref()
            .map_err(Clone::clone)
    }

    /// Opens NVRTC, and settles what to ask of it.
    fn prepare(&self, unit: &Unit) -> Result<Builder<'_>> {
        let installation = self.installation()?;
        let nvrtc = Instances::of(&installation.library)?;
        let Nvrtc { version, architectures, .. } = nvrtc.original;
        let ours = self.target.negotiate(*version, architectures)?;
        let target = options::requested_target(unit)?
            .map_or(Ok(ours), |wanted| ours.overridden_by(wanted))
            .map_err(|error| error.context(&unit.name))?;
        Ok(Builder { nvrtc, toolkit: &installation.include_dirs, target })
    }
}

impl Compiler for NvrtcCompiler {
    fn language(&self) -> Language {
        Language::Cuda
    }

    fn identity(&self) -> Option<String> {
        Self::identity(self).ok()
    }

    fn companion_target(&self) -> Option<String> {
        (!self.target.is_ptx).then(|| self.target.as_ptx().to_string())
    }

    fn compile(&self, unit: &Unit) -> Result<Binary> {
        let _span =
            tracing::debug_span!("nvrtc", unit = unit.name, target = %self.target).entered();
        let (Output { ptx, cubin, symbols, mut log }, debug) = self.prepare(unit)?.build(unit)?;

        let mut interface = Ptx::parse(&ptx)
            .ok_or_else(|| error!(Compile, "NVRTC gave no readable PTX for {}", unit.name))?
            .interface();
        for (expression, symbol) in unit.instantiations.iter().zip(&symbols) {
            if let Some(kernel) = interface.kernels.iter_mut().find(|it| it.symbol == *symbol) {
                kernel.aliases.push(expression.clone());
            }
        }
        if let Err(cause) = debug.and_then(|it| reflect::describe(&mut interface.kernels, &it.ptx))
        {
            let unsure = interface.kernels.iter().find(|it| reflect::may_lack_group_size(it));
            if let Some(kernel) = unsure
                && has_prelude(&unit.text)
            {
                bail!(
                    Compile,
                    "{}: reflection failed, so the GROUP_SIZE of `{}` is unknown: {cause}",
                    unit.name,
                    kernel.name
                );
            }
            let warning = format!(
                "{}: warning: reflection failed, so some arguments have no name and are checked \
                 only by size: {cause}",
                unit.name
            );
            tracing::warn!("{warning}");
            log = format!("{log}\n{warning}").trim_start().to_owned();
        }

        let mut binary = Binary::new(if cubin.is_empty() { (ptx + "\n\0").into() } else { cubin });
        binary.interface = Some(interface);
        binary.log = log;
        Ok(binary)
    }
}
