//! Steps on images, and `printf`.

use std::io::Write;

use polykern_core::machine::Number;

use super::Machine;
use crate::images::{Fact, Image, Sampler};
use crate::mask::Ones;
use crate::plan::{CHANNELS, SCRATCH, Slot, Step, ZERO};
use crate::printf;
use crate::register::{BLOCK, Shape};

impl<'a> Machine<'a> {
    /// An operand that is the same for all the active work items, as the language has it.
    fn object(&mut self, step: &Step, operand: usize) -> u64 {
        self.words(step, operand).at(self.active.first())
    }

    /// # Safety
    ///
    /// The first operand is the address of an image.
    unsafe fn image(&mut self, step: &Step) -> &'a Image {
        // SAFETY: passed on to the caller.
        unsafe { &*(self.object(step, 0) as *const Image) }
    }

    /// The lanes of some operands of 32 bits, each spread out. Those that it lacks are zero.
    fn columns<const N: usize>(
        &mut self,
        step: &Step,
        first: usize,
        scratch: Slot,
    ) -> [*const [u32; BLOCK]; N] {
        std::array::from_fn(|at| {
            let (slot, scratch) =
                (step.all_operands.get(first + at).map_or(ZERO, |it| it.0), scratch + at as Slot);
            let register = *self.register(slot);
            if register.shape == Shape::Varying {
                return register.lanes.cast_const().cast();
            }
            self.spread(register.affine, false, scratch, self.active.blocks);
            self.register(scratch).lanes.cast_const().cast()
        })
    }

    /// # Safety
    ///
    /// As for [`image`](Self::image).
    pub(super) unsafe fn read_image(&mut self, step: &Step) {
        // SAFETY: passed on to the caller. The registers have room for the batch.
        unsafe {
            let (image, sampler) =
                (self.image(step), Sampler::from_bits(self.object(step, 1) as u32));
            let position = self.columns::<3>(step, 2, SCRATCH);
            let out = [0, 1, 2, 3].map(|channel| self.varying::<[u32; BLOCK]>(CHANNELS + channel));
            let mut colors = [[0; BLOCK]; 4];
            for block in Ones(self.active.blocks) {
                image.read(
                    sampler,
                    position.map(|it| &*it.add(block)),
                    step.number.is_float(),
                    &mut colors,
                );
                out.into_iter().zip(&colors).for_each(|(out, colors)| *out.add(block) = *colors);
            }
        }
    }

    /// # Safety
    ///
    /// As for [`image`](Self::image).
    pub(super) unsafe fn write_image(&mut self, step: &Step) {
        // SAFETY: passed on to the caller. The registers have room for the batch.
        unsafe {
            let image = self.image(step);
            let (color, position) =
                (self.columns::<4>(step, 1, CHANNELS), self.columns::<3>(step, 5, SCRATCH));
            for block in Ones(self.active.blocks) {
                let lanes = self.active.lanes[block];
                image.write(
                    position.map(|it| &*it.add(block)),
                    color.map(|it| &*it.add(block)),
                    lanes,
                );
            }
        }
    }

    /// # Safety
    ///
    /// As for [`image`](Self::image).
    pub(super) unsafe fn image_fact(&mut self, step: &Step, fact: Fact, result: Slot) {
        // SAFETY: passed on to the caller.
        let value = unsafe { self.image(step) }.fact(fact);
        self.register_mut(result).set_uniform(value);
    }

    /// # Safety
    ///
    /// The operand of each `%s` is the address of a string.
    pub(super) unsafe fn print(&mut self, step: &Step, format: &[u8], numbers: &[Number]) {
        let (lanes, mut text) = (self.active_lanes.of(&self.active).to_vec(), Vec::new());
        let mut arguments = vec![Vec::new(); lanes.len()];
        for (operand, &number) in numbers.iter().enumerate() {
            let words = self.words(step, operand);
            arguments
                .iter_mut()
                .zip(&lanes)
                .for_each(|(own, &lane)| own.push((number, words.at(lane.into()))));
        }
        // SAFETY: passed on to the caller.
        arguments.iter().for_each(|own| unsafe { printf::format(&mut text, format, own) });
        let mut out = std::io::stdout().lock();
        // A kernel has no way to hear that its output is closed.
        _ = out.write_all(&text).and_then(|()| out.flush());
    }
}
