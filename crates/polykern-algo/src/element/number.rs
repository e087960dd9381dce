//! The numbers that are sorted, counted and compared.

use std::any::TypeId;
use std::fmt::Debug;

use polykern::{Pod, Scalar};

/// An integer of 8 to 64 bits, `f32` or `f64`.
pub trait Number: Sealed {}

/// A type of indices and counts: `u32`, or `u64` for more elements than that can count.
pub trait Index: Number {}

impl Index for u32 {}
impl Index for u64 {}

#[expect(missing_debug_implementations, reason = "it is not part of the API")]
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Unsigned,
    Signed,
    Float,
}

/// No other crate can name it, which seals [`Number`].
pub trait Sealed: Pod + PartialOrd + Debug {
    const CLASS: Class;
    const LEAST: Self;
    const GREATEST: Self;

    /// The next value, if there is one.
    fn above(self) -> Option<Self>;
    fn below(self) -> Option<Self>;
    fn to_i128(self) -> i128;
    /// A float's `count / (end - self)` as bits, if that is positive and finite. It is exact, or so far
    /// rounded up that no rounding takes a sample on an edge into the bin below.
    fn scale(self, _end: Self, _count: u32) -> Option<u64> {
        None
    }
}

macro_rules! numbers {
    (integers: $($integer:ident $integer_scalar:ident),*; floats: $($float:ident $float_scalar:ident),*) => {
        $(impl Sealed for $integer {
            const CLASS: Class = if Self::MIN == 0 { Class::Unsigned } else { Class::Signed };
            const LEAST: Self = Self::MIN;
            const GREATEST: Self = Self::MAX;

            fn above(self) -> Option<Self> {
                self.checked_add(1)
            }

            fn below(self) -> Option<Self> {
                self.checked_sub(1)
            }

            fn to_i128(self) -> i128 {
                self.into()
            }
        })*

        $(impl Sealed for $float {
            const CLASS: Class = Class::Float;
            const LEAST: Self = Self::NEG_INFINITY;
            const GREATEST: Self = Self::INFINITY;

            fn above(self) -> Option<Self> {
                Some(self.next_up())
            }

            fn below(self) -> Option<Self> {
                Some(self.next_down())
            }

            fn to_i128(self) -> i128 {
                self as i128
            }

            fn scale(self, end: Self, count: u32) -> Option<u64> {
                let (count, width) = (count as Self, end - self);
                let quotient = count / width;
                let is_exact = quotient.mul_add(width, -count) == 0.0 && end - width == self && self + width == end;
                let scale = if is_exact { quotient } else { quotient * (1.0 + 2.0 * Self::EPSILON) };
                (scale > 0.0 && scale.is_finite()).then(|| scale.to_bits().into())
            }
        })*

        numbers!($($integer $integer_scalar,)* $($float $float_scalar,)*);
    };
    ($($number:ident $scalar:ident,)*) => {
        $(impl Number for $number {})*

        /// The type and count of the numbers in `T`, if it is one or an array of up to four.
        pub(super) fn numbers_in<T: Pod>() -> Option<(Scalar, usize)> {
            let id = TypeId::of::<T>();
            $(if id == TypeId::of::<$number>()
                || id == TypeId::of::<[$number; 2]>()
                || id == TypeId::of::<[$number; 3]>()
                || id == TypeId::of::<[$number; 4]>()
            {
                return Some((Scalar::$scalar, size_of::<T>() / size_of::<$number>()));
            })*
            None
        }
    };
}

numbers!(
    integers: u8 U8, i8 I8, u16 U16, i16 I16, u32 U32, i32 I32, u64 U64, i64 I64;
    floats: f32 F32, f64 F64
);
