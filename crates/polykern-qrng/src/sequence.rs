//! Which points to draw.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use polykern::Result;

use crate::owen::Key;
use crate::{invalid, niederreiter, scramble, sobol};

/// The bits in an index, and in a coordinate.
pub(crate) const BITS: usize = 32;

/// What each bit of an index flips in a coordinate.
pub(crate) type Directions = [u32; BITS];

/// A digital sequence in base 2: 2^32 points, whose coordinates have 32 bits. It is cheap to clone.
///
/// ```
/// use polykern_qrng::{Order, Sequence};
///
/// let like_scipy = Sequence::sobol(5)?.with_order(Order::Gray);
/// assert_eq!(like_scipy.integer(0, 2), Some(3 << 30)); // 0.75
/// let replicas: Vec<_> = (0..8).map(|seed| like_scipy.scrambled(seed)).collect();
/// # Ok::<(), polykern::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Sequence {
    dimensions: Arc<[Dimension]>,
    order: Order,
}

/// The order of the points. Each aligned block of 2^m indices holds a net in either.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// Point n is made from the bits of n.
    #[default]
    Natural,
    /// Point n is made from the bits of its Gray code, as in GSL, SciPy and cuRAND.
    Gray,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Dimension {
    /// Its place in the whole sequence, which a selection does not change.
    pub(crate) number: usize,
    pub(crate) directions: Directions,
    /// The coordinate of point 0.
    pub(crate) shift: u32,
    /// Owen's scramble, which comes after the rest. All dimensions of a sequence have one, or none.
    pub(crate) key: Option<Key>,
}

impl Sequence {
    /// The count of points.
    pub const PERIOD: u64 = 1 << BITS;

    /// The most dimensions that a sequence can have.
    pub const MAX_DIMENSIONS: usize = 21_201;

    /// Niederreiter's sequence, from the irreducible polynomials over GF(2) in increasing order.
    ///
    /// # Errors
    ///
    /// `Invalid` unless there are from 1 to [`MAX_DIMENSIONS`](Self::MAX_DIMENSIONS).
    pub fn niederreiter(dimensions: usize) -> Result<Self> {
        Self::new(dimensions, niederreiter::directions)
    }

    /// Sobol's sequence, with Joe and Kuo's direction numbers.
    ///
    /// # Errors
    ///
    /// `Invalid` unless there are from 1 to [`MAX_DIMENSIONS`](Self::MAX_DIMENSIONS).
    pub fn sobol(dimensions: usize) -> Result<Self> {
        Self::new(dimensions, sobol::directions)
    }

    fn new(count: usize, directions: fn(usize) -> Vec<Directions>) -> Result<Self> {
        let most = Self::MAX_DIMENSIONS;
        if !(1..=most).contains(&count) {
            return invalid(format!("a sequence has 1 to {most} dimensions, not {count}"));
        }
        let plain = |(number, directions)| Dimension { number, directions, shift: 0, key: None };
        let dimensions = directions(count).into_iter().enumerate().map(plain).collect();
        Ok(Self { dimensions, order: Order::default() })
    }

    /// The same points in this order.
    #[must_use]
    pub fn with_order(&self, order: Order) -> Self {
        Self { order, ..self.clone() }
    }

    /// Randomises the points, and keeps them as evenly spread. Each point is then uniform over the
    /// cube, so the spread of an estimate over several seeds measures its error.
    ///
    /// A seed gives the same points on every device and in every release.
    #[must_use]
    pub fn scrambled(&self, seed: u64) -> Self {
        let scrambled = self.dimensions.iter().map(|dimension| scramble::scramble(dimension, seed));
        Self { dimensions: scrambled.collect(), ..*self }
    }

    /// Randomises the points by Owen's nested scramble, in place of any earlier one of that kind.
    ///
    /// An estimate has the variance that [`scrambled`](Self::scrambled) gives it. But its error is
    /// close to normal, with no rare large ones, so a few seeds measure it better.
    ///
    /// A seed gives the same points on every device and in every release.
    #[must_use]
    pub fn owen_scrambled(&self, seed: u64) -> Self {
        let keyed = |plain: &Dimension| Dimension { key: Some(Key::new(plain, seed)), ..*plain };
        Self { dimensions: self.dimensions.iter().map(keyed).collect(), ..*self }
    }

    /// Only these dimensions, with the coordinates that they have here.
    ///
    /// # Errors
    ///
    /// `Invalid` if the range is empty or reaches past the last dimension.
    pub fn select(&self, dimensions: Range<usize>) -> Result<Self> {
        match self.dimensions.get(dimensions.clone()) {
            Some(selected @ [_, ..]) => Ok(Self { dimensions: selected.into(), ..*self }),
            _ => {
                invalid(format!("cannot select {dimensions:?} of {} dimensions", self.dimensions()))
            }
        }
    }

    /// The count of coordinates in a point.
    pub fn dimensions(&self) -> usize {
        self.dimensions.len()
    }

    /// The order of the points.
    pub fn order(&self) -> Order {
        self.order
    }

    /// One coordinate of point `index`, times 2^32, worked out on the host. `None` if there is no
    /// such dimension, or if `index` is not below [`PERIOD`](Self::PERIOD).
    pub fn integer(&self, dimension: usize, index: u64) -> Option<u32> {
        let index = u32::try_from(index).ok()?;
        let key = self.dimensions.get(dimension)?.key;
        let linear = self.linear(dimension, index);
        Some(key.map_or(linear, |key| key.scramble(linear)))
    }

    /// A coordinate before Owen's scramble.
    pub(crate) fn linear(&self, dimension: usize, index: u32) -> u32 {
        let Dimension { directions, shift, .. } = &self.dimensions[dimension];
        let code = match self.order {
            Order::Natural => index,
            Order::Gray => index ^ index >> 1,
        };
        shift ^ combine(directions, code)
    }

    pub(crate) fn key(&self, dimension: usize) -> Option<Key> {
        self.dimensions[dimension].key
    }

    pub(crate) fn is_owen(&self) -> bool {
        self.key(0).is_some()
    }
}

/// The XOR of the entries that the set bits of `choice` pick: a matrix times a vector over GF(2).
pub(crate) fn combine(entries: &[u32; BITS], mut choice: u32) -> u32 {
    let mut sum = 0;
    while choice != 0 {
        sum ^= entries[choice.trailing_zeros() as usize];
        choice &= choice - 1;
    }
    sum
}

impl fmt::Debug for Sequence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sequence({} dimensions, {:?} order)", self.dimensions(), self.order)
    }
}
