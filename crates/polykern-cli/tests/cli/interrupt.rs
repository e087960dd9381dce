//! Signals that arrive while a file is being written.

use std::fs;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::time::{Duration, Instant};

use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGTERM, c_int};

use crate::harness::Folder;

/// Sends `signals` to a long write, checks what it leaves, and gives the signal that ended it.
fn interrupt(signals: &[c_int], ignored: Option<c_int>) -> Option<c_int> {
    let folder = Folder::new();
    folder.write("out/x.csv", "old");
    let files = || fs::read_dir(folder.path("out")).unwrap().map(Result::unwrap);
    let mut command = folder.command("qrng --dimensions 1 --count 100000000 -o out/x.csv");
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        command.pre_exec(move || {
            for signal in [SIGHUP, SIGINT, SIGTERM] {
                libc::signal(signal, if ignored == Some(signal) { SIG_IGN } else { SIG_DFL });
            }
            Ok(())
        })
    };
    let mut child = command.spawn().unwrap();

    let deadline = Instant::now() + Duration::from_secs(120);
    let written = || files().flat_map(|file| file.metadata()).map(|it| it.len()).sum::<u64>();
    for &signal in signals {
        // While values flow, the driver has set its own handlers, and none is still busy with the
        // last signal: LLVM's does not cope with two at once.
        let enough = written() + (1 << 20);
        while written() < enough {
            assert!(child.try_wait().unwrap().is_none() && Instant::now() < deadline);
            std::thread::sleep(Duration::from_millis(10));
        }
        // SAFETY: the call takes no pointers, and the id is the child's until it is waited for.
        unsafe { libc::kill(child.id() as libc::pid_t, signal) };
    }
    let status = child.wait().unwrap();
    assert_eq!(Vec::from_iter(files().map(|file| file.file_name())), ["x.csv"]);
    assert_eq!(fs::read(folder.path("out/x.csv")).unwrap(), b"old");
    status.signal()
}

#[test]
fn a_signal_leaves_only_the_old_file() {
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        assert_eq!(interrupt(&[signal], None), Some(signal));
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    assert_eq!(interrupt(&[SIGHUP, SIGTERM], Some(SIGHUP)), Some(SIGTERM));
}
