use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock, Weak};

use super::Schedule;
use crate::profile::Track;
use crate::{RawQueue, Result, backend, lock};

/// A driver's queue, with its submissions numbered from 1.
pub(crate) struct Timeline {
    pub(super) state: Mutex<State>,
    /// The submissions up to this one are known to have ended.
    completed: AtomicU64,
    /// Shared by those who call the driver's queue with no handle that keeps it open.
    closing: RwLock<()>,
    pub(super) schedule: Arc<Schedule>,
}

pub(super) struct State {
    /// Where commands go: `plain`, or its timed stand-in.
    pub(super) raw: Arc<dyn backend::Queue>,
    plain: Arc<dyn backend::Queue>,
    timed: Option<Arc<dyn backend::Queue>>,
    timers: usize,
    /// One for each profiler that follows this queue.
    pub(super) tracks: Vec<Arc<Track>>,
    pub(super) submitted: u64,
    /// The latest submission that had to wait for another timeline.
    pub(super) crossed: u64,
    /// The latest submission that is a graph's replay.
    pub(super) replayed: u64,
    /// The submission being made reads what an earlier one wrote, and wants a fence between them.
    pub(super) wants_read_fence: bool,
    /// Events, oldest first, each complete once the submission with its number is.
    fences: VecDeque<(u64, Arc<dyn backend::Event>)>,
    /// How far this queue has been made to wait for each other one.
    awaited: Vec<(Weak<Timeline>, u64)>,
}

/// One submission on one timeline.
#[derive(Clone)]
pub(crate) struct Stamp {
    pub(super) timeline: Arc<Timeline>,
    pub(super) sequence: u64,
}

impl Timeline {
    /// What counts as completed once nothing more can be submitted.
    const CLOSED: u64 = u64::MAX;

    pub(crate) fn new(schedule: &Arc<Schedule>, raw: Box<dyn backend::Queue>) -> Arc<Self> {
        let raw: Arc<dyn backend::Queue> = raw.into();
        let state = State {
            plain: raw.clone(),
            raw,
            timed: None,
            timers: 0,
            tracks: Vec::new(),
            submitted: 0,
            crossed: 0,
            replayed: 0,
            wants_read_fence: false,
            fences: VecDeque::new(),
            awaited: Vec::new(),
        };
        let (state, completed) = (Mutex::new(state), AtomicU64::new(0));
        let closing = RwLock::default();
        let timeline = Arc::new(Self { state, completed, closing, schedule: schedule.clone() });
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

    pub(crate) fn flush(&self) -> Result<()> {
        let raw = lock(&self.state).raw.clone();
        self.schedule.guard(|| raw.flush())
    }

    /// Waits for the work so far. It does so after a fault too, as its callers go on to free memory.
    pub(crate) fn finish(&self) -> Result<()> {
        let (raw, sequence) = {
            let state = lock(&self.state);
            (state.raw.clone(), state.submitted)
        };
        match self.if_open(|| raw.finish()) {
            Some(answer) => self.waited(sequence, answer),
            None => self.schedule.check(),
        }
    }

    /// Waits for the work, and calls the driver's queue no more: stamps outlive it, and it may be
    /// the caller's. PoCL can also crash a process that exits with a kernel in flight.
    pub(crate) fn close(&self) {
        // A fault is kept, and the next call on the device reports it.
        let _ = self.finish();
        let _alone = self.closing.write().unwrap_or_else(PoisonError::into_inner);
        self.completed.store(Self::CLOSED, Ordering::Release);
    }

    /// Runs `work` unless the timeline is closed, and holds [`close`](Self::close) off meanwhile.
    fn if_open<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let _shared = self.closing.read().unwrap_or_else(PoisonError::into_inner);
        (!self.has_completed(Self::CLOSED)).then(work)
    }

    pub(crate) fn export(&self) -> Result<RawQueue> {
        self.schedule.guard(|| lock(&self.state).plain.export())
    }

    /// A point after the work so far, with a timestamp while timing is on.
    pub(crate) fn record(self: &Arc<Self>) -> Result<(Stamp, Arc<dyn backend::Event>)> {
        let mut state = lock(&self.state);
        state.submitted += 1;
        let sequence = state.submitted;
        let event = self.schedule.guard(|| self.add_fence(&mut state, sequence))?;
        Ok((Stamp { timeline: self.clone(), sequence }, event))
    }

