//! Which language a file is in, and which languages reach which compiler.

use std::path::Path;

use polykern_core::Language;

/// The languages of the sources that polykern can hand to a compiler of the language `compiled`,
/// the preferred one first. This alone decides what a device takes.
pub fn languages_for(compiled: Language) -> &'static [Language] {
    match compiled {
        Language::Cuda => &[Language::Cuda, Language::Portable, Language::OpenCl],
        Language::OpenCl => &[Language::OpenCl, Language::Portable],
        _ => &[],
    }
}

/// The language of a kernel file, by its extension. A header has none of its own.
pub fn language_of(path: impl AsRef<Path>) -> Option<Language> {
    match path.as_ref().extension()?.to_ascii_lowercase().to_str()? {
        "pk" => Some(Language::Portable),
        "cu" => Some(Language::Cuda),
        "cl" => Some(Language::OpenCl),
        _ => None,
    }
}

/// The language of a header that names it, and is compiled by itself.
pub(crate) fn language_of_header(path: &Path) -> Option<Language> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "cuh" => Some(Language::Cuda),
        "clh" => Some(Language::OpenCl),
        _ => None,
    }
}
