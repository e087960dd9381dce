//! Times on the host's clock.

use std::time::{Duration, Instant};

use polykern::{Queue, Result};

/// Microseconds per frame.
pub(crate) struct Timing {
    /// With frames started one after the other.
    pub(crate) in_a_row: f64,
    /// With a wait for each.
    pub(crate) waited: f64,
}

impl Timing {
    pub(crate) fn of(queue: &Queue, start: impl Fn() -> Result<()>) -> Result<Self> {
        let frames =
            |count: u32| (0..count).try_for_each(|_| start()).and_then(|()| queue.finish());
        frames(1)?;
        let waited = median(9, || frames(1))?.as_secs_f64();
        let count = (0.01 / waited).ceil() as u32;
        let in_a_row = median(7, || frames(count))?.as_secs_f64() / f64::from(count);
        Ok(Self { in_a_row: in_a_row * 1e6, waited: waited * 1e6 })
    }
}

pub(crate) fn median(runs: usize, work: impl Fn() -> Result<()>) -> Result<Duration> {
    let time = |_| {
        let start = Instant::now();
        work().map(|()| start.elapsed())
    };
    let mut times = (0..runs).map(time).collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[runs / 2])
}
