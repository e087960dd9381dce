//! A kernel's instructions, made ready to run: simplified, with slots for their registers, and each
//! with the loop that does its work.

mod allocate;
mod flow;
mod simplify;
mod step;

use polykern_core::machine::{Access, Input, Instruction, Memory, Operation, Query, Routine};
use polykern_core::{Place, Result};

use self::allocate::{Allocation, allocate};
pub(crate) use self::step::{Action, Step, Team};

/// An index among a machine's registers. The first few have fixed jobs.
pub(crate) type Slot = u32;

/// Always zero.
pub(crate) const ZERO: Slot = 0;
/// Takes a result of which only the active lanes are to be kept.
pub(crate) const SPARE: Slot = 1;
/// Six, to spread operands out in.
pub(crate) const SCRATCH: Slot = 2;
/// Four, for the pixels that were read last.
pub(crate) const CHANNELS: Slot = 8;
const FIRST_FREE: Slot = 12;

#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) steps: Vec<Step>,
    /// The slots ahead of the inputs.
    pub(crate) slots: Slot,
    pub(crate) inputs: Vec<Input>,
    pub(crate) habits: Habits,
    pub(crate) memories: Vec<Memory>,
    pub(crate) places: Vec<Place>,
    pub(crate) local_bytes: usize,
    pub(crate) private_bytes: usize,
    pub(crate) column_bytes: usize,
}

/// What limits which work items can run together.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Habits {
    /// Those of a group meet, or share memory.
    pub(crate) cooperates: bool,
    pub(crate) asks_for_group: bool,
    pub(crate) has_sub_groups: bool,
    pub(crate) has_loops: bool,
    /// A loop may be waiting for another group.
    pub(crate) may_wait: bool,
}

impl Plan {
    pub(crate) fn new(mut routine: Routine) -> Result<Self> {
        simplify::simplify(&mut routine);
        let habits = Habits::of(&routine);
        let Allocation { mut slots, slot_count, labels, kept_until, is_spent } =
            allocate(&mut routine);
        slots.iter_mut().for_each(|slot| *slot += FIRST_FREE);
        for (slot, (register, _)) in (FIRST_FREE + slot_count..).zip(&routine.inputs) {
            slots[*register as usize] = slot;
        }

        let slot_of = |register: u32| slots[register as usize];
        let is_needed = |it: &Instruction| match it.operation {
            Operation::Label(_) => false,
            Operation::Move => it.result.map(slot_of) != Some(slot_of(it.operands[0])),
            _ => true,
        };
        let advance =
            |count: &mut u32, it| Some(std::mem::replace(count, *count + u32::from(is_needed(it))));
        let positions = Vec::from_iter(routine.instructions.iter().scan(0, advance));

        let (mut steps, mut last_poll) = (Vec::new(), None);
        for (at, instruction) in
            routine.instructions.iter().enumerate().filter(|it| is_needed(it.1))
        {
            let to = flow::target(&instruction.operation).map(|to| positions[labels[to as usize]]);
            let operand = |&it: &u32| (slot_of(it), routine.is_wide[it as usize]);
            let (result, operands) = (
                instruction.result.iter().map(operand).next(),
                instruction.operands.iter().map(operand),
            );
            let mut step =
                Step::new(instruction, result, operands.collect(), to.unwrap_or(0), is_spent[at])?;
            step.kept_until = kept_until[at].map_or(0, |label| positions[label]);
            last_poll = polled(instruction).map(|_| positions[at]).or(last_poll);
            if let Action::Jump(to) = step.action
                && last_poll >= Some(to)
            {
                step.action = Action::Poll(to);
            }
            steps.push(step);
        }
        let Routine { inputs, memories, places, local_bytes, private_bytes, column_bytes, .. } =
            routine;
        let (slots, inputs) =
            (FIRST_FREE + slot_count, inputs.into_iter().map(|it| it.1).collect());
        Ok(Self {
            steps,
            slots,
            inputs,
            habits,
            memories,
            places,
            local_bytes,
            private_bytes,
            column_bytes,
        })
    }
}

/// The access of an instruction that reads what other work items may be changing.
fn polled(instruction: &Instruction) -> Option<Access> {
    match instruction.operation {
        Operation::Load(access) if access.is_volatile => Some(access),
        Operation::Atomic(access, ..) if instruction.result.is_some() => Some(access),
        _ => None,
    }
}

impl Habits {
    fn of(routine: &Routine) -> Self {
        let (mut habits, mut loops) = (Self::default(), Vec::new());
        for instruction in routine.instructions.iter().rev() {
            match instruction.operation {
                Operation::Repeat(start) => {
                    habits.has_loops = true;
                    loops.push(start);
                }
                Operation::Label(label) => _ = loops.pop_if(|start| *start == label),
                Operation::Barrier | Operation::Any => habits.cooperates = true,
                Operation::Ballot | Operation::Shuffle { .. } | Operation::SubGroupBarrier => {
                    habits.has_sub_groups = true
                }
                _ if loops.is_empty() => {}
                _ => habits.may_wait |= polled(instruction).is_some_and(|it| !it.is_local),
            }
        }
        habits.cooperates |= habits.has_sub_groups;
        for (_, input) in &routine.inputs {
            habits.cooperates |= matches!(input, Input::Local(_) | Input::LocalArgument(_));
            habits.asks_for_group |=
                matches!(input, Input::Query(Query::LocalId | Query::GroupId, _));
        }
        habits
    }
}
