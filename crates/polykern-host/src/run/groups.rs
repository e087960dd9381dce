//! Votes and shuffles.

use super::Machine;
use crate::layout::SUB_GROUP;
use crate::mask::{Mask, Ones, bits_of};
use crate::plan::{SCRATCH, Slot, Step};
use crate::register::{BLOCK, Shape};

impl Machine<'_> {
    /// The active lanes in which the operand is not zero.
    fn votes(&mut self, step: &Step) -> Mask {
        let slot = self.spread_out(step, 0);
        let (register, mut votes) = (self.register(slot), Mask::EMPTY);
        for block in Ones(self.active.blocks) {
            let bits = match register.as_uniform() {
                Some(bits) => u16::from(bits as u32 != 0).wrapping_neg(),
                // SAFETY: the register has room for the batch.
                None => bits_of(unsafe { &*register.lanes.cast::<[u32; BLOCK]>().add(block) }),
            };
            votes.add(block, bits & self.active.lanes[block]);
        }
        votes
    }

    fn fill_blocks(&mut self, result: Slot, value: impl Fn(usize) -> u32) {
        let first = value(self.active.first() / BLOCK);
        if Ones(self.active.blocks).all(|block| value(block) == first) {
            return self.register_mut(result).set_uniform(first.into());
        }
        let out = self.varying::<[u32; BLOCK]>(result);
        // SAFETY: the register has room for the batch.
        Ones(self.active.blocks)
            .for_each(|block| unsafe { *out.add(block) = [value(block); BLOCK] });
    }

    pub(super) fn any(&mut self, step: &Step, result: Slot) {
        let (votes, count) = (self.votes(step), self.layout.group_lanes / BLOCK);
        if count == 0 {
            return self.fill(step, result, false, &mut |lane| votes.has(lane).into());
        }
        self.fill_blocks(result, |block| {
            u32::from(votes.blocks >> (block / count * count) << (64 - count) != 0)
        });
    }

    pub(super) fn ballot(&mut self, step: &Step, result: Slot) {
        let Mask { lanes, .. } = self.votes(step);
        self.fill_blocks(result, |block| {
            u32::from(lanes[block & !1]) | u32::from(lanes[block | 1]) << BLOCK
        });
    }

    pub(super) fn shuffle(&mut self, step: &Step, is_xor: bool, result: Slot) {
        const SHUFFLED: Slot = SCRATCH + 2;

        let source = *self.register(step.operands[0]);
        if let Some(bits) = source.as_uniform() {
            return self.register_mut(result).set_uniform(bits);
        } else if source.shape == Shape::Affine {
            self.spread(source.affine, step.is_wide, SCRATCH, self.present.blocks);
        }
        let (values, by, last) =
            (self.words(step, 0), self.words(step, 1), self.layout.lanes() - 1);
        self.fill(step, SHUFFLED, false, &mut |lane| {
            let start = if is_xor { lane } else { lane / SUB_GROUP * SUB_GROUP };
            values.at((start ^ (by.at(lane) as usize % SUB_GROUP)).min(last))
        });
        self.copy(step, result, SHUFFLED, true);
    }
}
