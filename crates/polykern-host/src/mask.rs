//! Sets of lanes.

use std::ops::Range;

pub(crate) use self::packing::bits_of;
use self::packing::narrow_bits_of;
use crate::register::{BLOCK, BLOCKS};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mask {
    /// A bit for each lane of each block.
    pub(crate) lanes: [u16; BLOCKS],
    /// A bit for each block that has any.
    pub(crate) blocks: u64,
}

/// The positions of the bits that are set, from the lowest.
pub(crate) struct Ones(pub(crate) u64);

impl Iterator for Ones {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let position = self.0.trailing_zeros() as usize;
        self.0 &= self.0 - 1;
        Some(position)
    }
}

/// The same positions, as ranges.
pub(crate) struct Runs(pub(crate) u64);

impl Iterator for Runs {
    type Item = Range<usize>;

    #[inline(always)]
    fn next(&mut self) -> Option<Range<usize>> {
        let start = Ones(self.0).next()?;
        // The carry clears the run, and sets the bit after it.
        let carried = self.0.wrapping_add(1 << start);
        self.0 &= carried;
        Some(start..carried.trailing_zeros() as usize)
    }
}

impl Mask {
    pub(crate) const EMPTY: Self = Self { lanes: [0; BLOCKS], blocks: 0 };

    /// Sets the lanes of a block that had none.
    #[inline(always)]
    pub(crate) fn add(&mut self, block: usize, lanes: u16) {
        self.lanes[block] = lanes;
        self.blocks |= u64::from(lanes != 0) << block;
    }

    #[inline(always)]
    pub(crate) fn join(&mut self, other: &Self) {
        self.lanes.iter_mut().zip(&other.lanes).for_each(|(own, other)| *own |= other);
        self.blocks |= other.blocks;
    }

    /// Its lanes whose bit has this value, and the others.
    #[inline(always)]
    pub(crate) fn split(&self, bits: &[u16; BLOCKS], value: bool) -> [Self; 2] {
        let (mut parts, flip) = ([*self; 2], if value { 0 } else { u16::MAX });
        for (part, flip) in parts.iter_mut().zip([flip, !flip]) {
            part.lanes.iter_mut().zip(bits).for_each(|(own, bits)| *own &= bits ^ flip);
            part.blocks = 0;
            for (index, lanes) in part.lanes.as_chunks().0.iter().enumerate() {
                part.blocks |= u64::from(narrow_bits_of(lanes)) << (BLOCK * index);
            }
        }
        parts
    }

    pub(crate) fn insert(&mut self, lane: usize) {
        self.lanes[lane / BLOCK] |= 1 << (lane % BLOCK);
        self.blocks |= 1 << (lane / BLOCK);
    }

    pub(crate) fn common(&self, other: &Self) -> Self {
        let mut common = Self::EMPTY;
        for block in Ones(self.blocks & other.blocks) {
            common.add(block, self.lanes[block] & other.lanes[block]);
        }
        common
    }

    pub(crate) fn has(&self, lane: usize) -> bool {
        self.lanes[lane / BLOCK] >> (lane % BLOCK) & 1 != 0
    }

    /// The first lane of one that is not empty.
    pub(crate) fn first(&self) -> usize {
        let block = self.blocks.trailing_zeros() as usize;
        BLOCK * block + self.lanes[block].trailing_zeros() as usize
    }
}

/// The lanes of a mask, one after the other. One loop over these has no branch to mispredict.
pub(crate) struct LaneList {
    lanes: [u16; BLOCK * BLOCKS + 8],
    len: usize,
}

/// The positions of the ones in each byte.
static ONES: [[u16; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0);
    while byte < 256 {
        let (mut rest, mut count) = (byte, 0);
        while rest != 0 {
            table[byte][count] = rest.trailing_zeros() as u16;
            (rest, count) = (rest & (rest - 1), count + 1);
        }
        byte += 1;
    }
    table
};

impl LaneList {
    pub(crate) const EMPTY: Self = Self { lanes: [0; BLOCK * BLOCKS + 8], len: 0 };

    pub(crate) fn clear(&mut self) {
        self.len = 0;
    }

    /// Those of `mask`, unless it has listed them since it was cleared.
    #[inline(always)]
    pub(crate) fn of(&mut self, mask: &Mask) -> &[u16] {
        if self.len == 0 {
            crate::lanes::with_vectors(
                #[inline(always)]
                || self.fill(mask),
            );
        }
        &self.lanes[..self.len]
    }

    #[inline(always)]
    fn fill(&mut self, mask: &Mask) {
        let mut len = 0;
        for block in Ones(mask.blocks) {
            for (half, byte) in mask.lanes[block].to_le_bytes().into_iter().enumerate() {
                let (first, ones) = ((BLOCK * block + 8 * half) as u16, ONES[usize::from(byte)]);
                self.lanes[len..len + 8]
                    .iter_mut()
                    .zip(ones)
                    .for_each(|(lane, one)| *lane = first | one);
                len += byte.count_ones() as usize;
            }
        }
        self.len = len;
    }
}

#[cfg(target_arch = "x86_64")]
mod packing {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::BLOCK;

    /// A bit for each number that is not zero.
    #[inline(always)]
    pub(crate) fn bits_of(numbers: &[u32; BLOCK]) -> u16 {
        // SAFETY: every x86-64 has SSE2, and any bits are a vector.
        unsafe {
            let [a, b, c, d] = transmute::<[u32; BLOCK], [__m128i; 4]>(*numbers);
            narrow_bits_of(&transmute::<[__m128i; 2], [u16; BLOCK]>([
                _mm_packs_epi32(a, b),
                _mm_packs_epi32(c, d),
            ]))
        }
    }

    #[inline(always)]
    pub(super) fn narrow_bits_of(numbers: &[u16; BLOCK]) -> u16 {
        // SAFETY: as above.
        unsafe {
            let [low, high] = transmute::<[u16; BLOCK], [__m128i; 2]>(*numbers);
            !_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_packs_epi16(low, high), _mm_setzero_si128()))
                as u16
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod packing {
    pub(super) use self::bits_of as narrow_bits_of;
    use super::BLOCK;

    /// A bit for each number that is not zero.
    #[inline(always)]
    pub(crate) fn bits_of<T: Default + PartialEq>(numbers: &[T; BLOCK]) -> u16 {
        (0..BLOCK).map(|lane| if numbers[lane] != T::default() { 1 << lane } else { 0 }).sum()
    }
}
