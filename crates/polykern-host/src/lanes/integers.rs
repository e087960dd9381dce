//! The loops on integers. Those whose bits do not depend on the sign are made for unsigned types only.

use polykern_core::machine::{Number, Operator};

use super::{Loop, binary, from_half, ternary, unary};

pub(super) fn operator(operator: Operator, number: Number) -> Loop {
    macro_rules! by_sign {
        ($T:ty, $divide:expr) => {
            match operator {
                Operator::Divide => return binary($divide),
                Operator::Remainder => {
                    return binary(|a: $T, b: $T| a.wrapping_sub($divide(a, b).wrapping_mul(b)))
                }
                Operator::ShiftRight => return binary(|a: $T, b: $T| a.wrapping_shr(b as u32)),
                Operator::Less => return binary(|a: $T, b: $T| u32::from(a < b)),
                Operator::LessOrEqual => return binary(|a: $T, b: $T| u32::from(a <= b)),
                _ => {}
            }
        };
    }
    macro_rules! by_width {
        ($T:ty) => {
            match operator {
                Operator::Add => binary(<$T>::wrapping_add),
                Operator::Subtract => binary(<$T>::wrapping_sub),
                Operator::Multiply => binary(<$T>::wrapping_mul),
                Operator::ShiftLeft => binary(|a: $T, b: $T| a.wrapping_shl(b as u32)),
                Operator::And => binary(|a: $T, b: $T| a & b),
                Operator::Or => binary(|a: $T, b: $T| a | b),
                Operator::Xor => binary(|a: $T, b: $T| a ^ b),
                Operator::Equal => binary(|a: $T, b: $T| u32::from(a == b)),
                _ => binary(|a: $T, b: $T| u32::from(a != b)),
            }
        };
    }
    match number {
        Number::I32 => by_sign!(i32, |a: i32, b: i32| quotient(a.into(), b.into()) as i32),
        Number::U32 => by_sign!(u32, |a: u32, b: u32| quotient(a.into(), b.into())),
        Number::I64 => by_sign!(i64, |a: i64, b: i64| a.checked_div(b).unwrap_or(a)),
        _ => by_sign!(u64, |a: u64, b: u64| a.checked_div(b).unwrap_or(a)),
    }
    if number.is_wide() { by_width!(u64) } else { by_width!(u32) }
}

/// Of integers of 32 bits. Doubles are exact here, and unlike integers they divide in vectors.
#[inline(always)]
fn quotient(a: f64, b: f64) -> u32 {
    ((a / b).trunc() + super::elementary::ROUNDER).to_bits() as u32
}

/// To the other width.
pub(super) fn resize(from: Number) -> Loop {
    match from {
        Number::I32 => unary(|it: i32| i64::from(it)),
        Number::U32 => unary(|it: u32| u64::from(it)),
        _ => unary(|it: u64| it as u32),
    }
}

pub(super) fn index(number: Number) -> Loop {
    match number {
        Number::I32 => ternary(|base: i64, at: i32, scale: i32| {
            base.wrapping_add(i64::from(at) * i64::from(scale))
        }),
        Number::U32 => ternary(|base: u64, at: u32, scale: u32| {
            base.wrapping_add(u64::from(at) * u64::from(scale))
        }),
        _ => ternary(|base: u64, at: u64, scale: u32| {
            base.wrapping_add(at.wrapping_mul(scale.into()))
        }),
    }
}

pub(super) fn function(name: &str, number: Number) -> Option<Loop> {
    macro_rules! high_half {
        ($T:ty, $Wide:ty) => {
            binary(|a: $T, b: $T| ((<$Wide>::from(a) * <$Wide>::from(b)) >> <$T>::BITS) as $T)
        };
    }
    Some(match (name, number, number.is_wide()) {
        ("from_half", ..) => unary(|bits: u32| from_half(bits as u16)),
        ("clz", _, false) => unary(u32::leading_zeros),
        ("clz", _, true) => unary(|it: u64| u64::from(it.leading_zeros())),
        ("popcount", _, false) => unary(u32::count_ones),
        ("popcount", _, true) => unary(|it: u64| u64::from(it.count_ones())),
        ("rotate", _, false) => binary(u32::rotate_left),
        ("rotate", _, true) => binary(|it: u64, by: u64| it.rotate_left(by as u32)),
        ("mul_hi", Number::I32, _) => high_half!(i32, i64),
        ("mul_hi", Number::U32, _) => high_half!(u32, u64),
        ("mul_hi", Number::I64, _) => high_half!(i64, i128),
        ("mul_hi", Number::U64, _) => high_half!(u64, u128),
        _ => return None,
    })
}
