//! Inequalities over a launch's arguments and grid.

/// A number that is known when a kernel is launched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Input {
    /// An integer in an argument that is passed by value.
    #[expect(missing_docs, reason = "the offset and the size are in bytes")]
    Value { argument: u16, offset: u16, size: u8, is_signed: bool },
    /// The whole elements of a buffer or of local memory.
    Len(u16),
    /// The address of a view, or where there are none, its first byte in the allocation.
    Start(u16),
    /// The work items of a group, along one side.
    GroupSize(u8),
    /// The groups along one side.
    Groups(u8),
    /// The work items along one side.
    Items(u8),
    /// The first global id along one side.
    Offset(u8),
}

impl Input {
    /// No length and no global id of a safe launch is above this.
    pub const LIMIT: i64 = 1 << 48;

    /// The integer that a [`Value`](Self::Value) is, from each argument's bytes, if it fits.
    #[inline(always)]
    pub fn read<'a>(self, bytes_of: impl FnOnce(usize) -> Option<&'a [u8]>) -> Option<i64> {
        let Self::Value { argument, offset, size, is_signed } = self else { return None };
        integer(bytes_of(argument.into())?.get(offset.into()..)?, size, is_signed)
    }
}

/// One step of a [`Formula`], on the results of earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are those of arithmetic")]
#[repr(u8)]
pub enum Operation {
    Input(Input),
    Constant(i64),
    /// The first, and a multiple of the second.
    Sum(u32, i64, u32),
    Product(u32, u32),
    /// Rounded down. A divisor below 1 counts as 1.
    Quotient(u32, u32),
    Least(u32, u32),
    /// Of 2. An exponent below 0 counts as 0.
    Power(u32),
}

impl Operation {
    /// The same, on the results with other numbers.
    pub fn renumbered(self, new: impl Fn(u32) -> Option<u32>) -> Option<Self> {
        Some(match self {
            Self::Input(_) | Self::Constant(_) => self,
            Self::Sum(a, factor, b) => Self::Sum(new(a)?, factor, new(b)?),
            Self::Product(a, b) => Self::Product(new(a)?, new(b)?),
            Self::Quotient(a, b) => Self::Quotient(new(a)?, new(b)?),
            Self::Least(a, b) => Self::Least(new(a)?, new(b)?),
            Self::Power(a) => Self::Power(new(a)?),
        })
    }

    /// `None` is an overflow, or an input that does not fit.
    #[inline(always)]
    pub fn evaluate(self, earlier: &[i64], input: impl Fn(Input) -> Option<i64>) -> Option<i64> {
        let at = |index: u32| earlier.get(index as usize).copied();
        match self {
            Self::Input(which) => input(which),
            Self::Constant(value) => Some(value),
            Self::Sum(a, factor, b) => at(a)?.checked_add(at(b)?.checked_mul(factor)?),
            Self::Product(a, b) => at(a)?.checked_mul(at(b)?),
            Self::Quotient(a, b) => Some(at(a)?.div_euclid(at(b)?.max(1))),
            Self::Least(a, b) => Some(at(a)?.min(at(b)?)),
            Self::Power(a) => 2i64.checked_pow(at(a)?.clamp(0, 63) as u32),
        }
    }
}

/// Numbers that must not be negative.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Formula {
    /// How they are worked out.
    pub operations: Vec<Operation>,
    /// Which results they are.
    pub margins: Vec<u32>,
}

impl Formula {
    /// The most operations that one has, so that they fit on the stack.
    pub const MOST_OPERATIONS: usize = 1024;

    /// Whether a launch satisfies it.
    #[inline]
    pub fn holds(&self, input: impl Fn(Input) -> Option<i64>) -> bool {
        let mut results = arrayvec::ArrayVec::<i64, { Self::MOST_OPERATIONS }>::new();
        let evaluate = |operation: &Operation| {
            let result = operation.evaluate(&results, &input);
            result.is_some_and(|result| results.try_push(result).is_ok())
        };
        self.operations.iter().all(evaluate)
            && self.margins.iter().all(|&at| results.get(at as usize) >= Some(&0))
    }
}

/// The integer of `size` bytes that `bytes` start with.
#[inline(always)]
fn integer(bytes: &[u8], size: u8, is_signed: bool) -> Option<i64> {
    macro_rules! read {
        ($integer:ty) => {
            <$integer>::from_ne_bytes(*bytes.first_chunk()?)
        };
    }
    Some(match (size, is_signed) {
        (4, false) => read!(u32).into(),
        (4, true) => read!(i32).into(),
        (8, false) => read!(u64).try_into().ok()?,
        (8, true) => read!(i64),
        (2, false) => read!(u16).into(),
        (2, true) => read!(i16).into(),
        (1, false) => read!(u8).into(),
        (1, true) => read!(i8).into(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::integer;

    #[test]
    fn an_integer_keeps_its_value_or_has_none() {
        let ones = [0xff; 8];
        assert_eq!([1, 2, 4, 8].map(|size| integer(&ones, size, true)), [Some(-1); 4]);
        let unsigned = [Some(0xff), Some(0xffff), Some(0xffff_ffff), None];
        assert_eq!([1, 2, 4, 8].map(|size| integer(&ones, size, false)), unsigned);
        assert_eq!([integer(&ones[..3], 4, true), integer(&ones, 3, true)], [None; 2]);
    }
}
