//! The builds that one compile is made of.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::thread;

use polykern_core::{Error, ErrorKind, Result, Unit, error};
use polykern_kernels_cuda::has_prelude;
use polykern_lang::lex::Lexer;

use crate::host_code::{Keep, Place, Program, Reading, called_stubs};
use crate::instances::Instances;
use crate::nvrtc::{Input, Output};
use crate::toolkit::Reached;
use crate::{Target, options, stand_ins};

/// What a unit has compiled to.
pub(crate) struct Built {
    /// The text that did compile.
    pub(crate) unit: Unit,
    pub(crate) real: Output,
    /// The debug build may fail alone.
    pub(crate) debug: Result<Output>,
}

pub(crate) struct Builder<'a> {
    pub(crate) nvrtc: &'a Instances,
    /// The toolkit's include folders.
    pub(crate) toolkit: &'a [PathBuf],
    pub(crate) target: Target,
}

impl Builder<'_> {
    /// Builds the unit as it is or, failing that, as nvcc would see it. The message of a `Compile`
    /// error is NVRTC's log.
    pub(crate) fn build(&self, unit: &Unit) -> Result<Built> {
        match self.real_and_debug(unit.clone()) {
            // The portable dialect has no host code.
            Err(error) if error.kind() == ErrorKind::Compile && !has_prelude(&unit.text) => {
                self.without_host_code(unit)
            }
            outcome => outcome,
        }
    }

    /// The front end's text needs no headers, and no debug build.
    pub(crate) fn build_translated(&self, unit: &Unit) -> Result<Output> {
        let options = options::for_translated(unit, self.target, self.nvrtc.original.version)?;
        let [output] = self.side_by_side(unit, &[], [options]);
        output
    }

    /// The toolkit's files that a unit can reach.
    pub(crate) fn reach(unit: &Unit, toolkit: &[PathBuf]) -> Reached {
        let folders = [&unit.include_dirs[..], toolkit].concat();
        Reached::from(&unit.text, &stand_ins::headers(unit, toolkit), &folders)
    }

    fn without_host_code(&self, unit: &Unit) -> Result<Built> {
        let libraries = Self::reach(unit, self.toolkit).texts();
        let defines = options::defines(unit);
        let program = Program::new(unit, &libraries, &defines);
        let build = |unit| self.real_and_debug(stand_ins::as_for_nvcc(unit));
        // Most nonsense would pass for the declaration of a variable.
        if !program.has_host_code() {
            return build(unit.clone());
        }

        let Reading { unit, removed, .. } = program.reading(Keep::All);
        if let Ok(built) = build(unit) {
            return Ok(built.noting(&removed));
        }
        let mut called = BTreeSet::new();
        loop {
            let Reading { unit, removed, kept } = program.reading(Keep::Only(&called));
            let suspects = if removed.is_empty() { &[][..] } else { &kept };
            let built = build(unit).map_err(|error| point_at_host_code(error, suspects))?;
            let known = called.len();
            called.extend(called_stubs(&built.real.ptx));
            if called.len() == known {
                return Ok(built.noting(&removed));
            }
        }
    }

    fn real_and_debug(&self, unit: Unit) -> Result<Built> {
        let real = options::for_code(&unit, self.toolkit, self.target)?;
        let debug = options::for_reflection(&unit, self.toolkit, self.target)?;
        if !unit.instantiations.is_empty() {
            // NVRTC crashes when it instantiates a template whose head has an error.
            let version = self.nvrtc.original.version;
            let check = options::for_syntax(&unit, self.toolkit, self.target, version)?;
            let [checked] = self.side_by_side(&unit, &[], [check]);
            checked?;
        }
        let [real, debug] = self.side_by_side(&unit, &unit.instantiations, [real, debug]);
        Ok(Built { real: real?, debug, unit })
    }

    /// The debug build of a unit that compiles, with `more` text after its own.
    pub(crate) fn debug_with(&self, unit: &Unit, more: &str) -> Result<Output> {
        let mut unit = unit.clone();
        unit.text += more;
        let options = options::for_reflection(&unit, self.toolkit, self.target)?;
        let [debug] = self.side_by_side(&unit, &unit.instantiations, [options]);
        debug
    }

    /// Builds once for each list of options, at the same time.
    fn side_by_side<const N: usize>(
        &self,
        unit: &Unit,
        instantiations: &[String],
        lists: [Vec<String>; N],
    ) -> [Result<Output>; N] {
        let is_native = unit.translation_log.is_none();
        let headers = if is_native { stand_ins::headers(unit, self.toolkit) } else { Vec::new() };
        let Unit { name, text, .. } = unit;
        thread::scope(|scope| {
            let threads = lists.map(|options| {
                let input = Input { name, text, headers: &headers, instantiations, options };
                // NVRTC recurses deeply on templates, and the caller's thread may have little stack.
                (thread::Builder::new().name("nvrtc".into()).stack_size(16 << 20))
                    .spawn_scoped(scope, move || self.nvrtc.build(&input))
                    .map_err(|cause| error!(OutOfMemory, "cannot start a thread").caused_by(cause))
            });
            threads.map(|it| it?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }
}

impl Built {
    fn noting(mut self, removed: &BTreeSet<String>) -> Self {
        if !removed.is_empty() {
            let names = Vec::from_iter(removed.iter().map(|name| format!("`{name}`"))).join(", ");
            self.warn(&format!("host code is left out, with {names}"));
        }
        self
    }

    pub(crate) fn warn(&mut self, warning: &str) {
        let log = format!("{}\n{}: warning: {warning}", self.real.log, self.unit.name);
        log.trim_start().clone_into(&mut self.real.log);
    }
}

/// Adds to a log which unmarked declarations it points into.
fn point_at_host_code(error: Error, kept: &[Place]) -> Error {
    let log = error.to_string();
    let is_cited = |place: &&Place| {
        let numbers =
            log.lines().filter_map(|line| line.strip_prefix(&place.file)?.strip_prefix('('));
        let mut numbers = numbers.filter_map(|rest| rest.split(')').next()?.parse().ok());
        numbers.any(|line| place.lines.contains(&line))
            || place.is_shrunk
                && Lexer::new(&log.replace('"', " ")).any(|token| token.raw == place.name)
    };
    let list: String = (kept.iter().filter(is_cited))
        .map(|Place { name, file, lines, .. }| {
            format!("\n  {file}, lines {} to {}: `{name}`", lines.start(), lines.end())
        })
        .collect();
    if list.is_empty() {
        return error;
    }
    error.with_message(format!(
        "{log}\nDevice code can name what follows, so it is not left out as host code. Put \
             `#ifndef __CUDACC_RTC__` and `#endif` around the lines that only the host needs:{list}"
    ))
}
