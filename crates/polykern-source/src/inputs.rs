//! All that the user gave for a source, for the crates that describe it in files.

use std::path::PathBuf;
use std::sync::Arc;

use polykern_core::{Language, MathMode, Result};

use crate::Source;

/// What was set on a [`Source`].
#[derive(Debug)]
pub struct Settings<'a> {
    /// Each macro's head and value, in the order of their names.
    pub defines: Vec<(&'a str, &'a str)>,
    /// The folders to look for headers in.
    pub include_dirs: &'a [PathBuf],
    /// The compiler's arguments.
    pub options: &'a [String],
    /// The template kernels to instantiate.
    pub instantiations: &'a [String],
    /// How floating-point arithmetic is compiled.
    pub math: MathMode,
}

/// The text of a [`Source`] and of its headers.
#[derive(Debug)]
pub struct Texts {
    /// The source, then its headers in the order in which they are met.
    pub files: Vec<Text>,
    /// Whether the compiler may read other files of the user's.
    pub is_partial: bool,
}

/// One of the [`Texts`].
#[derive(Debug)]
pub struct Text {
    /// Its decoded content.
    pub content: Arc<str>,
    /// The indices of the files that it includes, in its order.
    pub includes: Vec<usize>,
}

impl Source {
    #[doc(hidden)]
    pub fn settings(&self) -> Settings<'_> {
        Settings {
            defines: self.defines.values().map(|it| (&*it.head, &*it.value)).collect(),
            include_dirs: &self.search.dirs,
            options: &self.options,
            instantiations: &self.instantiations,
            math: self.math,
        }
    }

    /// Checks the source for a compiler of `language`, and reads its headers.
    #[doc(hidden)]
    pub fn texts(&self, language: Language) -> Result<Texts> {
        let includes = self.checked_includes(language)?;
        let files = (includes.files.iter())
            .map(|file| Text { content: file.text.clone(), includes: file.included().collect() });
        Ok(Texts { files: files.collect(), is_partial: self.reads_files(&includes, language) })
    }
}
