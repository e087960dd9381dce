//! The builds that one compile is made of.

use std::path::PathBuf;
use std::thread;

use polykern_core::{Error, ErrorKind, Result, Unit, error};
use polykern_kernels_cuda::{BUILT_IN_HEADERS, STANDARD_HEADERS, has_prelude};

use super::host_code::Removed;
use super::instances::Instances;
use super::nvrtc::{Input, Output};
use super::{Target, host_code, options};

/// The real build, and the debug build, which may fail alone.
type Builds = (Output, Result<Output>);

pub(super) struct Builder<'a> {
    pub(super) nvrtc: &'a Instances,
    /// The toolkit's include folders.
    pub(super) toolkit: &'a [PathBuf],
    pub(super) target: Target,
}

impl Builder<'_> {
    /// Builds the unit as it is or, failing that, as nvcc would see it.
    pub(super) fn build(&self, unit: &Unit) -> Result<Builds> {
        let first = match self.real_and_debug(unit) {
            Err(error) if error.kind() == ErrorKind::Compile => error,
            outcome => return outcome,
        };
        let failure = |log: &str| {
            Error::new(ErrorKind::Compile, format!("{} does not compile:\n{log}", unit.name))
        };
        // The portable dialect has no host code.
        if has_prelude(&unit.text) {
            return Err(failure(&first.to_string()));
        }
        let (rest, removed) = self.without_host_code(unit);
        let (mut real, debug) = self.real_and_debug(&rest).map_err(|second| {
            // Each reading adds errors that are not the file's where it is the wrong one.
            let distance =
                |log: &str| (log.contains("catastrophic"), log.matches("): error").count());
            let logs = [first, second].map(|error| error.to_string());
            failure(logs.iter().min_by_key(|log| distance(log)).unwrap_or(&logs[0]))
        })?;
        if !removed.is_empty() {
            let names = Vec::from_iter(removed.iter().map(|name| format!("`{name}`"))).join(", ");
            let warning = format!("{}: warning: host code is left out, with {names}", unit.name);
            tracing::warn!("{warning}");
            real.log = format!("{}\n{warning}", real.log).trim_start().to_owned();
        }
        Ok((real, debug))
    }

    fn real_and_debug(&self, unit: &Unit) -> Result<Builds> {
        let real = options::for_code(unit, self.toolkit, self.target)?;
        let debug = options::for_reflection(unit, self.toolkit, self.target);
        if !unit.instantiations.is_empty() {
            // NVRTC crashes when it instantiates a template whose head has an error.
            let check =
                options::for_syntax(unit, self.toolkit, self.target, self.nvrtc.original.version);
            // The debug build has macros of its own, so it can see other text.
            let debug_check = [&check[..], &options::DEBUG_MACROS.map(String::from)].concat();
            let [checked, debug_checked] = self.side_by_side(unit, &[], [check, debug_check]);
            checked?;
            if debug_checked.is_err() {
                let [real] = self.side_by_side(unit, &unit.instantiations, [real]);
                return Ok((real?, debug_checked));
            }
        }
        let [real, debug] = self.side_by_side(unit, &unit.instantiations, [real, debug]);
        Ok((real?, debug))
    }

    fn without_host_code(&self, unit: &Unit) -> (Unit, Removed) {
        let (mut unit, mut removed) = (host_code::as_for_nvcc(unit), Removed::default());
        let options = options::for_finding_host_code(&unit, self.toolkit, self.target);
        // NVRTC stops after a hundred errors, so a long file takes several rounds.
        while let [Err(log)] = self.side_by_side(&unit, &[], [options.clone()])
            && let Some(more) = host_code::remove(&mut unit, &log.to_string())
        {
            removed.extend(more);
        }
        (unit, removed)
    }

    /// Builds once for each list of options, at the same time.
    fn side_by_side<const N: usize>(
        &self,
        unit: &Unit,
        instantiations: &[String],
        lists: [Vec<String>; N],
    ) -> [Result<Output>; N] {
        let headers = self.headers(unit);
        let Unit { name, text, .. } = unit;
        thread::scope(|scope| {
            let threads = lists.map(|options| {
                let input = Input { name, text, headers: &headers, instantiations, options };
                // NVRTC recurses deeply on templates, and the caller's thread may have little stack.
                (thread::Builder::new().name("nvrtc".into()).stack_size(16 << 20))
                    .spawn_scoped(scope, move || self.nvrtc.build(&input))
                    .map_err(|cause| error!(OutOfMemory, "cannot start a thread: {cause}"))
            });
            threads.map(|it| it?.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    /// The unit's headers, and the stand-ins whose names those leave free.
    fn headers<'a>(&self, unit: &'a Unit) -> Vec<(&'a str, &'a str)> {
        let in_toolkit = |name| self.toolkit.iter().any(|folder| folder.join(name).is_file());
        let standard = STANDARD_HEADERS
            .iter()
            .flat_map(|(names, text)| names.iter().map(|&name| (name, *text)));
        let built_in = BUILT_IN_HEADERS.iter().filter(|&name| !in_toolkit(name));
        let stand_ins = standard
            .chain(built_in.map(|&name| (name, "")))
            .filter(|(name, _)| unit.headers.iter().all(|header| header.name != *name));
        unit.headers.iter().map(|header| (&*header.name, &*header.text)).chain(stand_ins).collect()
    }
}
