//! From a correlation matrix to the matrix that mixes independent factors.

use polykern::Result;

use crate::{Bridge, invalid};

/// How far an entry may be from its mirror image, or from 1 on the diagonal. It admits `f32`.
const ROUNDING: f64 = 1e-6;
/// A factor with less variance of its own than this follows from the earlier ones.
const NO_VARIANCE: f64 = 1e-12;

/// The lower triangular L, in rows, for which L times its transpose is `correlation`.
pub(crate) fn cholesky(correlation: &[f64]) -> Result<Vec<f64>> {
    let factors = check(correlation)?;
    // Small pivots magnify the rounding in a singular matrix. A little independent noise keeps them away.
    factorise(correlation, factors, 1.0)
        .or_else(|_| factorise(correlation, factors, 1.0 - ROUNDING))
}

/// Of the matrix with its correlations times `scale`.
fn factorise(correlation: &[f64], factors: usize, scale: f64) -> Result<Vec<f64>> {
    let mut lower = vec![0.0; correlation.len()];
    for (row, column) in lower_triangle(factors) {
        let wanted = if row == column { 1.0 } else { scale * correlation[row * factors + column] };
        let shared = |at| lower[row * factors + at] * lower[column * factors + at];
        let rest = wanted - (0..column).map(shared).sum::<f64>();
        let pivot = lower[column * factors + column];
        lower[row * factors + column] = if row == column && rest > NO_VARIANCE {
            rest.sqrt()
        } else if pivot > 0.0 {
            rest / pivot
        } else if rest.abs() <= ROUNDING {
            0.0
        } else {
            return invalid(format!(
                "the correlations of factors 0 to {row} contradict each other: \
                 the matrix is not positive semi-definite"
            ));
        };
    }
    Ok(lower)
}

/// Gives the count of factors.
fn check(correlation: &[f64]) -> Result<usize> {
    let (len, most) = (correlation.len(), Bridge::MAX_FACTORS);
    let factors = len.isqrt();
    if factors * factors != len {
        return invalid(format!("a correlation matrix is square, but this has {len} entries"));
    } else if !(1..=most).contains(&factors) {
        return invalid(format!("a bridge has 1 to {most} factors, not {factors}"));
    }
    for (row, column) in lower_triangle(factors) {
        let (entry, mirrored) =
            (correlation[row * factors + column], correlation[column * factors + row]);
        let is_near = |other: f64| (entry - other).abs() <= ROUNDING;
        let fault = if row == column && !is_near(1.0) {
            "not 1".to_owned()
        } else if !is_near(entry.clamp(-1.0, 1.0)) {
            "not from -1 to 1".to_owned()
        } else if !is_near(mirrored) {
            format!("but that of {column} with {row} is {mirrored}")
        } else {
            continue;
        };
        return invalid(format!(
            "the correlation of factor {row} with {column} is {entry}, {fault}"
        ));
    }
    Ok(factors)
}

fn lower_triangle(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(|row| (0..=row).map(move |column| (row, column)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Those of rates along a curve: one of rank 2, and one whose eigenvalues fade into the rounding.
    #[test]
    fn singular_matrices_are_taken_as_they_are_rounded() -> Result<()> {
        let models: [fn(f64) -> f64; 2] = [f64::cos, |distance| (-distance * distance).exp()];
        let roundings: [fn(f64) -> f64; 2] = [|it| it, |it| (it as f32).into()];
        for (model, rounded) in models.into_iter().flat_map(|it| roundings.map(|by| (it, by))) {
            for size in [20, 80] {
                let entry =
                    |at: usize| rounded(model((at / size).abs_diff(at % size) as f64 / 10.0));
                let lower = cholesky(&Vec::from_iter((0..size * size).map(entry)))?;
                for (row, column) in lower_triangle(size) {
                    let terms =
                        (0..size).map(|at| lower[row * size + at] * lower[column * size + at]);
                    assert!((terms.sum::<f64>() - entry(row * size + column)).abs() < 2e-6);
                }
            }
        }
        Ok(())
    }
}
