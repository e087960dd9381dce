use std::sync::{Arc, OnceLock, Weak};

use super::reaper::Reaper;
use super::violations::{LastCall, Violations};
use super::{Deferred, Timeline, exit};
use crate::threads::atomic::{AtomicBool, Ordering};
use crate::threads::{Mutex, lock};
use crate::{DeviceInfo, DeviceKind, Error, ErrorKind, Result, backend};

/// What all the timelines of one device share.
pub(crate) struct Schedule {
    /// The device's id.
    pub(super) device: String,
    pub(super) runs_on_host: bool,
    is_closed: AtomicBool,
    timelines: Mutex<Vec<Weak<Timeline>>>,
    followers: Mutex<Vec<Arc<dyn Follower>>>,
    /// Only the holder may lock two timelines at once, which rules out deadlock.
    pub(super) cross_queue: Mutex<()>,
    /// Launches whose failure no wait would show, with their kernels' names.
    watched: Mutex<Vec<(Arc<dyn backend::Event>, String)>>,
    /// In the checking mode one kernel runs at a time, so that what goes wrong is that one's doing.
    turn: Mutex<()>,
    suspect: Mutex<Option<String>>,
    fault: OnceLock<Error>,
    pub(super) violations: Arc<Violations>,
    pub(super) reaper: Reaper,
}

/// Hears of every timeline of a device.
pub(crate) trait Follower: Send + Sync {
    fn follow(&self, timeline: &Arc<Timeline>);
}

impl Schedule {
    pub(crate) fn new(id: &str, device: &DeviceInfo) -> Arc<Self> {
        let schedule = Arc::new(Self {
            device: id.to_owned(),
            runs_on_host: device.kind != DeviceKind::Gpu,
            is_closed: AtomicBool::new(false),
            timelines: Mutex::default(),
            followers: Mutex::default(),
            cross_queue: Mutex::default(),
            watched: Mutex::default(),
            turn: Mutex::default(),
            suspect: Mutex::default(),
            fault: OnceLock::new(),
            violations: Arc::default(),
            reaper: Reaper::new(device),
        });
        exit::register(&schedule);
        schedule
    }

    /// Notes that the device has no handle any more.
    pub(crate) fn close(self: &Arc<Self>) {
        self.is_closed.store(true, Ordering::Relaxed);
        let watched = std::mem::take(&mut *lock(&self.watched));
        drop(Deferred::new(self, (watched, LastCall(self.violations.clone())), 0));
        self.hurry();
        exit::arm();
    }

    /// Notes that the driver has loaded code, which it may finish compiling at a launch.
    pub(crate) fn note_new_code(&self) {
        if self.runs_on_host {
            exit::arm();
        }
    }

    pub(super) fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }

    pub(super) fn add(&self, timeline: &Arc<Timeline>) {
        let followers = lock(&self.followers);
        let mut timelines = lock(&self.timelines);
        timelines.retain(|timeline| timeline.strong_count() > 0);
        timelines.push(Arc::downgrade(timeline));
        let known = followers.clone();
        drop((timelines, followers));
        known.iter().filter(|_| !timeline.is_hidden).for_each(|follower| follower.follow(timeline));
    }

    /// Has `follower` hear of every timeline, those to come included.
    pub(crate) fn add_follower(&self, follower: Arc<dyn Follower>) {
        let mut followers = lock(&self.followers);
        let known = self.timelines();
        followers.push(follower.clone());
        drop(followers);
        known.iter().filter(|it| !it.is_hidden).for_each(|timeline| follower.follow(timeline));
    }

    pub(crate) fn remove_follower(&self, follower: &dyn Follower) {
        lock(&self.followers).retain(|known| !std::ptr::addr_eq(&**known, follower));
    }

    /// Whether all work is known to have ended, without asking the driver.
    pub(crate) fn is_idle(&self) -> bool {
        self.timelines().iter().all(|timeline| timeline.is_idle())
    }

    /// A number that changes with each submission.
    pub(super) fn submissions(&self) -> u64 {
        self.timelines().iter().map(|timeline| lock(&timeline.state).submitted).sum()
    }

    pub(super) fn timelines(&self) -> Vec<Arc<Timeline>> {
        lock(&self.timelines).iter().filter_map(Weak::upgrade).collect()
    }

    /// Waits for every timeline, even when one fails.
    pub(crate) fn finish(&self) -> Result<()> {
        self.timelines().iter().map(|timeline| timeline.finish()).fold(Ok(()), Result::and)
    }

    /// Fails with the device's first fault, if it has had one.
    #[inline(always)]
    pub(crate) fn check(&self) -> Result<()> {
        match self.fault.get() {
            None => Ok(()),
            Some(fault) => Err(fault.clone()),
        }
    }

    /// Makes a backend call, unless the device has faulted.
    #[inline]
    pub(crate) fn guard<T>(&self, call: impl FnOnce() -> Result<T>) -> Result<T> {
        self.check()?;
        call().map_err(|error| self.note(error))
    }

    /// Keeps the first fault, and gives it in place of what follows from it.
    #[cold]
    pub(crate) fn note(&self, error: Error) -> Error {
        match error.kind() {
            ErrorKind::Fault => self.keep_fault(error, lock(&self.suspect).as_deref()),
            _ => error,
        }
    }

    fn keep_fault(&self, fault: Error, kernel: Option<&str>) -> Error {
        let named = || match kernel {
            Some(kernel) => fault.context(format!("kernel `{kernel}`")).with_kernel(kernel),
            None => fault,
        };
        self.fault.get_or_init(named).clone()
    }

    /// Puts a fault that any thread meets during `run` down to `kernel`. One such run goes at a time.
    pub(crate) fn suspecting(&self, kernel: &str, run: impl FnOnce() -> Result<()>) -> Result<()> {
        let _turn = lock(&self.turn);
        *lock(&self.suspect) = Some(kernel.to_owned());
        let outcome = run();
        *lock(&self.suspect) = None;
        outcome
    }

    pub(super) fn watch(&self, event: Arc<dyn backend::Event>, kernel: &str) {
        lock(&self.watched).push((event, kernel.to_owned()));
    }

    /// The true outcome of a wait, given what the driver said of it.
    pub(super) fn review(&self, waited: Result<()>) -> Result<()> {
        waited.map_err(|error| self.note(error))?;
        lock(&self.watched).retain(|(event, kernel)| match event.is_complete() {
            Ok(complete) => !complete,
            Err(error) => {
                self.keep_fault(error.with_kind(ErrorKind::Fault), Some(kernel));
                false
            }
        });
        self.check()
    }
}
