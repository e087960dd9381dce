//! The files that headers are read from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use polykern_core::Result;

use crate::text::{self, MAX_SOURCE_BYTES};

/// The file system as it is, or as it was when each file was first asked for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Disk(Option<Arc<Snapshot>>);

#[derive(Debug, Default)]
struct Snapshot {
    is_file: Answers<bool>,
    canonical: Answers<Option<PathBuf>>,
    /// By their canonical paths.
    texts: Answers<Result<Arc<str>>>,
}

type Answers<T> = Mutex<HashMap<PathBuf, T>>;

impl Disk {
    /// One that repeats its first answer to each question.
    pub(crate) fn snapshot(&self) -> Self {
        Self(Some(self.0.clone().unwrap_or_default()))
    }

    pub(crate) fn is_file(&self, path: &Path) -> bool {
        self.ask(|it| &it.is_file, path, || path.is_file())
    }

    pub(crate) fn canonical(&self, path: &Path) -> Option<PathBuf> {
        self.ask(|it| &it.canonical, path, || path.canonicalize().ok())
    }

    pub(crate) fn read(&self, path: &Path) -> Result<Arc<str>> {
        let canonical = self.0.as_ref().and_then(|_| self.canonical(path));
        let read = || text::read(path, MAX_SOURCE_BYTES).map(Arc::from);
        self.ask(|it| &it.texts, canonical.as_deref().unwrap_or(path), read)
    }

    fn ask<T: Clone>(
        &self,
        answers: fn(&Snapshot) -> &Answers<T>,
        path: &Path,
        look: impl FnOnce() -> T,
    ) -> T {
        let Some(snapshot) = &self.0 else { return look() };
        let mut answers = answers(snapshot).lock().unwrap_or_else(PoisonError::into_inner);
        answers.entry(path.to_owned()).or_insert_with(look).clone()
    }
}
