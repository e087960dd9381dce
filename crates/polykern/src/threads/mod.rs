//! Locks, and work on several threads.

pub(crate) mod copiers;
pub(crate) mod parallel;

use std::sync::PoisonError;
#[cfg(not(all(test, polykern_shuttle)))]
pub(crate) use std::{
    sync::{Condvar, Mutex, MutexGuard, RwLock, atomic},
    thread,
};

#[cfg(all(test, polykern_shuttle))]
pub(crate) use shuttle::{
    sync::{Condvar, Mutex, MutexGuard, RwLock, atomic},
    thread,
};

/// Locks a mutex. No lock here guards state that a panic can leave half changed.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Waits for as long as `holds`.
pub(crate) fn wait_while<'a, T>(
    changed: &Condvar,
    guard: MutexGuard<'a, T>,
    holds: impl FnMut(&mut T) -> bool,
) -> MutexGuard<'a, T> {
    changed.wait_while(guard, holds).unwrap_or_else(PoisonError::into_inner)
}

/// Starts one of polykern's own threads, which nothing joins.
pub(crate) fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    thread::Builder::new().name(format!("polykern-{name}")).spawn(work).map(drop)
}
