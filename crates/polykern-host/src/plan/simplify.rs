//! Takes out the copies, the jumps and the unread results that inlining has left.

use std::collections::HashSet;

use polykern_core::machine::{Instruction, Operation, Register, Routine};

use super::flow::{Flow, falls_through, input_marks, target};

pub(super) fn simplify(routine: &mut Routine) {
    // A function's result is written once only after its first zero is gone.
    for _ in 0..2 {
        drop_idle_jumps(&mut routine.instructions);
        read_through_copies(routine);
        drop_unread(routine);
    }
    drop_idle_jumps(&mut routine.instructions);
    let mut is_read = vec![false; routine.is_wide.len()];
    let operands = routine.instructions.iter().flat_map(|it| &it.operands);
    operands.for_each(|&it| is_read[it as usize] = true);
    routine.inputs.retain(|it| is_read[it.0 as usize]);
}

/// Drops what nothing reaches, jumps to the next instruction, and labels that nothing jumps to.
fn drop_idle_jumps(instructions: &mut Vec<Instruction>) {
    let (mut kept, mut targets, mut is_reached) = (Vec::<Instruction>::new(), HashSet::new(), true);
    for instruction in instructions.drain(..) {
        if let Operation::Label(label) = instruction.operation {
            is_reached |= targets.contains(&label);
            let is_label = |it: &&Instruction| matches!(it.operation, Operation::Label(_));
            let end = kept.len() - kept.iter().rev().take_while(is_label).count();
            if end > 0 && target(&kept[end - 1].operation) == Some(label) {
                kept.remove(end - 1);
            }
        }
        if is_reached {
            targets.extend(target(&instruction.operation));
            is_reached = falls_through(&instruction.operation);
            kept.push(instruction);
        }
    }
    targets = kept.iter().filter_map(|it| target(&it.operation)).collect();
    kept.retain(|it| !matches!(it.operation, Operation::Label(label) if !targets.contains(&label)));
    *instructions = kept;
}

/// That a register holds what another did.
#[derive(Clone, Copy)]
struct Copy {
    of: Register,
    /// Where it was made, unless it holds everywhere.
    at: Option<usize>,
}

fn read_through_copies(routine: &mut Routine) {
    let is_input = input_marks(routine);
    let mut writes = Vec::from_iter(is_input.iter().map(|&it| u32::from(it)));
    routine.instructions.iter().filter_map(|it| it.result).for_each(|it| writes[it as usize] += 1);
    let mut copies = vec![None::<Copy>; writes.len()];
    let (mut written_at, mut joined_at) = (vec![0; writes.len()], 0);
    for (at, instruction) in (1..).zip(&mut routine.instructions) {
        for operand in &mut instruction.operands {
            let holds =
                |it: &Copy| it.at.is_none_or(|at| at > joined_at.max(written_at[it.of as usize]));
            *operand = copies[*operand as usize].filter(holds).map_or(*operand, |it| it.of);
        }
        if let Operation::Label(_) = instruction.operation {
            joined_at = at;
        }
        let Some(result) = instruction.result.map(|it| it as usize) else { continue };
        written_at[result] = at;
        copies[result] = match (&instruction.operation, &instruction.operands[..]) {
            // A variable is read rather than its source, which it can then take the place of.
            (Operation::Move, &[of]) if writes[result] == 1 || is_input[of as usize] => {
                let is_lasting = writes[result] == 1 && writes[of as usize] == 1;
                Some(Copy { of, at: (!is_lasting).then_some(at) })
            }
            _ => None,
        };
    }
}

fn drop_unread(routine: &mut Routine) {
    let mut stays = vec![true; routine.instructions.len()];
    Flow::of(routine).walk_back(routine, |at, instruction, is_live| {
        if instruction.result.is_some_and(|it| !is_live(it)) {
            instruction.result = None;
            stays[at] = matches!(instruction.operation, Operation::Atomic(..));
        }
        stays[at]
    });
    let mut stays = stays.into_iter();
    routine.instructions.retain(|_| stays.next() == Some(true));
}
