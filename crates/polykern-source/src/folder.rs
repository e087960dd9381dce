//! Sources that are read from one folder, to be compiled later with no file at hand.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use polykern_core::{Result, bail};
use polykern_lang::lex::HeaderName;

use crate::Source;
use crate::includes::{File, Includes, Scope, SearchPath, clean_name};
use crate::text::{self, MAX_SOURCE_BYTES};

/// A folder of sources and headers, which go by their paths from it.
#[derive(Debug)]
pub struct Folder {
    root: PathBuf,
    search: SearchPath,
}

/// A file that was read from a [`Folder`].
#[derive(Debug)]
#[non_exhaustive]
pub struct FolderFile {
    /// Its path from the folder.
    pub name: String,
    /// Its decoded content.
    pub text: Arc<str>,
    /// The places beside it where its quoted includes found nothing.
    pub absent_headers: Vec<String>,
}

impl Folder {
    /// The folder `root`, with include folders that go by their paths from it.
    pub fn new(root: &Path, include_dirs: Vec<PathBuf>) -> Self {
        let scope = Scope::Folder(root.to_owned());
        let search = SearchPath { dirs: include_dirs, scope, ..SearchPath::default() };
        Self { root: root.to_owned(), search }
    }

    /// Its include folders.
    pub fn include_dirs(&self) -> &[PathBuf] {
        &self.search.dirs
    }

    /// Reads a file, and every header that it could include.
    ///
    /// # Errors
    ///
    /// `Io` if a file cannot be read, and `Compile` if a comment never ends. `Invalid` for a file
    /// that is no text, is over the limits or has an `#include MACRO`.
    pub fn read(&self, name: &str) -> Result<Vec<FolderFile>> {
        if name.contains(|c: char| c == '"' || c.is_control()) {
            bail!(Invalid, "{name:?} cannot be the name in an #include");
        }
        let path = self.root.join(name);
        let text = text::read(&path, MAX_SOURCE_BYTES)?;
        let includes = Includes::load(name, Some(&path), text.into(), &self.search)?;
        if includes.incomplete {
            bail!(
                Invalid,
                "{name} cannot be embedded, as it has an `#include MACRO`: choose among named \
                 headers with #if"
            );
        }
        let read = |file: File| FolderFile {
            absent_headers: absent_headers(&file).collect(),
            name: file.name,
            text: file.text,
        };
        Ok(includes.files.into_iter().map(read).collect())
    }
}

impl Source {
    /// Finds its headers only among the `files` that were read from a [`Folder`].
    #[doc(hidden)]
    pub fn among(self, files: Arc<BTreeMap<String, Arc<str>>>, include_dirs: Vec<PathBuf>) -> Self {
        self.with_search_path(SearchPath {
            headers: files,
            dirs: include_dirs,
            scope: Scope::Embedded,
            ..SearchPath::default()
        })
    }
}

/// The name in a [`Folder`] of a path that may have been written on Windows.
pub fn portable_name(path: &str) -> String {
    clean_name(path.replace('\\', "/"))
}

fn absent_headers(file: &File) -> impl Iterator<Item = String> {
    let directives = file.scan.directives.iter().enumerate();
    directives
        .filter(|(index, directive)| {
            directive.keyword() == "include" && !file.links.contains_key(index)
        })
        .filter_map(|(_, directive)| HeaderName::parse(directive.operand()))
        .filter(|(header, _)| header.quoted)
        .map(|(header, _)| portable_name(&format!("{}/../{}", file.name, header.path)))
}
