//! One trial: run, check and time.

use std::cell::Cell;
use std::fmt;
use std::time::Duration;

use polykern_core::bail;

use super::copies::Copies;
use super::reference::Judge;
use crate::Result;
use crate::compiling::Kernel;
use crate::devices::Queue;
use crate::launching::{Argument, Grid, Launcher, Mode};
use crate::profile::Work;

/// A candidate is timed until its runs add up to this, in so many further runs.
const SAMPLING_TIME: Duration = Duration::from_millis(10);
const FURTHER_RUNS: (usize, usize) = (2, 30);
/// One whose first run takes this many times the best so far is timed no further.
const HOPELESS: u32 = 2;

/// A kernel that was compiled for one configuration, and waits to be launched.
///
/// It is also a [`Launcher`], so a project's typed launcher can take it in place of a queue.
#[must_use]
pub struct Candidate<'a> {
    pub(super) kernel: &'a Kernel,
    pub(super) queue: &'a Queue,
    pub(super) reference: &'a mut dyn Judge,
    pub(super) best: Option<Duration>,
    /// Set when it is run safely.
    pub(super) is_safe: &'a Cell<bool>,
}

/// The time of a [`Candidate`] whose result was right, to hand back to the tuner.
#[derive(Debug)]
#[must_use]
pub struct Timing(pub(super) Duration);

impl Candidate<'_> {
    /// The kernel, for its limits.
    pub fn kernel(&self) -> &Kernel {
        self.kernel
    }

    /// Runs the kernel's safe form, checks its result, and times it on the device. Every run works on fresh
    /// copies of the buffers that the kernel may write, and the buffers themselves stay as they are.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::run`] and [`Queue::finish`]. `Invalid` if the result is wrong. `Argument` if
    /// the grid is empty, or a buffer to check does not fit what the kernel writes.
    #[inline]
    pub fn run(self, grid: Grid, args: &[&dyn Argument]) -> Result<Timing> {
        let Self { kernel, queue, is_safe, .. } = self;
        is_safe.set(true);
        self.measure(Mode::Safe, args, &|args| queue.run(kernel, grid, args))
    }

    /// As [`run`](Self::run), with the kernel as it is written.
    ///
    /// # Errors
    ///
    /// Those of [`run`](Self::run), with those of [`Queue::launch`] for those of [`Queue::run`].
    ///
    /// # Safety
    ///
    /// As for [`Queue::launch`], with this candidate's configuration. The kernel follows no
    /// [`DevicePointer`](crate::DevicePointer), since what that points to cannot be copied.
    #[inline]
    pub unsafe fn launch(self, grid: Grid, args: &[&dyn Argument]) -> Result<Timing> {
        let Self { kernel, queue, .. } = self;
        // SAFETY: the copies have the sizes and content of the buffers that were vouched for.
        self.measure(Mode::Unchecked, args, &|args| unsafe { queue.launch(kernel, grid, args) })
    }

    #[inline]
    fn measure(
        self,
        mode: Mode,
        args: &[&dyn Argument],
        launch: &dyn Fn(&[&dyn Argument]) -> Result<()>,
    ) -> Result<Timing> {
        let Self { kernel, queue, reference, best, .. } = self;
        let copies = Copies::new(queue, kernel, mode, args)?;
        let args: Vec<_> = args.iter().map(|&argument| copies.redirect(argument)).collect();
        let args: Vec<_> = args.iter().map(|argument| argument as &dyn Argument).collect();
        let run = || {
            copies.restore(queue)?;
            launch(&args)
        };

        // This run also pays for loading the code and warming the caches.
        run().and_then(|()| queue.finish())?;
        reference.judge(queue, &copies)?;

        let mut times = launch_times(queue, 1, run)?;
        let Some(&first) = times.first() else {
            bail!(Argument, "the grid has no work items, so there is nothing to time");
        };
        if best.is_none_or(|best| first < best * HOPELESS) {
            let runs = SAMPLING_TIME.div_duration_f64(first) as usize;
            times.extend(launch_times(queue, runs.clamp(FURTHER_RUNS.0, FURTHER_RUNS.1), run)?);
        }
        times.sort_unstable();
        Ok(Timing(times[times.len() / 2]))
    }

    fn expect(&self, kernel: &Kernel) -> Result<()> {
        let (tuned, given) = (self.kernel.name(), kernel.name());
        if tuned != given {
            bail!(Argument, "kernel `{given}` was launched, but `{tuned}` is being tuned");
        }
        Ok(())
    }
}

/// The times of the launches, and of no other command, in so many runs.
fn launch_times(queue: &Queue, runs: usize, run: impl Fn() -> Result<()>) -> Result<Vec<Duration>> {
    let profiler = queue.profiler()?;
    (0..runs).try_for_each(|_| run())?;
    let profile = profiler.finish()?;
    let launches = profile.spans().iter().filter(|span| matches!(span.work, Work::Launch { .. }));
    Ok(launches.map(|span| span.duration).collect())
}

impl Launcher for Candidate<'_> {
    type Output = Timing;

    /// Launches the candidate in place of `kernel`, which is the same kernel in any configuration.
    #[inline]
    unsafe fn launch(self, kernel: &Kernel, grid: Grid, args: &[&dyn Argument]) -> Result<Timing> {
        self.expect(kernel)?;
        // SAFETY: passed on to the caller.
        unsafe { Candidate::launch(self, grid, args) }
    }

    /// Runs the candidate in place of `kernel`, likewise.
    #[inline]
    fn run(self, kernel: &Kernel, grid: Grid, args: &[&dyn Argument]) -> Result<Timing> {
        self.expect(kernel)?;
        Candidate::run(self, grid, args)
    }
}

impl fmt::Debug for Candidate<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Candidate({})", self.kernel.info())
    }
}
