//! What the checks of safe launches have found, until a wait of the program's hands it out.
//!
//! polykern's own waits only examine reports, so none of them can swallow a violation.

use std::sync::Arc;

use polykern_core::safety::{Check, Report};
use polykern_core::{Violation, error};

use super::Schedule;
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
    first: Mutex<Option<Error>>,
}

impl Violations {
    pub(super) fn expect_report(&self) {
        self.arriving.fetch_add(1, Ordering::Relaxed);
    }

    /// Takes in what an expected report says.
    pub(super) fn receive(&self, violation: Option<Error>) {
        if let Some(violation) = violation {
            lock(&self.first).get_or_insert(violation);
        }
        self.arriving.fetch_sub(1, Ordering::Release);
    }
}

impl Schedule {
    /// Ends a wait of the program's: fails, once, with the first violation of the work that has ended.
    pub(crate) fn take_violation(&self) -> Result<()> {
        // The work that was waited for may have waited for that of any other timeline.
        if self.violations.arriving.load(Ordering::Acquire) > 0 {
            self.timelines().iter().for_each(|timeline| timeline.poll_reports());
        }
        lock(&self.violations.first).take().map_or(Ok(()), Err)
    }
}

/// Logs, on drop, a violation that no wait has handed out.
pub(super) struct LastCall(pub(super) Arc<Violations>);

impl Drop for LastCall {
    fn drop(&mut self) {
        let unseen = lock(&self.0.first).take();
        if let Some(violation) = unseen {
            tracing::warn!("the device was closed with no wait for this: {violation}");
        }
    }
}
