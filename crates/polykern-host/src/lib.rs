//! polykern's backend for the machine's own cores. It needs no driver and no compiler.
//!
//! The front end gives it each kernel as instructions. `plan` readies those, `layout` cuts a grid into
//! batches of work items, and `run` takes a batch through them in lockstep, each instruction as one of
//! the vectorised loops in `lanes`. In the checking mode, `races` watches each access.

mod backend;
mod device;
mod images;
mod lanes;
mod launch;
mod layout;
mod mask;
mod memory;
mod module;
mod plan;
mod printf;
mod progress;
mod queue;
mod races;
mod register;
mod run;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use self::backend::HostBackend;

/// No lock here guards state that a panic can leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
