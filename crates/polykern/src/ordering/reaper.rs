//! Frees the driver's objects once the device is done with them, so that no drop waits.

use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use super::Schedule;
use crate::threads::{self, Condvar, Mutex, MutexGuard, lock, wait_while};
use crate::{DeviceInfo, DeviceKind};

/// With more objects than this, or half the budget's bytes, freeing waits for no lull.
const MANY_OBJECTS: usize = 256;
/// No submission for this long is a lull.
const LULL: Duration = Duration::from_millis(20);

/// An object of the driver's that outlives all the work before its drop.
pub(crate) struct Deferred<T: Send + 'static> {
    object: ManuallyDrop<T>,
    /// The memory that it holds.
    bytes: usize,
    schedule: Arc<Schedule>,
}

impl<T: Send + 'static> Deferred<T> {
    pub(crate) fn new(schedule: &Arc<Schedule>, object: T, bytes: usize) -> Self {
        Self { object: ManuallyDrop::new(object), bytes, schedule: schedule.clone() }
    }
}

impl<T: Send + 'static> Deref for Deferred<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.object
    }
}

impl<T: Send + 'static> Drop for Deferred<T> {
    fn drop(&mut self) {
        // SAFETY: the field is not used again.
        let object = unsafe { ManuallyDrop::take(&mut self.object) };
        self.schedule.defer(Box::new(object), self.bytes);
    }
}

/// A device's dropped objects. It has a thread while it has any.
pub(super) struct Reaper {
    backlog: Mutex<Backlog>,
    changed: Condvar,
    /// The most bytes that may wait to be freed before new objects wait too.
    budget: usize,
    /// NVIDIA's drivers free only once the whole card is idle, and until then hold up every thread's
    /// launches. So a GPU's objects are freed in a lull, unless that would hoard memory.
    awaits_lull: bool,
}

#[derive(Default)]
struct Backlog {
    /// In the order of their drops, each with its bytes.
    objects: VecDeque<(Box<dyn Send>, usize)>,
    bytes: usize,
    dropped: u64,
    freed: u64,
    /// Someone waits for this many to be freed.
    wanted: u64,
    has_thread: bool,
}

impl Reaper {
    pub(super) fn new(device: &DeviceInfo) -> Self {
        Self {
            backlog: Mutex::default(),
            changed: Condvar::new(),
            budget: usize::try_from(device.memory / 4).unwrap_or(usize::MAX),
            awaits_lull: device.kind == DeviceKind::Gpu,
        }
    }

    fn is_urgent(&self, backlog: &Backlog) -> bool {
        !self.awaits_lull
            || backlog.freed < backlog.wanted
            || backlog.objects.len() > MANY_OBJECTS
            || backlog.bytes > self.budget / 2
    }

    /// Sleeps for the length of a lull, or until freeing is urgent.
    fn pause(&self, backlog: MutexGuard<'_, Backlog>) {
        let paused = self.changed.wait_timeout_while(backlog, LULL, |it| !self.is_urgent(it));
        drop(paused.unwrap_or_else(PoisonError::into_inner));
    }
}

impl Schedule {
    fn defer(self: &Arc<Self>, object: Box<dyn Send>, bytes: usize) {
        let mut backlog = lock(&self.reaper.backlog);
        backlog.objects.push_back((object, bytes));
        backlog.bytes += bytes;
        backlog.dropped += 1;
        let has_thread = std::mem::replace(&mut backlog.has_thread, true);
        drop(backlog);
        self.reaper.changed.notify_all();

        let schedule = self.clone();
        if !has_thread && threads::spawn("reaper", move || schedule.reap()).is_err() {
            self.hurry();
            self.reap();
        }
    }

    /// Has what is dropped so far freed as soon as its work has ended, and tells how much that is.
    pub(super) fn hurry(&self) -> u64 {
        let mut backlog = lock(&self.reaper.backlog);
        backlog.wanted = backlog.dropped;
        self.reaper.changed.notify_all();
        backlog.wanted
    }

    /// Waits until what is dropped so far has been freed.
    pub(crate) fn flush_drops(&self) {
        let wanted = self.hurry();
        let Reaper { backlog, changed, .. } = &self.reaper;
        drop(wait_while(changed, lock(backlog), |backlog| backlog.freed < wanted));
    }

    /// Keeps a host that runs far ahead of the device from piling objects up without bound.
    pub(crate) fn make_room(&self) {
        let backlog = lock(&self.reaper.backlog);
        if backlog.bytes > self.reaper.budget || backlog.objects.len() > 16 * MANY_OBJECTS {
            drop(backlog);
            self.flush_drops();
        }
    }

    fn reap(&self) {
        let reaper = &self.reaper;
        loop {
            let submissions = self.submissions();
            let may_free =
                || self.submissions() == submissions || reaper.is_urgent(&lock(&reaper.backlog));
            let mut backlog = lock(&reaper.backlog);
            let count = backlog.objects.len();
            if count == 0 {
                backlog.has_thread = false;
                return;
            }
            reaper.pause(backlog);
            if !may_free() {
                continue;
            }
            // A fault is kept, and the next call on the device reports it.
            self.timelines().iter().for_each(|timeline| drop(timeline.sleep_until_idle()));
            for _ in (0..count).take_while(|_| may_free()) {
                let Some((object, bytes)) = lock(&reaper.backlog).objects.pop_front() else {
                    break;
                };
                drop(object);
                let mut backlog = lock(&reaper.backlog);
                backlog.bytes -= bytes;
                backlog.freed += 1;
                reaper.changed.notify_all();
            }
        }
    }
}
