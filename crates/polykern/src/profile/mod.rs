//! Where a device's time went, by its own clock.
//!
//! ```
//! let device = polykern::Device::best()?;
//! let profiler = device.profiler()?;
//! let numbers = device.queue().upload(&[1u32, 2, 3])?;
//! device.queue().fill(&numbers, 0)?;
//! let profile = profiler.finish()?;
//!
//! println!("{profile}");
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("run.json");
//! profile.save_trace(path)?;
//! # Ok::<(), polykern::Error>(())
//! ```

mod log;
mod table;
mod trace;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use self::log::Log;
pub use self::table::Row;
use crate::Result;
use crate::devices::{Device, Queue};
use crate::ordering::Follower;

/// Notes when each command starts and ends, until it is finished or dropped.
///
/// Each command costs a driver event meanwhile, and graphs replay step by step so that their
/// kernels show. With no profiler, nothing is noted and no event is made.
#[must_use = "a profiler that is dropped notes nothing more"]
pub struct Profiler {
    log: Arc<Log>,
    device: Device,
}

/// What a [`Profiler`] noted. It displays as a table with a line for each of its
/// [`rows`](Self::rows).
#[derive(Clone, Debug)]
pub struct Profile {
    device: String,
    spans: Vec<Span>,
}

/// One stretch of work on one queue.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Span {
    /// What was done.
    pub work: Work,
    /// The queue, numbered from 0 in the order in which they were made.
    pub queue: usize,
    /// When it started, counted from the start of the profile.
    pub start: Duration,
    /// How long it took.
    pub duration: Duration,
}

/// What a [`Span`] was spent on. It displays as the kernel's name, or as a word in brackets.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's docs cover its fields")]
pub enum Work {
    /// The kernel of this name ran in so many groups of this size.
    #[non_exhaustive]
    Launch { kernel: Arc<str>, groups: [usize; 3], group_size: [usize; 3] },
    /// Bytes went from the host to the device.
    #[non_exhaustive]
    Upload { bytes: usize },
    /// Bytes went from the device to the host.
    #[non_exhaustive]
    Download { bytes: usize },
    /// Bytes were copied within the device.
    #[non_exhaustive]
    Copy { bytes: usize },
    /// Bytes were filled.
    #[non_exhaustive]
    Fill { bytes: usize },
    /// A graph ran. This span encloses those of its commands, which follow it.
    #[non_exhaustive]
    Replay { commands: usize },
    /// Any other command.
    Other,
}

impl Device {
    /// Starts a profile of all of this device's queues, and of any that are made meanwhile. It
    /// waits for the work so far.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::finish`].
    pub fn profiler(&self) -> Result<Profiler> {
        let profiler = Profiler::idle(&self.queue())?;
        self.schedule().add_follower(profiler.log.clone());
        profiler.log.check().map(|()| profiler)
    }
}

impl Queue {
    /// Starts a profile of this queue alone. It waits for the work so far.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::finish`].
    pub fn profiler(&self) -> Result<Profiler> {
        let profiler = Profiler::idle(self)?;
        profiler.log.follow(self.timeline());
        profiler.log.check().map(|()| profiler)
    }
}

impl Profiler {
    /// One whose clock has started on `queue`, and that follows no queue yet.
    fn idle(queue: &Queue) -> Result<Self> {
        let timeline = queue.timeline();
        timeline.start_timing()?;
        let origin = timeline.record();
        timeline.stop_timing()?;
        let (stamp, origin) = origin?;
        stamp.wait()?;
        Ok(Self { log: Arc::new(Log::new(origin)), device: queue.device().clone() })
    }

    /// Waits for the work so far, and ends the profile.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::finish`].
    #[inline]
    pub fn finish(self) -> Result<Profile> {
        self.stop();
        let spans = self.device.call(|_| self.log.spans())?;
        self.device.schedule().take_violation()?;
        Ok(Profile { device: self.device.to_string(), spans })
    }

    fn stop(&self) {
        self.device.schedule().remove_follower(&*self.log);
        self.log.stop();
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        self.stop();
    }
}

impl fmt::Debug for Profiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Profiler(on {})", self.device)
    }
}

impl Profile {
    /// Every span, in the order of their starts. Those of one queue do not overlap, but for a
    /// replay and its commands.
    pub fn spans(&self) -> &[Span] {
        &self.spans
    }

    /// The time from the start of the first span to the end of the last.
    pub fn elapsed(&self) -> Duration {
        let end = self.spans.iter().map(Span::end).max().unwrap_or_default();
        end - self.spans.first().map_or(end, |first| first.start)
    }
}

impl Span {
    /// When it ended, counted from the start of the profile.
    pub fn end(&self) -> Duration {
        self.start + self.duration
    }
}

impl Work {
    /// The bytes that were moved or filled.
    pub fn bytes(&self) -> Option<usize> {
        match *self {
            Self::Upload { bytes }
            | Self::Download { bytes }
            | Self::Copy { bytes }
            | Self::Fill { bytes } => Some(bytes),
            _ => None,
        }
    }

    fn label(&self) -> &str {
        match self {
            Self::Launch { kernel, .. } => kernel,
            Self::Upload { .. } => "[upload]",
            Self::Download { .. } => "[download]",
            Self::Copy { .. } => "[copy]",
            Self::Fill { .. } => "[fill]",
            Self::Replay { .. } => "[replay]",
            Self::Other => "[other]",
        }
    }
}

impl fmt::Display for Work {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.label())
    }
}

/// Two queues: an upload beside a replay of two launches, and then another kernel.
#[cfg(test)]
fn example() -> Profile {
    let launch = |kernel: &str| Work::Launch {
        kernel: kernel.into(),
        groups: [4, 2, 1],
        group_size: [64, 1, 1],
    };
    let span = |work, queue, start, duration| {
        let [start, duration] = [start, duration].map(Duration::from_nanos);
        Span { work, queue, start, duration }
    };
    let spans = vec![
        span(Work::Upload { bytes: 4_000_000 }, 1, 1_000, 200_000),
        span(Work::Replay { commands: 2 }, 0, 2_500, 797_500),
        span(launch("step"), 0, 2_500, 250_000),
        span(launch("step"), 0, 300_000, 500_000),
        span(launch("ns::sum<float>"), 0, 951_000, 50_000),
    ];
    Profile { device: "test:0 (A \"quoted\" card)".into(), spans }
}
