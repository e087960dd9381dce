//! Writing a file so that no reader ever sees half of it. The command-line program shares this.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use polykern_core::error;

use crate::Result;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// [`replace_with`], for the library's own files.
pub(crate) fn replace(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    replace_with(path, |out, _| write(out))
        .map_err(|cause| error!(Io, "cannot write {}: {cause}", path.display()))
}

/// Creates or replaces a file in one step: if `write` fails, the old content stays.
///
/// Links and permissions stay too. `write` is told the path of the draft that it fills, except
/// for a [stream](is_stream), which has none.
pub fn replace_with<E: From<io::Error>>(
    path: &Path,
    write: impl FnOnce(&mut dyn Write, Option<&Path>) -> Result<(), E>,
) -> Result<(), E> {
    let fill = |file: &File, draft: Option<&Path>| {
        let mut out = BufWriter::new(file);
        write(&mut out, draft)?;
        Ok(out.flush()?)
    };
    if is_stream(path) {
        return fill(&File::options().append(true).open(path)?, None);
    }
    let path = follow_links(path)?;
    let folder = path.parent().filter(|_| !path.is_dir());
    let folder = folder.ok_or(io::Error::from(io::ErrorKind::IsADirectory))?;
    // Unlike a private temporary file, one from `create_new` gets the usual permissions.
    let draft = (tempfile::Builder::new().prefix("polykern-").suffix(".partial"))
        .make_in(folder, |draft| File::create_new(draft))?;
    if let Ok(old) = fs::metadata(&path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    fill(draft.as_file(), Some(draft.path()))?;
    draft.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

/// Whether `path` is a pipe, a device or an open descriptor, which must not be renamed over.
pub fn is_stream(path: &Path) -> bool {
    // Once redirected to a file, `/dev/stdout` passes for one.
    let is_descriptor =
        ["/dev", "/dev/fd", "/proc/self/fd"].iter().any(|it| path.parent() == Some(it.as_ref()));
    fs::metadata(path).is_ok_and(|it| !it.is_dir() && (is_descriptor || !it.is_file()))
}

/// Unlike `canonicalize`, it follows a link to a file that does not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..=MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path.set_file_name(target);
    }
    Err(io::Error::other("too many levels of symbolic links"))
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
