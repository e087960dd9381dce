//! Work that is still in flight when the process ends.

use std::ffi::c_int;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use super::Schedule;

static SCHEDULES: Mutex<Vec<Weak<Schedule>>> = Mutex::new(Vec::new());
/// A forked child has the list, and none of the threads.
static PROCESS: OnceLock<u32> = OnceLock::new();

fn schedules() -> Vec<Arc<Schedule>> {
    let list = SCHEDULES.lock().unwrap_or_else(PoisonError::into_inner);
    list.iter().filter_map(Weak::upgrade).collect()
}

pub(super) fn register(schedule: &Arc<Schedule>) {
    if cfg!(any(miri, polykern_shuttle)) {
        return;
    }
    let mut list = SCHEDULES.lock().unwrap_or_else(PoisonError::into_inner);
    list.retain(|known| known.strong_count() > 0);
    list.push(Arc::downgrade(schedule));
    PROCESS.get_or_init(std::process::id);
    arm();
}

/// Has [`before_exit`] run ahead of the drivers' own clean-up. The handler that was registered last
/// runs first, and PoCL registers more whenever it generates code.
pub(super) fn arm() {
    /// A thread that ends the process drops its locals before any handler runs.
    struct Register;

    impl Drop for Register {
        fn drop(&mut self) {
            atexit(before_exit);
        }
    }

    thread_local!(static AT_THREAD_EXIT: Register = const { Register });

    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> c_int;
    }

    if PROCESS.get().is_some() {
        drop(Register);
        _ = AT_THREAD_EXIT.try_with(|_| {});
    }
}

extern "C" fn before_exit() {
    if PROCESS.get() != Some(&std::process::id()) {
        return;
    }
    for schedule in schedules() {
        schedule.flush_drops();
        // Such a device's kernels run in this process, and crash if it is taken down around them.
        if schedule.runs_on_host {
            _ = schedule.finish();
        }
    }
}

/// Waits until the drivers have got back all that has been dropped so far, on every device.
///
/// No drop waits for a device: its objects are freed later, and before the process ends at the
/// latest. This is for a program that must know when, as one that unloads a library does.
pub fn flush_drops() {
    schedules().iter().for_each(|schedule| schedule.flush_drops());
}

/// The same for the devices of this name that have no handle any more.
pub(crate) fn flush_drops_of(device: &str) {
    let closed = schedules().into_iter().filter(|it| it.device == device && it.is_closed());
    closed.for_each(|schedule| schedule.flush_drops());
}
