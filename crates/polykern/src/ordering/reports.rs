//! How the reports of checked launches get to the host.
//!
//! Kernels write their first fault to a [`Mailbox`]. Ahead of its next fence, their timeline reads that
//! into pinned memory and clears it. So whoever is ordered after a launch is ordered after the read too.

use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::{Arc, Weak};

use polykern_core::safety::Report;
use polykern_core::{ArgValue, Command};

use super::violations::{Checklist, Violations, explain};
use super::{Deferred, Schedule, Timeline, Usage};
use crate::threads::atomic::{AtomicBool, Ordering};
use crate::{Result, backend};

/// The device memory for one [`Report`]: a queue's, or a graph's.
pub(crate) struct Mailbox {
    /// A timeline's own handle is gone by the time that the reaper has waited for it.
    raw: Deferred<Arc<dyn backend::Buffer>>,
    is_new: AtomicBool,
    /// Keeps two timelines from using it at once.
    pub(crate) usage: Usage,
}

impl Mailbox {
    pub(crate) const SIZE: usize = size_of::<Report>();

    /// `raw` has [`SIZE`](Self::SIZE) bytes, with any content.
    pub(crate) fn new(schedule: &Arc<Schedule>, raw: Box<dyn backend::Buffer>) -> Self {
        let raw = Deferred::new(schedule, raw.into(), Self::SIZE);
        Self { raw, is_new: AtomicBool::new(true), usage: Usage::default() }
    }

    #[inline]
    pub(crate) fn argument(&self) -> ArgValue<'_> {
        ArgValue::Buffer(&**self.raw)
    }
}

/// One timeline's reports.
#[derive(Default)]
pub(super) struct Reports {
    /// One for each mailbox that launches since the last fence may have written to.
    unread: Vec<(Arc<dyn backend::Buffer>, Slot)>,
    /// Those whose reads have not been seen to end, oldest first.
    arriving: VecDeque<Slot>,
    spare: Vec<Slot>,
}

/// The pinned memory for one read.
struct Slot {
    page: Arc<dyn backend::HostMemory>,
    offset: usize,
    /// The earliest of the launches.
    first: u64,
    /// The latest of the launches. The read ends with it, as far as any fence can tell.
    sequence: u64,
    /// The checks of those launches.
    suspects: Vec<Arc<Checklist>>,
}

/// The pinned bytes that a timeline takes at a time.
pub(crate) const REPORT_PAGE_SIZE: usize = 4096;

impl Reports {
    /// `page` has [`REPORT_PAGE_SIZE`] bytes.
    pub(super) fn add_page(&mut self, page: Box<dyn backend::HostMemory>) {
        let page = Arc::<dyn backend::HostMemory>::from(page);
        let slot = |offset| Slot {
            page: page.clone(),
            offset,
            first: 0,
            sequence: 0,
            suspects: Vec::new(),
        };
        let step = Mailbox::SIZE.next_power_of_two();
        self.spare.extend((0..REPORT_PAGE_SIZE).step_by(step).map(slot));
    }

    /// Notes that the submission `sequence` may write to `mailbox`, or gives false for want of a page.
    #[inline]
    pub(super) fn expect(
        &mut self,
        queue: &dyn backend::Queue,
        sequence: u64,
        mailbox: &Mailbox,
        checklists: &[Arc<Checklist>],
    ) -> Result<bool> {
        let known = self.unread.iter().position(|(raw, _)| Arc::ptr_eq(raw, &mailbox.raw));
        let index = known.unwrap_or(self.unread.len());
        if known.is_none() && !self.open(queue, mailbox)? {
            return Ok(false);
        }
        let (_, slot) = &mut self.unread[index];
        (slot.first, slot.sequence) =
            (if known.is_some() { slot.first } else { sequence }, sequence);
        for checklist in checklists {
            if !slot.suspects.iter().rev().any(|known| Arc::ptr_eq(known, checklist)) {
                slot.suspects.push(checklist.clone());
            }
        }
        Ok(true)
    }

    #[cold]
    fn open(&mut self, queue: &dyn backend::Queue, mailbox: &Mailbox) -> Result<bool> {
        if mailbox.is_new.load(Ordering::Relaxed) {
            clear(queue, &**mailbox.raw)?;
            mailbox.is_new.store(false, Ordering::Relaxed);
        }
        let Some(slot) = self.spare.pop() else { return Ok(false) };
        // SAFETY: no read goes to a spare slot. If the next one is refused, it still holds a report.
        unsafe { slot.report().write(Report::default()) };
        self.unread.push((Arc::clone(&mailbox.raw), slot));
        Ok(true)
    }

    pub(super) fn has_unread(&self) -> bool {
        !self.unread.is_empty()
    }

    pub(super) fn has_arriving(&self) -> bool {
        !self.arriving.is_empty()
    }

    /// Enqueues a read and a clear of each mailbox that may have been written to.
    pub(super) fn fetch(&mut self, queue: &dyn backend::Queue, found: &Violations) -> Result<()> {
        let mut outcome = Ok(());
        for (buffer, slot) in self.unread.drain(..) {
            let host = NonNull::slice_from_raw_parts(slot.report().cast(), Mailbox::SIZE);
            // SAFETY: both sides have this size. The slot is kept until the read has ended.
            let read =
                unsafe { queue.submit(&Command::Read { buffer: &*buffer, offset: 0, host }) };
            outcome = outcome.and(read.and_then(|()| clear(queue, &*buffer)));
            self.arriving.push_back(slot);
            found.expect_report();
        }
        outcome
    }

    /// Looks at the reports that are there once the submission `completed` has ended.
    pub(super) fn examine(
        &mut self,
        timeline: &Weak<Timeline>,
        completed: u64,
        found: &Violations,
    ) {
        while self.arriving.front().is_some_and(|slot| slot.sequence <= completed)
            && let Some(mut slot) = self.arriving.pop_front()
        {
            // SAFETY: the slot was initialised, and the read into it has ended.
            let report = unsafe { slot.report().read() };
            found.receive(
                timeline,
                slot.first,
                (report.tag != 0).then(|| explain(&report, &slot.suspects)),
            );
            slot.suspects.clear();
            self.spare.push(slot);
        }
    }
}

impl Slot {
    fn report(&self) -> NonNull<Report> {
        // SAFETY: the offset lies in the page.
        unsafe { self.page.as_ptr().add(self.offset).cast() }
    }
}

fn clear(queue: &dyn backend::Queue, buffer: &dyn backend::Buffer) -> Result<()> {
    // SAFETY: a mailbox has this size, is of the queue's device, and is freed only after its work.
    unsafe {
        queue.submit(&Command::Fill { buffer, offset: 0, size: Mailbox::SIZE, pattern: &[0] })
    }
}
