//! What a project's prebuilt file holds.

use polykern_core::{Language, Result, bail};
use polykern_formats::Prebuilt;

use crate::{Plan, Project, Target};

impl Project {
    /// What to compile ahead for a target such as `sm_90`. Newer cards run its code too, but with
    /// parameters that are not this architecture's: where those differ, there is a second plan.
    #[doc(hidden)]
    pub fn plans_to_prebuild(&self, language: Language, target: &str) -> Result<Vec<Plan>> {
        let target = Target::gpu(language, Some(target));
        let mut values =
            vec![self.values_for(&target), self.values_for(&Target::gpu(language, None))];
        values.dedup();
        values.iter().map(|values| self.plan(&target, values)).collect()
    }

    /// Checks that a prebuilt file holds every unit as it is now, for each of the file's targets.
    #[doc(hidden)]
    pub fn check_prebuilt(&self, prebuilt: &Prebuilt, language: Language) -> Result<()> {
        let targets = prebuilt.targets();
        if targets.is_empty() {
            bail!(NotFound, "the prebuilt file holds no code");
        }
        for target in targets {
            for unit in self.plans_to_prebuild(language, target)?.iter().flat_map(|it| &it.units) {
                let rank = |other: &str| (other == target).then_some(0);
                prebuilt.find(&unit.source, language, &rank).map(drop)?;
            }
        }
        Ok(())
    }
}
