//! Numbers, and what the operators make of them.

use crate::symbol::{Symbol, sym};

/// In the order of their ranks. An integer's bits are kept extended to 64, by its sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Scalar {
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

impl Scalar {
    /// Those that have vectors.
    pub(crate) const NUMBERS: [Self; 11] = {
        use Scalar::*;
        [Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double]
    };

    pub(crate) fn name(self) -> &'static str {
        [
            "bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half",
            "float", "double",
        ][self as usize]
    }

    pub(crate) fn size(self) -> u64 {
        [1, 1, 1, 2, 2, 4, 4, 8, 8, 2, 4, 8][self as usize]
    }

    pub(crate) fn is_float(self) -> bool {
        self >= Self::Half
    }

    pub(crate) fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }

    pub(crate) fn integer(size: u64, is_signed: bool) -> Self {
        Self::NUMBERS[2 * size.min(8).ilog2() as usize + usize::from(!is_signed)]
    }

    pub(crate) fn signed(self) -> Self {
        Self::integer(self.size(), true)
    }

    pub(crate) fn unsigned(self) -> Self {
        Self::integer(self.size(), false)
    }

    pub(crate) fn promoted(self) -> Self {
        self.max(Self::Int)
    }

    /// The integer of this type that has the low bits of `bits`.
    pub(crate) fn wrap(self, bits: u64) -> u64 {
        let spare = 64 - 8 * self.size();
        match self {
            Self::Bool => u64::from(bits != 0),
            _ if self.is_signed() => ((bits << spare) as i64 >> spare) as u64,
            _ => bits << spare >> spare,
        }
    }

    /// The nearest value of this floating-point type.
    pub(crate) fn round(self, value: f64) -> f64 {
        match self {
            Self::Float => f64::from(value as f32),
            Self::Half if value.abs() >= 65520.0 => value * f64::INFINITY,
            Self::Half if value.is_finite() => {
                let spacing = 2f64.powi(half_exponent(value) - 10);
                (value / spacing).round_ties_even() * spacing
            }
            _ => value,
        }
    }

    /// The integer of this type that is nearest to a float's whole part.
    pub(crate) fn saturate(self, value: f64) -> u64 {
        let highest = u64::MAX >> (64 - 8 * self.size() + u64::from(self.is_signed()));
        match self {
            Self::Bool => u64::from(value != 0.0),
            _ if self.is_signed() => (value as i64).clamp(!highest as i64, highest as i64) as u64,
            _ => (value as u64).min(highest),
        }
    }
}

fn half_exponent(value: f64) -> i32 {
    ((value.to_bits() >> 52 & 0x7ff) as i32 - 1023).max(-14)
}

/// The encoding of a value that a `half` can hold.
pub(crate) fn half_bits(value: f64) -> u16 {
    let exponent = half_exponent(value);
    let size = match value.abs() {
        size if size.is_nan() => 0x7e00,
        f64::INFINITY => 0x7c00,
        size => ((exponent + 14) << 10) as u16 + (size / 2f64.powi(exponent - 10)) as u16,
    };
    size | u16::from(value.is_sign_negative()) << 15
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BinaryOp {
    Multiply,
    Divide,
    Remainder,
    Add,
    Subtract,
    ShiftLeft,
    ShiftRight,
    Less,
    Greater,
    LessOrEqual,
    GreaterOrEqual,
    Equal,
    NotEqual,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
}

impl BinaryOp {
    pub(crate) fn of(symbol: Symbol) -> Option<Self> {
        Some(match symbol {
            sym::STAR => Self::Multiply,
            sym::SLASH => Self::Divide,
            sym::PERCENT => Self::Remainder,
            sym::PLUS => Self::Add,
            sym::MINUS => Self::Subtract,
            sym::SHL => Self::ShiftLeft,
            sym::SHR => Self::ShiftRight,
            sym::LT => Self::Less,
            sym::GT => Self::Greater,
            sym::LE => Self::LessOrEqual,
            sym::GE => Self::GreaterOrEqual,
            sym::EQ => Self::Equal,
            sym::NE => Self::NotEqual,
            sym::AMPERSAND => Self::BitAnd,
            sym::CARET => Self::BitXor,
            sym::BAR => Self::BitOr,
            sym::AND => Self::And,
            sym::OR => Self::Or,
            _ => return None,
        })
    }

    pub(crate) fn text(self) -> &'static str {
        [
            "*", "/", "%", "+", "-", "<<", ">>", "<", ">", "<=", ">=", "==", "!=", "&", "^", "|",
            "&&", "||",
        ][self as usize]
    }

    /// The higher, the tighter it binds.
    pub(crate) fn precedence(self) -> u8 {
        [10, 10, 10, 9, 9, 8, 8, 7, 7, 7, 7, 6, 6, 5, 4, 3, 2, 1][self as usize]
    }

    pub(crate) fn is_shift(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight)
    }

    pub(crate) fn is_logical(self) -> bool {
        matches!(self, Self::And | Self::Or)
    }

    /// Whether it gives a truth.
    pub(crate) fn is_test(self) -> bool {
        matches!(self.precedence(), 1 | 2 | 6 | 7)
    }

    pub(crate) fn needs_integers(self) -> bool {
        self == Self::Remainder || matches!(self.precedence(), 3..=5 | 8)
    }

    fn compare<T: PartialOrd>(self, a: T, b: T) -> Option<bool> {
        Some(match self {
            Self::Less => a < b,
            Self::Greater => a > b,
            Self::LessOrEqual => a <= b,
            Self::GreaterOrEqual => a >= b,
            Self::Equal => a == b,
            Self::NotEqual => a != b,
            _ => return None,
        })
    }

    /// `None` is a division by zero.
    pub(crate) fn on_integers(self, scalar: Scalar, a: u64, b: u64) -> Option<u64> {
        let wide =
            |bits: u64| if scalar.is_signed() { i128::from(bits as i64) } else { i128::from(bits) };
        let (a, b, count) = (wide(a), wide(b), b % (8 * scalar.size()));
        let value = match self {
            Self::Multiply => a.wrapping_mul(b),
            Self::Divide => a.checked_div(b)?,
            Self::Remainder => a.checked_rem(b)?,
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::ShiftLeft => a << count,
            Self::ShiftRight => a >> count,
            Self::BitAnd => a & b,
            Self::BitXor => a ^ b,
            Self::BitOr => a | b,
            Self::And => (a != 0 && b != 0).into(),
            Self::Or => (a != 0 || b != 0).into(),
            _ => self.compare(a, b)?.into(),
        };
        Some(scalar.wrap(value as u64))
    }

    /// A test gives 0 or 1.
    pub(crate) fn on_floats(self, a: f64, b: f64) -> Option<f64> {
        Some(match self {
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Add => a + b,
            Self::Subtract => a - b,
            _ => u8::from(self.compare(a, b)?).into(),
        })
    }
}
