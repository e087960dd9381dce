//! What the checking mode finds here alone: data races, barriers that only some work items reach, and
//! reads of local memory that nothing has written.

mod order;
mod partings;
mod shadow;

use std::ops::Range;

use polykern_core::machine::{Input, Memory};
use polykern_core::{Error, Problem, Related, Violation, WorkItem, error};

use self::order::Order;
use self::partings::Partings;
use self::shadow::{Cell, Manner, Shadow, Trace};
use crate::launch::Launch;
use crate::layout::{Layout, SUB_GROUP};
use crate::mask::{Mask, Ones};
use crate::register::BLOCK;

/// Whether a launch is watched, and by which rules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Watch {
    #[default]
    Off,
    Launch,
    /// Work items may return ahead of a barrier.
    Run,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Read,
    Write,
    AtomicRead,
    /// An atomic write, which does not depend on the old value.
    Exchange,
    CompareExchange,
    Update,
}

/// One work item's access.
pub(crate) struct Touch {
    pub(crate) address: u64,
    pub(crate) size: usize,
    pub(crate) kind: Kind,
    pub(crate) is_volatile: bool,
    /// Whether the kernel looks at what it has read.
    pub(crate) is_heeded: bool,
    /// What a plain write writes.
    pub(crate) value: u64,
    pub(crate) lane: usize,
    pub(crate) place: u32,
}

enum Finding {
    Race { address: u64, now: Trace, earlier: Trace, was_written: bool },
    Unwritten { address: u64, now: Trace },
    Divergence { barrier: u32, absent: Trace },
}

/// Follows one launch, whose batches are single groups that run in their order.
pub(crate) struct Watcher<'a> {
    launch: &'a Launch,
    layout: &'a Layout,
    private: Range<u64>,
    local: Range<u64>,
    order: Order,
    /// That of global memory, and that of local memory.
    shadows: [Shadow; 2],
    partings: Partings,
    finding: Option<Finding>,
}

impl<'a> Watcher<'a> {
    pub(crate) fn new(launch: &'a Launch, layout: &'a Layout, private: Range<u64>) -> Self {
        let (order, shadows, partings) = Default::default();
        Self { launch, layout, private, local: 0..0, order, shadows, partings, finding: None }
    }

    pub(crate) fn start(&mut self, group: usize, local: u64) {
        self.order.start(group as u32);
        self.partings.clear();
        (self.local, self.shadows[1]) =
            (local..local + self.launch.local_bytes as u64, Shadow::default());
    }

    pub(crate) fn part(&mut self, place: u32, leaving: &Mask, staying: &Mask) {
        // The first place is the kernel's own, which the branches of polykern's making have.
        if staying.blocks != 0 && place != 0 {
            self.partings.add(place, [*leaving, *staying]);
        }
    }

    /// `absent` is a lane that has not come.
    pub(crate) fn barrier(&mut self, barrier: u32, arrived: &Mask, absent: Option<usize>) {
        self.order.barrier();
        if let Some(lane) = absent {
            let absent = self.order.now(lane, self.partings.between(lane, arrived), Manner::Plain);
            self.finding.get_or_insert(Finding::Divergence { barrier, absent });
        }
    }

    pub(crate) fn sub_group_barrier(&mut self, active: &Mask) {
        self.order.sub_group_barrier(Ones(active.blocks).map(|block| BLOCK * block / SUB_GROUP));
    }

    pub(crate) fn fence(&mut self) {
        self.order.fence();
    }

    pub(crate) fn touch(&mut self, touch: &Touch) {
        let (is_local, kind) = (self.local.contains(&touch.address), touch.kind);
        if self.private.contains(&touch.address)
            || matches!(self.finding, Some(Finding::Race { .. }))
        {
            return;
        }
        let manner = match kind {
            Kind::Read | Kind::Write if !touch.is_volatile => Manner::Plain,
            Kind::Read | Kind::Write if is_local => Manner::Volatile,
            Kind::Exchange | Kind::CompareExchange => Manner::Exchange,
            // OpenCL C 1.2 has no other way to load and store a flag than a volatile one.
            Kind::Read | Kind::Write | Kind::AtomicRead | Kind::Update => Manner::Atomic,
        };
        let writes = !matches!(kind, Kind::Read | Kind::AtomicRead);
        if manner != Manner::Plain {
            self.order.atomic(manner.is_atomic() && touch.is_heeded, writes);
        }
        let (now, mut done) = (self.order.now(touch.lane, touch.place, manner), 0);
        while done < touch.size as u64 {
            let address = touch.address + done;
            let (cell, bytes) =
                self.shadows[usize::from(is_local)].cell(address, touch.size as u64 - done);
            let value = (touch.value >> (8 * done)) as u32 & u32::MAX >> (32 - 8 * bytes);
            if is_local
                && cell.write.or(cell.updates[0]).is_none()
                && !matches!(kind, Kind::Write | Kind::Exchange)
            {
                self.finding.get_or_insert(Finding::Unwritten { address, now });
            }
            if let Some((earlier, was_written)) =
                visit(cell, &self.order, now, writes.then_some(value))
            {
                // A read that came too early is better told as the race that it is.
                self.finding.take_if(
                    |it| matches!(it, Finding::Unwritten { address: own, .. } if *own == address),
                );
                self.finding.get_or_insert(Finding::Race { address, now, earlier, was_written });
            }
            done += bytes;
        }
    }

