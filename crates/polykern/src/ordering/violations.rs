//! What the checks of safe launches have found, until a wait of the program's hands it out.
//!
//! polykern's own waits only examine reports, so none of them can swallow a violation. Nor can a wait
//! on a queue that has nothing to do with the launch, as each timeline knows whose results it has used.

use std::sync::{Arc, Weak};

use polykern_core::safety::{Check, Report};
use polykern_core::{Violation, error};

use super::timeline::State;
use super::{Schedule, Timeline, Usage};
use crate::threads::atomic::{AtomicUsize, Ordering};
use crate::threads::{Mutex, lock};
use crate::{Error, KernelInfo, Result};

/// The checks that one safe form keeps.
pub(crate) struct Checklist {
    pub(crate) kernel: KernelInfo,
    pub(crate) tag: u32,
    pub(crate) checks: Vec<Check>,
}

/// The error for a report that a launch of one of `suspects` has written.
#[cold]
pub(super) fn explain(report: &Report, suspects: &[Arc<Checklist>]) -> Error {
    let found = suspects
        .iter()
        .filter(|it| it.tag == report.tag)
        .find_map(|it| Some((&it.kernel, it.checks.get((report.check as usize).checked_sub(1)?)?)));
    let Some((kernel, check)) = found else {
        return error!(OutOfBounds, "an earlier launch failed one of its checks");
    };
    let (name, violation) = (&kernel.name, Violation::new(check, report));
    let error = error!(OutOfBounds, "kernel `{name}` {violation}");
    let error = error.with_kernel(name).with_violation(violation);
    match check.argument.and_then(|index| Some((index, kernel.args.get(index)?))) {
        Some((index, parameter)) => error.with_argument(index, parameter.name.as_deref()),
        None => error,
    }
}

/// One device's.
#[derive(Default)]
pub(super) struct Violations {
    /// The reports that are being read, on all timelines.
    arriving: AtomicUsize,
    /// The first of each timeline, in the order in which they came.
    found: Mutex<Vec<Found>>,
}

struct Found {
    timeline: Weak<Timeline>,
    /// No earlier submission can have made it.
    sequence: u64,
    error: Error,
}

/// A timeline whose results another has used, and the latest submission of those.
pub(super) type Source = (Weak<Timeline>, u64);

impl State {
    pub(super) fn add_source(&mut self, timeline: &Arc<Timeline>, sequence: u64) {
        match self.sources.iter_mut().find(|it| it.0.as_ptr() == Arc::as_ptr(timeline)) {
            Some((_, known)) => *known = sequence.max(*known),
            None => {
                self.sources.retain(|it| it.0.strong_count() > 0);
                self.sources.push((Arc::downgrade(timeline), sequence));
            }
        }
    }
}

impl Violations {
    pub(super) fn expect_report(&self) {
        self.arriving.fetch_add(1, Ordering::Relaxed);
    }

    /// Takes in what an expected report says.
    pub(super) fn receive(&self, timeline: &Weak<Timeline>, sequence: u64, error: Option<Error>) {
        if let Some(error) = error {
            let mut found = lock(&self.found);
            if !found.iter().any(|it| it.timeline.ptr_eq(timeline)) {
                found.push(Found { timeline: timeline.clone(), sequence, error });
            }
        }
        self.arriving.fetch_sub(1, Ordering::Release);
    }
}

impl Schedule {
    /// Ends a wait for the whole device: fails, once, with the first violation of any work that has ended.
    pub(crate) fn take_violation(&self) -> Result<()> {
        if self.has_violations() { self.take_first(|_| true) } else { Ok(()) }
    }

    fn has_violations(&self) -> bool {
        // The work that was waited for may have waited for that of any other timeline.
        if self.violations.arriving.load(Ordering::Acquire) > 0 {
            self.timelines().iter().for_each(|timeline| timeline.poll_reports());
        }
        !lock(&self.violations.found).is_empty()
    }

    fn take_first(&self, is_meant: impl Fn(&Found) -> bool) -> Result<()> {
        let taken = Vec::from_iter(lock(&self.violations.found).extract_if(.., |it| is_meant(it)));
        taken.into_iter().next().map_or(Ok(()), |first| Err(first.error))
    }
}

impl Timeline {
    /// Ends a wait of the program's: fails, once, with the first violation of its own work, or of the
    /// work whose results that has used.
    pub(crate) fn take_violation(self: &Arc<Self>) -> Result<()> {
        if !self.schedule.has_violations() {
            return Ok(());
        }
        let (mut sources, mut next) = (vec![(Arc::downgrade(self), u64::MAX)], 0);
        while let Some((timeline, _)) = sources.get(next) {
            let further =
                timeline.upgrade().map(|it| lock(&it.state).sources.clone()).unwrap_or_default();
            for (timeline, sequence) in further {
                let is_known = sources.iter().any(|it| it.0.ptr_eq(&timeline) && it.1 >= sequence);
                sources.extend((!is_known).then_some((timeline, sequence)));
            }
            next += 1;
        }
        self.schedule.take_first(|found| {
            sources.iter().any(|it| it.0.ptr_eq(&found.timeline) && it.1 >= found.sequence)
        })
    }

    /// Notes that its next wait hands this memory's content to the program, by whatever way that goes.
    pub(crate) fn deliver(&self, memory: &Usage) {
        for writer in memory.writers() {
            lock(&self.state).add_source(&writer.timeline, writer.sequence);
        }
    }
}

impl Usage {
    /// Ends a wait for the transfers into host memory.
    pub(crate) fn take_violation(&self) -> Result<()> {
        self.writers().iter().try_for_each(|writer| writer.timeline.take_violation())
    }
}

/// Logs, on drop, a violation that no wait has handed out.
pub(super) struct LastCall(pub(super) Arc<Violations>);

impl Drop for LastCall {
    fn drop(&mut self) {
        for Found { error: violation, .. } in std::mem::take(&mut *lock(&self.0.found)) {
            tracing::warn!("the device was closed with no wait for this: {violation}");
        }
    }
}
