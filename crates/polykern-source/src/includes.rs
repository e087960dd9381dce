//! Loads every header that a source could include, whatever its `#if`s decide.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use polykern_core::{Diagnostic, Language, Result, Severity, bail, error};
use polykern_lang::lex::HeaderName;

use crate::disk::Disk;
use crate::scan::{Directive, Scan, Unterminated, scan};
use crate::text::MAX_SOURCE_BYTES;

/// How deep includes may nest, as in Clang and GCC.
pub(crate) const MAX_INCLUDE_DEPTH: usize = 200;

/// A source file and its headers. The source comes first.
#[derive(Debug, Default)]
pub(crate) struct Includes {
    pub(crate) files: Vec<File>,
    /// Whether some include is beyond the scanner, such as `#include MACRO`.
    pub(crate) incomplete: bool,
    /// The headers that were not found, and whether each was in quotes.
    missing: Vec<(String, bool)>,
}

#[derive(Debug)]
pub(crate) struct File {
    /// The name in compiler messages.
    pub(crate) name: String,
    /// Where it is, unless it is in memory.
    pub(crate) path: Option<PathBuf>,
    pub(crate) text: Arc<str>,
    pub(crate) scan: Scan,
    /// What was found out about some of the directives, by their index.
    pub(crate) links: HashMap<usize, Link>,
}

impl File {
    fn place(&self) -> Found {
        Found { name: self.name.clone(), path: self.path.clone() }
    }

    /// The indices of the files that it includes, in its order.
    pub(crate) fn included(&self) -> impl Iterator<Item = usize> {
        let links = (0..self.scan.directives.len()).filter_map(|index| self.links.get(&index));
        links.filter_map(|link| if let Link::Include(to) = link { Some(*to) } else { None })
    }
}

#[derive(Debug)]
pub(crate) enum Link {
    /// An `#include` of the file with this index.
    Include(usize),
    /// The body of an `#if`, with each `__has_include` of a user's header answered.
    Condition(String),
}

/// Where headers are looked for.
#[derive(Clone, Debug, Default)]
pub(crate) struct SearchPath {
    /// Headers in memory, by their [`clean_name`].
    pub(crate) headers: Arc<BTreeMap<String, Arc<str>>>,
    pub(crate) dirs: Vec<PathBuf>,
    pub(crate) scope: Scope,
    pub(crate) disk: Disk,
}

/// What a header's name may refer to.
#[derive(Clone, Debug, Default)]
pub(crate) enum Scope {
    /// A header in memory, or else a file.
    #[default]
    Open,
    /// A file, named relative to this folder: a project as it is read.
    Folder(PathBuf),
    /// A header in memory: the same project once it is embedded.
    Embedded,
}

/// A header that exists.
#[derive(Clone)]
pub(crate) struct Found {
    pub(crate) name: String,
    pub(crate) path: Option<PathBuf>,
}

/// What makes two headers the same one.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Identity {
    Name(String),
    File(PathBuf),
}

impl SearchPath {
    pub(crate) fn identity(&self, name: &str, path: Option<&Path>) -> Identity {
        match (path.and_then(|path| self.disk.canonical(path)), &self.scope) {
            (Some(path), Scope::Open) => Identity::File(path),
            _ => Identity::Name(name.to_owned()),
        }
    }

    /// Looks in memory and then on disk: in both, beside `from` before the include folders.
    pub(crate) fn find(&self, header: HeaderName<'_>, from: &Found) -> Option<Found> {
        let wanted = PathBuf::from(header.path.replace('\\', "/"));
        let beside = |file: &Path| file.parent().unwrap_or(file).join(&wanted);
        let neighbour = header.quoted.then(|| beside(Path::new(&from.name)));
        let in_dirs = || self.dirs.iter().map(|dir| dir.join(&wanted));

        let as_written = matches!(self.scope, Scope::Open).then(|| wanted.clone());
        let mut names =
            neighbour.iter().cloned().chain(as_written).chain(in_dirs()).map(clean_name);
        let in_memory =
            |name| self.headers.contains_key(&name).then_some(Found { name, path: None });
        let on_disk = |(name, path): (PathBuf, PathBuf)| {
            self.disk.is_file(&path).then(|| Found { name: clean_name(name), path: Some(path) })
        };
        match &self.scope {
            Scope::Open => names.find_map(in_memory).or_else(|| {
                let absolute = wanted.is_absolute().then(|| wanted.clone());
                (neighbour.clone().zip(from.path.as_deref().map(beside)).into_iter())
                    .chain(absolute.into_iter().chain(in_dirs()).map(|path| (path.clone(), path)))
                    .find_map(on_disk)
            }),
            Scope::Folder(root) => {
                names.find_map(|name| on_disk((name.clone().into(), root.join(name))))
            }
            Scope::Embedded => names.find_map(in_memory),
        }
    }

    pub(crate) fn read(&self, found: &Found) -> Result<Arc<str>> {
        Ok(match &found.path {
            Some(path) => self.disk.read(path)?,
            None => self.headers[&found.name].clone(),
        })
    }

