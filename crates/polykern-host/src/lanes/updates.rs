//! What the atomic functions make of the old value.

use polykern_core::machine::Number;

use super::Lane;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Update {
    /// Of integers, which the processor can do by itself.
    Add,
    Exchange,
    CompareExchange,
    Load,
    Other(fn(u64, u64) -> u64),
}

impl Update {
    /// The new value. It takes the old one and the operands, each extended with zeros.
    #[inline(always)]
    pub(crate) fn apply(self, old: u64, x: u64, y: u64) -> u64 {
        match self {
            Self::Add => old.wrapping_add(x),
            Self::Exchange => x,
            Self::CompareExchange if old == x => y,
            Self::CompareExchange | Self::Load => old,
            Self::Other(combine) => combine(old, x),
        }
    }

    pub(crate) fn named(name: &str, number: Number) -> Option<Self> {
        macro_rules! typed {
            ($combine:expr; $($number:ident: $T:ty),+) => {
                match number {
                    $(Number::$number => |old, x| $combine(<$T>::from_word(old), <$T>::from_word(x)).to_word(),)+
                    _ => return None,
                }
            };
        }
        Some(Self::Other(match (name, number) {
            ("add", _) if !number.is_float() => return Some(Self::Add),
            ("add", _) => typed!(std::ops::Add::add; F32: f32, F64: f64),
            ("min", Number::F32) => typed!(f32::min; F32: f32),
            ("max", Number::F32) => typed!(f32::max; F32: f32),
            ("min", Number::F64) => typed!(f64::min; F64: f64),
            ("max", Number::F64) => typed!(f64::max; F64: f64),
            ("min", _) => typed!(Ord::min; I32: i32, U32: u32, I64: i64, U64: u64),
            ("max", _) => typed!(Ord::max; I32: i32, U32: u32, I64: i64, U64: u64),
            ("and", _) => |old, x| old & x,
            ("or", _) => |old, x| old | x,
            ("xor", _) => |old, x| old ^ x,
            ("xchg", _) => return Some(Self::Exchange),
            ("cmpxchg", _) => return Some(Self::CompareExchange),
            ("load", _) => return Some(Self::Load),
            _ => return None,
        }))
    }
}
