//! Work items that part ways, and meet again.

use polykern_core::machine::Operator;

use super::Machine;
use crate::mask::{Mask, Ones, bits_of};
use crate::plan::{SPARE, Step};
use crate::register::{BLOCK, Bounded, Shape};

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

/// The lanes of a block in which `first + step * lane` is negative, for a step from -1 to 1.
#[inline(always)]
fn negative_lanes(first: i64, step: i64) -> u16 {
    let below = |count: i64| ((1u32 << count.clamp(0, BLOCK as i64)) - 1) as u16;
    match step {
        0 => (first >> 63) as u16,
        1 => below(-first),
        _ => !below(first + 1),
    }
}

impl Machine<'_> {
    /// The work items that wait nearest become active too.
    pub(super) fn join(&mut self) {
        if let Some((_, mask)) = self.waiting.last() {
            self.active.join(mask);
        }
        self.waiting.pop();
        self.next_wait = self.waiting.last().map_or(u32::MAX, |it| it.0);
        self.active_lanes.clear();
    }

    fn send_ahead(&mut self, step: &Step, leaving: &Mask, to: u32) {
        let place = self.waiting.partition_point(|it| it.0 > to);
        match self.waiting.get_mut(place).filter(|it| it.0 == to) {
            Some((_, others)) => others.join(leaving),
            None => self.waiting.insert(place, (to, *leaving)),
        }
        self.next_wait = self.next_wait.min(to);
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
            self.each_lane(step, SPARE, step.operands);
            (self.register(SPARE).affine.base != 0) == outcome
        } else {
            self.divide(step, test, outcome, to)
        };
        all_leave.then(|| self.jump(step, to))
    }

    /// Sends those ahead whose test has the outcome, unless that is all of them, which it tells.
    fn divide(&mut self, step: &Step, test: Operator, outcome: bool, to: u32) -> bool {
        let (last, corners) = (self.batch.last, &self.layout.corners);
        let operand = |at: usize| self.register(step.operands[at]).bounded(step.number, last);
        let difference =
            operand(0).and_then(|a| Some(a.affine.minus(operand(1)?.affine).within(last)));
        if let Some(holds) = difference.and_then(|it| decided(test, &it)) {
            return holds == outcome;
        }
        match difference.map(|it| (it.affine, it.affine.steps[0] as i64)) {
            Some((difference, slope @ -1..=1)) => self.divide_by(step, outcome, to, |block| {
                let first = difference.at(corners[block]) as i64;
                let (less, at_most) =
                    (negative_lanes(first, slope), negative_lanes(first - 1, slope));
                match test {
                    Operator::Less => less,
                    Operator::LessOrEqual => at_most,
                    Operator::Equal => less ^ at_most,
                    _ => !(less ^ at_most),
                }
            }),
            _ => {
                self.each_lane(step, SPARE, step.operands);
                let truths = self.register(SPARE).lanes.cast::<[u32; BLOCK]>();
                // SAFETY: the register has room for the batch.
                self.divide_by(step, outcome, to, |block| bits_of(unsafe { &*truths.add(block) }))
            }
        }
    }

    #[inline(always)]
    fn divide_by(
        &mut self,
        step: &Step,
        outcome: bool,
        to: u32,
        holds: impl Fn(usize) -> u16,
    ) -> bool {
        let (mut leaving, mut staying, flip) =
            (Mask::EMPTY, Mask::EMPTY, if outcome { 0 } else { u16::MAX });
        for block in Ones(self.active.blocks) {
            let (lanes, goes) = (self.active.lanes[block], holds(block) ^ flip);
            leaving.add(block, lanes & goes);
            staying.add(block, lanes & !goes);
        }
        if leaving.blocks != 0 && staying.blocks != 0 {
            self.active = staying;
            self.active_lanes.clear();
            self.send_ahead(step, &leaving, to);
        }
        staying.blocks == 0
    }
}
