use std::collections::VecDeque;
use std::sync::{Arc, PoisonError, Weak};

use polykern_core::{Command, error};

use super::completion::Waiters;
use super::reports::Reports;
use super::violations::Source;
use super::{Schedule, Stamp};
use crate::threads::atomic::{AtomicU64, Ordering};
use crate::threads::{Mutex, RwLock, lock};
use crate::{Error, RawQueue, Result, backend};

/// A driver's queue, with its submissions numbered from 1.
pub(crate) struct Timeline {
    this: Weak<Self>,
    pub(super) state: Mutex<State>,
    /// The submissions up to this one are known to have ended.
    completed: AtomicU64,
    /// Shared by those who call the driver's queue with no handle that keeps it open. Only
    /// [`close`](Self::close) waits for it.
    closing: RwLock<()>,
    /// Whether followers do not hear of it.
    pub(super) is_hidden: bool,
    pub(super) waiters: Waiters,
    pub(super) schedule: Arc<Schedule>,
}

#[derive(Default)]
pub(super) struct State {
    /// Where commands go: `plain`, or its timed stand-in. A timeline that is closed has none.
    pub(super) current: Option<Arc<dyn backend::Queue>>,
    plain: Option<Arc<dyn backend::Queue>>,
    timed: Option<Arc<dyn backend::Queue>>,
    timers: usize,
    pub(super) observers: Vec<Arc<dyn Observer>>,
    pub(super) submitted: u64,
    /// The latest submission that had to wait for another timeline.
    pub(super) last_cross_queue: u64,
    /// The latest submission that is a graph's replay.
    pub(super) replayed: u64,
    /// The submission being made reads what an earlier one wrote, and wants a fence between them.
    pub(super) wants_read_fence: bool,
    pub(super) reports: Reports,
    pub(super) sources: Vec<Source>,
    /// Oldest first.
    fences: VecDeque<Fence>,
    /// How far this queue has been made to wait for each other one.
    awaited: Vec<(Weak<Timeline>, u64)>,
}

/// An event that is complete once the submission with this number is.
#[derive(Clone)]
pub(super) struct Fence {
    pub(super) sequence: u64,
    pub(super) event: Arc<dyn backend::Event>,
    /// Whether a future may stand for it.
    pub(super) is_awaitable: bool,
}

/// Hears of each command on a timeline.
pub(crate) trait Observer: Send + Sync {
    /// `replay` numbers the replay that the command is part of, and the event has timestamps.
    fn note(
        &self,
        command: &Command<'_>,
        kernel: Option<&str>,
        replay: Option<u64>,
        event: &Arc<dyn backend::Event>,
    );
}

impl Timeline {
    /// What counts as completed once nothing more can be submitted.
    const CLOSED: u64 = u64::MAX;

    pub(crate) fn new(
        schedule: &Arc<Schedule>,
        raw: Box<dyn backend::Queue>,
        is_hidden: bool,
    ) -> Arc<Self> {
        let plain = Some(Arc::from(raw));
        let timeline = Arc::new_cyclic(|this| Self {
            this: this.clone(),
            state: Mutex::new(State { current: plain.clone(), plain, ..State::default() }),
            completed: AtomicU64::new(0),
            closing: RwLock::default(),
            is_hidden,
            waiters: Waiters::default(),
            schedule: schedule.clone(),
        });
        schedule.add(&timeline);
        timeline
    }

    #[inline]
    pub(super) fn has_completed(&self, sequence: u64) -> bool {
        self.completed.load(Ordering::Acquire) >= sequence
    }

    /// Whether all work is known to have ended, without asking the driver.
    pub(crate) fn is_idle(&self) -> bool {
        self.has_completed(lock(&self.state).submitted)
    }

    pub(crate) fn is_observed(&self) -> bool {
        !lock(&self.state).observers.is_empty()
    }

    pub(crate) fn flush(&self) -> Result<()> {
        let raw = lock(&self.state).raw()?.clone();
        self.schedule.guard(|| raw.flush())
    }

    /// Waits for the work so far. It does so after a fault too, as its callers go on to free memory.
    pub(crate) fn finish(&self) -> Result<()> {
        let _open = self.closing.read().unwrap_or_else(PoisonError::into_inner);
        let mut state = lock(&self.state);
        let fetched = self.fetch_reports(&mut state);
        let (raw, sequence) = (state.current.clone(), state.submitted);
        drop(state);
        match raw {
            Some(raw) => self.waited(sequence, raw.finish()).and(fetched),
            None => self.schedule.check(),
        }
    }

    /// As [`finish`](Self::finish), for a thread that is in no hurry.
    pub(super) fn sleep_until_idle(&self) -> Result<()> {
        let mut state = lock(&self.state);
        let sequence = state.submitted;
        if self.has_completed(sequence) {
            return Ok(());
        }
        let fence = self.add_fence(&mut state, sequence, true);
        drop(state);
        let waited = fence.and_then(|fence| self.waited(sequence, fence.event.wait()));
        waited.map_err(|error| self.diagnose(error))
    }

