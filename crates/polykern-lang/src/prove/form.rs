//! Sums of multiples of nodes, as whole numbers with no wrapping.

use std::ops::{Add, Mul, Neg, Sub};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct NodeId(pub(super) u32);

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Form {
    /// In the order of the nodes, and none with a factor of zero.
    pub(super) terms: Vec<(NodeId, i64)>,
    pub(super) constant: i64,
}

impl Form {
    /// No factor is larger.
    pub(super) const LIMIT: i64 = 1 << 62;
    /// Any number at all: what is left of a bound that is not known, and of an overflow.
    pub(super) const WILD: Self = Self { terms: Vec::new(), constant: i64::MIN };
    const MOST_TERMS: usize = 24;

    pub(super) fn of(constant: impl Into<i128>) -> Self {
        Self::checked(Vec::new(), constant.into())
    }

    fn checked(terms: Vec<(NodeId, i128)>, constant: i128) -> Self {
        let is_small = |factor: i128| factor.abs() <= Self::LIMIT.into();
        if !is_small(constant)
            || terms.len() > Self::MOST_TERMS
            || !terms.iter().all(|it| is_small(it.1))
        {
            return Self::WILD;
        }
        let terms =
            terms.into_iter().filter(|it| it.1 != 0).map(|(node, factor)| (node, factor as i64));
        Self { terms: terms.collect(), constant: constant as i64 }
    }

    pub(super) fn is_wild(&self) -> bool {
        self.constant == i64::MIN
    }

    pub(super) fn as_constant(&self) -> Option<i64> {
        (self.terms.is_empty() && !self.is_wild()).then_some(self.constant)
    }

    pub(super) fn as_node(&self) -> Option<NodeId> {
        if let ([(node, 1)], 0) = (&self.terms[..], self.constant) { Some(*node) } else { None }
    }

    pub(super) fn factor_of(&self, node: NodeId) -> i64 {
        self.terms.iter().find(|it| it.0 == node).map_or(0, |it| it.1)
    }

    /// The greatest common divisor of its factors, which is 0 if it has none.
    pub(super) fn stride(&self) -> i64 {
        self.terms.iter().fold(0, |stride, it| gcd(stride, it.1))
    }

    pub(super) fn is_multiple_of(&self, number: i64) -> bool {
        !self.is_wild() && gcd(self.stride(), self.constant) % number == 0
    }

    /// The terms that pass the test, and then the others with the constant.
    pub(super) fn split(&self, test: impl Fn(NodeId, i64) -> bool) -> (Self, Self) {
        let (yes, no) = self.terms.iter().partition(|it| test(it.0, it.1));
        (Self { terms: yes, constant: 0 }, Self { terms: no, constant: self.constant })
    }

    /// Divided by a positive divisor of its stride, and rounded down.
    pub(super) fn reduced(&self, by: i64) -> Self {
        if self.is_wild() {
            return Self::WILD;
        }
        let terms = self.terms.iter().map(|&(node, factor)| (node, factor / by)).collect();
        Self { terms, constant: self.constant.div_euclid(by) }
    }

    /// Itself, and a multiple of another.
    fn with(&self, factor: i64, other: &Self) -> Self {
        if self.is_wild() || other.is_wild() {
            return Self::WILD;
        }
        let scaled = |number: i64| i128::from(number) * i128::from(factor);
        let mut terms = Vec::from_iter(self.terms.iter().map(|it| (it.0, i128::from(it.1))));
        for &(node, factor) in &other.terms {
            match terms.binary_search_by_key(&node, |it| it.0) {
                Ok(at) => terms[at].1 += scaled(factor),
                Err(at) => terms.insert(at, (node, scaled(factor))),
            }
        }
        Self::checked(terms, i128::from(self.constant) + scaled(other.constant))
    }
}

pub(super) fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.abs() } else { gcd(b, a % b) }
}

impl From<NodeId> for Form {
    fn from(node: NodeId) -> Self {
        Self { terms: vec![(node, 1)], constant: 0 }
    }
}

macro_rules! operators {
    ($($form:ty),+) => {$(
        impl Add<&Form> for $form {
            type Output = Form;

            fn add(self, other: &Form) -> Form {
                self.with(1, other)
            }
        }

        impl Sub<&Form> for $form {
            type Output = Form;

            fn sub(self, other: &Form) -> Form {
                self.with(-1, other)
            }
        }

        impl Add<i64> for $form {
            type Output = Form;

            fn add(self, constant: i64) -> Form {
                self.with(1, &Form::of(constant))
            }
        }

        impl Sub<i64> for $form {
            type Output = Form;

            fn sub(self, constant: i64) -> Form {
                self.with(-1, &Form::of(constant))
            }
        }

        impl Mul<i64> for $form {
            type Output = Form;

            fn mul(self, factor: i64) -> Form {
                Form::default().with(factor, &self)
            }
        }

        impl Neg for $form {
            type Output = Form;

            fn neg(self) -> Form {
                self * -1
            }
        }
    )+};
}

operators!(Form, &Form);
