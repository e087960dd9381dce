//! A kernel's basic blocks, and which registers are live in each.

use std::ops::Range;

use polykern_core::machine::{Instruction, Label, Operation, Register, Routine};

pub(super) struct Flow {
    pub(super) blocks: Vec<Block>,
    /// The position of each label.
    pub(super) labels: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Block {
    pub(super) range: Range<usize>,
    /// Those whose value at its start may be read, but for inputs.
    pub(super) live: Vec<Register>,
    successors: Vec<usize>,
}

pub(super) fn target(operation: &Operation) -> Option<Label> {
    match *operation {
        Operation::Jump(to) | Operation::Branch { to, .. } | Operation::Repeat(to) => Some(to),
        _ => None,
    }
}

pub(super) fn falls_through(operation: &Operation) -> bool {
    !matches!(operation, Operation::Jump(_) | Operation::Repeat(_))
}

pub(super) fn input_marks(routine: &Routine) -> Vec<bool> {
    let mut is_input = vec![false; routine.is_wide.len()];
    routine.inputs.iter().for_each(|it| is_input[it.0 as usize] = true);
    is_input
}

impl Flow {
    pub(super) fn of(routine: &Routine) -> Self {
        let mut flow = Self::blocks_of(&routine.instructions);
        flow.find_live(routine);
        flow
    }

    fn blocks_of(instructions: &[Instruction]) -> Self {
        let (mut starts, mut labels) = (vec![0], Vec::new());
        for (at, Instruction { operation, .. }) in instructions.iter().enumerate() {
            if let Operation::Label(label) = *operation {
                labels.resize(labels.len().max(label as usize + 1), 0);
                labels[label as usize] = at;
                starts.push(at);
            }
            starts.extend(target(operation).map(|_| at + 1));
        }
        starts.push(instructions.len());
        starts.dedup();
        let block = |(index, ends): (usize, &[usize])| {
            let last = &instructions[ends[1] - 1].operation;
            let far = target(last).map(|to| starts.partition_point(|&it| it < labels[to as usize]));
            let next = (falls_through(last) && ends[1] < instructions.len()).then_some(index + 1);
            let successors = far.into_iter().chain(next).collect();
            Block { range: ends[0]..ends[1], live: Vec::new(), successors }
        };
        Self { blocks: starts.windows(2).enumerate().map(block).collect(), labels }
    }

    /// Follows each register back from its reads to its writes.
    fn find_live(&mut self, routine: &Routine) {
        let (is_input, mut predecessors) =
            (input_marks(routine), vec![Vec::new(); self.blocks.len()]);
        let (mut mentions, mut mentioned_in) = (Vec::new(), vec![usize::MAX; is_input.len()]);
        for (index, block) in self.blocks.iter().enumerate() {
            block.successors.iter().for_each(|&it| predecessors[it].push(index));
            for instruction in &routine.instructions[block.range.clone()] {
                let reads = instruction.operands.iter().map(|&it| (it, true));
                for (register, is_read) in reads.chain(instruction.result.map(|it| (it, false))) {
                    let latest = &mut mentioned_in[register as usize];
                    if !is_input[register as usize] && std::mem::replace(latest, index) != index {
                        mentions.push((register, is_read, index));
                    }
                }
            }
        }
        mentions.sort_unstable();
        let (mut settled_for, mut pending) = (vec![Register::MAX; self.blocks.len()], Vec::new());
        for mentions in mentions.chunk_by(|a, b| a.0 == b.0) {
            let register = mentions[0].0;
            for &(_, is_read, block) in mentions {
                settled_for[block] = register;
                pending.extend(is_read.then_some(block));
            }
            while let Some(block) = pending.pop() {
                self.blocks[block].live.push(register);
                for &earlier in &predecessors[block] {
                    if std::mem::replace(&mut settled_for[earlier], register) != register {
                        pending.push(earlier);
                    }
                }
            }
        }
    }

    /// Shows `visit` each instruction, from the last, with a test for what is live after it. It
    /// tells whether the instruction stays.
    pub(super) fn walk_back(
        &self,
        routine: &mut Routine,
        mut visit: impl FnMut(usize, &mut Instruction, &dyn Fn(Register) -> bool) -> bool,
    ) {
        let mut live_in = vec![usize::MAX; routine.is_wide.len()];
        for (index, block) in self.blocks.iter().enumerate().rev() {
            let after = block.successors.iter().flat_map(|&it| &self.blocks[it].live);
            after.for_each(|&register| live_in[register as usize] = index);
            for at in block.range.clone().rev() {
                let instruction = &mut routine.instructions[at];
                if visit(at, instruction, &|register| live_in[register as usize] == index) {
                    instruction.result.iter().for_each(|&it| live_in[it as usize] = usize::MAX);
                    instruction.operands.iter().for_each(|&it| live_in[it as usize] = index);
                }
            }
        }
    }
}
