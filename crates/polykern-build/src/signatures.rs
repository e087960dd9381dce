//! What is known of the kernels' parameters while the program builds.

use polykern_core::{Interface, KernelInfo, Language, Result};
use polykern_formats::Prebuilt;
use polykern_project::{Plan, PlannedUnit, Project, Target};

/// One kernel as it is for one backend.
#[derive(Clone)]
pub(crate) struct Signature {
    /// Its index in the project.
    pub(crate) kernel: usize,
    pub(crate) info: KernelInfo,
}

pub(crate) fn in_unit(
    project: &Project,
    plan: &Plan,
    unit: &PlannedUnit,
    interface: &Interface,
) -> Vec<Signature> {
    let signature = |&kernel: &usize| {
        let entry = &plan.kernels[kernel].as_ref()?.entry;
        let is_named = |it: &&KernelInfo| it.name == *entry || it.aliases.contains(entry);
        let overloads = interface.kernels.iter().filter(is_named);
        let info = overloads.min_by_key(|it| project.kernels()[kernel].check(it).is_err())?;
        Some(Signature { kernel, info: info.clone() })
    };
    unit.kernels.iter().filter_map(signature).collect()
}

/// Those of the `.cu` sources, which only NVRTC can read.
pub(crate) fn in_prebuilt(project: &Project, prebuilt: &Prebuilt) -> Result<Vec<Signature>> {
    let target = Target::gpu(Language::Cuda, None);
    let (plan, mut signatures) = (project.plan(&target, &project.values_for(&target))?, Vec::new());
    for unit in plan.units.iter().filter(|unit| unit.source.language() == Language::Cuda) {
        let binary = prebuilt.find(&unit.source, Language::Cuda, &|_| Some(0))?.next();
        if let Some(interface) = binary.transpose()?.and_then(|binary| binary.interface) {
            signatures.extend(in_unit(project, &plan, unit, &interface));
        }
    }
    Ok(signatures)
}
