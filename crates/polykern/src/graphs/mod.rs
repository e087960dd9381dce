//! Work that is checked once and replayed many times.

mod images;
mod instance;
mod recorder;
mod step;

use std::fmt;
use std::sync::Arc;

use polykern_core::{Command, bail, error};

pub use self::recorder::Recorder;
use self::step::{LaunchStep, Step};
use crate::devices::{Device, Queue};
use crate::launching::{Argument, Grid};
use crate::memory::{Buffer, Region};
use crate::ordering::Use;
use crate::threads::{Mutex, lock};
use crate::{Capability, Pod, Result, backend};

/// Launches, copies and fills that run one after the other, at a fraction of their separate cost.
///
/// A graph keeps its buffers and kernels alive. A change to it holds from the next replay on, for
/// every clone.
///
/// ```
/// use polykern::{Device, Grid, Source, args};
///
/// let source = Source::portable("add.pk", "KERNEL void add(GLOBAL int* x, int step) { *x += step; }");
/// let device = Device::best()?;
/// let (add, queue) = (device.compile(&source)?.kernel("add")?, device.queue());
/// let total = queue.zeros::<i32>(1)?;
///
/// let mut recorder = device.recorder();
/// // SAFETY: one work item touches one element, whatever `step` is.
/// let node = unsafe { recorder.launch(&add, Grid::exact(1), args![&total, 1]) }?;
/// let graph = recorder.finish()?;
///
/// queue.replay(&graph)?;
/// // SAFETY: as above.
/// unsafe { graph.set_args(node, args![step = 10]) }?;
/// queue.replay(&graph)?;
/// assert_eq!(queue.download(&total)?, [11]);
/// # Ok::<(), polykern::Error>(())
/// ```
#[derive(Clone)]
pub struct Graph {
    state: Arc<Mutex<GraphState>>,
    device: Device,
}

/// A launch in a [`Graph`], by which it can be changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    recording: u64,
    step: usize,
}

struct GraphState {
    recording: u64,
    /// The driver's own graph, where it has those, until a change that it cannot follow.
    native: Option<NativeGraph>,
    /// One region of each block that the steps use, and whether any of them writes to it.
    /// `None` after a change of buffers.
    memory: Option<Vec<(Arc<Region>, bool)>>,
    steps: Vec<Step>,
}

struct NativeGraph {
    raw: Box<dyn backend::Graph>,
    /// The index of each step's first command.
    positions: Vec<usize>,
}

impl Graph {
    fn new(device: Device, recording: u64, steps: Vec<Step>) -> Result<Self> {
        let mut state = GraphState { recording, native: None, memory: None, steps };
        state.prepare(&device)?;
        Ok(Self { state: Arc::new(Mutex::new(state)), device })
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Changes some or all of a launch's arguments, as in `args![dt = 0.5f32]`.
    ///
    /// # Errors
    ///
    /// `NotFound` if the node is another graph's, and those of [`Recorder::launch`]. The graph is
    /// then unchanged.
    ///
    /// # Safety
    ///
    /// As for [`Recorder::launch`], with the new arguments.
    pub unsafe fn set_args(&self, node: Node, args: &[&dyn Argument]) -> Result<()> {
        self.change(node, |launch| launch.set_args(args))
    }

    /// Changes a launch's grid.
    ///
    /// # Errors
    ///
    /// Those of [`set_args`](Self::set_args).
    ///
    /// # Safety
    ///
    /// As for [`Recorder::launch`], with the new grid.
    pub unsafe fn set_grid(&self, node: Node, grid: Grid) -> Result<()> {
        self.change(node, |launch| launch.set_grid(grid))
    }

    /// Makes every step that uses one of two buffers of the same length, or a view inside it, use
    /// the other. If the graph has only one of them, this replaces it.
    ///
    /// # Errors
    ///
    /// `Invalid` if the lengths differ or the buffers overlap, and `NotFound` if the graph uses
    /// neither. `Argument` if one is on another device, or does not suit a parameter. The graph is
    /// then unchanged.
    ///
    /// # Safety
    ///
    /// As for [`Recorder::launch`], with what the buffers now hold.
    pub unsafe fn swap_buffers<T: Pod>(&self, first: &Buffer<T>, second: &Buffer<T>) -> Result<()> {
        first.expect_len(second.len())?;
        let (first, second) = (first.region(), second.region());
        self.device.expect_own("the first buffer", first.device())?;
        self.device.expect_own("the second buffer", second.device())?;
        if first.overlaps(second) {
            bail!(Invalid, "the two buffers to swap overlap");
        }
        let counterpart = |region: &Region| {
            let within = |own: &Region, other: &Arc<Region>| {
                let is_whole = region.size() == other.size();
                let offset = own.offset_of(region)?;
                Some(if is_whole { other.clone() } else { other.part(offset, region.size()) })
            };
            within(first, second).or_else(|| within(second, first))
        };

        let state = &mut *lock(&self.state);
        // Everything is checked before anything changes.
        let swapped = state.steps.iter().map(|step| step.with_regions(counterpart));
        let swapped = swapped.collect::<Result<Vec<_>>>()?;
        if swapped.iter().all(Option::is_none) && first.size() > 0 {
            bail!(NotFound, "the graph uses neither of the two buffers to swap");
        }
        for (index, step) in swapped.into_iter().enumerate() {
            if let Some(step) = step {
                state.replace(&self.device, index, step);
            }
        }
        Ok(())
    }

    fn change(&self, node: Node, edit: impl FnOnce(&mut LaunchStep) -> Result<()>) -> Result<()> {
        let state = &mut *lock(&self.state);
        let mut launch = match state.steps.get(node.step) {
            Some(Step::Launch(launch)) if node.recording == state.recording => launch.clone(),
            _ => return Err(error!(NotFound, "the node belongs to another graph")),
        };
        edit(&mut launch)?;
        state.replace(&self.device, node.step, Step::Launch(launch));
        Ok(())
    }
}

impl GraphState {
    fn replace(&mut self, device: &Device, index: usize, step: Step) {
        let old = std::mem::replace(&mut self.steps[index], step);
        let new = &self.steps[index];
        let uses = |step: &'_ Step| -> Vec<_> {
            step.regions().map(|(r, writes)| (std::ptr::from_ref(r.usage()), writes)).collect()
        };
        if uses(&old) != uses(new) {
            self.memory = None;
        }
        // A driver's graph takes a new launch in place. For anything else it is made again.
        let updated = match (&mut self.native, &old, new) {
            (Some(native), Step::Launch(old), Step::Launch(new)) if old.runs() && new.runs() => {
                new.with_launch(|launch| {
                    // SAFETY: this step's one command is a launch of the same kernel, which has
                    // been checked and whose buffers the graph holds.
                    device.call(|_| unsafe { native.raw.update(native.positions[index], launch) })
                })
                .is_ok()
            }
            _ => false,
        };
        if !updated {
            self.native = None;
        }
        // Now that the old step is gone, the new one can tell whether its instance is shared.
        drop(old);
        if let Step::Launch(new) = &mut self.steps[index] {
            new.unbind();
        }
    }

