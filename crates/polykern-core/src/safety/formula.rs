//! Inequalities over a launch's arguments and grid.

/// A number that is known when a kernel is launched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
}

/// One step of a [`Formula`], on the results of earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names are those of arithmetic")]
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
