//! Owen's nested scramble, by hashing.
//!
//! Each digit must be flipped by a function of the more significant ones. With the bits reversed,
//! that is what the carries of a product do, as Laine and Karras saw.

use crate::scramble::SplitMix64;
use crate::sequence::Dimension;

/// The random part of one dimension's scramble.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Key {
    /// It is odd.
    pub(crate) factor: u32,
    pub(crate) term: u32,
}

impl Key {
    pub(crate) fn new(dimension: &Dimension, seed: u64) -> Self {
        let bits = SplitMix64::of(dimension, seed).next();
        Self { factor: (bits >> 32) as u32 | 1, term: bits as u32 }
    }

    /// As `qrng_permute` does it.
    pub(crate) fn scramble(self, integer: u32) -> u32 {
        // This alone gives every pair of points the distribution that Owen's tree of random flips
        // does, and so every estimate his variance.
        let keyed = integer.reverse_bits().wrapping_mul(self.factor).wrapping_add(self.term);
        // It leaves a lattice, whose errors have heavy tails. Two fixed rounds break that up.
        let round = |x: u32, even: u32| x ^ x.wrapping_mul(even);
        round(round(keyed, 0x7f4a_7c16), 0x1ce4_e5ba).reverse_bits()
    }
}
