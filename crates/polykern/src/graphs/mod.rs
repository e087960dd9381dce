//! Work that is checked once and replayed many times.

mod changes;
mod images;
mod instance;
mod recorder;
mod step;

use std::fmt;
use std::sync::Arc;

use polykern_core::Command;

pub use self::recorder::Recorder;
use self::step::Step;
use crate::devices::{Device, Queue};
use crate::memory::Region;
use crate::ordering::{Checklist, Mailbox, Submission, Use};
use crate::threads::{Mutex, lock};
use crate::{Capability, Result, backend};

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
/// let node = recorder.run(&add, Grid::exact(1), args![&total, 1])?;
/// let graph = recorder.finish()?;
///
/// queue.replay(&graph)?;
/// graph.update_args(node, args![step = 10])?;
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
    /// `None` after a change of buffers or of checks.
    memory: Option<Vec<(Arc<Region>, bool)>>,
    /// The checks that the steps keep, each once. It is made again along with `memory`.
    checklists: Vec<Arc<Checklist>>,
    /// What they report to, from when the first has any.
    mailbox: Option<Mailbox>,
    steps: Vec<Step>,
    /// How often it has been changed.
    changes: u64,
}

struct NativeGraph {
    raw: Box<dyn backend::Graph>,
    /// The index of each step's first command.
    positions: Vec<usize>,
}

impl Graph {
    fn new(device: Device, recording: u64, steps: Vec<Step>) -> Result<Self> {
        let mut state = GraphState {
            recording,
            native: None,
            memory: None,
            checklists: Vec::new(),
            mailbox: None,
            steps,
            changes: 0,
        };
        state.prepare(&device)?;
        Ok(Self { state: Arc::new(Mutex::new(state)), device })
    }

    /// The device that it runs on.
    pub fn device(&self) -> &Device {
        &self.device
    }
}

impl GraphState {
    fn replace(&mut self, device: &Device, index: usize, step: Step) {
        let old = std::mem::replace(&mut self.steps[index], step);
        let new = &self.steps[index];
        let uses = |step: &'_ Step| -> Vec<_> {
            step.regions().map(|(r, writes)| (std::ptr::from_ref(r.usage()), writes)).collect()
        };
        let checks = |step: &Step| step.checklist().map(Arc::as_ptr);
        if uses(&old) != uses(new) || checks(&old) != checks(new) {
            self.memory = None;
        }
        // A driver's graph takes a new launch in place. For anything else it is made again.
        let updated = match (&mut self.native, &old, new) {
            (Some(native), Step::Launch(old), Step::Launch(new))
                if old.runs() && new.runs() && old.has_code_of(new) =>
            {
                new.with_launch(self.mailbox.as_ref(), |launch| {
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
            self.checklists = self.steps.iter().filter_map(Step::checklist).cloned().collect();
            self.checklists.sort_by_key(Arc::as_ptr);
            self.checklists.dedup_by(|later, earlier| Arc::ptr_eq(later, earlier));
            let regions = self.steps.iter().flat_map(Step::regions);
            let mut memory: Vec<_> =
                regions.map(|(region, writes)| (region.clone(), writes)).collect();
            memory.sort_by_key(|(region, writes)| (std::ptr::from_ref(region.usage()), !writes));
            memory.dedup_by(|later, earlier| later.0.shares_block_with(&earlier.0));
            memory
        });
        if self.mailbox.is_none() && !self.checklists.is_empty() {
            self.mailbox = Some(device.driver().new_mailbox()?);
        }
        if self.native.is_none() && device.info().has(Capability::NativeGraphs) {
            let mut raw = device.call(|device| device.new_graph())?;
            let (mut positions, mut count) = (Vec::new(), 0);
            for step in &self.steps {
                positions.push(count);
                step.for_each_command(self.mailbox.as_ref(), |command| {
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
        let mailbox = state.mailbox.as_ref().filter(|_| !state.checklists.is_empty());
        let push = |submission: &mut Submission<'_>| {
            submission.mark_as_replay();
            // SAFETY: the steps were checked and vouched for as they were recorded or changed, and
            // their memory is stamped.
            unsafe {
                // A profile could not see into the driver's graph.
                match state.native.as_ref().filter(|_| !submission.is_profiled()) {
                    Some(native) => submission.push(&Command::Replay(&*native.raw)),
                    None => {
                        state.steps.iter().try_for_each(|step| step.submit(submission, mailbox))
                    }
                }
            }
        };
        match mailbox {
            None => self.timeline().submit(uses, push),
            Some(mailbox) => {
                let uses = uses.chain([mailbox.usage.writing()]);
                self.submit_checked((mailbox, &state.checklists), uses, push)
            }
        }?;
        self.flush()
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph({} steps on {})", lock(&self.state).steps.len(), self.device)
    }
}