    /// Waits for the work, and lets go of the driver's objects: stamps outlive them, and the queue
    /// may be the caller's.
    pub(crate) fn close(&self) {
        // A fault is kept, and the next call on the device reports it.
        let _ = self.finish();
        let _alone = self.closing.write().unwrap_or_else(PoisonError::into_inner);
        let mut state = lock(&self.state);
        self.completed.store(Self::CLOSED, Ordering::Release);
        let rest = State { submitted: state.submitted, ..State::default() };
        let objects = std::mem::replace(&mut *state, rest);
        drop((state, objects));
        self.waiters.close();
    }

    /// After a fault, drivers refuse commands with the codes of ordinary refusals, and only a wait
    /// tells which it was. A refused command may also have been taken, with borrowed memory.
    #[cold]
    pub(super) fn diagnose(&self, refusal: Error) -> Error {
        self.finish().err().unwrap_or(refusal)
    }

    pub(crate) fn export(&self) -> Result<RawQueue> {
        self.schedule.guard(|| lock(&self.state).plain.as_ref().ok_or_else(closed)?.export())
    }

    /// A point after the work so far, with a timestamp while timing is on.
    pub(crate) fn record(self: &Arc<Self>) -> Result<(Stamp, Arc<dyn backend::Event>)> {
        let mut state = lock(&self.state);
        state.submitted += 1;
        let sequence = state.submitted;
        let event = self.schedule.guard(|| {
            // The reading of reports is no part of what is timed.
            let is_early = state.timers > 0 && state.reports.has_unread();
            let timestamp = is_early.then(|| state.raw()?.record()).transpose()?;
            let fence = self.add_fence(&mut state, sequence, true)?;
            Ok(timestamp.map_or(fence.event, Arc::from))
        });
        drop(state);
        let event = event.map_err(|error| self.diagnose(error))?;
        Ok((Stamp { timeline: self.clone(), sequence }, event))
    }

    /// Holds later submissions back until `stamp`, which is on the same device.
    pub(crate) fn wait_for(&self, stamp: &Stamp) -> Result<()> {
        lock(&self.state).add_source(&stamp.timeline, stamp.sequence);
        let cross_queue = lock(&self.schedule.cross_queue);
        let followed = self.schedule.guard(|| self.follow(&mut lock(&self.state), stamp));
        drop(cross_queue);
        followed.map_err(|error| self.diagnose(error))
    }

    /// Gives events timestamps from now on, until as many calls of [`stop_timing`](Self::stop_timing).
    pub(crate) fn start_timing(&self) -> Result<()> {
        let _open = self.closing.read().unwrap_or_else(PoisonError::into_inner);
        let state = lock(&self.state);
        let (Some(plain), timed) = (state.plain.clone(), state.timed.clone()) else {
            return Ok(());
        };
        drop(state);
        let timed =
            timed.map_or_else(|| self.schedule.guard(|| plain.timed()).map(Arc::from), Ok)?;
        let mut state = lock(&self.state);
        let timed = state.timed.get_or_insert(timed).clone();
        self.schedule.guard(|| state.switch_to(timed))?;
        state.timers += 1;
        Ok(())
    }

    pub(crate) fn stop_timing(&self) -> Result<()> {
        let mut state = lock(&self.state);
        state.timers = state.timers.saturating_sub(1);
        match state.plain.clone().filter(|_| state.timers == 0) {
            Some(plain) => self.schedule.guard(|| state.switch_to(plain)),
            None => Ok(()),
        }
    }

    /// Has `observer` hear of each command from now on.
    pub(crate) fn add_observer(&self, observer: Arc<dyn Observer>) -> Result<()> {
        self.start_timing().map(|()| lock(&self.state).observers.push(observer))
    }

    /// Undoes [`add_observer`](Self::add_observer), if that is still to do.
    pub(crate) fn remove_observer(&self, observer: &dyn Observer) -> Result<()> {
        let is_it = |known: &mut Arc<dyn Observer>| std::ptr::addr_eq(&**known, observer);
        let removed = lock(&self.state).observers.extract_if(.., is_it).count();
        if removed == 0 { Ok(()) } else { self.stop_timing() }
    }

    /// As [`wait_for`](Self::wait_for), for a caller that holds the cross-queue lock and this one's.
    pub(super) fn follow(&self, state: &mut State, stamp: &Stamp) -> Result<()> {
        let other = &stamp.timeline;
        if std::ptr::eq(self, &**other) || state.follows(other, stamp.sequence) {
            return Ok(());
        }
        if let Some(fence) = other.fence_after(stamp.sequence)? {
            // SAFETY: the two timelines are of one device.
            unsafe { state.raw()?.wait_for(&*fence.event) }?;
            let other = Arc::downgrade(other);
            state.awaited.retain(|(known, _)| known.strong_count() > 0 && !known.ptr_eq(&other));
            state.awaited.push((other, fence.sequence));
        }
        Ok(())
    }

