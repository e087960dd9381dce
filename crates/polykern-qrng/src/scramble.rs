//! Matoušek's random linear scramble, with a digital shift.

use crate::sequence::{BITS, Dimension, combine};

/// Mixes each digit into a random choice of the less significant ones, then flips random digits.
/// Both only permute the dyadic intervals of each length, so a net stays a net.
pub(crate) fn scramble(dimension: &Dimension, seed: u64) -> Dimension {
    let mut random = SplitMix64::of(dimension, seed);
    let matrix: [u32; BITS] = std::array::from_fn(|bit| {
        let digit = 1 << bit;
        digit | random.next() as u32 & (digit - 1)
    });
    Dimension {
        directions: dimension.directions.map(|direction| combine(&matrix, direction)),
        shift: combine(&matrix, dimension.shift) ^ random.next() as u32,
        ..*dimension
    }
}

/// Written out, since a seed must give the same points in every release.
pub(crate) struct SplitMix64(u64);

impl SplitMix64 {
    /// A dimension's own stream.
    pub(crate) fn of(dimension: &Dimension, seed: u64) -> Self {
        Self(Self(seed).next() ^ dimension.number as u64)
    }

    pub(crate) fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }
}
