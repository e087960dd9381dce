//! Compiling a project for devices that are elsewhere.

use polykern_core::bail;

use super::Progress;
use super::check::check_plans;
use crate::compiling::Compiler;
use crate::{Prebuilt, PrebuiltWriter, Project, Result};

/// Compiles a project with each compiler, on all cores, for
/// [`Registry::with_prebuilt`](super::Registry::with_prebuilt). Declared signatures are held against
/// the compiled ones, and the error lists every fault.
///
/// # Errors
///
/// `NotFound` if no kernel has a source for these targets, and those of [`Compiler::check`] and
/// [`Compiler::prebuild`].
pub fn prebuild(
    project: &Project,
    compilers: &[Compiler],
    progress: impl FnMut(Progress<'_>),
) -> Result<Prebuilt> {
    let mut plans = Vec::new();
    for compiler in compilers {
        let own = project.plans_to_prebuild(compiler.language(), compiler.target())?;
        plans.extend(own.into_iter().map(|plan| (compiler, plan)));
    }
    if plans.iter().all(|(_, plan)| plan.units.is_empty()) {
        bail!(NotFound, "no kernel has a source for these targets");
    }
    let writer = PrebuiltWriter::default();
    check_plans(project, &plans, |compiler, source| compiler.prebuild(source, &writer), progress)?;
    writer.finish()
}
