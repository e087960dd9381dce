use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use super::step::{LaunchStep, Step};
use super::{Graph, Node};
use crate::compiling::Kernel;
use crate::devices::Device;
use crate::launching::{Argument, Grid, Launcher, Mode, Reach, Reaching};
use crate::memory::Buffer;
use crate::{Pod, Result};

/// Checks and collects the steps of a [`Graph`], and runs none of them.
pub struct Recorder {
    /// Tells this graph's nodes from those of others.
    recording: u64,
    steps: Vec<Step>,
    device: Device,
}

impl Device {
    /// Starts recording a [`Graph`].
    pub fn recorder(&self) -> Recorder {
        static RECORDINGS: AtomicU64 = AtomicU64::new(0);
        let recording = RECORDINGS.fetch_add(1, Ordering::Relaxed);
        Recorder { recording, steps: Vec::new(), device: self.clone() }
    }
}

impl Recorder {
    /// Records a safe launch, with the checks and the proofs of [`Queue::run`](crate::Queue::run).
    /// What a replay of it catches comes back from the next wait.
    ///
    /// # Errors
    ///
    /// Those that `run` gives before it enqueues.
    pub fn run(&mut self, kernel: &Kernel, grid: Grid, args: &[&dyn Argument]) -> Result<Node> {
        self.record_launch(kernel, Mode::Safe, grid, args, &[])
    }

    /// Records a launch, with the checks of [`Queue::launch`](crate::Queue::launch).
    ///
    /// # Errors
    ///
    /// `Argument`, `Grid` or `Unsupported`, as that launch would give.
    ///
    /// # Safety
    ///
    /// As for that launch, on every replay.
    pub unsafe fn launch(
        &mut self,
        kernel: &Kernel,
        grid: Grid,
        args: &[&dyn Argument],
    ) -> Result<Node> {
        self.record_launch(kernel, Mode::Unchecked, grid, args, &[])
    }

    /// The callers that ask for an unchecked launch are `unsafe`, and vouch for it.
    fn record_launch(
        &mut self,
        kernel: &Kernel,
        mode: Mode,
        grid: Grid,
        args: &[&dyn Argument],
        reached: &[Reach<'_>],
    ) -> Result<Node> {
        kernel.expect_on(&self.device)?;
        let mut launch = LaunchStep::new(kernel, mode, grid, args, reached)?;
        launch.find_instance(&self.steps);
        self.steps.push(Step::Launch(launch));
        Ok(Node { recording: self.recording, step: self.steps.len() - 1 })
    }

    /// Records a copy from `source` to a `target` of the same length that does not overlap it.
    ///
    /// # Errors
    ///
    /// `Invalid` if the lengths differ or the two overlap, and `Argument` if either is on another
    /// device.
    pub fn copy<T: Pod>(&mut self, source: &Buffer<T>, target: &Buffer<T>) -> Result<()> {
        target.expect_len(source.len())?;
        self.device.expect_own("the source", source.device())?;
        self.device.expect_own("the target", target.device())?;
        self.steps.push(Step::copy(source.region().clone(), target.region().clone())?);
        Ok(())
    }

    /// Records setting every element of `target` to `value`.
    ///
    /// # Errors
    ///
    /// `Argument` if the buffer is on another device.
    pub fn fill<T: Pod>(&mut self, target: &Buffer<T>, value: T) -> Result<()> {
        self.device.expect_own("the buffer", target.device())?;
        let element = bytemuck::bytes_of(&value).into();
        self.steps.push(Step::Fill { target: target.region().clone(), element });
        Ok(())
    }

    /// Makes the graph.
    ///
    /// # Errors
    ///
    /// `OutOfMemory`, `Fault` or `Driver` from the device.
    pub fn finish(self) -> Result<Graph> {
        Graph::new(self.device, self.recording, self.steps)
    }
}

impl Launcher for &mut Recorder {
    type Output = Node;

    unsafe fn launch(self, kernel: &Kernel, grid: Grid, args: &[&dyn Argument]) -> Result<Node> {
        // SAFETY: passed on to the caller.
        unsafe { Recorder::launch(self, kernel, grid, args) }
    }

    fn run(self, kernel: &Kernel, grid: Grid, args: &[&dyn Argument]) -> Result<Node> {
        Recorder::run(self, kernel, grid, args)
    }
}

impl Recorder {
    /// As [`Queue::reaching`](crate::Queue::reaching). [`Graph::swap_buffers`](crate::Graph::swap_buffers) leaves these
    /// buffers in place, as it does the pointers to them.
    pub fn reaching<'a>(&mut self, reached: &'a [Reach<'a>]) -> Reaching<'a, &mut Self> {
        Reaching { launcher: self, reached }
    }
}

impl Launcher for Reaching<'_, &mut Recorder> {
    type Output = Node;

    unsafe fn launch(self, kernel: &Kernel, grid: Grid, args: &[&dyn Argument]) -> Result<Node> {
        self.expect_on(kernel.device())?;
        self.launcher.record_launch(kernel, Mode::Unchecked, grid, args, self.reached)
    }
}

impl fmt::Debug for Recorder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Recorder({} steps on {})", self.steps.len(), self.device)
    }
}
