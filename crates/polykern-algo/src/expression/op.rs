//! The operators of reductions and scans.

use std::borrow::Cow;

use polykern::{Result, Scalar};

use crate::element::Element;

/// A group's totals must fit into the 32 KiB of local memory that every device has.
const MOST_BYTES: usize = 96;

/// An associative operator.
///
/// All but the custom ones take numbers, and arrays of two or four, lane by lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Op<'a> {
    /// Integers wrap. Floats are added in one order, the same on every device.
    Sum,
    /// Likewise.
    Product,
    /// It passes over NaNs, and takes -0 to be less than 0. Of nothing, it is the greatest value.
    Min,
    /// Likewise.
    Max,
    /// See [`Op::custom`].
    #[non_exhaustive]
    Custom {
        /// Combines an earlier `a` with a later `b`.
        expression: &'a str,
        /// Changes nothing that it is combined with.
        identity: &'a str,
        /// Whether `a` and `b` may change places.
        is_commutative: bool,
    },
}

impl<'a> Op<'a> {
    /// An [expression](crate::Expr) of an earlier `a` and a later `b`, and one of its identity.
    ///
    /// ```
    /// # use polykern_algo::Op;
    /// let any_bits = Op::custom("a | b", "0").commutative();
    /// let in_turn = Op::custom("(Line){a.slope * b.slope, b.slope * a.at + b.at}", "(Line){1, 0}");
    /// ```
    pub const fn custom(expression: &'a str, identity: &'a str) -> Self {
        Self::Custom { expression, identity, is_commutative: false }
    }

    /// Tells that `a` and `b` may change places, which makes a reduction faster.
    #[must_use]
    pub const fn commutative(self) -> Self {
        match self {
            Self::Custom { expression, identity, .. } => {
                Self::Custom { expression, identity, is_commutative: true }
            }
            built_in => built_in,
        }
    }

    pub(crate) fn on(self, element: Element) -> Result<Operator> {
        let Element { name, size, .. } = element;
        if size > MOST_BYTES {
            bail!(
                Argument,
                "`{name}` has {size} bytes, but an operator takes at most {MOST_BYTES}"
            );
        } else if let Self::Custom { expression, identity, is_commutative } = self {
            let [expression, identity] = [expression, identity].map(|it| it.to_owned().into());
            return Ok(Operator { expression, identity, is_commutative, is_exact: false });
        }
        let Some(lane) = element.lane() else {
            bail!(Argument, "`Op::{self:?}` takes numbers, not `{name}`; write an `Op::custom`");
        };
        let (is_float, [least, greatest]) =
            (matches!(lane, Scalar::F32 | Scalar::F64), limits(lane));
        let (expression, identity) = match self {
            Self::Sum => ("a + b", "0"),
            Self::Product => ("a * b", "1"),
            // `fmin` may give either zero.
            Self::Min if is_float => ("(b < a) | (b == a) & signbit(b) ? b : a", greatest),
            Self::Max if is_float => ("(b > a) | (b == a) & signbit(a) ? b : a", least),
            Self::Min => ("min(a, b)", greatest),
            _ => ("max(a, b)", least),
        };
        let (expression, identity) = (expression.into(), identity.into());
        let is_exact = !is_float || matches!(self, Self::Min | Self::Max);
        Ok(Operator { expression, identity, is_commutative: true, is_exact })
    }
}

fn limits(scalar: Scalar) -> [&'static str; 2] {
    match scalar {
        Scalar::I8 => ["CHAR_MIN", "CHAR_MAX"],
        Scalar::U8 => ["0", "UCHAR_MAX"],
        Scalar::I16 => ["SHRT_MIN", "SHRT_MAX"],
        Scalar::U16 => ["0", "USHRT_MAX"],
        Scalar::I32 => ["INT_MIN", "INT_MAX"],
        Scalar::U32 => ["0", "UINT_MAX"],
        Scalar::I64 => ["LONG_MIN", "LONG_MAX"],
        Scalar::U64 => ["0", "ULONG_MAX"],
        _ => ["-INFINITY", "INFINITY"],
    }
}

/// An operator on one type.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Operator {
    pub(crate) expression: Cow<'static, str>,
    pub(crate) identity: Cow<'static, str>,
    pub(crate) is_commutative: bool,
    /// Whether any order gives the same bits.
    pub(crate) is_exact: bool,
}
