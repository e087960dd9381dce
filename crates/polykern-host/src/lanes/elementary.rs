//! The commonest functions of floats, with no branch, so that they vectorise. Each is within 2 ulp.
//!
//! Ranges are reduced in doubles, and the rest is a Taylor series.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, LN_2, LOG2_10, LOG2_E, LOG10_2, SQRT_2};

use super::{Column, Loop, binary, splat, unary};
use crate::mask::Ones;
use crate::register::Register;

/// Added to a double, it leaves the nearest integer in the low bits.
pub(super) const ROUNDER: f64 = (3u64 << 51) as f64;

/// A loop that takes the usual way unless some lane is rare, and gives each lane the same either way.
macro_rules! mostly {
    (|$x:ident, $y:pat_param| $usual:expr, if $is_rare:expr => $rare:expr) => {
        |result, operands, blocks| {
            let is_rare = |$x: f32, $y: f32| $is_rare;
            // SAFETY: passed on to the caller of the loop.
            unsafe {
                let chosen = match any_lane(operands, blocks, is_rare) {
                    false => binary(
                        #[inline(always)]
                        |$x: f32, $y: f32| $usual,
                    ),
                    true => binary(|$x: f32, $y: f32| if $is_rare { $rare } else { $usual }),
                };
                chosen(result, operands, blocks)
            }
        }
    };
}

pub(super) fn function(name: &str) -> Option<Loop> {
    /// Beyond this, two parts of pi are not enough.
    const FAR: f32 = 1e6;

    Some(match name {
        "sin" => mostly!(|x, _| sine(x, 0), if x.abs() > FAR => libm::sinf(x)),
        "cos" => mostly!(|x, _| sine(x, 1), if x.abs() > FAR => libm::cosf(x)),
        "pow" | "powr" => mostly!(
            |x, y| exp2(f64::from(y) * log2(x)),
            if !((x > 0.0) & (x < f32::INFINITY) & (y.abs() < f32::INFINITY)) => libm::pow(x.into(), y.into()) as f32
        ),
        "exp" => unary(
            #[inline(always)]
            |x: f32| exp2(f64::from(x) * LOG2_E),
        ),
        "exp2" => unary(
            #[inline(always)]
            |x: f32| exp2(x.into()),
        ),
        "exp10" => unary(
            #[inline(always)]
            |x: f32| exp2(f64::from(x) * LOG2_10),
        ),
        "log" => unary(
            #[inline(always)]
            |x: f32| logarithm(x, LN_2),
        ),
        "log2" => unary(
            #[inline(always)]
            |x: f32| logarithm(x, 1.0),
        ),
        "log10" => unary(
            #[inline(always)]
            |x: f32| logarithm(x, LOG10_2),
        ),
        _ => return None,
    })
}

/// # Safety
///
/// As for a [`Loop`].
#[inline(always)]
unsafe fn any_lane(
    &[x, y, _]: &[*const Register; 3],
    blocks: u64,
    test: impl Fn(f32, f32) -> bool,
) -> bool {
    // SAFETY: passed on to the caller.
    unsafe {
        let same = (splat(&*x), splat(&*y));
        let (x, y) = (Column::new(&*x, &same.0), Column::new(&*y, &same.1));
        Ones(blocks).any(|it| {
            x.block(it).into_iter().zip(y.block(it)).fold(false, |any, (x, y)| any | test(x, y))
        })
    }
}

/// `first + x * (second + x * ...)`.
macro_rules! series {
    ($x:ident: $last:expr) => { $last };
    ($x:ident: $first:expr, $($rest:expr),+) => { $first + $x * series!($x: $($rest),+) };
}

/// Of `x` plus so many quarter turns.
#[inline(always)]
fn sine(x: f32, quarters: u32) -> f32 {
    /// Few enough bits of a quarter turn for its multiples to be exact, and the rest.
    const HIGH: f64 = f64::from_bits(FRAC_PI_2.to_bits() & (!0 << 20));
    const LOW: f64 = (FRAC_PI_2 - HIGH) + 6.123233995736766e-17;

    let rounded = f64::from(x) * FRAC_2_PI + ROUNDER;
    let (whole, quarters) = (rounded - ROUNDER, (rounded.to_bits() as u32).wrapping_add(quarters));
    let rest = (f64::from(x) - whole * HIGH - whole * LOW) as f32;
    let square = rest * rest;
    let sine = rest
        + rest * square * series!(square: -1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362880.0);
    let cosine =
        series!(square: 1.0, -0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40320.0, -1.0 / 3628800.0);
    let value = if quarters & 1 == 0 { sine.copysign(rest) } else { cosine };
    f32::from_bits(value.to_bits() ^ ((quarters & 2) << 30))
}

#[inline(always)]
fn exp2(x: f64) -> f32 {
    let x = x.clamp(-200.0, 200.0);
    let rounded = x + ROUNDER;
    let (whole, rest) = (rounded.to_bits() as i32, ((x - (rounded - ROUNDER)) * LN_2) as f32);
    let power =
        series!(rest: 1.0, 1.0, 0.5, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0);
    // In two steps, as a float's exponent does not reach the denormals.
    let scale = |exponent: i32| f32::from_bits((exponent.wrapping_add(127) as u32) << 23);
    power * scale(whole >> 1) * scale(whole - (whole >> 1))
}

/// Of a number that is positive and finite, to twelve digits.
#[inline(always)]
fn log2(x: f32) -> f64 {
    let bits = f64::from(x).to_bits();
    let exponent = bits.wrapping_sub((SQRT_2 / 2.0).to_bits()) & (!0 << 52);
    let near_one = f64::from_bits(bits.wrapping_sub(exponent));
    let ratio = (near_one - 1.0) / (near_one + 1.0);
    let square = ratio * ratio;
    let atanh = ratio
        * series!(square: 1.0, 1.0 / 3.0, 1.0 / 5.0, 1.0 / 7.0, 1.0 / 9.0, 1.0 / 11.0, 1.0 / 13.0);
    f64::from((exponent >> 32) as i32 >> 20) + 2.0 * LOG2_E * atanh
}

#[inline(always)]
fn logarithm(x: f32, scale: f64) -> f32 {
    let usual = (log2(x) * scale) as f32;
    let edge = if x == 0.0 {
        f32::NEG_INFINITY
    } else if x > 0.0 {
        x
    } else {
        f32::NAN
    };
    if (x > 0.0) & (x < f32::INFINITY) { usual } else { edge }
}
