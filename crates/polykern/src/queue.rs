use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::memory::UploadRing;
use crate::order::{Schedule, Timeline};
use crate::{Device, Event, Result, backend};

/// Work that runs in order on one device.
///
/// Queues order themselves by the buffers that they share: a command comes after earlier writes to
/// its buffers on any queue, and a write also after earlier reads. Readers do not wait for each
/// other. A kernel reads through a pointer to `const`, and is taken to write through any other.
///
/// Dropping the last handle to a queue waits for its work. A device holds one to its default queue.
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
    state: Arc<QueueState>,
    device: Device,
}

pub(crate) struct QueueState {
    upload_ring: Mutex<UploadRing>,
    timeline: Arc<Timeline>,
}

impl QueueState {
    pub(crate) fn new(schedule: &Arc<Schedule>, raw: Box<dyn backend::Queue>) -> Arc<Self> {
        Arc::new(Self { upload_ring: Mutex::default(), timeline: Timeline::new(schedule, raw) })
    }
}

impl Drop for QueueState {
    fn drop(&mut self) {
        self.timeline.close();
    }
}

impl Queue {
    pub(crate) fn new(device: &Device, state: Arc<QueueState>) -> Self {
        Self { state, device: device.clone() }
    }

    /// The device that it runs on.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Starts the work so far, without waiting for it. Some drivers hold work back until then.
    pub fn flush(&self) -> Result<()> {
        self.timeline().flush()
    }

    /// Waits for the work so far. A kernel that failed is an error.
    pub fn finish(&self) -> Result<()> {
        let _span = tracing::debug_span!("finish").entered();
        self.timeline().finish()
    }

    /// Starts the work so far, and marks the point after it.
    pub fn record(&self) -> Result<Event> {
        Ok(Event { stamp: self.timeline().record()?.0, device: self.device.clone() })
    }

    /// Holds later work back until an event. For an event of another device, the host waits.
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
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let timeline = self.timeline();
        timeline.set_timing(true)?;
        let _timing = Timing(timeline);
        let (_, start) = timeline.record()?;
        work()?;
        let (stamp, end) = timeline.record()?;
        stamp.wait()?;
        Ok(self.device.call(|_| end.span_since(&*start))?.end)
    }

    #[inline]
    pub(crate) fn timeline(&self) -> &Arc<Timeline> {
        &self.state.timeline
    }

    pub(crate) fn upload_ring(&self) -> &Mutex<UploadRing> {
        &self.state.upload_ring
    }
}

/// Turns a queue's timestamps off again, however the timed work ends.
struct Timing<'a>(&'a Timeline);

impl Drop for Timing<'_> {
    fn drop(&mut self) {
        // A fault is kept, and the next call on the device reports it.
        let _ = self.0.set_timing(false);
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Queue(on {})", self.device)
    }
}