    /// Holds later submissions back until `stamp`, which is on the same device.
    pub(crate) fn wait_for(&self, stamp: &Stamp) -> Result<()> {
        let _crossing = lock(&self.schedule.crossing);
        self.schedule.guard(|| self.follow(&mut lock(&self.state), stamp))
    }

    /// Gives events timestamps from now on, or undoes one such call. It waits for the work so far.
    pub(crate) fn set_timing(&self, on: bool) -> Result<()> {
        let mut state = lock(&self.state);
        let timed = match &state.timed {
            Some(timed) => timed.clone(),
            None => self.schedule.guard(|| state.plain.timed())?.into(),
        };
        state.timed = Some(timed.clone());
        let finished = self.schedule.review(state.raw.finish());
        if on && finished.is_ok() {
            state.timers += 1;
        } else if !on {
            state.timers -= 1;
        }
        state.raw = if state.timers > 0 { timed } else { state.plain.clone() };
        finished
    }

    /// Has `track` note each command from now on. It waits for the work so far.
    pub(crate) fn add_track(&self, track: &Arc<Track>) -> Result<()> {
        let add = || self.set_timing(true).map(|()| lock(&self.state).tracks.push(track.clone()));
        self.if_open(add).unwrap_or(Ok(()))
    }

    /// Undoes [`add_track`](Self::add_track), if that is still to do, and waits for the work so far.
    pub(crate) fn remove_track(&self, track: &Arc<Track>) -> Result<()> {
        let mut state = lock(&self.state);
        let removed = state.tracks.extract_if(.., |known| Arc::ptr_eq(known, track)).count();
        drop(state);
        if removed == 0 {
            return Ok(());
        }
        self.if_open(|| self.set_timing(false)).unwrap_or(Ok(()))
    }

    /// As [`wait_for`](Self::wait_for), for a caller that holds the crossing lock and this one's.
    pub(super) fn follow(&self, state: &mut State, stamp: &Stamp) -> Result<()> {
        let other = &stamp.timeline;
        if std::ptr::eq(self, &**other) || state.follows(other, stamp.sequence) {
            return Ok(());
        }
        if let Some((sequence, event)) = other.fence_after(stamp.sequence)? {
            state.raw.wait_for(&*event)?;
            let other = Arc::downgrade(other);
            state.awaited.retain(|(known, _)| known.strong_count() > 0 && !known.ptr_eq(&other));
            state.awaited.push((other, sequence));
        }
        Ok(())
    }

    /// The earliest fence that covers a submission, made now if there is none; or `None` if the
    /// submission has ended.
    fn fence_after(&self, sequence: u64) -> Result<Option<(u64, Arc<dyn backend::Event>)>> {
        let mut state = lock(&self.state);
        if self.has_completed(sequence) {
            return Ok(None);
        }
        let earliest = state.fences.partition_point(|(fenced, _)| *fenced < sequence);
        if let Some(fence) = state.fences.get(earliest) {
            return Ok(Some(fence.clone()));
        }
        let latest = state.submitted;
        Ok(Some((latest, self.add_fence(&mut state, latest)?)))
    }

    /// Makes sure that a fence lies at `sequence`, which all commands on the queue are up to.
    #[cold]
    pub(super) fn ensure_fence(&self, state: &mut State, sequence: u64) -> Result<()> {
        let fenced = state.fences.back().is_some_and(|(fenced, _)| *fenced >= sequence);
        if !fenced && !self.has_completed(sequence) {
            self.schedule.guard(|| self.add_fence(state, sequence))?;
        }
        Ok(())
    }

    fn add_fence(&self, state: &mut State, sequence: u64) -> Result<Arc<dyn backend::Event>> {
        let event: Arc<dyn backend::Event> = state.raw.record()?.into();
        self.keep_fence(state, sequence, event.clone());
        Ok(event)
    }

    pub(super) fn keep_fence(
        &self,
        state: &mut State,
        sequence: u64,
        event: Arc<dyn backend::Event>,
    ) {
        /// Polling costs a driver call, so it waits until there is something to gain.
        const UNPOLLED_FENCES: usize = 64;

        if state.fences.len() >= UNPOLLED_FENCES {
            self.poll(state);
        }
        state.fences.push_back((sequence, event));
    }

