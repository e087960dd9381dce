//! What `unix.rs` does, as far as the standard library offers it everywhere.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::path::Path;

pub(super) fn is_read_only(file: &Metadata) -> bool {
    file.permissions().readonly()
}

pub(super) fn make_private(_: &mut OpenOptions) {}

pub(super) fn impersonate(draft: &File, old: &Path) -> io::Result<()> {
    draft.set_permissions(fs::metadata(old)?.permissions())
}

pub(super) fn duplicate_descriptor(_: &Path) -> Option<io::Result<File>> {
    None
}
