//! The machine that runs a kernel on one core, a batch of work items at a time, in lockstep.
//!
//! Each step is done for all the work items that are active before the next begins, so a barrier has
//! nothing to do. Those that a branch sends ahead wait there, until the others arrive. `stalls` has the
//! one exception.

mod accesses;
mod atomics;
mod branches;
mod groups;
mod inputs;
mod objects;
mod shapes;
mod stalls;
mod watching;

use std::cell::RefCell;
use std::sync::atomic::{Ordering, fence};

use polykern_core::Result;

use crate::launch::Launch;
use crate::layout::{Batch, Layout};
use crate::mask::{LaneList, Mask};
use crate::memory::Allocation;
use crate::plan::{Action, SPARE, Slot, Step};
use crate::races::Watcher;
use crate::register::{Register, Shape};

pub(crate) struct Machine<'a> {
    launch: &'a Launch,
    layout: &'a Layout,
    registers: Vec<Register>,
    memory: Workspace,
    local_memory: *mut u8,
    /// The inputs that differ from batch to batch.
    ids: Vec<inputs::Id>,
    batch: Batch,
    /// The lanes of the batch that have a work item.
    present: Mask,
    active: Mask,
    active_lanes: LaneList,
    /// Those that have jumped ahead, each with its step, the nearest last.
    waiting: Vec<(u32, Mask)>,
    /// The step of the nearest.
    next_wait: u32,
    stalls: stalls::Stalls,
    /// The first step that may have to heed work items which are not active. It is zero while any
    /// have stalled, and otherwise `next_wait`.
    others_from: u32,
    pub(crate) watcher: Option<Watcher<'a>>,
}

/// The lanes of the registers, local memory and private memory.
#[derive(Default)]
struct Workspace([Option<Allocation>; 3]);

thread_local! {
    /// That of the thread's last launch.
    static WORKSPACE: RefCell<Workspace> = RefCell::default();
}

impl Workspace {
    /// Larger parts are not kept for the next launch.
    const MOST_KEPT: usize = 8 << 20;

    fn with_sizes(sizes: [usize; 3]) -> Result<(Self, [*mut u8; 3])> {
        let (mut workspace, mut starts) = (WORKSPACE.take(), [std::ptr::null_mut(); 3]);
        for ((part, size), start) in workspace.0.iter_mut().zip(sizes).zip(&mut starts) {
            let kept = part.take().filter(|it| it.size() >= size);
            *start = part.insert(kept.map_or_else(|| Allocation::new(size), Ok)?).start();
        }
        Ok((workspace, starts))
    }
}

impl Drop for Machine<'_> {
    fn drop(&mut self) {
        let parts = self
            .memory
            .0
            .each_mut()
            .map(|it| it.take().filter(|it| it.size() <= Workspace::MOST_KEPT));
        WORKSPACE.set(Workspace(parts));
    }
}

impl Machine<'_> {
    /// # Safety
    ///
    /// The kernel stays inside memory that is there, and its plan was made of the front end's code.
    pub(crate) unsafe fn run(&mut self, batch: usize) {
        self.start(batch);
        let mut next = Some(0);
        while let Some(at) = next {
            // SAFETY: passed on to the caller.
            unsafe { self.run_from(at) };
            next = self.resume();
        }
    }

    /// Takes the active work items on until each has ended or stalled.
    ///
    /// # Safety
    ///
    /// As for [`run`](Self::run).
    unsafe fn run_from(&mut self, mut at: u32) {
        let steps = &self.launch.kernel.plan.steps[..];
        while let Some(step) = steps.get(at as usize) {
            if at >= self.others_from {
                if at == self.next_wait {
                    self.join();
                }
                if self.stalls.has_any() && !self.gather(at) {
                    at = self.next_wait;
                    continue;
                }
            }
            at += 1;
            let is_masked = step.kept_until >= self.others_from;
            let result = if is_masked { SPARE } else { step.result };
            match step.action {
                Action::Jump(to) => at = self.jump(step, to),
                Action::Poll(start) => at = self.poll(at - 1, start),
                Action::Branch { test, outcome, to } => {
                    at = self.branch(step, test, outcome, to).unwrap_or(at)
                }
                Action::Move { .. } if is_masked => self.blend(step, step.operands[0]),
                Action::Move { is_spent } => self.copy(step, result, step.operands[0], is_spent),
                _ => {
                    // SAFETY: passed on to the caller.
                    unsafe { self.perform(step, result) };
                    if is_masked {
                        self.blend(step, SPARE);
                    }
                }
            }
        }
    }

    /// # Safety
    ///
    /// As for [`run`](Self::run).
    #[inline(always)]
    unsafe fn perform(&mut self, step: &Step, result: Slot) {
        // SAFETY: passed on to the caller.
        unsafe {
            match step.action {
                Action::Lanewise => self.each_lane(step, result, step.operands),
                Action::Scalar(function) => self.each_active_lane(step, result, function),
                Action::Select => self.select(step, result),
                Action::Load(ref access) => self.load(step, access, result),
                Action::Store(ref access) => self.store(step, access),
                Action::Atomic(ref access, update) => self.update(step, access, update, result),
                Action::Zero(size) => self.zero(step, size),
                Action::Any => self.any(step, result),
                Action::Ballot => self.ballot(step, result),
                Action::Shuffle { is_xor } => self.shuffle(step, is_xor, result),
                Action::ReadImage => self.read_image(step),
                Action::WriteImage => self.write_image(step),
                Action::ImageFact(fact) => self.image_fact(step, fact, result),
                Action::Print(ref print) => self.print(step, &print.0, &print.1),
                Action::Barrier if self.watcher.is_some() => self.watch_barrier(step),
                Action::Barrier => {}
                Action::SubGroupBarrier => {
                    self.watcher.iter_mut().for_each(|it| it.sub_group_barrier(&self.active));
                }
                Action::Fence => {
                    fence(Ordering::SeqCst);
                    self.watcher.iter_mut().for_each(Watcher::fence);
                }
                _ => match self.affine_result(step) {
                    Some(value) => self.register_mut(result).set(value),
                    None => self.each_lane(step, result, step.operands),
                },
            }
        }
    }

    #[inline(always)]
    fn register(&self, slot: Slot) -> &Register {
        &self.registers[slot as usize]
    }

    #[inline(always)]
    fn register_mut(&mut self, slot: Slot) -> &mut Register {
        &mut self.registers[slot as usize]
    }

    /// The lanes of a result, which the caller fills in.
    #[inline(always)]
    fn varying<T>(&mut self, slot: Slot) -> *mut T {
        let register = self.register_mut(slot);
        register.shape = Shape::Varying;
        register.lanes.cast()
    }
}
