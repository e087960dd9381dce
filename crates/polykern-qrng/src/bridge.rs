//! Which Brownian paths to make, and the table that kernels make them by.
//!
//! The bridge draws the last time first, and then splits each interval at its middle date. Normal
//! values go to the splits level by level, as in QuantLib. Kernels take the same splits depth first,
//! which gives the dates in order, and needs a stack of only one value for each level.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use polykern::{Buffer, Queue, Result};

use crate::{Real, Sequence, correlation, invalid};

/// Brownian motion from 0 at time 0, with variance 1 in each unit of time, built by the bridge.
///
/// A point's first coordinates, which are the most even, then decide the path's overall shape.
/// It needs no device, and is cheap to clone.
///
/// ```
/// use polykern_qrng::{Bridge, Generator, Sequence};
///
/// let bridge = Bridge::new(&[0.25, 0.5, 1.0])?.with_correlation(&[1.0, -0.7, -0.7, 1.0])?;
/// let queue = polykern::Device::best()?.queue();
/// let sequence = Sequence::sobol(bridge.dimensions())?.owen_scrambled(1);
/// let paths = queue.zeros::<f32>(1024 * bridge.dimensions())?;
/// Generator::new(queue.device(), &sequence).paths(&queue, &bridge, 0..1024, &paths)?;
/// # Ok::<(), polykern::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Bridge {
    times: Arc<[f64]>,
    /// Cholesky's factor of the correlation matrix, in rows.
    mixing: Arc<[f64]>,
    is_increments: bool,
}

/// Draws the value at one date from those at the ends of an interval around it.
struct Split {
    level: usize,
    /// The levels that drew the interval's ends. An end that was not drawn has that of the other.
    ends: [usize; 2],
    /// The step that the interval starts with.
    start: usize,
    /// The right end's weight.
    share: f64,
    deviation: f64,
}

impl Bridge {
    /// The most factors that a bridge can have.
    pub const MAX_FACTORS: usize = 256;

    /// One factor, at these times.
    ///
    /// # Errors
    ///
    /// `Invalid` unless there are from 1 to [`Sequence::MAX_DIMENSIONS`] times, which increase from
    /// 0 or later and are finite as `f32`.
    pub fn new(times: &[f64]) -> Result<Self> {
        check_size(times.len(), 1)?;
        for (at, &time) in times.iter().enumerate() {
            check_time(format_args!("time {at}"), time)?;
        }
        if let Some(at) = (1..times.len()).find(|&at| times[at] <= times[at - 1]) {
            let (time, earlier) = (times[at], times[at - 1]);
            return invalid(format!(
                "times must increase, but time {at} is {time:?}, after {earlier:?}"
            ));
        }
        Ok(Self { times: times.into(), mixing: [1.0].into(), is_increments: false })
    }

