//! Holding a project's declarations against what a compiler finds.

use polykern_core::error;

use super::{Progress, all_of};
use crate::compiling::{Compiler, find_kernel, is_shortened_to};
use crate::project::{KernelSpec, Plan, PlannedKernel, PlannedUnit, Target};
use crate::threads::parallel;
use crate::{Binary, ErrorKind, KernelInfo, Project, Result, Source};

impl Compiler {
    /// Compiles a project for `target` on all cores, and holds each declared signature against the
    /// compiled one. Returns how many kernels have a source for it. The error lists every fault.
    ///
    /// # Errors
    ///
    /// Those of [`compile`](Self::compile), and those that [`Registry::get`](crate::Registry::get)
    /// gives for a kernel that is not as declared. Several become one, of the first's kind.
    pub fn check(
        &self,
        project: &Project,
        target: &Target,
        progress: impl FnMut(Progress<'_>),
    ) -> Result<usize> {
        let plan = project.plan(target, &project.values_for(target))?;
        let count = plan.kernels.iter().flatten().count();
        check_plans(project, &[(self, plan)], Self::compile, progress).map(|()| count)
    }
}

/// Puts each unit of each plan through `compile`, on all cores. The error lists every fault.
pub(super) fn check_plans(
    project: &Project,
    plans: &[(&Compiler, Plan)],
    compile: impl Fn(&Compiler, &Source) -> Result<Binary> + Sync,
    mut progress: impl FnMut(Progress<'_>),
) -> Result<()> {
    let jobs: Vec<_> = (plans.iter())
        .flat_map(|(compiler, plan)| plan.units.iter().map(move |unit| (*compiler, plan, unit)))
        .collect();
    let faults = |(compiler, plan, unit): (&Compiler, &Plan, &PlannedUnit)| {
        let found = match compile(compiler, &unit.source) {
            Ok(binary) => binary.interface.unwrap_or_default().kernels,
            Err(error) => return vec![error],
        };
        let fault = |&id: &usize| {
            let (spec, planned) = (&project.kernels()[id], plan.kernels[id].as_ref()?);
            find_declared(spec, planned, unit.source.name(), &found).err()
        };
        unit.kernels.iter().filter_map(fault).collect()
    };
    let (total, mut by_job) = (jobs.len(), Vec::new());
    let work = |job| (job, faults(jobs[job]));
    parallel::for_each(0..total, parallel::all_cores(), work, |(job, errors)| {
        by_job.push((job, errors));
        let (_, _, unit) = jobs[job];
        progress(Progress { done: by_job.len(), total, unit: unit.source.name() });
    });
    by_job.sort_by_key(|&(job, _)| job);
    all_of(by_job.into_iter().flat_map(|(_, errors)| errors).collect())
}

/// The index of a declared kernel among those `found` in its unit, if it is as declared.
pub(super) fn find_declared(
    spec: &KernelSpec,
    planned: &PlannedKernel,
    unit: &str,
    found: &[KernelInfo],
) -> Result<usize> {
    let index = find_kernel(unit, found, &planned.entry).or_else(|error| {
        // The declared arguments choose among overloads.
        let fits = |&index: &usize| {
            is_shortened_to(&found[index].name, &planned.entry) && spec.check(&found[index]).is_ok()
        };
        match (0..found.len()).filter(fits).collect::<Vec<_>>()[..] {
            [index] if error.kind() == ErrorKind::Ambiguous => Ok(index),
            _ => Err(error.context(spec.place())),
        }
    })?;
    spec.check(&found[index])?;
    match (planned.group_size, found[index].required_group_size) {
        (Some(declared), Some(required)) if declared != required => Err(error!(
            Grid,
            "{}: kernel `{}` is declared with groups of {declared:?}, but its source requires {required:?}",
            spec.place(),
            spec.name,
        ).with_kernel(&spec.name)),
        _ => Ok(index),
    }
}
