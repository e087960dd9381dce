//! The integers of OpenCL C, and their vectors.

use std::fmt;

use fastrand::Rng;

const BITS: [u32; 4] = [8, 16, 32, 64];
pub(crate) const LANES: [usize; 6] = [1, 2, 3, 4, 8, 16];

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Type {
    pub(crate) bits: u32,
    pub(crate) is_signed: bool,
    pub(crate) lanes: usize,
}

impl Type {
    pub(crate) const INT: Self = Self { bits: 32, is_signed: true, lanes: 1 };

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let scalars = BITS.into_iter().flat_map(|bits| [(bits, true), (bits, false)]);
        scalars.flat_map(|(bits, is_signed)| LANES.map(|lanes| Self { bits, is_signed, lanes }))
    }

    pub(crate) fn random(rng: &mut Rng) -> Self {
        let lanes = [1, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 8, 16][rng.usize(..13)];
        Self { bits: BITS[rng.usize(..BITS.len())], is_signed: rng.bool(), lanes }
    }

    pub(crate) fn with_lanes(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    pub(crate) fn with_sign(self, is_signed: bool) -> Self {
        Self { is_signed, ..self }
    }

    /// The type of arithmetic on the two. A vector decides alone.
    pub(crate) fn common(self, other: Self) -> Self {
        let scalars = [self, other, Self::INT].into_iter();
        let widest = scalars.max_by_key(|it| (it.bits, !it.is_signed));
        widest.filter(|_| self.lanes == 1).unwrap_or(self)
    }

    /// What follows a scalar's name.
    pub(crate) fn suffix(self) -> String {
        if self.lanes == 1 { String::new() } else { self.lanes.to_string() }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = ["char", "short", "int", "long"][self.bits.ilog2() as usize - 3];
        write!(f, "{}{name}{}", if self.is_signed { "" } else { "u" }, self.suffix())
    }
}

/// Bits that are often at or beside the edge of some type's range.
pub(crate) fn telling_bits(rng: &mut Rng) -> u64 {
    let bits = match rng.u8(..4) {
        0 => rng.u64(..70),
        1 => (1u64 << [7, 8, 15, 16, 24, 31, 32, 53, 63][rng.usize(..9)]) + rng.u64(..3) - 1,
        _ => rng.u64(..) >> (rng.u32(..2) * rng.u32(..64)),
    };
    if rng.u8(..3) == 0 { bits.wrapping_neg() } else { bits }
}
