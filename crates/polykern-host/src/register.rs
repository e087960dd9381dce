//! What a register holds for the work items of a batch.
//!
//! They lie in a box of three axes, one in each lane. Ids, and the indices and addresses that follow
//! from them, are affine in the coordinates: such a value takes four numbers, and tells at once whether
//! an access is contiguous, or a comparison the same for all.

use polykern_core::machine::Number;

/// The lanes that a loop takes in one turn.
pub(crate) const BLOCK: usize = 16;
/// The most blocks in a batch.
pub(crate) const BLOCKS: usize = 64;

/// Coordinates in the box.
pub(crate) type Point = [u64; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Uniform,
    Affine,
    Varying,
}

/// The bits above a value's own width mean nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Register {
    /// The value, unless it varies.
    pub(crate) affine: Affine,
    pub(crate) shape: Shape,
    /// Room for 64 bits in each lane. Only the blocks that were active at a write hold its values.
    pub(crate) lanes: *mut u8,
}

/// `base + steps · point`, which wraps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Affine {
    pub(crate) base: u64,
    pub(crate) steps: [u64; 3],
}

/// An affine value that does not wrap within a box, extended to 64 bits.
#[derive(Clone, Copy)]
pub(crate) struct Bounded {
    pub(crate) affine: Affine,
    pub(crate) lowest: i64,
    pub(crate) highest: i64,
}

impl Register {
    #[inline(always)]
    pub(crate) fn set(&mut self, affine: Affine) {
        self.affine = affine;
        self.shape = if affine.is_uniform() { Shape::Uniform } else { Shape::Affine };
    }

    #[inline(always)]
    pub(crate) fn set_uniform(&mut self, bits: u64) {
        (self.affine, self.shape) = (Affine::uniform(bits), Shape::Uniform);
    }

    #[inline(always)]
    pub(crate) fn as_uniform(&self) -> Option<u64> {
        (self.shape == Shape::Uniform).then_some(self.affine.base)
    }

    #[inline(always)]
    pub(crate) fn as_affine(&self) -> Option<Affine> {
        (self.shape != Shape::Varying).then_some(self.affine)
    }

    /// As an integer of this type, from the origin to the point `last`.
    #[inline(always)]
    pub(crate) fn bounded(&self, number: Number, last: Point) -> Option<Bounded> {
        let Affine { base, steps: [x, y, z] } = self.as_affine()?;
        let narrow = |bits: u64| i64::from(bits as i32);
        let (base, steps, range) = match number {
            Number::I32 => {
                (narrow(base), [narrow(x), narrow(y), narrow(z)], i32::MIN.into()..=i32::MAX.into())
            }
            Number::U32 => {
                ((base as u32).into(), [narrow(x), narrow(y), narrow(z)], 0..=u32::MAX.into())
            }
            Number::I64 => (base as i64, [x as i64, y as i64, z as i64], i64::MIN..=i64::MAX),
            Number::U64 => (base as i64, [x as i64, y as i64, z as i64], 0..=i64::MAX),
            Number::F32 | Number::F64 => return None,
        };
        let [x, y, z] = steps;
        // Sums and differences of such stay far from overflow.
        if base.unsigned_abs() >> 60 != 0
            || (x.unsigned_abs() | y.unsigned_abs() | z.unsigned_abs()) >> 48 != 0
        {
            return None;
        }
        let affine = Affine { base: base as u64, steps: [x as u64, y as u64, z as u64] };
        let bounded = affine.within(last);
        (range.contains(&bounded.lowest) && range.contains(&bounded.highest)).then_some(bounded)
    }
}

impl Affine {
    #[inline(always)]
    pub(crate) fn uniform(base: u64) -> Self {
        Self { base, steps: [0; 3] }
    }

    #[inline(always)]
    pub(crate) fn is_uniform(&self) -> bool {
        self.steps[0] | self.steps[1] | self.steps[2] == 0
    }

    #[inline(always)]
    fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        let (a, b) = (self.steps, other.steps);
        let steps = [combine(a[0], b[0]), combine(a[1], b[1]), combine(a[2], b[2])];
        Self { base: combine(self.base, other.base), steps }
    }

    #[inline(always)]
    pub(crate) fn plus(self, other: Self) -> Self {
        self.zip(other, u64::wrapping_add)
    }

    #[inline(always)]
    pub(crate) fn minus(self, other: Self) -> Self {
        self.zip(other, u64::wrapping_sub)
    }

    #[inline(always)]
    pub(crate) fn times(self, factor: u64) -> Self {
        self.zip(self, |part, _| part.wrapping_mul(factor))
    }

    #[inline(always)]
    pub(crate) fn at(&self, [x, y, z]: Point) -> u64 {
        let [a, b, c] = self.steps;
        self.base
            .wrapping_add(a.wrapping_mul(x))
            .wrapping_add(b.wrapping_mul(y))
            .wrapping_add(c.wrapping_mul(z))
    }

    /// Its parts are signed, and small enough not to overflow.
    #[inline(always)]
    pub(crate) fn within(self, last: Point) -> Bounded {
        let (mut lowest, mut highest) = (self.base as i64, self.base as i64);
        for (step, last) in self.steps.into_iter().zip(last) {
            let reach = step.wrapping_mul(last) as i64;
            (lowest, highest) = (lowest + reach.min(0), highest + reach.max(0));
        }
        Bounded { affine: self, lowest, highest }
    }
}
