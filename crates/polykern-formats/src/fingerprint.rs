//! What stored files know a source by. Users' files hold it, so it never changes.

use polykern_core::{Language, Result, bail, error, v1};
use polykern_source::{Settings, Source, Texts};
use serde::Serialize;

/// A hash of `context` and of all that the user gave: texts, defines and options. It leaves out
/// paths and the prelude, so it is the same on every machine and in every release.
pub(crate) fn fingerprint(
    source: &Source,
    language: Language,
    context: &impl Serialize,
) -> Result<String> {
    hash(source, &source.texts(language)?, context)
}

/// The fingerprint of a source that holds all that its compiler reads.
pub(crate) fn whole_fingerprint(source: &Source, language: Language) -> Result<String> {
    let texts = source.texts(language)?;
    if texts.is_partial {
        bail!(
            Unsupported,
            "{} cannot be prebuilt: it reads files through `#include MACRO` or an option such as \
             -I, so a change to them would go unnoticed",
            source.name()
        );
    }
    hash(source, &texts, &())
}

fn hash(source: &Source, texts: &Texts, context: &impl Serialize) -> Result<String> {
    let files: Vec<_> = texts.files.iter().map(|file| (&*file.content, &file.includes)).collect();
    let Settings { defines, include_dirs: _, options, instantiations, math } = source.settings();
    let is_portable = source.language() == Language::Portable;
    let settings = (is_portable, defines, options, instantiations, v1::MathMode::from(math));
    let json = serde_json::to_vec(&(files, settings, context));
    let json =
        json.map_err(|cause| error!(Invalid, "cannot hash {}", source.name()).caused_by(cause))?;
    Ok(blake3::hash(&json).to_string())
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn of(source: Source) -> String {
        fingerprint(&source, Language::Cuda, &()).unwrap()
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