    /// Learns what has ended, without waiting. A failure is left for the next wait to report.
    fn poll(&self, state: &mut State) {
        while let Some((sequence, event)) = state.fences.front() {
            match event.is_complete().map_err(|error| self.schedule.note(error)) {
                Ok(true) => self.completed.fetch_max(*sequence, Ordering::Release),
                Ok(false) | Err(_) => return,
            };
            state.fences.pop_front();
        }
    }

    /// Takes in the driver's answer to a wait for `sequence`.
    fn waited(&self, sequence: u64, answer: Result<()>) -> Result<()> {
        if answer.is_ok() && !self.has_completed(sequence) {
            let mut state = lock(&self.state);
            self.completed.fetch_max(sequence, Ordering::Release);
            let ended = state.fences.partition_point(|(fenced, _)| *fenced <= sequence);
            state.fences.drain(..ended);
        }
        self.schedule.review(answer)
    }
}

impl State {
    /// Whether new work here already comes after a submission on another timeline.
    pub(super) fn follows(&self, other: &Arc<Timeline>, sequence: u64) -> bool {
        let covers = |(known, upto): &(Weak<Timeline>, u64)| {
            known.as_ptr() == Arc::as_ptr(other) && *upto >= sequence
        };
        other.has_completed(sequence) || self.awaited.iter().any(covers)
    }
}

impl Stamp {
    /// Waits for the submission. It does so after a fault too, as callers go on to free memory.
    pub(crate) fn wait(&self) -> Result<()> {
        let timeline = &self.timeline;
        match timeline.fence_after(self.sequence) {
            Ok(Some((sequence, event))) => timeline.waited(sequence, event.wait()),
            Ok(None) => timeline.schedule.review(Ok(())),
            Err(error) => timeline.finish().and(Err(timeline.schedule.note(error))),
        }
    }

    /// Whether the submission has ended.
    pub(crate) fn is_complete(&self) -> Result<bool> {
        let timeline = &self.timeline;
        let fence = timeline.schedule.guard(|| timeline.fence_after(self.sequence))?;
        let Some((sequence, event)) = fence else {
            return timeline.schedule.review(Ok(())).map(|()| true);
        };
        if !timeline.schedule.guard(|| event.is_complete())? {
            return Ok(false);
        }
        timeline.waited(sequence, Ok(())).map(|()| true)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;
    use std::sync::mpsc::{Sender, channel};
    use std::thread;
    use std::time::Duration;

    use polykern_core::{Command, bail};

    use super::*;

    /// A queue whose first `finish` lingers, and says when it starts and when it ends.
    #[derive(Debug)]
    struct Lingering {
        entered: Mutex<Option<Sender<()>>>,
        has_left: Arc<AtomicBool>,
    }

    impl backend::Queue for Lingering {
        fn finish(&self) -> Result<()> {
            let Some(entered) = lock(&self.entered).take() else { return Ok(()) };
            entered.send(()).unwrap();
            thread::sleep(Duration::from_millis(100));
            self.has_left.store(true, Ordering::Release);
            Ok(())
        }

        unsafe fn submit(&self, _: &Command<'_>) -> Result<()> {
            self.flush()
        }

        unsafe fn submit_with_event(&self, _: &Command<'_>) -> Result<Box<dyn backend::Event>> {
            self.record()
        }

        fn record(&self) -> Result<Box<dyn backend::Event>> {
            bail!(Unsupported, "it only finishes")
        }

        fn wait_for(&self, _: &dyn backend::Event) -> Result<()> {
            self.flush()
        }

        fn flush(&self) -> Result<()> {
            bail!(Unsupported, "it only finishes")
        }

        fn timed(&self) -> Result<Box<dyn backend::Queue>> {
            bail!(Unsupported, "it only finishes")
        }
    }

    /// The owner of an imported queue may destroy it as soon as it is closed.
    #[test]
    fn no_thread_is_in_the_drivers_queue_once_it_is_closed() {
        let ((entered, entry), has_left) = (channel(), Arc::new(AtomicBool::new(false)));
        let queue = Lingering { entered: Some(entered).into(), has_left: has_left.clone() };
        let timeline = Timeline::new(&Arc::default(), Box::new(queue));
        thread::scope(|scope| {
            scope.spawn(|| timeline.finish().unwrap());
            entry.recv().unwrap();
            timeline.close();
            assert!(has_left.load(Ordering::Acquire));
        });
    }
}
