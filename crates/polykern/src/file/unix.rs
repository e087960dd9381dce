//! Owners, permissions, hard links and descriptors, as Unix has them.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::Path;

use xattr::FileExt;

/// Whether its owner may not write to it.
pub(super) fn is_read_only(file: &Metadata) -> bool {
    file.mode() & 0o200 == 0
}

pub(super) fn make_private(options: &mut OpenOptions) {
    options.mode(0o600);
}

/// Gives `draft` the owner, group, mode and extended attributes of `old`, access lists among them.
/// It fails unless the draft can then stand in for that file in every way.
pub(super) fn impersonate(draft: &File, old: &Path) -> io::Result<()> {
    let metadata = fs::metadata(old)?;
    if metadata.nlink() > 1 || metadata.dev() != draft.metadata()?.dev() {
        return Err(io::Error::other("the file has other names, or is mounted there"));
    }
    fchown(draft, Some(metadata.uid()), Some(metadata.gid()))?;
    // A file system that has no such attributes refuses to list them.
    for name in [xattr::list(old), draft.list_xattr()].into_iter().flatten().flatten() {
        match xattr::get(old, &name)? {
            same if same == draft.get_xattr(&name)? => {}
            Some(value) => draft.set_xattr(&name, &value)?,
            None => draft.remove_xattr(&name)?,
        }
    }
    draft.set_permissions(metadata.permissions())
}

/// The open descriptor that a path such as `/dev/fd/1` names, with its position shared.
pub(super) fn duplicate_descriptor(path: &Path) -> Option<io::Result<File>> {
    let number: RawFd = path.file_name()?.to_str()?.parse().ok()?;
    let is_listed = path.parent()?.canonicalize().ok()? == fs::canonicalize("/dev/fd").ok()?;
    (is_listed && path.exists()).then(|| {
        // SAFETY: the system lists the descriptor as open, and it is borrowed only to be duplicated.
        unsafe { BorrowedFd::borrow_raw(number) }.try_clone_to_owned().map(File::from)
    })
}
