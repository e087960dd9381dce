//! Loads and stores: by whole blocks where the address is affine, and else lane by lane.

use polykern_core::machine::{Access, Format, Number};

use super::Machine;
use crate::lanes::{Column, Lane, splat, with_vectors};
use crate::layout::Layout;
use crate::mask::Ones;
use crate::plan::{SCRATCH, Slot, Step};
use crate::races::Kind;
use crate::register::{Affine, BLOCK, BLOCKS, Shape};

/// `base + index * scale`, with an index for each lane.
#[derive(Clone, Copy)]
pub(super) struct Addresses {
    base: u64,
    scale: u64,
    indices: *const u32,
    is_wide: bool,
    /// Makes a signed index of 32 bits unsigned, which the base makes up for.
    flip: u32,
}

impl Addresses {
    #[inline(always)]
    pub(super) fn at<T>(&self, lane: usize) -> *mut T {
        // SAFETY: the indices are a register's, which has room for the batch.
        let index = unsafe {
            if self.is_wide {
                *self.indices.cast::<u64>().add(lane)
            } else {
                (*self.indices.add(lane) ^ self.flip).into()
            }
        };
        self.base.wrapping_add(index.wrapping_mul(self.scale)) as *mut T
    }
}

/// # Safety
///
/// There is an `M` at the address.
#[inline(always)]
unsafe fn read<M: Lane, R: Lane>(address: u64) -> R {
    // SAFETY: passed on to the caller.
    R::from_word(unsafe { (address as *const M).read_unaligned() }.to_word())
}

/// # Safety
///
/// As for [`read`].
#[inline(always)]
unsafe fn write<M: Lane, R: Lane>(address: u64, value: R) {
    // SAFETY: passed on to the caller.
    unsafe { (address as *mut M).write_unaligned(M::from_word(value.to_word())) }
}

