//! Writing files so that a failure loses nothing. The command-line program shares this.
//!
//! A [`Destination`] is checked before the work. Its content goes to a [`Draft`] beside it, and
//! [`commit`] puts the drafts in place once all are whole.

mod draft;
#[cfg_attr(not(unix), path = "portable.rs")]
#[cfg_attr(unix, path = "unix.rs")]
mod system;

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use polykern_core::error;

pub use self::draft::{Draft, commit};
use crate::{Error, Result};

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// Creates or replaces one file: if `write` fails, the old content stays.
pub(crate) fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let draft = Destination::check(path).and_then(|it| it.write(|out, _| write(out)));
    commit(draft.map_err(|cause| cannot_write(path, cause))?)
}

/// Whether `path` is a pipe, a device or an open descriptor, which is written with no draft.
pub fn is_stream(path: &Path) -> bool {
    matches!(Destination::find(path), Ok(Destination::Device(_) | Destination::Descriptor(_)))
}

/// Where a path leads.
#[derive(Debug)]
pub enum Destination {
    /// A file that may not exist yet, by a path that does not end in a link.
    File(PathBuf),
    /// A pipe or a device.
    Device(PathBuf),
    /// A file that this process has open, as when `/dev/stdout` is redirected. Opening it anew
    /// would not move the position that the shell writes at next.
    Descriptor(File),
}

impl Destination {
    /// Fails if `path` cannot be written, as far as that shows before writing. It changes nothing.
    pub fn check(path: &Path) -> io::Result<Self> {
        let destination = Self::find(path)?;
        if let Self::File(path) = &destination {
            check_writable(path)?;
            drop(Draft::create(path)?);
        }
        Ok(destination)
    }

    /// Unlike `canonicalize`, it follows a link to a file that does not exist yet.
    fn find(path: &Path) -> io::Result<Self> {
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => return Err(ErrorKind::IsADirectory.into()),
            Ok(found) if !found.is_file() => return Ok(Self::Device(path.to_owned())),
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        let mut path = std::path::absolute(path)?;
        for _ in 0..=MAX_LINKS {
            if path.to_string_lossy().ends_with(std::path::is_separator) {
                return Err(ErrorKind::IsADirectory.into());
            }
            if let Some(file) = system::duplicate_descriptor(&path) {
                return file.map(Self::Descriptor);
            }
            let Ok(target) = fs::read_link(&path) else { return Ok(Self::File(path)) };
            path.set_file_name(target);
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }

    /// Writes a file's draft, whose path `write` is told, or else straight to the stream.
    pub fn write<E: From<io::Error>>(
        &self,
        write: impl FnOnce(&mut dyn Write, Option<&Path>) -> Result<(), E>,
    ) -> Result<Option<Draft>, E> {
        let fill = |file: &File, draft: Option<&Path>| -> Result<(), E> {
            let mut out = BufWriter::new(file);
            write(&mut out, draft)?;
            Ok(out.flush()?)
        };
        match self {
            Self::File(path) => {
                let (mut draft, file) = Draft::create(path)?;
                fill(&file, Some(draft.path()))?;
                draft.take_after_old_file(&file);
                Ok(Some(draft))
            }
            Self::Device(path) => {
                fill(&File::options().append(true).open(path)?, None).map(|()| None)
            }
            Self::Descriptor(file) => fill(file, None).map(|()| None),
        }
    }
}

/// A rename asks only the folder's leave, and root asks nobody's.
fn check_writable(path: &Path) -> io::Result<()> {
    let Ok(old) = fs::metadata(path) else { return Ok(()) };
    if system::is_read_only(&old) {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
    }
    File::options().write(true).open(path).map(drop)
}

fn cannot_write(path: &Path, cause: io::Error) -> Error {
    error!(Io, "cannot write {}", path.display()).caused_by(cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        fs::write(&path, "old").unwrap();
        let result = replace(&path, |out| {
            out.write_all(&[0; 100_000])?;
            Err(io::Error::other("stopped half way"))
        });
        assert!(result.is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[cfg(unix)]
    #[test]
    fn links_and_permissions_stay() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let folder = tempfile::tempdir().unwrap();
        let [real, link, circle] = ["real", "link", "circle"].map(|name| folder.path().join(name));
        symlink("real", &link).unwrap();
        replace(&link, |out| out.write_all(b"old")).unwrap();
        fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
        replace(&link, |out| out.write_all(b"new")).unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&real).unwrap(), b"new");
        assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o640);

        symlink("circle", &circle).unwrap();
        assert!(replace(&circle, |_| Ok(())).is_err());
    }

    #[test]
    fn a_read_only_file_is_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut permissions = fs::metadata(&file).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(&file, permissions).unwrap();
        let error = replace(file.path(), |out| out.write_all(b"new")).unwrap_err();
        assert!(error.to_string().ends_with("the file is read-only"), "{error}");
        assert_eq!(fs::read(&file).unwrap(), b"");
    }

    #[cfg(unix)]
    #[test]
    fn every_hard_link_gets_the_new_content() {
        let folder = tempfile::tempdir().unwrap();
        let [first, second] = ["first", "second"].map(|name| folder.path().join(name));
        fs::write(&first, "old").unwrap();
        fs::hard_link(&first, &second).unwrap();
        for content in ["longer than before", "short"] {
            replace(&first, |out| out.write_all(content.as_bytes())).unwrap();
            assert_eq!(fs::read_to_string(&second).unwrap(), content);
        }
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[cfg(unix)]
    #[test]
    fn a_failed_commit_gives_back_the_room_that_it_took() {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["first", "second"].map(|name| folder.path().join(name));
        let drafts = paths.each_ref().map(|path| {
            fs::write(path, "old").unwrap();
            fs::hard_link(path, path.with_extension("link")).unwrap();
            let destination = Destination::check(path).unwrap();
            destination.write(|out, _| out.write_all(b"longer")).unwrap().unwrap()
        });
        fs::remove_file(&paths[1]).unwrap();
        assert!(commit(drafts).is_err());
        assert_eq!(fs::read(&paths[0]).unwrap(), b"old");
    }

    #[cfg(unix)]
    #[test]
    fn a_named_pipe_is_written_through() {
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let read_end = pipe.clone();
        let reader = std::thread::spawn(|| fs::read(read_end).unwrap());
        replace(&pipe, |out| out.write_all(b"new")).unwrap();
        assert!(!pipe.is_file());
        assert_eq!(reader.join().unwrap(), b"new");
    }
}
