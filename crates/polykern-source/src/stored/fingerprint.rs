//! What stored files know a source by.

use polykern_core::{Language, Result, bail, error};
use serde::Serialize;

use crate::Source;
use crate::includes::Includes;

impl Source {
    /// A hash of `context` and of all that the user gave: texts, defines and options. It leaves out
    /// paths and the prelude, so it is the same on every machine and in every release.
    #[doc(hidden)]
    pub fn fingerprint(&self, language: Language, context: &impl Serialize) -> Result<String> {
        self.hash(&self.checked_includes(language)?, context)
    }

    /// The fingerprint of a source that holds all that its compiler reads.
    pub(super) fn whole_fingerprint(&self, language: Language) -> Result<String> {
        let includes = self.checked_includes(language)?;
        if self.reads_files(&includes, language) {
            bail!(
                Unsupported,
                "{} cannot be prebuilt: it reads files through `#include MACRO` or an option such \
                 as -I, so a change to them would go unnoticed",
                self.name()
            );
        }
        self.hash(&includes, &())
    }

    /// Users' files hold the result, so a change to it needs a migration.
    fn hash(&self, includes: &Includes, context: &impl Serialize) -> Result<String> {
        let files: Vec<_> = includes
            .files
            .iter()
            .map(|file| (&*file.text, Vec::from_iter(file.included())))
            .collect();
        let defines: Vec<_> = self.defines.values().map(|it| (&it.head, &it.value)).collect();
        let is_portable = self.language() == Language::Portable;
        let settings = (is_portable, defines, &self.options, &self.instantiations, self.math);
        let json = serde_json::to_vec(&(files, settings, context));
        let json = json.map_err(|cause| error!(Invalid, "cannot hash {}: {cause}", self.name()))?;
        Ok(blake3::hash(&json).to_string())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn of(source: Source) -> String {
        source.fingerprint(Language::Cuda, &()).unwrap()
    }

    #[test]
    fn all_that_the_user_gave_counts_but_names() {
        const TEXT: &str = "#include \"a.h\"";
        let plain = |name| Source::portable(name, TEXT).header("a.h", "int a;");
        assert_eq!(of(plain("a.pk")), of(plain("moved.pk")));
        let changed = [
            plain("a.pk"),
            plain("a.pk").header("a.h", "int b;"),
            plain("a.pk").define("A", 1),
            plain("a.pk").define("A", 2),
            plain("a.pk").define("A(x)", 1),
            plain("a.pk").option("-w"),
            plain("a.pk").instantiate("a<int>"),
            plain("a.pk").deterministic(),
            Source::portable("a.pk", TEXT),
            Source::portable("a.pk", format!("{TEXT}\nint c;")).header("a.h", "int a;"),
            Source::cuda("a.pk", TEXT).header("a.h", "int a;"),
        ];
        assert_eq!(changed.len(), HashSet::from(changed.clone().map(of)).len());
    }
}
