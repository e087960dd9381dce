use std::sync::{Arc, MutexGuard};

use polykern_core::Command;

use super::timeline::State;
use super::usage::Obstacle;
use super::{Stamp, Timeline, Use};
use crate::{Error, Kernel, Result, backend, lock};

/// Commands that go on a timeline under one number, after all the work that they conflict with.
pub(crate) struct Submission<'a> {
    timeline: &'a Arc<Timeline>,
    state: MutexGuard<'a, State>,
}

impl Timeline {
    /// Starts a submission that touches no memory but that of `uses`.
    #[inline(always)]
    pub(crate) fn begin<'a, 'u>(
        self: &'a Arc<Self>,
        uses: impl IntoIterator<Item = Use<'u>> + Clone,
    ) -> Result<Submission<'a>> {
        self.schedule.check()?;
        let mut state = self.next_submission();
        // Those stamped before an obstacle keep a number under which nothing runs: no harm.
        for memory in uses.clone() {
            if memory.claim(self, &mut state, None).is_err() {
                drop(state);
                state = self.claim_crossing(&uses.into_iter().collect::<Vec<_>>())?;
                break;
            }
        }
        if state.wants_read_fence {
            state.wants_read_fence = false;
            let previous = state.submitted - 1;
            self.ensure_fence(&mut state, previous)?;
        }
        Ok(Submission { timeline: self, state })
    }

    #[inline(always)]
    fn next_submission(&self) -> MutexGuard<'_, State> {
        let mut state = lock(&self.state);
        state.submitted += 1;
        state
    }

    /// Claims memory that other timelines use, and waits on the device for their work on it.
    #[cold]
    fn claim_crossing(self: &Arc<Self>, uses: &[Use<'_>]) -> Result<MutexGuard<'_, State>> {
        let _crossing = lock(&self.schedule.crossing);
        let (mut state, mut conflicts) = (self.next_submission(), Vec::new());
        for memory in uses {
            let mut claim = memory.claim(self, &mut state, Some(&mut conflicts));
            while let Err(Obstacle::Tenant(tenant)) = claim {
                // The lock is held through the next try, so that the tenant cannot move back in.
                let tenant_state = lock(&tenant.state);
                memory.usage.evict(&tenant, &tenant_state);
                claim = memory.claim(self, &mut state, Some(&mut conflicts));
            }
        }
        for stamp in &conflicts {
            self.schedule.guard(|| self.follow(&mut state, stamp))?;
            state.crossed = state.submitted;
        }
        Ok(state)
    }
}

impl Submission<'_> {
    /// Enqueues a command.
    ///
    /// # Safety
    ///
    /// As for [`backend::Queue::submit`](crate::backend::Queue::submit), except that memory among
    /// this submission's uses is kept alive by its stamps.
    #[inline(always)]
    pub(crate) unsafe fn push(&mut self, command: &Command<'_>) -> Result<()> {
        if self.is_profiled() {
            // SAFETY: passed on to the caller.
            return unsafe { self.push_with_event(None, command) }.map(drop);
        }
        // SAFETY: passed on to the caller.
        unsafe { self.state.raw.submit(command) }
            .map_err(|error| self.timeline.schedule.note(error))
    }

    /// Enqueues a launch of `kernel`, so that a later wait reports its failure.
    ///
    /// # Safety
    ///
    /// As for [`push`](Self::push).
    #[inline(always)]
    pub(crate) unsafe fn push_launch(
        &mut self,
        kernel: &Kernel,
        command: &Command<'_>,
    ) -> Result<()> {
        let schedule = &self.timeline.schedule;
        let pushed = match command {
            Command::Launch(launch) if kernel.is_first_launch_at(launch.group_size) => {
                // SAFETY: passed on to the caller.
                let event = unsafe { self.push_with_event(Some(kernel), command) };
                event.map(|event| schedule.watch(event, kernel.name()))
            }
            _ if self.is_profiled() => {
                // SAFETY: passed on to the caller.
                unsafe { self.push_with_event(Some(kernel), command) }.map(drop)
            }
            // SAFETY: passed on to the caller.
            _ => unsafe { self.push(command) },
        };
        pushed.map_err(|error| self.blame(kernel, error))
    }

    #[cold]
    fn blame(&self, kernel: &Kernel, error: Error) -> Error {
        // A fault comes from earlier work, so this kernel's name would mislead.
        match self.timeline.schedule.check() {
            Ok(()) => error.context(format!("kernel `{}`", kernel.name())),
            Err(fault) => fault,
        }
    }

    /// Ends the submission with a write, and returns once its host memory is free again. Other
    /// threads cannot submit meanwhile, so the caller waits for earlier work first.
    ///
    /// # Safety
    ///
    /// As for [`push`](Self::push).
    pub(crate) unsafe fn end_with_blocking(self, write: &Command<'_>) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe {
            if self.is_profiled() {
                return self.end_with(write)?.wait();
            }
            self.timeline.schedule.guard(|| self.state.raw.submit_blocking(write))?;
        }
        self.end()
    }

    /// Ends the submission with a command that has a fence of its own.
    ///
    /// # Safety
    ///
    /// As for [`push`](Self::push).
    pub(crate) unsafe fn end_with(mut self, command: &Command<'_>) -> Result<Stamp> {
        let timeline = self.timeline;
        // SAFETY: passed on to the caller.
        let event = unsafe { self.push_with_event(None, command) }.inspect_err(|_| {
            // The driver may have taken the command all the same, and its host memory is borrowed.
            drop(timeline.schedule.guard(|| self.state.raw.finish()));
        })?;
        let sequence = self.state.submitted;
        timeline.keep_fence(&mut self.state, sequence, event);
        Ok(Stamp { timeline: timeline.clone(), sequence })
    }

    /// # Safety
    ///
    /// As for [`push`](Self::push).
    #[cold]
    unsafe fn push_with_event(
        &mut self,
        kernel: Option<&Kernel>,
        command: &Command<'_>,
    ) -> Result<Arc<dyn backend::Event>> {
        // SAFETY: passed on to the caller.
        let submit = || unsafe { self.state.raw.submit_with_event(command) };
        let event = self.timeline.schedule.guard(submit)?.into();
        let replay = Some(self.state.replayed).filter(|&replayed| replayed == self.state.submitted);
        self.state.tracks.iter().for_each(|track| track.note(command, kernel, replay, &event));
        Ok(event)
    }

    #[inline]
    pub(crate) fn is_profiled(&self) -> bool {
        !self.state.tracks.is_empty()
    }

    /// Has a profile show its commands as one replay.
    #[inline]
    pub(crate) fn mark_as_replay(&mut self) {
        self.state.replayed = self.state.submitted;
    }

    /// Ends the submission.
    #[inline(always)]
    pub(crate) fn end(mut self) -> Result<()> {
        let sequence = self.state.submitted;
        // It had to wait for another timeline, so one will likely wait for it.
        if self.state.crossed == sequence {
            self.timeline.ensure_fence(&mut self.state, sequence)?;
        }
        Ok(())
    }
}