    fn prepare(&mut self, device: &Device) -> Result<()> {
        self.memory.get_or_insert_with(|| {
            let regions = self.steps.iter().flat_map(Step::regions);
            let mut memory: Vec<_> =
                regions.map(|(region, writes)| (region.clone(), writes)).collect();
            memory.sort_by_key(|(region, writes)| (std::ptr::from_ref(region.usage()), !writes));
            memory.dedup_by(|later, earlier| later.0.shares_block_with(&earlier.0));
            memory
        });
        if self.native.is_none() && device.info().has(Capability::NativeGraphs) {
            let mut raw = device.call(|device| device.new_graph())?;
            let (mut positions, mut count) = (Vec::new(), 0);
            for step in &self.steps {
                positions.push(count);
                step.for_each_command(|command| {
                    count += 1;
                    // SAFETY: the command has been checked, and the graph holds what it uses.
                    device.call(|_| unsafe { raw.push(command) })
                })?;
            }
            // SAFETY: this is the one call, after the last command.
            device.call(|_| unsafe { raw.instantiate() })?;
            self.native = Some(NativeGraph { raw, positions });
        }
        Ok(())
    }
}

impl Queue {
    /// Starts a graph's work, without waiting for it.
    ///
    /// # Errors
    ///
    /// `Argument` for a graph of another device, and `OutOfBounds` in the checking mode.
    /// `OutOfMemory`, `Fault` or `Driver` from the device.
    pub fn replay(&self, graph: &Graph) -> Result<()> {
        let _span = tracing::trace_span!("replay").entered();
        self.device().expect_own("the graph", graph.device())?;
        let state = &mut *lock(&graph.state);
        if self.device().is_checking() {
            // SAFETY: the steps were vouched for as they were recorded or changed.
            return state.steps.iter().try_for_each(|step| unsafe { step.run_checked(self) });
        }
        state.prepare(self.device())?;

        let memory = state.memory.iter().flatten();
        let uses = memory.map(|(region, writes)| Use { usage: region.usage(), writes: *writes });
        self.timeline().submit(uses, |submission| {
            submission.mark_as_replay();
            // SAFETY: the steps were checked and vouched for as they were recorded or changed, and
            // their memory is stamped.
            unsafe {
                // A profile could not see into the driver's graph.
                match state.native.as_ref().filter(|_| !submission.is_profiled()) {
                    Some(native) => submission.push(&Command::Replay(&*native.raw)),
                    None => state.steps.iter().try_for_each(|step| step.submit(submission)),
                }
            }
        })?;
        self.flush()
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph({} steps on {})", lock(&self.state).steps.len(), self.device)
    }
}