    /// One factor, at `steps` evenly spaced times, of which `end` is the last and 0 is none.
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new).
    pub fn even(steps: usize, end: f64) -> Result<Self> {
        check_size(steps, 1)?;
        check_time("the last time", end)?;
        Self::new(&Vec::from_iter((1..=steps).map(|step| step as f64 / steps as f64 * end)))
    }

    /// One like this with a factor for each row of a correlation matrix, which is given row by row.
    ///
    /// # Errors
    ///
    /// `Invalid` unless the matrix is symmetric and positive semi-definite, with ones on its
    /// diagonal. Also for over [`MAX_FACTORS`](Self::MAX_FACTORS), or more
    /// [`dimensions`](Self::dimensions) than a sequence has.
    pub fn with_correlation(&self, matrix: &[f64]) -> Result<Self> {
        let bridge = Self { mixing: correlation::cholesky(matrix)?.into(), ..self.clone() };
        check_size(bridge.steps(), bridge.factors()).map(|()| bridge)
    }

    /// One like this that gives each step's change, whose variance is the step's length.
    #[must_use]
    pub fn with_increments(&self) -> Self {
        Self { is_increments: true, ..self.clone() }
    }

    /// The time at the end of each step.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// The count of times.
    pub fn steps(&self) -> usize {
        self.times.len()
    }

    /// The count of Brownian motions in a path.
    pub fn factors(&self) -> usize {
        self.mixing.len().isqrt()
    }

    /// The values in a path, and the coordinates that it takes: steps times factors.
    pub fn dimensions(&self) -> usize {
        self.steps() * self.factors()
    }

    /// Whether it gives increments.
    pub fn is_increments(&self) -> bool {
        self.is_increments
    }

    /// The bridge as `qrng_path_step` of [`HEADER`](crate::HEADER) takes it, or with `f64` as
    /// `qrng_path_step_f64` does.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::upload`].
    pub fn table<T: Real>(&self, queue: &Queue) -> Result<Buffer<T>> {
        queue.upload(&Vec::from_iter(self.entries().map(T::nearest)))
    }

    /// The levels whose values later splits need.
    pub(crate) fn depth(&self) -> usize {
        (self.steps().next_power_of_two().ilog2() as usize).max(1)
    }

    /// A heading of steps, factors and whether it gives increments. Then row i describes split i, in
    /// the order of the macros of `qrng.h`, and has the count of splits that step i needs. Then the matrix.
    fn entries(&self) -> impl Iterator<Item = f64> {
        let (steps, splits) = (self.steps(), self.splits());
        // The sort is stable, so each level stays in the order of time.
        let (mut by_level, mut ranks) = (Vec::from_iter(0..steps), vec![0; steps]);
        by_level.sort_by_key(|&at| splits[at].level);
        by_level.into_iter().enumerate().for_each(|(rank, at)| ranks[at] = rank);

        let heading = [steps, self.factors(), self.is_increments.into(), 0, 0, 0, 0, 0];
        let rows = (0..steps).flat_map(move |at| {
            let Split { level, ends: [left, right], start, share, deviation } = splits[at];
            let finished = splits.get(at + 1).map_or(steps, |next| next.start) - start;
            let needed = splits.partition_point(|split| split.start <= at);
            let counts = [ranks[at], finished, level, left, right, needed];
            [share, deviation].into_iter().chain(counts.map(|count| count as f64))
        });
        heading.map(|count| count as f64).into_iter().chain(rows).chain(self.mixing.iter().copied())
    }

    /// Depth first. The last date counts as a split that has no ends.
    fn splits(&self) -> Vec<Split> {
        let time = |date: usize| date.checked_sub(1).map_or(0.0, |step| self.times[step]);
        let deviation = time(self.steps()).sqrt();
        let mut splits = vec![Split { level: 0, ends: [0; 2], start: 0, share: 0.0, deviation }];
        let mut intervals = vec![(1, [0; 2], 0..self.steps())];
        while let Some((level, ends @ [left, right], Range { start, end })) = intervals.pop() {
            let middle = usize::midpoint(start, end);
            if middle > start {
                let share = (time(middle) - time(start)) / (time(end) - time(start));
                let deviation = (share * (time(end) - time(middle))).sqrt();
                splits.push(Split { level, ends, start, share, deviation });
                let left = if start == 0 { level } else { left };
                intervals.push((level + 1, [level, right], middle..end));
                intervals.push((level + 1, [left, level], start..middle));
            }
        }
        splits
    }
}

fn check_time(name: impl std::fmt::Display, time: f64) -> Result<()> {
    if !(0.0..=f32::MAX.into()).contains(&time) {
        return invalid(format!("{name} is {time:?}, not from 0 to 3.4e38"));
    }
    Ok(())
}

fn check_size(steps: usize, factors: usize) -> Result<()> {
    let most = Sequence::MAX_DIMENSIONS / factors;
    match factors {
        _ if (1..=most).contains(&steps) => Ok(()),
        1 => invalid(format!("a bridge has 1 to {most} steps, not {steps}")),
        _ => invalid(format!("a bridge of {factors} factors has 1 to {most} steps, not {steps}")),
    }
}

impl fmt::Debug for Bridge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_increments { "increments" } else { "paths" };
        write!(f, "Bridge({} steps, {} factors, {kind})", self.steps(), self.factors())
    }
}
