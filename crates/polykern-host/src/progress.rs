//! A count that threads wait for.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::lock;

/// About what it costs to sleep and be woken.
const PATIENCE: Duration = Duration::from_micros(50);

#[derive(Debug)]
pub(crate) struct Progress {
    count: AtomicU64,
    /// The least that a sleeper waits for.
    wanted: AtomicU64,
    sleepers: Mutex<()>,
    reached: Condvar,
}

impl Default for Progress {
    fn default() -> Self {
        Self {
            count: 0.into(),
            wanted: u64::MAX.into(),
            sleepers: Mutex::new(()),
            reached: Condvar::new(),
        }
    }
}

impl Progress {
    pub(crate) fn count(&self) -> u64 {
        self.count.load(SeqCst)
    }

    pub(crate) fn advance(&self, by: u64) {
        if self.count.fetch_add(by, SeqCst) + by >= self.wanted.load(SeqCst) {
            let _sleepers = lock(&self.sleepers);
            self.wanted.store(u64::MAX, SeqCst);
            self.reached.notify_all();
        }
    }

    pub(crate) fn wait_for(&self, count: u64) {
        let mut start = None;
        while self.count() < count && start.get_or_insert_with(Instant::now).elapsed() < PATIENCE {
            thread::yield_now();
        }
        if self.count() < count {
            let is_early = |(): &mut ()| {
                self.wanted.fetch_min(count, SeqCst);
                self.count() < count
            };
            drop(
                self.reached
                    .wait_while(lock(&self.sleepers), is_early)
                    .unwrap_or_else(PoisonError::into_inner),
            );
        }
    }
}
