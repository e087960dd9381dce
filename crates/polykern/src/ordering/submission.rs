use std::sync::Arc;

use polykern_core::Command;

use super::timeline::{Fence, State, closed};
use super::usage::Obstacle;
use super::{Checklist, Mailbox, Stamp, Timeline, Use};
use crate::threads::{MutexGuard, lock};
use crate::{Error, Result, backend};

/// Commands that go on a timeline under one number, after all the work that they conflict with.
pub(crate) struct Submission<'a> {
    timeline: &'a Arc<Timeline>,
    state: MutexGuard<'a, State>,
}

impl Timeline {
    /// Makes a submission that touches no memory but that of `uses`. After a failure, the queue has
    /// done with whatever it took.
    #[inline(always)]
    pub(crate) fn submit<'u, T>(
        self: &Arc<Self>,
        uses: impl IntoIterator<Item = Use<'u>> + Clone,
        push: impl FnOnce(&mut Submission<'_>) -> Result<T>,
    ) -> Result<T> {
        let outcome = match self.begin(uses) {
            Ok(mut submission) => {
                push(&mut submission).and_then(|it| submission.end().map(|()| it))
            }
            Err(error) => Err(error),
        };
        outcome.map_err(|error| self.diagnose(error))
    }

    /// Makes a write, and returns once its host memory is free again.
    ///
    /// # Safety
    ///
    /// As for [`Submission::push`]. The work on the target so far has ended.
    pub(crate) unsafe fn write_blocking(
        self: &Arc<Self>,
        target: Use<'_>,
        write: &Command<'_>,
    ) -> Result<()> {
        if self.is_observed() {
            // SAFETY: passed on to the caller.
            return self.submit([target], |it| unsafe { it.push_fenced(write) })?.wait();
        }
        // The call goes first and the stamp after it, so that other threads can submit meanwhile.
        let raw = lock(&self.state).raw()?.clone();
        // SAFETY: passed on to the caller, who keeps the target alive until it is stamped.
        let written = self.schedule.guard(|| unsafe { raw.submit_blocking(write) });
        let is_covered =
            self.submit([target], |it| written.and(Ok(Arc::ptr_eq(it.state.raw()?, &raw))))?;
        if is_covered { Ok(()) } else { self.schedule.review(raw.finish()) }
    }

    #[inline(always)]
    fn begin<'a, 'u>(
        self: &'a Arc<Self>,
        uses: impl IntoIterator<Item = Use<'u>> + Clone,
    ) -> Result<Submission<'a>> {
        self.schedule.check()?;
        let mut state = self.next_submission();
        // Those stamped before an obstacle keep a number under which nothing runs: no harm.
        for memory in uses.clone() {
            if memory.claim(self, &mut state, None).is_err() {
                drop(state);
                state = self.claim_across_queues(&uses.into_iter().collect::<Vec<_>>())?;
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
    fn claim_across_queues(self: &Arc<Self>, uses: &[Use<'_>]) -> Result<MutexGuard<'_, State>> {
        let _cross_queue = lock(&self.schedule.cross_queue);
        let (mut state, mut conflicts) = (self.next_submission(), Vec::new());
        for memory in uses {
            let mut claim = memory.claim(self, &mut state, Some(&mut conflicts));
            while let Err(Obstacle::Owner(owner)) = claim {
                // The lock is held through the next try, so that the owner cannot claim it again.
                let owner_state = lock(&owner.state);
                memory.usage.share(&owner, &owner_state);
                claim = memory.claim(self, &mut state, Some(&mut conflicts));
            }
        }
        for stamp in &conflicts {
            self.schedule.guard(|| self.follow(&mut state, stamp))?;
            state.last_cross_queue = state.submitted;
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
        unsafe { self.state.raw()?.submit(command) }
            .map_err(|error| self.timeline.schedule.note(error))
    }

    /// Enqueues a launch of `kernel`. If `is_watched`, a failure that only its own event tells is
    /// reported by a later wait too.
    ///
    /// # Safety
    ///
    /// As for [`push`](Self::push).
    #[inline(always)]
    pub(crate) unsafe fn push_launch(
        &mut self,
        kernel: &str,
        is_watched: bool,
        command: &Command<'_>,
    ) -> Result<()> {
        // SAFETY: passed on to the caller.
        let pushed = unsafe {
            if is_watched | self.is_profiled() {
                let event = self.push_with_event(Some(kernel), command);
                event.map(|event| {
                    _ = is_watched.then(|| self.timeline.schedule.watch(event, kernel))
                })
            } else {
                self.push(command)
            }
        };
        pushed.map_err(|error| self.blame(kernel, error))
    }

    #[cold]
    fn blame(&self, kernel: &str, error: Error) -> Error {
        // A fault comes from earlier work, so this kernel's name would mislead.
        match self.timeline.schedule.check() {
            Ok(()) => error.context(format!("kernel `{kernel}`")).with_kernel(kernel),
            Err(fault) => fault,
        }
    }

    /// Enqueues the submission's last command, with a fence of its own.
    ///
    /// # Safety
    ///
    /// As for [`push`](Self::push).
    pub(crate) unsafe fn push_fenced(&mut self, command: &Command<'_>) -> Result<Stamp> {
        self.timeline.fetch_reports(&mut self.state)?;
        // SAFETY: passed on to the caller.
        let event = unsafe { self.push_with_event(None, command) }?;
        let (timeline, sequence) = (self.timeline, self.state.submitted);
        timeline.keep_fence(&mut self.state, Fence { sequence, event, is_awaitable: true });
        Ok(Stamp { timeline: timeline.clone(), sequence })
    }

    /// # Safety
    ///
    /// As for [`push`](Self::push).
    #[cold]
    unsafe fn push_with_event(
        &mut self,
        kernel: Option<&str>,
        command: &Command<'_>,
    ) -> Result<Arc<dyn backend::Event>> {
        // SAFETY: passed on to the caller.
        let submit = || unsafe { self.state.raw()?.submit_with_event(command) };
        let event = self.timeline.schedule.guard(submit)?.into();
        let replay = Some(self.state.replayed).filter(|&replayed| replayed == self.state.submitted);
        self.state.observers.iter().for_each(|it| it.note(command, kernel, replay, &event));
        Ok(event)
    }

    /// Announces launches that report to `mailbox`. They must not be pushed if this gives false: the
    /// timeline then needs [another page](Timeline::add_report_page).
    #[inline]
    pub(crate) fn expect_report(
        &mut self,
        mailbox: &Mailbox,
        checklists: &[Arc<Checklist>],
    ) -> Result<bool> {
        let State { current, reports, submitted, .. } = &mut *self.state;
        (reports.expect(current.as_deref().ok_or_else(closed)?, *submitted, mailbox, checklists))
            .map_err(|error| self.timeline.schedule.note(error))
    }

    #[inline]
    pub(crate) fn is_profiled(&self) -> bool {
        !self.state.observers.is_empty()
    }

    /// Has a profile show its commands as one replay.
    #[inline]
    pub(crate) fn mark_as_replay(&mut self) {
        self.state.replayed = self.state.submitted;
    }

    #[inline(always)]
    fn end(mut self) -> Result<()> {
        let sequence = self.state.submitted;
        // It had to wait for another timeline, so one will likely wait for it.
        if self.state.last_cross_queue == sequence {
            self.timeline.ensure_fence(&mut self.state, sequence)?;
        }
        Ok(())
    }
}
