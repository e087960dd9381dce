//! Threads that help with large copies. They stay, since starting one takes as long as copying a
//! megabyte.

use std::num::NonZero;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::{Mutex, lock};
use crate::Result;

/// More do not add to the host's memory bandwidth.
pub(crate) const MOST_THREADS: usize = 8;

struct Copiers {
    pool: ThreadPool,
    /// A transfer takes only idle helpers: a busy one may be waiting behind a long kernel.
    idle: AtomicUsize,
}

/// `None` on one core, or where threads cannot start.
static COPIERS: LazyLock<Option<Copiers>> = LazyLock::new(|| {
    let helpers = NonZero::new(max_transfer_threads() - 1)?.get();
    let builder = ThreadPoolBuilder::new().thread_name(|index| format!("polykern-copy-{index}"));
    Some(Copiers { pool: builder.num_threads(helpers).build().ok()?, idle: helpers.into() })
});

/// The most threads, the caller's among them, that copy a large slice to or from a GPU.
pub fn max_transfer_threads() -> usize {
    thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS)
}

/// Runs `work` on this thread and, at the same time, on up to `helpers` others.
pub(crate) fn share(helpers: usize, work: impl Fn() -> Result<()> + Sync) -> Result<()> {
    let Some(copiers) = (helpers > 0).then(|| COPIERS.as_ref()).flatten() else { return work() };
    let take_one = |idle: usize| idle.checked_sub(1);
    let outcome = Mutex::new(Ok(()));
    let run = || work().unwrap_or_else(|error| *lock(&outcome) = Err(error));
    copiers.pool.in_place_scope(|scope| {
        for _ in 0..helpers {
            if copiers.idle.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take_one).is_ok() {
                scope.spawn(|_| {
                    run();
                    copiers.idle.fetch_add(1, Ordering::Relaxed);
                });
            }
        }
        run();
    });
    lock(&outcome).clone()
}
