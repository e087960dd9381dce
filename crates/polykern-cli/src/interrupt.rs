//! Removes the drafts of files when a signal ends the program.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Names a file to remove, if it is still there by then.
pub(crate) fn add_draft(path: &Path) {
    drafts().push(path.to_owned());
}

/// Makes any signal wait until `work` is done.
pub(crate) fn postponed<T>(work: impl FnOnce() -> T) -> T {
    let _held = drafts();
    work()
}

/// Must come before any driver loads: the LLVM in some passes a signal to the handler that it found.
#[cfg(unix)]
pub(crate) fn watch() -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;

    let fatal = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = Signals::new(fatal)?;
    std::thread::Builder::new().spawn(move || {
        for signal in &mut signals {
            // Held to the end, so that the writer cannot report its draft as missing.
            let drafts = drafts();
            drafts.iter().for_each(|draft| drop(std::fs::remove_file(draft)));
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

/// As `nohup` and a shell's `&` arrange, which a handler would undo.
#[cfg(unix)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}
