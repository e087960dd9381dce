//! Points as weighted sums of other points.

use std::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;

/// The `Term` of `sums.pk`.
#[derive(Clone, Copy, Debug, Pod, Zeroable, polykern::Struct)]
#[repr(C)]
pub(crate) struct Term {
    point: u32,
    weight: f32,
}

/// A weighted sum of points, with the arithmetic of a vector.
#[derive(Clone, Debug, Default)]
pub(super) struct Sum(SmallVec<[(u32, f64); 8]>);

impl Sum {
    pub(super) fn of(point: u32) -> Self {
        Self(SmallVec::from_slice(&[(point, 1.0)]))
    }
}

impl FromIterator<(u32, f64)> for Sum {
    fn from_iter<I: IntoIterator<Item = (u32, f64)>>(terms: I) -> Self {
        Self(terms.into_iter().collect())
    }
}

impl Add for Sum {
    type Output = Self;

    fn add(mut self, other: Self) -> Self {
        self.0.extend_from_slice(&other.0);
        self
    }
}

impl Sub for Sum {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f64> for Sum {
    type Output = Self;

    fn mul(mut self, factor: f64) -> Self {
        self.0.iter_mut().for_each(|(_, weight)| *weight *= factor);
        self
    }
}

/// A table of sums.
pub(crate) struct Sums {
    /// The index of the point that the first sum makes.
    first_point: usize,
    /// Each sum's first term, and then the count of terms.
    pub(crate) starts: Vec<u32>,
    pub(crate) terms: Vec<Term>,
}

impl Default for Sums {
    fn default() -> Self {
        Self::after(0)
    }
}

impl Sums {
    pub(super) fn after(points: usize) -> Self {
        Self { first_point: points, starts: vec![0], terms: Vec::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Adds the point that is `base`, drawn towards each point of `others` by its weight. Gives its index.
    pub(super) fn add_point(&mut self, base: u32, others: Sum) -> u32 {
        self.add(Term { point: base, weight: 1.0 }, others);
        (self.first_point + self.len() - 1) as u32
    }

    /// Adds how far `sum` is from `base`, if its weights add up to 1, or `sum` itself if they cancel.
    pub(super) fn add_offset(&mut self, base: u32, sum: Sum) {
        self.add(Term { point: base, weight: 0.0 }, sum);
    }

    fn add(&mut self, base: Term, Sum(mut others): Sum) {
        others.sort_unstable_by_key(|&(point, _)| point);
        let merged = others
            .chunk_by(|a, b| a.0 == b.0)
            .map(|same| (same[0].0, same.iter().map(|term| term.1).sum()));
        // The sines and cosines that should be 0 are not quite.
        let counts = |&(point, weight): &(u32, f64)| point != base.point && weight.abs() > 1e-15;
        self.terms.push(base);
        self.terms.extend(
            merged.filter(counts).map(|(point, weight)| Term { point, weight: weight as f32 }),
        );
        self.starts.push(self.terms.len() as u32);
    }
}
