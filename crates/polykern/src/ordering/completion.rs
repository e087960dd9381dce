//! Waits that hold up no thread of the caller's.
//!
//! A queue that is awaited gets one thread, which waits in the driver for each of its events in turn.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use super::{Stamp, Timeline};
use crate::Result;
use crate::threads::{self, Condvar, Mutex, lock, wait_while};

type Job = Box<dyn FnOnce(Result<()>) + Send>;

/// What is to happen when a timeline gets to its submissions.
#[derive(Default)]
pub(super) struct Waiters {
    agenda: Mutex<Agenda>,
    changed: Condvar,
}

#[derive(Default)]
struct Agenda {
    jobs: BTreeMap<u64, Vec<Job>>,
    has_thread: bool,
    is_closed: bool,
}

/// A value that is there once a submission has ended.
pub(crate) struct Completion<T>(Arc<Mutex<Slot<T>>>);

struct Slot<T> {
    outcome: Option<Result<T>>,
    waker: Option<Waker>,
}

impl<T> Completion<T> {
    pub(crate) fn ready(outcome: Result<T>) -> Self {
        Self(Arc::new(Mutex::new(Slot { outcome: Some(outcome), waker: None })))
    }
}

impl<T> Future for Completion<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        let mut slot = lock(&self.0);
        slot.outcome.take().map(Poll::Ready).unwrap_or_else(|| {
            slot.waker = Some(context.waker().clone());
            Poll::Pending
        })
    }
}

impl Stamp {
    /// Runs `finish` after the submission, unless the result is dropped first. Either way, what
    /// `finish` holds outlives the submission.
    pub(crate) fn then<T: Send + 'static>(
        &self,
        finish: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Completion<T> {
        let slot = Arc::new(Mutex::new(Slot { outcome: None, waker: None }));
        let weak = Arc::downgrade(&slot);
        self.enlist(Box::new(move |waited| {
            let Some(slot) = weak.upgrade() else { return };
            let outcome = waited.and_then(|()| finish());
            let mut slot = lock(&slot);
            slot.outcome = Some(outcome);
            let waker = slot.waker.take();
            drop(slot);
            waker.into_iter().for_each(Waker::wake);
        }));
        Completion(slot)
    }

    fn enlist(&self, job: Job) {
        let Waiters { agenda, changed } = &self.timeline.waiters;
        let mut agenda = lock(agenda);
        if !agenda.has_thread {
            let timeline = self.timeline.clone();
            if threads::spawn("waiter", move || timeline.serve()).is_err() {
                drop(agenda);
                return job(self.wait());
            }
            agenda.has_thread = true;
        }
        agenda.jobs.entry(self.sequence).or_default().push(job);
        changed.notify_one();
    }
}

impl Waiters {
    pub(super) fn close(&self) {
        lock(&self.agenda).is_closed = true;
        self.changed.notify_one();
    }
}

impl Timeline {
    fn serve(self: Arc<Self>) {
        let Waiters { agenda, changed } = &self.waiters;
        loop {
            let mut now =
                wait_while(changed, lock(agenda), |it| it.jobs.is_empty() && !it.is_closed);
            let Some(&first) = now.jobs.keys().next() else {
                now.has_thread = false;
                return;
            };
            drop(now);
            // An earlier event may come to be awaited meanwhile, and must not wait for this one.
            let stamp = |sequence| Stamp { timeline: self.clone(), sequence };
            let earlier = self.next_awaitable().filter(|&next| next < first);
            let (sequence, waited) = match earlier.filter(|&next| stamp(next).wait().is_ok()) {
                Some(next) => (next, Ok(())),
                None => (first, stamp(first).wait()),
            };
            let mut now = lock(agenda);
            let due = Vec::from_iter(std::iter::from_fn(|| {
                Some(now.jobs.first_entry().filter(|it| *it.key() <= sequence)?.remove())
            }));
            drop(now);
            due.into_iter().flatten().for_each(|job| job(waited.clone()));
        }
    }
}
