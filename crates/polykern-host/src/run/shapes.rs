//! Arithmetic by the shapes of its operands: worked out once where it can be, and else lane by lane.

use polykern_core::machine::{Number, Operator};

use super::Machine;
use super::branches::decided;
use crate::lanes::{Column, Lane, splat, with_vectors};
use crate::mask::Ones;
use crate::plan::{Action, SCRATCH, Slot, Step};
use crate::register::{Affine, BLOCK, BLOCKS, Register, Shape};

/// An operand's lanes as 64 bits each, for what is not worth a loop for each type.
#[derive(Clone, Copy)]
pub(super) struct Words {
    register: Register,
    is_wide: bool,
}

impl Words {
    #[inline(always)]
    pub(super) fn at(&self, lane: usize) -> u64 {
        let Register { affine, shape, lanes } = self.register;
        // SAFETY: a varying register has room for every lane of a batch, and callers ask for no other.
        unsafe {
            match (shape, self.is_wide) {
                (Shape::Varying, true) => *lanes.cast::<u64>().add(lane),
                (Shape::Varying, false) => (*lanes.cast::<u32>().add(lane)).into(),
                _ => affine.base,
            }
        }
    }

    pub(super) fn is_uniform(&self) -> bool {
        self.register.shape == Shape::Uniform
    }
}

/// Fills some blocks of a register, each from its first value on by equal steps.
#[inline(always)]
fn ramps<T: Lane>(out: *mut [T; BLOCK], step: u64, blocks: u64, first: impl Fn(usize) -> u64) {
    let ramp: [T; BLOCK] = std::array::from_fn(|lane| T::from_word(step.wrapping_mul(lane as u64)));
    for block in Ones(blocks) {
        let (first, mut values) = (first(block), ramp);
        values.iter_mut().for_each(|it| *it = T::from_word(it.to_word().wrapping_add(first)));
        // SAFETY: a register has room for the batch.
        unsafe { *out.add(block) = values };
    }
}