    /// The earliest fence that covers a submission, made now if there is none; or `None` if the
    /// submission has ended.
    pub(super) fn fence_after(&self, sequence: u64) -> Result<Option<Fence>> {
        let mut state = lock(&self.state);
        if self.has_completed(sequence) {
            return Ok(None);
        }
        let earliest = state.fences.partition_point(|fence| fence.sequence < sequence);
        if let Some(fence) = state.fences.get(earliest) {
            return Ok(Some(fence.clone()));
        }
        let latest = state.submitted;
        self.add_fence(&mut state, latest, false).map(Some)
    }

    /// The earliest submission that a future may stand for, of those not known to have ended.
    pub(super) fn next_awaitable(&self) -> Option<u64> {
        let state = lock(&self.state);
        let is_next = |fence: &&Fence| fence.is_awaitable && !self.has_completed(fence.sequence);
        state.fences.iter().find(is_next).map(|fence| fence.sequence)
    }

    /// Makes sure that a fence lies at `sequence`, which all commands on the queue are up to.
    #[cold]
    pub(super) fn ensure_fence(&self, state: &mut State, sequence: u64) -> Result<()> {
        let is_fenced = state.fences.back().is_some_and(|fence| fence.sequence >= sequence);
        if !is_fenced && !self.has_completed(sequence) {
            self.schedule.guard(|| self.add_fence(state, sequence, false))?;
        }
        Ok(())
    }

    fn add_fence(&self, state: &mut State, sequence: u64, is_awaitable: bool) -> Result<Fence> {
        self.fetch_reports(state)?;
        let raw = state.raw()?;
        let event = if is_awaitable { raw.record_for_host() } else { raw.record() }?.into();
        let fence = Fence { sequence, event, is_awaitable };
        self.keep_fence(state, fence.clone());
        Ok(fence)
    }

    pub(super) fn keep_fence(&self, state: &mut State, fence: Fence) {
        /// Polling costs a driver call, so it waits until there is something to gain.
        const UNPOLLED_FENCES: usize = 64;

        if state.fences.len() >= UNPOLLED_FENCES {
            self.poll(state);
        }
        state.fences.push_back(fence);
    }

    /// Learns what has ended, without waiting. A failure is left for the next wait to report.
    fn poll(&self, state: &mut State) {
        while let Some(Fence { sequence, event, .. }) = state.fences.front() {
            match event.is_complete().map_err(|error| self.schedule.note(error)) {
                Ok(true) => self.complete(*sequence, state),
                Ok(false) | Err(_) => return,
            }
            state.fences.pop_front();
        }
    }

    fn complete(&self, sequence: u64, state: &mut State) {
        self.completed.fetch_max(sequence, Ordering::Release);
        state.reports.examine(&self.this, sequence, &self.schedule.violations);
    }

    /// Has the reports of the launches so far read. It comes before each fence.
    pub(super) fn fetch_reports(&self, state: &mut State) -> Result<()> {
        let Some(raw) = state.current.as_deref() else { return Ok(()) };
        let fetched = state.reports.fetch(raw, &self.schedule.violations);
        fetched.map_err(|error| self.schedule.note(error))
    }

    /// Examines the reports that have arrived, without waiting.
    pub(super) fn poll_reports(&self) {
        let mut state = lock(&self.state);
        if state.reports.has_arriving() {
            self.poll(&mut state);
        }
    }

    /// Gives it pinned memory of [`REPORT_PAGE_SIZE`](super::REPORT_PAGE_SIZE) bytes for reports.
    pub(crate) fn add_report_page(&self, page: Box<dyn backend::HostMemory>) {
        lock(&self.state).reports.add_page(page);
    }

    /// Takes in the driver's answer to a wait for `sequence`.
    pub(super) fn waited(&self, sequence: u64, answer: Result<()>) -> Result<()> {
        if answer.is_ok() && !self.has_completed(sequence) {
            let mut state = lock(&self.state);
            self.complete(sequence, &mut state);
            let ended = state.fences.partition_point(|fence| fence.sequence <= sequence);
            state.fences.drain(..ended);
        }
        self.schedule.review(answer)
    }
}

impl State {
    #[inline]
    pub(super) fn raw(&self) -> Result<&Arc<dyn backend::Queue>> {
        self.current.as_ref().ok_or_else(closed)
    }

    /// Sends later commands to `next`, where they come after the work so far.
    fn switch_to(&mut self, next: Arc<dyn backend::Queue>) -> Result<()> {
        if !Arc::ptr_eq(self.raw()?, &next) {
            // SAFETY: a queue and its stand-in are of one device.
            unsafe { next.wait_for(&*self.raw()?.record()?) }?;
            self.current = Some(next);
        }
        Ok(())
    }

    /// Whether new work here already comes after a submission on another timeline.
    pub(super) fn follows(&self, other: &Arc<Timeline>, sequence: u64) -> bool {
        let covers = |(known, upto): &(Weak<Timeline>, u64)| {
            known.as_ptr() == Arc::as_ptr(other) && *upto >= sequence
        };
        other.has_completed(sequence) || self.awaited.iter().any(covers)
    }
}

#[cold]
pub(super) fn closed() -> Error {
    error!(Invalid, "the queue is closed")
}
