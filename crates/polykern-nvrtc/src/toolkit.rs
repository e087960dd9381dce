//! The headers that NVRTC reads by itself, from the folders beside it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::SystemTime;

use polykern_lang::lex::{self, HeaderName};

/// What tells one state of a file from another.
type Stamp = (u64, Option<SystemTime>);

/// The headers that a text includes or asks for, whatever its `#if`s decide.
#[derive(Default)]
struct Wants {
    /// Each name, and whether it is in quotes.
    names: Vec<(String, bool)>,
    /// Whether a macro names one.
    is_open: bool,
}

/// The files that a unit can reach in the include folders.
#[derive(Default)]
pub(crate) struct Reached {
    files: BTreeMap<PathBuf, Stamp>,
    /// The names that no folder has.
    pub(crate) missing: BTreeSet<String>,
    /// Whether one of the files could include any other.
    is_open: bool,
}

impl Reached {
    /// Follows the includes of `text`, through the headers in memory and then those in `folders`.
    pub(crate) fn from(text: &str, in_memory: &[(&str, &str)], folders: &[PathBuf]) -> Self {
        let mut reached = Self::default();
        let mut unread: HashMap<_, _> =
            in_memory.iter().map(|&(name, text)| (name, Some(text))).collect();
        let mut pending = vec![(None::<PathBuf>, Arc::new(Wants::of(text)))];
        while let Some((path, wants)) = pending.pop() {
            reached.is_open |= wants.is_open;
            for (name, quoted) in &wants.names {
                if let Some(text) = unread.get_mut(&**name) {
                    pending.extend(text.take().map(|text| (None, Arc::new(Wants::of(text)))));
                    continue;
                }
                let beside = path.as_deref().filter(|_| *quoted).and_then(Path::parent);
                let places = beside.into_iter().chain(folders.iter().map(PathBuf::as_path));
                let mut is_missing = true;
                // Every match counts, as `#include_next` goes on to the later ones.
                for path in places.map(|folder| folder.join(name)) {
                    let is_known = reached.files.contains_key(&path);
                    is_missing &= !is_known;
                    if let Some((path, stamp)) = (!is_known).then(|| identify(path)).flatten() {
                        is_missing = false;
                        if reached.files.insert(path.clone(), stamp).is_none() {
                            pending.push((Some(path.clone()), Wants::of_file(&path, stamp)));
                        }
                    }
                }
                reached.missing.extend(is_missing.then(|| name.clone()));
            }
        }
        reached
    }

    /// A hash that changes when one of the files does, or another one comes within reach.
    pub(crate) fn fingerprint(mut self, folders: &[PathBuf]) -> u64 {
        let mut pending = if self.is_open { folders.to_vec() } else { Vec::new() };
        while let Some(folder) = pending.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                match entry.file_type() {
                    Ok(kind) if kind.is_dir() => pending.push(entry.path()),
                    _ => self.files.extend(identify(entry.path())),
                }
            }
        }
        BuildHasherDefault::<DefaultHasher>::default().hash_one(&self.files)
    }

    pub(crate) fn texts(&self) -> Vec<String> {
        self.files.keys().map(|path| read(path)).collect()
    }
}

/// A file's one path and its state, if it is there.
fn identify(path: PathBuf) -> Option<(PathBuf, Stamp)> {
    let file = path.metadata().ok().filter(fs::Metadata::is_file)?;
    // Headers that reach each other through `..` would give ever longer paths.
    let goes_up = path.components().any(|part| part == std::path::Component::ParentDir);
    Some((
        if goes_up { path.canonicalize().ok()? } else { path },
        (file.len(), file.modified().ok()),
    ))
}

fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

impl Wants {
    fn of(text: &str) -> Self {
        let mut wants = Self::default();
        if !text.contains("include") {
            return wants;
        }
        for line in lex::lines(text) {
            let Some((keyword, operands)) = line.directive() else { continue };
            let included = keyword.starts_with("include").then(|| Some(lex::spell(operands)));
            for operand in included.into_iter().chain(lex::include_queries(&line.tokens)) {
                match operand.as_deref().and_then(HeaderName::parse) {
                    Some((header, _)) => wants.names.push((header.path.into(), header.quoted)),
                    None => wants.is_open = true,
                }
            }
        }
        wants
    }

    /// Hundreds of units may share a header, so each state of it is read once.
    fn of_file(path: &Path, stamp: Stamp) -> Arc<Self> {
        type Known = HashMap<PathBuf, (Stamp, Arc<Wants>)>;
        static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);
        let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);

        if let Some((_, wants)) = known().get(path).filter(|(old, _)| *old == stamp) {
            return wants.clone();
        }
        let wants = Arc::new(Self::of(&read(path)));
        known().insert(path.to_owned(), (stamp, wants.clone()));
        wants
    }
}
