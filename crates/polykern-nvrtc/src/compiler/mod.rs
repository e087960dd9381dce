//! One compile: from a unit to its code, with the interface that the builds show.

#[cfg(test)]
mod tests;

use std::cell::LazyCell;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;

use polykern_core::{
    AddressSpace, Binary, Compiler, Error, ErrorKind, Interface, Language, Result, Unit, error,
};
use polykern_kernels_cuda::{NVCC_HEADER, STANDARD_HEADERS, has_prelude, host_headers};

use crate::builder::{Builder, Built};
use crate::host_code::Program;
use crate::instances::Instances;
use crate::locate::Installation;
use crate::nvrtc::{Nvrtc, Output};
use crate::ptx::Ptx;
use crate::reflect::{self, Reflection};
use crate::{Target, options};

/// Compiles for one target. NVRTC is looked for when first needed, and opened by the first compile.
#[derive(Debug)]
pub struct NvrtcCompiler {
    target: Target,
    installation: OnceLock<Result<Installation>>,
}

impl NvrtcCompiler {
    /// A compiler for `target`.
    pub fn new(target: Target) -> Self {
        Self { target, installation: OnceLock::new() }
    }

    /// Text that changes with the library, the headers, the target and this crate.
    ///
    /// # Errors
    ///
    /// `Unavailable` if NVRTC is not found, and `Io` if its files cannot be looked at.
    pub fn try_identity(&self) -> Result<String> {
        let Installation { library, include_dirs } = self.installation()?;
        let stand_ins = (STANDARD_HEADERS, NVCC_HEADER, Vec::from_iter(host_headers()));
        let stand_ins = BuildHasherDefault::<DefaultHasher>::default().hash_one(stand_ins);
        let revision = env!("COMPILER_REVISION");
        let mut identity = format!("NVRTC for {}; {revision} {stand_ins:016x}", self.target);
        for path in [library].into_iter().chain(include_dirs) {
            let (size, time) = (path.metadata())
                .and_then(|file| Ok((file.len(), file.modified()?)))
                .map_err(|cause| error!(Io, "{}", path.display()).caused_by(cause))?;
            let time = time.duration_since(UNIX_EPOCH).unwrap_or_default();
            identity += &format!("; {}, {size} bytes, modified at {time:?}", path.display());
        }
        Ok(identity)
    }

    /// Words the error of a unit that NVRTC refused, whose message is the log.
    fn refusal(&self, unit: &Unit, error: Error) -> Error {
        let log = error.to_string();
        let advice = self.installation().ok().and_then(|installation| {
            let missing = Builder::reach(unit, &installation.include_dirs).missing;
            let cited = missing.iter().filter(|name| log.contains(&format!("\"{name}\"")));
            installation.advice_for(cited.map(String::as_str), self.target)
        });
        let (name, advice) = (&unit.name, advice.unwrap_or_default());
        error.with_message(format!("{name} does not compile:\n{log}{advice}"))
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
        self.try_identity().ok()
    }

    fn header_identity(&self, unit: &Unit) -> String {
        if unit.translation_log.is_some() {
            return String::new();
        }
        let folders = self.installation().map_or(&[][..], |it| &it.include_dirs);
        format!("{:016x}", Builder::reach(unit, folders).fingerprint(folders))
    }

    fn companion_target(&self) -> Option<String> {
        (!self.target.is_ptx).then(|| self.target.as_ptx().to_string())
    }

    fn compile(&self, unit: &Unit) -> Result<Binary> {
        let _span =
            tracing::debug_span!("nvrtc", unit = unit.name, target = %self.target).entered();
        let builder = self.prepare(unit)?;
        if let Some(log) = &unit.translation_log {
            let output =
                builder.build_translated(unit).map_err(|error| without_quotes(unit, error))?;
            return Ok(binary(Output { log: log.clone(), ..output }, unit.interface.clone()));
        }
        let mut built = builder.build(unit).map_err(|error| match error.kind() {
            ErrorKind::Compile => self.refusal(unit, error),
            _ => error,
        })?;

        let mut interface = Ptx::parse(&built.real.ptx)
            .ok_or_else(|| error!(Compile, "NVRTC gave no readable PTX for {}", unit.name))?
            .interface();
        for (expression, symbol) in unit.instantiations.iter().zip(&built.real.symbols) {
            if let Some(kernel) = interface.kernels.iter_mut().find(|it| it.symbol == *symbol) {
                kernel.aliases.push(expression.clone());
            }
        }
        if let Err(cause) = describe(&builder, unit, &built, &mut interface) {
            let unsure = interface.kernels.iter().find(|it| reflect::may_lack_group_size(it));
            if let Some(kernel) = unsure
                && has_prelude(&unit.text)
            {
                let (file, name) = (&unit.name, &kernel.name);
                let unknown =
                    format!("{file}: reflection failed, so the GROUP_SIZE of `{name}` is unknown");
                return Err(cause.with_kind(ErrorKind::Compile).context(unknown).with_kernel(name));
            }
            built.warn(&format!(
                "reflection failed, so some arguments have no name and are checked only by size: \
                 {cause}"
            ));
        }

        Ok(binary(built.real, Some(interface)))
    }
}

fn binary(Output { ptx, cubin, log, .. }: Output, interface: Option<Interface>) -> Binary {
    let mut binary = Binary::new(if cubin.is_empty() { (ptx + "\n\0").into() } else { cubin });
    (binary.interface, binary.log) = (interface, log);
    binary
}

/// What the front end cannot know, such as a fault in inline PTX, with none of the generated text.
fn without_quotes(unit: &Unit, error: Error) -> Error {
    if error.kind() != ErrorKind::Compile {
        return error;
    }
    let lines: String = error.diagnostics().iter().map(|it| format!("\n{it}")).collect();
    error.with_message(format!("{} does not compile:{lines}", unit.name))
}

/// Adds what the debug build knows to the interface of the real one.
fn describe(
    builder: &Builder<'_>,
    unit: &Unit,
    built: &Built,
    interface: &mut Interface,
) -> Result<()> {
    let program = LazyCell::new(|| Program::new(unit, &[], ""));
    let Reflection { constants, outcome } = reflect::describe(
        &mut interface.kernels,
        &built.debug.as_ref().map_err(Clone::clone)?.ptx,
    )?;
    // Each constant at file scope becomes a variable, which the code does not even read.
    interface.globals.retain(|global| {
        let name = global.name.rsplit("::").next().unwrap_or_default();
        global.address_space == AddressSpace::Constant
            || !constants.contains(&global.symbol)
            || program.places_on_device(name)
    });
    outcome?;

    if let Some(probe) = reflect::size_probe(&interface.kernels, |name| program.scope_of(name)) {
        let mut kernels = interface.kernels.clone();
        let debug = builder.debug_with(&built.unit, &probe);
        match debug.and_then(|debug| reflect::describe(&mut kernels, &debug.ptx)?.outcome) {
            Ok(()) => interface.kernels = kernels,
            Err(cause) => tracing::debug!("the sizes of some structs stay unknown: {cause}"),
        }
    }
    Ok(())
}
