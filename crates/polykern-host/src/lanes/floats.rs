//! The loops on floats and doubles, and the functions that take a lane at a time.

use polykern_core::machine::{Number, Operator};

use super::{Loop, binary, elementary, has_avx2, ternary, to_half, unary};

pub(super) fn operator(operator: Operator, number: Number) -> Option<Loop> {
    macro_rules! of {
        ($T:ty) => {
            match operator {
                Operator::Add => binary(|a: $T, b: $T| a + b),
                Operator::Subtract => binary(|a: $T, b: $T| a - b),
                Operator::Multiply => binary(|a: $T, b: $T| a * b),
                Operator::Divide => binary(|a: $T, b: $T| a / b),
                Operator::Less => binary(|a: $T, b: $T| u32::from(a < b)),
                Operator::LessOrEqual => binary(|a: $T, b: $T| u32::from(a <= b)),
                Operator::Equal => binary(|a: $T, b: $T| u32::from(a == b)),
                Operator::NotEqual => binary(|a: $T, b: $T| u32::from(a != b)),
                _ => return None,
            }
        };
    }
    Some(if number.is_wide() { of!(f64) } else { of!(f32) })
}

pub(super) fn conversion(from: Number, to: Number) -> Option<Loop> {
    use Number::{F32, F64, I32, I64, U32, U64};

    macro_rules! casts {
        ($($from:ident: $From:ty => $($to:ident: $To:ty),+;)+) => {
            match (from, to) {
                (F32, I32) => unary(saturated),
                $($(($from, $to) => unary(|it: $From| it as $To),)+)+
                _ => return None,
            }
        };
    }
    Some(casts! {
        I32: i32 => F32: f32, F64: f64;
        U32: u32 => F32: f32, F64: f64;
        I64: i64 => F32: f32, F64: f64;
        U64: u64 => F32: f32, F64: f64;
        F32: f32 => U32: u32, I64: i64, U64: u64, F64: f64;
        F64: f64 => I32: i32, U32: u32, I64: i64, U64: u64, F32: f32;
    })
}

/// As `as`, which does not vectorise.
#[inline(always)]
pub(crate) fn saturated(x: f32) -> i32 {
    const LIMIT: f32 = (1u32 << 31) as f32;

    // SAFETY: it is in range.
    let whole = unsafe { if x.abs() < LIMIT { x } else { 0.0 }.to_int_unchecked::<i32>() };
    whole | if x >= LIMIT { i32::MAX } else { 0 } | if x <= -LIMIT { i32::MIN } else { 0 }
}

pub(super) fn function(name: &str, number: Number) -> Option<Loop> {
    let fuses = has_avx2() || cfg!(target_arch = "aarch64");
    macro_rules! of {
        ($T:ty) => {
            match name {
                "fma" => ternary(<$T>::mul_add),
                "a * b + c" if fuses => ternary(<$T>::mul_add),
                "a * b - c" if fuses => ternary(|a: $T, b: $T, c: $T| a.mul_add(b, -c)),
                "c - a * b" if fuses => ternary(|a: $T, b: $T, c: $T| (-a).mul_add(b, c)),
                "a * b + c" => ternary(|a: $T, b: $T, c: $T| a * b + c),
                "a * b - c" => ternary(|a: $T, b: $T, c: $T| a * b - c),
                "c - a * b" => ternary(|a: $T, b: $T, c: $T| c - a * b),
                "fabs" => unary(<$T>::abs),
                "copysign" => binary(<$T>::copysign),
                "fmin" => binary(|a: $T, b: $T| if b < a || a.is_nan() { b } else { a }),
                "fmax" => binary(|a: $T, b: $T| if a < b || a.is_nan() { b } else { a }),
                "floor" => unary(<$T>::floor),
                "ceil" => unary(<$T>::ceil),
                "trunc" => unary(<$T>::trunc),
                "round" => unary(<$T>::round),
                "rint" => unary(<$T>::round_ties_even),
                "sqrt" => unary(<$T>::sqrt),
                "rsqrt" => unary(|x: $T| 1.0 / x.sqrt()),
                "ldexp" => binary(|x: $T, n: i32| libm::scalbn(x.into(), n) as $T),
                "ilogb" => unary(|x: $T| libm::ilogb(x.into())),
                _ => return None,
            }
        };
    }
    Some(match (name, number) {
        ("divide", _) => return operator(Operator::Divide, number),
        ("to_half", _) => unary(|x: f64| u32::from(to_half(x))),
        ("recip", _) => unary(f32::recip),
        (_, Number::F64) => of!(f64),
        _ => return elementary::function(name).or_else(|| Some(of!(f32))),
    })
}

/// Floats go through these too, and so are all but correctly rounded.
pub(crate) fn scalar_function(name: &str) -> Option<fn(f64, f64) -> f64> {
    macro_rules! from_libm {
        ($($unary:ident)*; $($binary:ident)*) => {
            match name {
                $(stringify!($unary) => |x, _| libm::$unary(x),)*
                $(stringify!($binary) => libm::$binary,)*
                "exp10" => |x, _| libm::pow(10.0, x),
                "logb" => |x, _| if x.is_finite() && x != 0.0 { libm::ilogb(x).into() } else { libm::log(x.abs()) },
                _ => return None,
            }
        };
    }
    Some(from_libm! {
        acos acosh asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 lgamma log log10 log1p
        log2 sin sinh tan tanh tgamma;
        atan2 fdim fmod hypot pow remainder
    })
}
