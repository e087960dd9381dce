//! Work items that part ways, and meet again.

use polykern_core::machine::{Number, Operator};

use super::Machine;
use crate::lanes::with_vectors;
use crate::mask::{Mask, Ones, bits_of};
use crate::plan::{SPARE, Step};
use crate::register::{BLOCK, BLOCKS, Bounded, Shape};

/// The outcome of comparing a difference with zero, if its range leaves only one.
#[inline(always)]
pub(super) fn decided(test: Operator, &Bounded { lowest, highest, .. }: &Bounded) -> Option<bool> {
    let (is_zero, is_not_zero) = (lowest == 0 && highest == 0, lowest > 0 || highest < 0);
    let (always, never) = match test {
        Operator::Less => (highest < 0, lowest >= 0),
        Operator::LessOrEqual => (highest <= 0, lowest > 0),
        Operator::Equal => (is_zero, is_not_zero),
        _ => (is_not_zero, is_zero),
    };
    (always || never).then_some(always)
}

/// The lanes of each block in which `first + slope * lane` is below a limit, for a slope from -1 to 1.
#[inline(always)]
fn lanes_below(limit: i32, firsts: &[i32; BLOCKS], slope: i32) -> [u16; BLOCKS] {
    let (mut lanes, flip) = ([0; BLOCKS], if slope < 0 { u16::MAX } else { 0 });
    let (scale, shift) = [(1, 1), (-(BLOCK as i32), 0), (-1, 0)][(slope + 1) as usize];
    for (lanes, first) in lanes.iter_mut().zip(firsts) {
        let count = first
            .wrapping_sub(limit)
            .wrapping_add(shift)
            .clamp(-(BLOCK as i32), BLOCK as i32)
            .wrapping_mul(scale);
        *lanes =
            1u32.wrapping_shl(count.clamp(0, BLOCK as i32) as u32).wrapping_sub(1) as u16 ^ flip;
    }
    lanes
}

impl Machine<'_> {
    /// Forgets the work items that were under way.
    pub(super) fn go_on_with(&mut self, lanes: Mask) {
        self.active = lanes;
        self.waiting.clear();
        self.regroup();
    }

    /// Follows each change in which work items are active, waiting or stalled.
    #[inline(always)]
    pub(super) fn regroup(&mut self) {
        self.active_lanes.clear();
        self.next_wait = self.waiting.last().map_or(u32::MAX, |it| it.0);
        self.others_from = if self.stalls.has_any() { 0 } else { self.next_wait };
    }

    /// The work items that wait nearest become active too.
    pub(super) fn join(&mut self) {
        if let Some((_, mask)) = self.waiting.last() {
            self.active.join(mask);
        }
        self.waiting.pop();
        self.regroup();
    }

    fn send_ahead(&mut self, step: &Step, leaving: &Mask, to: u32) {
        let place = self.waiting.partition_point(|it| it.0 > to);
        match self.waiting.get_mut(place).filter(|it| it.0 == to) {
            Some((_, others)) => others.join(leaving),
            None => self.waiting.insert(place, (to, *leaving)),
        }
        self.regroup();
        self.watcher.iter_mut().for_each(|watcher| watcher.part(step.place, leaving, &self.active));
    }

    /// Sends all the active work items to a step, and gives the step to go on with.
    #[inline(always)]
    pub(super) fn jump(&mut self, step: &Step, to: u32) -> u32 {
        if to <= self.next_wait {
            return to;
        }
        let leaving = std::mem::replace(&mut self.active, Mask::EMPTY);
        self.send_ahead(step, &leaving, to);
        self.next_wait
    }

    /// Gives the step to go on with, unless that is the next.
    #[inline(always)]
    pub(super) fn branch(
        &mut self,
        step: &Step,
        test: Operator,
        outcome: bool,
        to: u32,
    ) -> Option<u32> {
        let (a, b) = (self.register(step.operands[0]), self.register(step.operands[1]));
        let all_leave = if a.shape == Shape::Uniform && b.shape == Shape::Uniform {
            let (a, b) = (a.affine.base, b.affine.base);
            outcome
                == match (test, step.number) {
                    // The tests of most loops.
                    (Operator::Less, Number::I32) => (a as i32) < b as i32,
                    (Operator::Less, Number::U32) => (a as u32) < b as u32,
                    _ => {
                        self.each_lane(step, SPARE, step.operands);
                        self.register(SPARE).affine.base != 0
                    }
                }
        } else {
            self.divide(step, test, outcome, to)
        };
        all_leave.then(|| self.jump(step, to))
    }

    /// Sends those ahead whose test has the outcome, unless that is all of them, which it tells.
    fn divide(&mut self, step: &Step, test: Operator, outcome: bool, to: u32) -> bool {
        let (last, layout, blocks) = (self.batch.last, self.layout, self.active.blocks);
        let operand = |at: usize| self.register(step.operands[at]).bounded(step.number, last);
        let difference =
            operand(0).and_then(|a| Some(a.affine.minus(operand(1)?.affine).within(last)));
        if let Some(holds) = difference.and_then(|it| decided(test, &it)) {
            return holds == outcome;
        }
        // It is zero somewhere, so it is small everywhere if it is near its base.
        let difference = difference.map(|it| it.affine).filter(|it| layout.is_near(&it.times(4)));
        let difference = difference.filter(|it| (it.steps[0] as i64).abs() <= 1);
        if difference.is_none() {
            self.each_lane(step, SPARE, step.operands);
        }
        let (truths, active) = (self.register(SPARE).lanes.cast::<[u32; BLOCK]>(), &self.active);
        let [leaving, staying] = with_vectors(
            #[inline(always)]
            move || {
                let (mut holds, mut firsts) = ([0; BLOCKS], [0; BLOCKS]);
                let Some(difference) = difference else {
                    for block in Ones(blocks) {
                        // SAFETY: the register has room for the batch.
                        holds[block] = bits_of(unsafe { &*truths.add(block) });
                    }
                    return active.split(&holds, outcome);
                };
                layout.at_corners(difference, blocks, &mut firsts);
                let slope = difference.steps[0] as i32;
                holds = lanes_below(i32::from(test != Operator::Less), &firsts, slope);
                if matches!(test, Operator::Equal | Operator::NotEqual) {
                    holds
                        .iter_mut()
                        .zip(lanes_below(0, &firsts, slope))
                        .for_each(|(it, less)| *it ^= less);
                }
                active.split(&holds, outcome != (test == Operator::NotEqual))
            },
        );
        if leaving.blocks != 0 && staying.blocks != 0 {
            self.active = staying;
            self.send_ahead(step, &leaving, to);
        }
        staying.blocks == 0
    }
}
