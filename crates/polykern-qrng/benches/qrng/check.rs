//! That a timed output is the one that was asked for.

use std::collections::VecDeque;
use std::f64::consts::SQRT_2;

use anyhow::{Result, ensure};
use polykern::{Buffer, Queue};
use polykern_qrng::{Layout, Real, Sequence};

use crate::case::Case;

fn probability(value: f64, is_normal: bool) -> f64 {
    if is_normal { libm::erfc(-value / SQRT_2) / 2.0 } else { value }
}

fn within(bound: f64, actual: f64, integer: Option<u32>) -> Result<()> {
    let expected = integer.map_or(f64::NAN, f64::from) / Sequence::PERIOD as f64;
    ensure!(
        (actual - expected).abs() < bound,
        "a timed output stands for {actual}, not {expected}"
    );
    Ok(())
}

/// That a value stands for the coordinate `integer`.
pub(crate) fn value(value: f64, is_normal: bool, integer: Option<u32>) -> Result<()> {
    within(1e-6, probability(value, is_normal), integer)
}

/// Windows all along a buffer, against the integer that belongs at each place.
pub(crate) fn samples<T: Real + Into<f64>>(
    queue: &Queue,
    out: &Buffer<T>,
    is_normal: bool,
    integer_at: impl Fn(usize) -> Option<u32>,
) -> Result<()> {
    const WINDOW: usize = 2000;
    for start in (0..=20).map(|step| (out.len() - WINDOW) * step / 20) {
        for (at, actual) in (start..).zip(queue.download(&out.view(start..start + WINDOW)?)?) {
            value(actual.into(), is_normal, integer_at(at))?;
        }
    }
    Ok(())
}

/// That N values have one in each of N intervals.
pub(crate) fn strata(values: &[f64], is_normal: bool) -> Result<()> {
    let mut sorted = Vec::from_iter(values.iter().map(|&it| probability(it, is_normal)));
    sorted.sort_by(f64::total_cmp);
    let width = 1.0 / values.len() as f64;
    let is_inside =
        |(at, p): (usize, &f64)| (p - (at as f64 + 0.5) * width).abs() < width / 2.0 + 1e-6;
    ensure!(sorted.iter().enumerate().all(is_inside), "a timed output is not stratified");
    Ok(())
}

/// Each factor is this much of the one before, and the rest is its own.
const LINK: f64 = 0.6;

pub(crate) fn correlation(factors: usize) -> Vec<f64> {
    let entry = |at: usize| LINK.powi((at / factors).abs_diff(at % factors) as i32);
    (0..factors * factors).map(entry).collect()
}

/// Takes some paths at even times apart again, into the normal values that made them.
pub(crate) fn paths<T: Real + Into<f64>>(
    queue: &Queue,
    out: &Buffer<T>,
    case: &Case,
    factors: usize,
    integer: impl Fn(usize, usize) -> Option<u32>,
) -> Result<()> {
    let (count, steps) = (out.len() / case.dimensions, case.dimensions / factors);
    for path in (0..=8).map(|part| (count - 1) * part / 8) {
        let mut values = vec![0.0; factors];
        for column in 0..case.dimensions {
            let at = match case.layout {
                Layout::PointMajor => path * case.dimensions + column,
                _ => column * count + path,
            };
            values.push(queue.download(&out.view(at..=at)?)?[0].into());
        }
        for factor in 0..factors {
            let own = |date: usize| match &values[date * factors..][..=factor] {
                [.., before, value] => (value - LINK * before) / (1.0 - LINK * LINK).sqrt(),
                first => first[0],
            };
            let (mut normals, mut intervals) = (vec![own(steps)], VecDeque::from([(0, steps)]));
            while let Some((start, end)) = intervals.pop_front() {
                let middle = usize::midpoint(start, end);
                if middle > start {
                    let share = (middle - start) as f64 / (end - start) as f64;
                    let mean = own(start) + share * (own(end) - own(start));
                    let variance = share * (end - middle) as f64 / steps as f64;
                    normals.push((own(middle) - mean) / variance.sqrt());
                    intervals.extend([(start, middle), (middle, end)]);
                }
            }
            // A short step magnifies the rounding of the path's values.
            for (rank, z) in normals.into_iter().enumerate() {
                within(2e-5, probability(z, true), integer(rank * factors + factor, path))?;
            }
        }
    }
    Ok(())
}