    /// The condition with the queries for users' headers answered, and those headers. The names
    /// that are not found go to `missing`.
    fn answer_has_include(
        &self,
        condition: &str,
        from: &File,
        missing: &mut Vec<(String, bool)>,
    ) -> (String, Vec<Found>) {
        const QUERY: &str = "__has_include";
        let mut parts = condition.split(QUERY);
        let mut answered = parts.next().unwrap_or_default().to_owned();
        let mut headers = Vec::new();
        for part in parts {
            let after_found_header = (part.trim_start().strip_prefix('('))
                .and_then(|operand| HeaderName::parse(operand.trim_start()))
                .and_then(|(header, rest)| {
                    let found = self.find(header, &from.place());
                    missing.extend(found.is_none().then(|| (header.path.into(), header.quoted)));
                    headers.push(found?);
                    rest.trim_start().strip_prefix(')')
                });
            answered.extend(after_found_header.map_or([QUERY, part], |rest| [" 1 ", rest]));
        }
        (answered, headers)
    }
}

impl Includes {
    /// Whether a compiler would find a header by itself that was not found here. All look in the
    /// current folder, NVRTC only for names in quotes, and also beside the source's name.
    pub(crate) fn leaves_files_to(&self, language: Language) -> bool {
        let beside_source = |name| Path::new(&self.files[0].name).with_file_name(name);
        let needs_quotes = language == Language::Cuda;
        self.missing.iter().any(|(name, quoted)| {
            (*quoted || !needs_quotes)
                && (Path::new(name).is_file() || beside_source(name).is_file())
        })
    }

    /// Whether only the compiler can tell which files a `__has_include` asks about.
    pub(crate) fn hides_queries(&self) -> bool {
        self.files.iter().any(|file| file.scan.hides_queries)
    }

    /// A header that the user gave as text, and that no `#include` names.
    pub(crate) fn unreached<'a>(&self, search: &'a SearchPath) -> Option<&'a str> {
        let mut names = search.headers.keys().filter(|_| matches!(search.scope, Scope::Open));
        names.find(|&name| self.files.iter().all(|file| file.name != *name)).map(String::as_str)
    }

    pub(crate) fn load(
        name: &str,
        path: Option<&Path>,
        text: Arc<str>,
        search: &SearchPath,
    ) -> Result<Self> {
        let mut loader =
            Loader { search, includes: Self::default(), known: HashMap::new(), bytes: 0 };
        loader.add(Found { name: name.to_owned(), path: path.map(Path::to_owned) }, text, 0)?;
        Ok(loader.includes)
    }
}

struct Loader<'a> {
    search: &'a SearchPath,
    includes: Includes,
    known: HashMap<Identity, usize>,
    bytes: usize,
}

impl Loader<'_> {
    fn add(&mut self, Found { name, path }: Found, text: Arc<str>, depth: usize) -> Result<usize> {
        self.bytes += text.len();
        if self.bytes > MAX_SOURCE_BYTES {
            bail!(
                Invalid,
                "{name} takes the source over its limit of {} MiB",
                MAX_SOURCE_BYTES >> 20
            );
        }
        if depth > MAX_INCLUDE_DEPTH {
            bail!(Invalid, "{name}: includes nest more than {MAX_INCLUDE_DEPTH} deep");
        }
        expect_text(&name, &text)?;
        let scan = scan(&text).map_err(|Unterminated { what, line }| {
            let message = format!("this {what} never ends");
            let diagnostic =
                Diagnostic::new(Severity::Error, &message).at(&name, line as u32, None);
            error!(Compile, "{name}:{line}: {message}").with_diagnostics([diagnostic])
        })?;
        let index = self.includes.files.len();
        let directives = scan.directives.len();
        self.known.insert(self.search.identity(&name, path.as_deref()), index);
        self.includes.files.push(File { name, path, text, scan, links: HashMap::new() });
        for position in 0..directives {
            if let Some(link) = self.follow(index, position, depth)? {
                self.includes.files[index].links.insert(position, link);
            }
        }
        Ok(index)
    }

    fn follow(&mut self, file: usize, position: usize, depth: usize) -> Result<Option<Link>> {
        let from = &self.includes.files[file];
        let directive: &Directive = &from.scan.directives[position];
        match (directive.keyword(), HeaderName::parse(directive.operand())) {
            ("include", Some((header, _))) => {
                // A header that is not the user's is left to the compiler, which has its own.
                let Some(found) = self.search.find(header, &from.place()) else {
                    self.includes.missing.push((header.path.to_string(), header.quoted));
                    return Ok(None);
                };
                Ok(Some(Link::Include(self.header(found, depth + 1)?)))
            }
            ("include" | "include_next", _) => {
                self.includes.incomplete = true;
                Ok(None)
            }
            ("if" | "elif", _) => {
                let missing = &mut self.includes.missing;
                let (answered, headers) =
                    self.search.answer_has_include(&directive.body, from, missing);
                let link = (!headers.is_empty()).then_some(Link::Condition(answered));
                // An embedded project gives the same answer only if it holds these headers.
                for found in headers {
                    self.header(found, depth + 1)?;
                }
                Ok(link)
            }
            _ => Ok(None),
        }
    }

    fn header(&mut self, found: Found, depth: usize) -> Result<usize> {
        if let Some(&index) =
            self.known.get(&self.search.identity(&found.name, found.path.as_deref()))
        {
            return Ok(index);
        }
        let text = self.search.read(&found)?;
        self.add(found, text, depth)
    }
}

pub(crate) fn expect_text(name: &str, text: &str) -> Result<()> {
    if text.contains('\0') {
        bail!(Invalid, "{name} is not text: it holds a NUL byte");
    }
    Ok(())
}

/// A path with forward slashes, no `.`, and `..` only at its start.
pub(crate) fn clean_name(path: impl AsRef<Path>) -> String {
    let mut clean = PathBuf::new();
    for component in path.as_ref().components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if clean.file_name().is_some() => _ = clean.pop(),
            _ => clean.push(component),
        }
    }
    clean.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