impl Machine<'_> {
    #[inline(always)]
    pub(super) fn affine_address(&self, step: &Step, access: &Access) -> Option<Affine> {
        let (base, index) = (self.register(step.operands[0]), self.register(step.operands[1]));
        let bytes = self.extended(index, step.number)?.times(access.scale.into());
        Some(base.as_affine()?.plus(bytes).plus(Affine::uniform(access.offset)))
    }

    /// Uses the first two scratch registers, and the last two.
    pub(super) fn addresses(&mut self, step: &Step, access: &Access) -> Addresses {
        const SUMS: Slot = SCRATCH + 4;
        const SCALE: Slot = SCRATCH + 5;

        let (base, index, scale) = (
            *self.register(step.operands[0]),
            *self.register(step.operands[1]),
            access.scale.into(),
        );
        if let (Some(base), Shape::Varying) = (base.as_uniform(), index.shape) {
            let flip = if step.number == Number::I32 { 1 << 31 } else { 0 };
            let base = base.wrapping_add(access.offset).wrapping_sub(u64::from(flip) * scale);
            return Addresses {
                base,
                scale,
                indices: index.lanes.cast(),
                is_wide: step.number.is_wide(),
                flip,
            };
        }
        let whole = |base, lanes: *mut u8| Addresses {
            base,
            scale: 1,
            indices: lanes.cast(),
            is_wide: true,
            flip: 0,
        };
        if let (Shape::Varying, Some(index)) =
            (base.shape, self.extended(&index, step.number).filter(Affine::is_uniform))
        {
            return whole(index.base.wrapping_mul(scale).wrapping_add(access.offset), base.lanes);
        } else if let Some(address) = self.affine_address(step, access) {
            self.spread(address, true, SUMS, self.active.blocks);
            return whole(0, self.register(SUMS).lanes);
        }
        self.register_mut(SCALE).set_uniform(scale);
        self.each_lane(step, SUMS, [step.operands[0], step.operands[1], SCALE]);
        whole(access.offset, self.register(SUMS).lanes)
    }

    /// # Safety
    ///
    /// The active lanes' addresses are inside an [`Allocation`](crate::memory::Allocation).
    #[inline(always)]
    pub(super) unsafe fn load(&mut self, step: &Step, access: &Access, result: Slot) {
        if self.watcher.is_some() {
            self.watch(step, access, Kind::Read);
        }
        // SAFETY: passed on to the caller.
        unsafe {
            match access.format {
                Format::I8 => self.load_as::<i8, u32>(step, access, result),
                Format::U8 => self.load_as::<u8, u32>(step, access, result),
                Format::I16 => self.load_as::<i16, u32>(step, access, result),
                Format::U16 => self.load_as::<u16, u32>(step, access, result),
                Format::U32 => self.load_as::<u32, u32>(step, access, result),
                Format::U64 => self.load_as::<u64, u64>(step, access, result),
            }
        }
    }

    /// From memory of type `M`, to lanes of type `R`.
    unsafe fn load_as<M: Lane, R: Lane>(&mut self, step: &Step, access: &Access, result: Slot) {
        // SAFETY: passed on to the caller. An allocation's margins take the rest of a block.
        unsafe {
            let Some(address) =
                self.affine_address(step, access).filter(|it| self.layout.is_near(it))
            else {
                let (addresses, out) = (self.addresses(step, access), self.varying::<R>(result));
                for lane in self.active_lanes.of(&self.active).iter().map(|&it| usize::from(it)) {
                    *out.add(lane) = read::<M, R>(addresses.at::<M>(lane) as u64);
                }
                return;
            };
            if address.is_uniform() {
                return self.register_mut(result).set_uniform(read::<M, R>(address.base).to_word());
            }
            let (out, active, layout) =
                (self.varying::<[R; BLOCK]>(result), &self.active, self.layout);
            with_vectors(
                #[inline(always)]
                move || {
                    let mut offsets = [0; BLOCKS];
                    let (stride, blocks) =
                        (address.steps[0], starts(layout, address, active.blocks, &mut offsets));
                    if stride == size_of::<M>() as u64 {
                        for (block, first) in blocks {
                            let values = (first as *const [M; BLOCK]).read_unaligned();
                            (0..BLOCK).for_each(|lane| {
                                (*out.add(block))[lane] = R::from_word(values[lane].to_word())
                            });
                        }
                    } else if stride == 0 {
                        blocks.for_each(|(block, first)| {
                            *out.add(block) = [read::<M, R>(first); BLOCK]
                        });
                    } else {
                        for (block, first) in blocks {
                            each_of(active.lanes[block], |lane| {
                                (*out.add(block))[lane] = read::<M, R>(
                                    first.wrapping_add(stride.wrapping_mul(lane as u64)),
                                );
                            });
                        }
                    }
                },
            );
        }
    }

    /// # Safety
    ///
    /// As for [`load`](Self::load).
    #[inline(always)]
    pub(super) unsafe fn store(&mut self, step: &Step, access: &Access) {
        if self.watcher.is_some() {
            self.watch(step, access, Kind::Write);
        }
        // SAFETY: passed on to the caller.
        unsafe {
            match access.format {
                Format::I8 | Format::U8 => self.store_as::<u8, u32>(step, access),
                Format::I16 | Format::U16 => self.store_as::<u16, u32>(step, access),
                Format::U32 => self.store_as::<u32, u32>(step, access),
                Format::U64 => self.store_as::<u64, u64>(step, access),
            }
        }
    }

    unsafe fn store_as<M: Lane, R: Lane>(&mut self, step: &Step, access: &Access) {
        let source = self.spread_out(step, 2);
        let source = *self.register(source);
        let same = splat(&source);
        let values = Column::<R>::new(&source, &same);
        // SAFETY: passed on to the caller.
        unsafe {
            let Some(address) =
                self.affine_address(step, access).filter(|it| self.layout.is_near(it))
            else {
                let addresses = self.addresses(step, access);
                for lane in self.active_lanes.of(&self.active).iter().map(|&it| usize::from(it)) {
                    write::<M, R>(addresses.at::<M>(lane) as u64, values.lane(lane));
                }
                return;
            };
            let (active, layout, stride) = (&self.active, self.layout, address.steps[0]);
            with_vectors(
                #[inline(always)]
                move || {
                    let mut offsets = [0; BLOCKS];
                    for (block, first) in starts(layout, address, active.blocks, &mut offsets) {
                        let lanes = active.lanes[block];
                        if stride == size_of::<M>() as u64 && lanes == u16::MAX {
                            let values = values.block(block);
                            (0..BLOCK).for_each(|lane| {
                                write::<M, R>(first + (lane * size_of::<M>()) as u64, values[lane])
                            });
                        } else {
                            each_of(lanes, |lane| {
                                write::<M, R>(
                                    first.wrapping_add(stride.wrapping_mul(lane as u64)),
                                    values.lane(BLOCK * block + lane),
                                );
                            });
                        }
                    }
                },
            );
        }
    }

    /// # Safety
    ///
    /// As for [`load`](Self::load).
    pub(super) unsafe fn zero(&mut self, step: &Step, size: usize) {
        let addresses = self.words(step, 0);
        for &lane in self.active_lanes.of(&self.active) {
            // SAFETY: passed on to the caller.
            unsafe { (addresses.at(lane.into()) as *mut u8).write_bytes(0, size) };
        }
    }
}

/// Some blocks, each with its first lane's address, which [is near](Layout::is_near).
#[inline(always)]
fn starts(
    layout: &Layout,
    address: Affine,
    blocks: u64,
    offsets: &mut [i32; BLOCKS],
) -> impl Iterator<Item = (usize, u64)> {
    layout.at_corners(Affine { base: 0, ..address }, blocks, offsets);
    Ones(blocks).map(move |block| (block, address.base.wrapping_add_signed(offsets[block].into())))
}

/// Visits some lanes of a block: all of them in a loop that unrolls.
#[inline(always)]
fn each_of(lanes: u16, visit: impl FnMut(usize)) {
    if lanes == u16::MAX { (0..BLOCK).for_each(visit) } else { Ones(lanes.into()).for_each(visit) }
}