impl Machine<'_> {
    /// The result of a step on integers, if it is affine.
    #[inline(always)]
    pub(super) fn affine_result(&self, step: &Step) -> Option<Affine> {
        let (a, b) = (self.register(step.operands[0]), self.register(step.operands[1]));
        let (left, right, last) = (a.as_affine()?, b.as_affine()?, self.batch.last);
        match step.action {
            Action::Add => Some(left.plus(right)),
            Action::Subtract => Some(left.minus(right)),
            Action::Multiply if a.shape == Shape::Uniform => Some(right.times(left.base)),
            Action::Multiply => Some(left.times(b.as_uniform()?)),
            Action::ShiftLeft => {
                Some(left.times(1 << (b.as_uniform()? & if step.is_wide { 63 } else { 31 })))
            }
            Action::Resize if !step.is_wide => Some(left),
            Action::Resize => self.extended(a, step.number),
            Action::Index => {
                let scale = self.register(step.operands[2]).affine.base;
                Some(left.plus(self.extended(b, step.number)?.times(scale)))
            }
            _ if a.shape == Shape::Uniform && b.shape == Shape::Uniform => None,
            Action::Ranged(operator) => {
                let (a, b) = (a.bounded(step.number, last)?, b.bounded(step.number, last)?);
                if operator.is_test() {
                    let difference = a.affine.minus(b.affine).within(last);
                    return decided(operator, &difference).map(|it| Affine::uniform(it.into()));
                }
                // All of a batch may lie in one row of a matrix, or in one sub-group.
                let divisor = match operator {
                    _ if !b.affine.is_uniform() || a.lowest < 0 || b.lowest < 0 => return None,
                    Operator::Divide | Operator::Remainder => b.lowest,
                    Operator::ShiftRight if b.lowest < 32 => 1 << b.lowest,
                    Operator::And if (b.lowest + 1).count_ones() == 1 => b.lowest + 1,
                    _ => return None,
                };
                let quotient = a
                    .lowest
                    .checked_div(divisor)
                    .filter(|it| a.highest - it * divisor < divisor)?;
                Some(match operator {
                    Operator::Divide | Operator::ShiftRight => Affine::uniform(quotient as u64),
                    _ => a.affine.minus(Affine::uniform((quotient * divisor) as u64)),
                })
            }
            _ => None,
        }
    }

    /// An integer as 64 bits, if those are affine.
    #[inline(always)]
    pub(super) fn extended(&self, register: &Register, number: Number) -> Option<Affine> {
        match (register.as_uniform(), number) {
            (_, Number::I64 | Number::U64) => register.as_affine(),
            (Some(bits), Number::I32) => Some(Affine::uniform(bits as i32 as u64)),
            (Some(bits), _) => Some(Affine::uniform((bits as u32).into())),
            (None, _) => register.bounded(number, self.batch.last).map(|it| it.affine),
        }
    }

    #[inline(always)]
    pub(super) fn each_lane(&mut self, step: &Step, result: Slot, mut operands: [Slot; 3]) {
        for (at, operand) in operands.iter_mut().enumerate() {
            if self.register(*operand).shape == Shape::Affine {
                *operand = self.spread_out(step, at);
            }
        }
        let first = self.registers.as_mut_ptr();
        let register = |slot: Slot| first.wrapping_add(slot as usize);
        let operands = [register(operands[0]), register(operands[1]), register(operands[2])];
        // SAFETY: a plan's slots are the machine's, and share only what has one width.
        unsafe {
            (step.each_lane)(
                register(result),
                &operands.map(|it| it.cast_const()),
                self.active.blocks,
            )
        }
    }

    /// The slot of an operand's value, which is there uniform or varying.
    pub(super) fn spread_out(&mut self, step: &Step, operand: usize) -> Slot {
        let (slot, is_wide) = step.all_operands[operand];
        if self.register(slot).shape != Shape::Affine {
            return slot;
        }
        let scratch = SCRATCH + operand.min(5) as Slot;
        self.spread(self.register(slot).affine, is_wide, scratch, self.active.blocks);
        scratch
    }

    pub(super) fn words(&mut self, step: &Step, operand: usize) -> Words {
        let slot = self.spread_out(step, operand);
        Words { register: *self.register(slot), is_wide: step.all_operands[operand].1 }
    }

    /// Sets the lanes of a register in some blocks.
    pub(super) fn spread(&mut self, value: Affine, is_wide: bool, to: Slot, blocks: u64) {
        let (out, layout, step) = (self.varying::<u8>(to), self.layout, value.steps[0]);
        with_vectors(
            #[inline(always)]
            move || {
                if is_wide {
                    return ramps::<u64>(out.cast(), step, blocks, |block| {
                        value.at(layout.point(BLOCK * block))
                    });
                }
                let mut firsts = [0; BLOCKS];
                layout.at_corners(value, blocks, &mut firsts);
                ramps::<u32>(out.cast(), step, blocks, |block| firsts[block] as u64);
            },
        );
    }

    #[inline(always)]
    pub(super) fn copy(&mut self, step: &Step, to: Slot, from: Slot, is_spent: bool) {
        let source = *self.register(from);
        if source.shape != Shape::Varying {
            let to = self.register_mut(to);
            (to.affine, to.shape) = (source.affine, source.shape);
        } else if is_spent {
            self.registers.swap(to as usize, from as usize);
        } else if to != from {
            let (size, blocks) =
                (if step.is_wide { 8 * BLOCK } else { 4 * BLOCK }, self.active.blocks);
            let (start, end) =
                (blocks.trailing_zeros() as usize * size, (blocks.ilog2() as usize + 1) * size);
            // SAFETY: both registers have room for the batch.
            unsafe {
                source
                    .lanes
                    .add(start)
                    .copy_to_nonoverlapping(self.varying::<u8>(to).add(start), end - start)
            };
        }
    }

    /// Copies to the active lanes of a step's result, and leaves the others.
    pub(super) fn blend(&mut self, step: &Step, mut from: Slot) {
        let (old, new) = (self.register(step.result).as_affine(), self.register(from).as_affine());
        match old {
            Some(_) if old == new => return,
            Some(old) => self.spread(old, step.is_wide, step.result, self.present.blocks),
            None => {}
        }
        if let Some(new) = new.filter(|it| !it.is_uniform()) {
            from = SCRATCH;
            self.spread(new, step.is_wide, from, self.active.blocks);
        }
        if step.is_wide {
            self.blend_as::<u64>(step.result, from)
        } else {
            self.blend_as::<u32>(step.result, from)
        }
    }

    fn blend_as<T: Lane>(&mut self, to: Slot, from: Slot) {
        let (out, source, active) =
            (self.varying::<[T; BLOCK]>(to), self.register(from), &self.active);
        with_vectors(
            #[inline(always)]
            move || {
                let same = splat(source);
                let source = Column::<T>::new(source, &same);
                for block in Ones(active.blocks) {
                    // SAFETY: both registers have room for the batch.
                    let (mut values, new) = unsafe { (*out.add(block), source.block(block)) };
                    let bits = u32::from(active.lanes[block]);
                    for lane in 0..BLOCK {
                        let keep = u64::from(bits & (1 << lane) == 0).wrapping_neg();
                        values[lane] = T::from_word(
                            values[lane].to_word() & keep | new[lane].to_word() & !keep,
                        );
                    }
                    // SAFETY: as above.
                    unsafe { *out.add(block) = values };
                }
            },
        );
    }

    #[inline(always)]
    pub(super) fn select(&mut self, step: &Step, result: Slot) {
        let [test, yes, no] = step.operands;
        match self.register(test).as_uniform() {
            Some(bits) => self.copy(step, result, if bits as u32 != 0 { yes } else { no }, false),
            None => self.each_lane(step, result, step.operands),
        }
    }

    pub(super) fn each_active_lane(
        &mut self,
        step: &Step,
        result: Slot,
        function: fn(f64, f64) -> f64,
    ) {
        let (x, y) = (self.words(step, 0), self.words(step, step.all_operands.len() - 1));
        self.fill(step, result, x.is_uniform() && y.is_uniform(), &mut |lane| match step.is_wide {
            true => function(f64::from_word(x.at(lane)), f64::from_word(y.at(lane))).to_word(),
            false => {
                (function(f32::from_word(x.at(lane)).into(), f32::from_word(y.at(lane)).into())
                    as f32)
                    .to_word()
            }
        });
    }

    /// Sets the active lanes of a result, in their order.
    #[inline(always)]
    pub(super) fn fill(
        &mut self,
        step: &Step,
        result: Slot,
        is_uniform: bool,
        value: &mut impl FnMut(usize) -> u64,
    ) {
        if is_uniform {
            let bits = value(self.active.first());
            return self.register_mut(result).set_uniform(bits);
        }
        let (out, is_wide) = (self.varying::<u32>(result), step.is_wide);
        for lane in self.active_lanes.of(&self.active).iter().map(|&it| usize::from(it)) {
            let bits = value(lane);
            // SAFETY: the register has room for the batch.
            unsafe {
                if is_wide {
                    *out.cast::<u64>().add(lane) = bits
                } else {
                    *out.add(lane) = bits as u32
                }
            };
        }
    }
}
