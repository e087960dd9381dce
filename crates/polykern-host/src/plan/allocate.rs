//! Gives registers their slots, as few as may be, so that they stay in the cache.
//!
//! Work items that have jumped ahead wait at a label while the others go on. What is live there must
//! outlast the wait, and a write to it meanwhile must spare their lanes.

use std::ops::Range;

use polykern_core::machine::{Instruction, Operation, Register, Routine};

use super::flow::{Flow, input_marks, target};

pub(super) struct Allocation {
    /// That of each register but the inputs, from zero.
    pub(super) slots: Vec<u32>,
    pub(super) slot_count: u32,
    /// The position of each label.
    pub(super) labels: Vec<usize>,
    /// For each instruction, the last label at which work items may be waiting with its result's old value.
    pub(super) kept_until: Vec<Option<usize>>,
    /// For each instruction, whether it is a move whose source is needed no more.
    pub(super) is_spent: Vec<bool>,
}

pub(super) fn allocate(routine: &mut Routine) -> Allocation {
    let (flow, is_input) = (Flow::of(routine), input_marks(routine));
    let waits = waits(routine, &flow);
    let kept_until = |register: Register, at: usize| {
        let ahead = waits[register as usize].iter().rev().take_while(|it| it.end > at);
        ahead.filter(|it| it.start <= at).map(|it| it.end).next()
    };

    let mut is_spent = vec![false; routine.instructions.len()];
    flow.walk_back(routine, |at, instruction, is_live| {
        if let (Operation::Move, &[from]) = (&instruction.operation, &instruction.operands[..]) {
            is_spent[at] =
                !is_input[from as usize] && !is_live(from) && kept_until(from, at).is_none();
        }
        true
    });
    for at in (1..is_spent.len()).filter(|&at| is_spent[at]) {
        if let [earlier, copy] = &mut routine.instructions[at - 1..=at]
            && earlier.result == Some(copy.operands[0])
        {
            (earlier.result, copy.operands) = (copy.result, Vec::from_iter(copy.result));
        }
    }

    let (slots, slot_count) = share_slots(routine, &lifetimes(routine, &flow, &waits));
    let results = routine.instructions.iter().map(|it| it.result).enumerate();
    let kept_until = results.map(|(at, result)| kept_until(result?, at)).collect();
    Allocation { slots, slot_count, labels: flow.labels, kept_until, is_spent }
}

/// For each register, the stretches over which work items may wait with it, in the order of their ends.
fn waits(routine: &Routine, flow: &Flow) -> Vec<Vec<Range<usize>>> {
    let (mut starts, mut loops) = (vec![usize::MAX; routine.instructions.len()], Vec::new());
    for (at, Instruction { operation, .. }) in routine.instructions.iter().enumerate().rev() {
        loops.pop_if(|it: &mut Range<usize>| it.start > at);
        match target(operation).map(|to| flow.labels[to as usize]) {
            Some(start) if start < at => loops.push(start..at),
            // Those that leave a loop wait through its further turns.
            Some(to) => {
                let start = loops.iter().find(|it| it.end < to).map_or(at, |it| it.start);
                starts[to] = starts[to].min(start);
            }
            None => {}
        }
    }
    let mut waits = vec![Vec::new(); routine.is_wide.len()];
    for block in &flow.blocks {
        let wait = starts[block.range.start]..block.range.start;
        block
            .live
            .iter()
            .filter(|_| !wait.is_empty())
            .for_each(|&it| waits[it as usize].push(wait.clone()));
    }
    waits
}

/// The first and the last position at which each register matters. An input has none.
fn lifetimes(routine: &Routine, flow: &Flow, waits: &[Vec<Range<usize>>]) -> Vec<[usize; 2]> {
    let (is_input, mut lifetimes) = (input_marks(routine), vec![[usize::MAX, 0]; waits.len()]);
    let mut cover = |register: &Register, at: usize| {
        let [first, last] = &mut lifetimes[*register as usize];
        if !is_input[*register as usize] {
            (*first, *last) = (at.min(*first), at.max(*last));
        }
    };
    for (at, instruction) in routine.instructions.iter().enumerate() {
        instruction.operands.iter().chain(&instruction.result).for_each(|it| cover(it, at));
        if let Operation::Repeat(to) = instruction.operation {
            let head = flow.blocks.partition_point(|it| it.range.start < flow.labels[to as usize]);
            flow.blocks[head].live.iter().for_each(|it| cover(it, at));
        }
    }
    for block in &flow.blocks {
        block.live.iter().for_each(|it| cover(it, block.range.start));
    }
    for (register, waits) in (0..).zip(waits) {
        waits.iter().for_each(|wait| cover(&register, wait.start));
    }
    lifetimes
}

/// Only registers of one kind share a slot: by their width, and by whether they hold floats. Inactive
/// lanes keep what was there, and a small integer is a denormal, which some processors take long over.
fn kinds(routine: &Routine) -> Vec<usize> {
    let mut kinds = Vec::from_iter(routine.is_wide.iter().map(|&it| usize::from(it)));
    for Instruction { operation, number, result, operands, .. } in &routine.instructions {
        let gives_float = match *operation {
            Operation::Convert(to) => to.is_float(),
            Operation::Binary(operator) => number.is_float() && !operator.is_test(),
            _ => number.is_float(),
        };
        let operands = operands.iter().skip(usize::from(*operation == Operation::Select));
        let floats =
            operands.filter(|_| number.is_float()).chain(result.iter().filter(|_| gives_float));
        floats.for_each(|&it| kinds[it as usize] |= 2);
    }
    kinds
}

fn share_slots(routine: &Routine, lifetimes: &[[usize; 2]]) -> (Vec<u32>, u32) {
    /// What happens to a register at one position, in this order.
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    enum Event {
        Arrives,
        /// An operand that the result can overwrite, lane by lane.
        Yields,
        IsWritten,
        Leaves,
    }

    let (kinds, mut events) = (kinds(routine), Vec::new());
    for (register, &[first, last]) in (0..).zip(lifetimes).filter(|it| it.1[0] <= it.1[1]) {
        let (opening, closing) = (&routine.instructions[first], &routine.instructions[last]);
        let is_alike = |other: Register| kinds[other as usize] == kinds[register as usize];
        let is_written = opening.result == Some(register) && !opening.operands.contains(&register);
        let yields = closing.result.is_some_and(|it| it != register && is_alike(it));
        events.push((first, if is_written { Event::IsWritten } else { Event::Arrives }, register));
        events.push((last, if yields { Event::Yields } else { Event::Leaves }, register));
    }
    events.sort_unstable();
    let (mut slots, mut free, mut count) =
        (vec![0; lifetimes.len()], <[Vec<u32>; 4]>::default(), 0);
    for (_, event, register) in events {
        let (slot, free) = (&mut slots[register as usize], &mut free[kinds[register as usize]]);
        match event {
            Event::Yields | Event::Leaves => free.push(*slot),
            Event::Arrives | Event::IsWritten => {
                *slot = free.pop().unwrap_or(count);
                count = count.max(*slot + 1);
            }
        }
    }
    (slots, count)
}
