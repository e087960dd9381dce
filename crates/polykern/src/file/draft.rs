//! A file's new content, until it takes the place of the old.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::{cannot_write, system};
use crate::Result;

/// A temporary file beside its target, which goes when it is dropped. It holds no descriptor, so
/// there may be thousands.
#[derive(Debug)]
pub struct Draft {
    path: TempPath,
    target: PathBuf,
    /// Whether it must be copied into the old file, since a rename would lose something of that.
    is_copied: bool,
}

impl Draft {
    pub(super) fn create(target: &Path) -> io::Result<(Self, File)> {
        let mut options = File::options();
        options.write(true).create_new(true);
        // A new file gets the usual permissions. An old one may have stricter ones.
        if target.exists() {
            system::make_private(&mut options);
        }
        let folder = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
        let (file, path) = (tempfile::Builder::new().prefix("polykern-").suffix(".partial"))
            .make_in(folder, |path| options.open(path))?
            .into_parts();
        Ok((Self { path, target: target.to_owned(), is_copied: false }, file))
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn take_after_old_file(&mut self, file: &File) {
        self.is_copied = self.target.exists() && system::impersonate(file, &self.target).is_err();
    }

    /// Copies the bytes from `start` on to the same place in the target, and ends it there.
    fn copy_from(&self, start: u64) -> io::Result<()> {
        let mut source = File::open(&self.path)?;
        let mut target = File::options().write(true).open(&self.target)?;
        source.seek(SeekFrom::Start(start))?;
        target.seek(SeekFrom::Start(start))?;
        let copied = io::copy(&mut source, &mut target)?;
        target.set_len(start + copied)
    }

    fn put_in_place(mut self) -> Result<()> {
        if !self.is_copied {
            return self
                .path
                .persist(&self.target)
                .map_err(|it| cannot_write(&self.target, it.error));
        }
        self.copy_from(0).map_err(|cause| {
            self.path.disable_cleanup(true);
            let error = cannot_write(&self.target, cause);
            let message = format!("{error}; the content is kept in {}", self.path.display());
            error.with_message(message)
        })
    }
}

/// Puts all the drafts in place. What is likely to fail comes first, while it can be undone.
pub fn commit(drafts: impl IntoIterator<Item = Draft>) -> Result<()> {
    let (copied, renamed): (Vec<_>, Vec<_>) = drafts.into_iter().partition(|it| it.is_copied);
    make_room(&copied)?;
    copied.into_iter().chain(renamed).try_for_each(Draft::put_in_place)
}

/// Grows all the targets to their new sizes or none, so that a full disk finds their content whole.
fn make_room(drafts: &[Draft]) -> Result<()> {
    let mut old_sizes = Vec::new();
    let grown = drafts.iter().try_for_each(|draft| {
        let mut grow = || {
            let old_size = fs::metadata(&draft.target)?.len();
            old_sizes.push(old_size);
            draft.copy_from(old_size)
        };
        grow().map_err(|cause| cannot_write(&draft.target, cause))
    });
    grown.inspect_err(|_| {
        for (draft, size) in drafts.iter().zip(old_sizes) {
            let _ = File::options().write(true).open(&draft.target).and_then(|it| it.set_len(size));
        }
    })
}