    /// The error for the first thing that was wrong.
    pub(crate) fn finish(mut self) -> Option<Error> {
        let (finding, kernel) = (self.finding.take()?, &self.launch.kernel);
        let place = |index: u32| kernel.plan.places[index as usize].clone();
        let work_item = |it: Trace| {
            self.layout.global_id(&self.layout.batch(it.group as usize), it.lane.into())
        };
        let (problem, now, memory) = match finding {
            Finding::Race { address, now, .. } => (Problem::Race, now, self.memory_at(address)),
            Finding::Unwritten { address, now } => {
                (Problem::Unwritten, now, self.memory_at(address))
            }
            Finding::Divergence { absent, .. } => (Problem::Divergence, absent, None),
        };
        let mut violation = Violation::at(problem, place(now.place), work_item(now));
        violation.related = match finding {
            Finding::Race { earlier, was_written, .. } => {
                let verb = if was_written { "writes" } else { "reads" };
                Some(Related::new(
                    place(earlier.place),
                    format!("{} {verb} it", WorkItem(work_item(earlier))),
                ))
            }
            Finding::Unwritten { .. } => {
                memory.map(|it| Related::new(place(it.0.place), "it is declared here"))
            }
            Finding::Divergence { barrier, .. } => Some(Related::barrier(place(barrier))),
        };
        if let Some((memory, index)) = memory {
            (violation.memory, violation.index) = (Some(memory.name.clone()), index as i64);
        }
        let error = error!(OutOfBounds, "kernel `{}` {violation}", kernel.name);
        let error = error.with_kernel(&kernel.name).with_violation(violation);
        Some(match memory.map(|it| (it.0.start, &it.0.name)) {
            Some((Input::Object(index) | Input::LocalArgument(index), name)) => {
                error.with_argument(index, Some(name))
            }
            _ => error,
        })
    }

    /// The memory that starts nearest below an address, and the element of it.
    fn memory_at(&self, address: u64) -> Option<(&'a Memory, u64)> {
        let (launch, is_local) = (self.launch, self.local.contains(&address));
        let offset = if is_local { address - self.local.start } else { address };
        let memories = launch.kernel.plan.memories.iter();
        let memories = memories
            .filter(|it| matches!(it.start, Input::Local(_) | Input::LocalArgument(_)) == is_local);
        let (memory, bytes) = memories
            .filter_map(|it| Some((it, offset.checked_sub(launch.word(it.start))?)))
            .min_by_key(|it| it.1)?;
        Some((memory, bytes / memory.element_size as u64))
    }
}

/// Notes an access, and gives one that it races with, and whether that was a write.
fn visit(
    cell: &mut Cell,
    order: &Order,
    now: Trace,
    written: Option<u32>,
) -> Option<(Trace, bool)> {
    let is_apart = |earlier: &Trace| !order.is_before(earlier, &now);
    let races = |earlier: &Trace| !earlier.manner.goes_with(now.manner) && is_apart(earlier);
    // Writes of one value have one outcome, in any order.
    let is_repeat = written == Some(cell.value) && !now.manner.is_atomic();
    let mut writes =
        cell.write.filter(|_| !is_repeat).into_iter().chain(cell.updates.into_iter().flatten());
    let mut reads = cell.reads.into_iter().flatten().filter(|_| written.is_some());
    let rival =
        writes.find(races).map(|it| (it, true)).or_else(|| Some((reads.find(races)?, false)));
    let joined = |[latest, other]: [Option<Trace>; 2]| {
        let from_other_group = other.filter(|it| it.group != now.group && is_apart(it));
        [Some(now), from_other_group.or(latest.filter(is_apart)).or(other)]
    };
    match written {
        None => cell.reads = joined(cell.reads),
        Some(_) if now.manner.is_atomic() => cell.updates = joined(cell.updates),
        Some(value) => (cell.write, cell.value, cell.updates) = (Some(now), value, [None; 2]),
    }
    rival
}
