//! The programs in the manual of release 0.1.0, which must keep working.
//!
//! The manual's lines are here as it printed them, and never change. Where it showed only a part of a
//! program, the lines before `// The manual:` and after `// End.` complete and check it.
#![cfg(test)]

#[rustfmt::skip]
mod guide;
mod names;
#[rustfmt::skip]
mod pages;
#[rustfmt::skip]
mod readme;

use std::sync::{Mutex, PoisonError};
use std::{env, fs};

/// Runs a program in a new current folder, which holds `saxpy.pk`.
fn run(program: fn() -> polykern::Result<()>) {
    static CURRENT_FOLDER: Mutex<()> = Mutex::new(());

    let _alone = CURRENT_FOLDER.lock().unwrap_or_else(PoisonError::into_inner);
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("saxpy.pk"), include_str!("../kernels/saxpy.pk")).unwrap();
    env::set_current_dir(&folder).unwrap();
    let outcome = program();
    // Windows does not remove the current folder.
    env::set_current_dir(env::temp_dir()).unwrap();
    outcome.unwrap();
}
