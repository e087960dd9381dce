use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::{Device, Event, Ownership};
use crate::ordering::{Checklist, Mailbox, REPORT_PAGE_SIZE, Submission, Timeline, Use};
use crate::pooling::{Driver, UploadRing};
use crate::{Result, backend};

/// Work that runs in order on one device.
///
/// Queues order themselves by the buffers that they share: a command comes after earlier writes to
/// its buffers on any queue, and a write also after earlier reads. Readers do not wait for each
/// other. A kernel reads through a pointer to `const`, and is taken to write through any other.
///
/// Its work goes on after the last handle is dropped.
///
/// ```
/// let device = polykern::Device::best()?;
/// let (first, second) = (device.queue(), device.new_queue()?);
/// let sevens = first.filled(4, 7u32)?;
/// assert_eq!(second.download(&sevens)?, [7; 4]);
/// # Ok::<(), polykern::Error>(())
/// ```
#[derive(Clone)]
pub struct Queue {
    pub(super) state: Arc<QueueState>,
    device: Device,
}

pub(super) struct QueueState {
    id: u64,
    upload_ring: UploadRing,
    /// Made at the first launch that keeps a check.
    mailbox: OnceLock<Mailbox>,
    timeline: Arc<Timeline>,
    _closer: Box<dyn Send + Sync>,
}

/// Closes a timeline on drop, which waits for its work.
struct Closer(Arc<Timeline>);

impl Drop for Closer {
    fn drop(&mut self) {
        self.0.close();
    }
}

impl QueueState {
    pub(super) fn new(
        driver: &Driver,
        raw: Box<dyn backend::Queue>,
        ownership: Ownership,
    ) -> Arc<Self> {
        static QUEUES: AtomicU64 = AtomicU64::new(0);

        let timeline = Timeline::new(&driver.schedule, raw, ownership == Ownership::Hidden);
        let closer = Closer(timeline.clone());
        let _closer: Box<dyn Send + Sync> = match ownership {
            Ownership::Own | Ownership::Hidden => Box::new(driver.defer(closer, 0)),
            Ownership::Imported => Box::new(closer),
        };
        let (upload_ring, mailbox) = Default::default();
        let id = QUEUES.fetch_add(1, Ordering::Relaxed);
        Arc::new(Self { id, upload_ring, mailbox, timeline, _closer })
    }
}

impl Queue {
    pub(super) fn new(device: &Device, state: Arc<QueueState>) -> Self {
        Self { state, device: device.clone() }
    }

    /// The device that it runs on.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// A number that no other queue of the process has, or will have.
    pub fn id(&self) -> u64 {
        self.state.id
    }

    /// Starts the work so far, without waiting for it. Some drivers hold work back until then.
    ///
    /// # Errors
    ///
    /// `Fault` or `Driver` from the device.
    pub fn flush(&self) -> Result<()> {
        self.timeline().flush()
    }

    /// Waits for the work so far.
    ///
    /// # Errors
    ///
    /// `OutOfBounds`, once, for what a [safe launch](Self::run) has caught. `Fault` if work has
    /// failed on the device, and `Driver` if the wait itself does.
    pub fn finish(&self) -> Result<()> {
        let _span = tracing::debug_span!("finish").entered();
        self.timeline().finish()?;
        self.timeline().take_violation()
    }

    /// Starts the work so far, and marks the point after it.
    ///
    /// # Errors
    ///
    /// `Fault` or `Driver` from the device.
    pub fn record(&self) -> Result<Event> {
        Ok(Event::new(&self.device, self.timeline().record()?.0))
    }

    /// Holds later work back until an event. For an event of another device, the host waits.
    ///
    /// # Errors
    ///
    /// `Fault` or `Driver` from the device.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        if event.device == self.device {
            self.timeline().wait_for(&event.stamp)
        } else {
            event.wait()
        }
    }

    /// Measures, on the device's clock, what `work` puts on this queue. It waits for earlier work
    /// first, and for that of `work` afterwards.
    ///
    /// ```
    /// let queue = polykern::Device::best()?.queue();
    /// let buffer = queue.zeros::<f32>(1 << 20)?;
    /// let elapsed = queue.time(|| queue.fill(&buffer, 1.0))?;
    /// println!("filled 4 MiB in {elapsed:?}");
    /// # Ok::<(), polykern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of `work` and of [`finish`](Self::finish).
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let timeline = self.timeline();
        self.finish()?;
        timeline.start_timing()?;
        let timing = Timing(timeline);
        let (_, start) = timeline.record()?;
        work()?;
        let (stamp, end) = timeline.record()?;
        std::mem::forget(timing);
        timeline.stop_timing().and(stamp.wait())?;
        self.timeline().take_violation()?;
        // SAFETY: both events are of this timed queue, and have ended.
        Ok(self.device.call(|_| unsafe { end.span_since(&*start) })?.end)
    }

    #[inline]
    pub(crate) fn timeline(&self) -> &Arc<Timeline> {
        &self.state.timeline
    }

    pub(crate) fn upload_ring(&self) -> &UploadRing {
        &self.state.upload_ring
    }

    /// What its checked launches report to.
    #[inline]
    pub(crate) fn mailbox(&self) -> Result<&Mailbox> {
        let slot = &self.state.mailbox;
        slot.get().map_or_else(
            || self.device.driver().new_mailbox().map(|new| slot.get_or_init(|| new)),
            Ok,
        )
    }

    /// As [`Timeline::submit`], for launches that keep these checks and report to `mailbox`.
    #[inline]
    pub(crate) fn submit_checked<'u>(
        &self,
        (mailbox, checklists): (&Mailbox, &[Arc<Checklist>]),
        uses: impl IntoIterator<Item = Use<'u>> + Clone,
        push: impl Fn(&mut Submission<'_>) -> Result<()>,
    ) -> Result<()> {
        let attempt = |it: &mut Submission<'_>| {
            it.expect_report(mailbox, checklists)?.then(|| push(it)).transpose()
        };
        // Pinning may block, so it cannot be done inside a submission.
        while self.timeline().submit(uses.clone(), attempt)?.is_none() {
            // SAFETY: the size is not zero.
            let page = self.device.call(|raw| unsafe { raw.allocate_host(REPORT_PAGE_SIZE) })?;
            self.timeline().add_report_page(page);
        }
        Ok(())
    }
}

/// Turns a queue's timestamps off again when the timed work fails.
struct Timing<'a>(&'a Timeline);

impl Drop for Timing<'_> {
    fn drop(&mut self) {
        let _ = self.0.stop_timing();
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Queue(on {})", self.device)
    }
}
