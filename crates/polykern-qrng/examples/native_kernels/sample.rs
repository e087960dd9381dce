//! The sample's sizes, its table and its pass rule.

use anyhow::{Result, ensure};
use polykern::Source;
use polykern_qrng::Sequence;

pub(crate) const DIMENSIONS: usize = 3;
/// The sample's indices and coordinates have one bit fewer than the library's.
const DIGITS: usize = 31;
pub(crate) const COUNT: u32 = 1 << 20;
pub(crate) const VALUES: u32 = DIMENSIONS as u32 * COUNT;

pub(crate) struct Sample(Sequence);

impl Sample {
    pub(crate) fn new() -> Result<Self> {
        Ok(Self(Sequence::niederreiter(DIMENSIONS)?))
    }

    /// Gives the kernels their header and their sizes.
    pub(crate) fn complete(source: Source) -> Source {
        let source = source.header("formulas.h", include_str!("formulas.h"));
        source.define("DIMENSIONS", DIMENSIONS).define("DIGITS", DIGITS)
    }

    pub(crate) fn table(&self) -> [[u32; DIGITS]; DIMENSIONS] {
        std::array::from_fn(|dimension| std::array::from_fn(|bit| self.digits(dimension, 1 << bit)))
    }

    pub(crate) fn check_points(&self, points: Vec<f32>) -> Result<()> {
        let exact = (0..VALUES).map(|at| self.digits((at / COUNT) as usize, at % COUNT) + 1);
        let is_exact = exact.map(|digits| digits as f32 / (1u32 << DIGITS) as f32).eq(points);
        ensure!(is_exact, "the points differ from the host's");
        Ok(())
    }

    /// Gives the relative L1 error.
    pub(crate) fn check_normals(normals: Vec<f32>) -> Result<f64> {
        let (mut distance, mut size) = (0.0, 0.0);
        for (position, z) in (1..).zip(normals) {
            let exact = moro(position * (u32::MAX / (VALUES + 1)));
            distance += (f64::from(z) - exact).abs();
            size += exact.abs();
        }
        let error = distance / size;
        ensure!(error < 1e-6, "the relative L1 error is {error:.2e}: the sample passes below 1e-6");
        Ok(error)
    }

    fn digits(&self, dimension: usize, index: u32) -> u32 {
        self.0.integer(dimension, index.into()).expect("it is one of three") >> 1
    }
}

/// The kernel's formula in `f64`.
fn moro(integer: u32) -> f64 {
    const TOP: [f64; 4] = [2.50662823884, -18.61500062529, 41.39119773534, -25.44106049637];
    const BOTTOM: [f64; 5] = [1.0, -8.4735109309, 23.08336743743, -21.06224101826, 3.13082909833];
    const TAIL: [f64; 9] = [
        0.337475482272615,
        0.976169019091719,
        0.160797971491821,
        2.76438810333863e-2,
        3.8405729373609e-3,
        3.951896511919e-4,
        3.21767881768e-5,
        2.888167364e-7,
        3.960315187e-7,
    ];
    let horner = |terms: &[f64], t: f64| terms.iter().rev().fold(0.0, |sum, term| sum * t + term);

    let p = (f64::from(integer.min(!integer)) + 0.5) / f64::from(u32::MAX);
    let y = p - 0.5;
    let z = if y > -0.42 {
        y * horner(&TOP, y * y) / horner(&BOTTOM, y * y)
    } else {
        -horner(&TAIL, (-p.ln()).ln())
    };
    if integer > !integer { -z } else { z }
}
