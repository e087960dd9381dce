//! Users' own terms, predicates and operators.

mod op;
mod operands;
mod vet;
mod words;

use std::borrow::Cow;

use polykern::{Buffer, Pod, bytemuck};

pub use self::op::Op;
pub(crate) use self::op::Operator;
pub(crate) use self::operands::{Given, Operand, Role, Terms};
pub(crate) use self::vet::{Scope, vet};
pub(crate) use self::words::is_reserved;
use crate::element::Element;
use crate::view::View;

/// A C expression with named operands. An algorithm works it out for each index `i`, in the pass
/// that it makes anyway.
///
/// ```
/// # use polykern_algo::{Algorithms, Expr};
/// # let device = polykern::Device::best()?;
/// # let (queue, algo) = (device.queue(), Algorithms::new(&device)?);
/// let (x, y) = (queue.upload(&[1.0f32, 2.0])?, queue.upload(&[10.0f32, 20.0])?);
/// let axpy = Expr::new("a * x + y").value("a", 3.0f32).each("x", &x).each("y", &y);
/// algo.map(&queue, &axpy, &y)?;
/// assert_eq!(queue.download(&y)?, [13.0, 26.0]);
/// # Ok::<(), polykern::Error>(())
/// ```
///
/// It has C's operators, casts and `?:`, the dialect's math and integer functions, the fields of a
/// [`Struct`](trait@polykern::Struct), and literals of structs and vectors. It has no assignment and no
/// pointer, and an array's index is a number. Integers wrap, `x / 0` is 0 and `x % 0` is `x`.
#[derive(Clone, Debug)]
pub struct Expr {
    text: Cow<'static, str>,
    operands: Vec<Operand>,
}

impl Expr {
    /// One with no operands yet. Each new text is compiled, so pass what changes as a [`value`](Self::value).
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into().into(), operands: Vec::new() }
    }

    /// Has `name` stand for the buffer's element at each index. All such buffers have one length.
    #[must_use]
    pub fn each<T: Pod>(self, name: &str, buffer: &Buffer<T>) -> Self {
        self.with_view(Role::Each, View::new(name.to_owned(), buffer))
    }

    /// Has `name` stand for the buffer's only element, such as the result of an earlier call.
    #[must_use]
    pub fn scalar<T: Pod>(self, name: &str, buffer: &Buffer<T>) -> Self {
        self.with_view(Role::Scalar, View::new(name.to_owned(), buffer))
    }

    /// Has `name` stand for a value.
    #[must_use]
    pub fn value<T: Pod>(mut self, name: &str, value: T) -> Self {
        let given = Given::Value(Element::of::<T>(), bytemuck::bytes_of(&value).into());
        self.operands.push(Operand { name: name.to_owned().into(), role: Role::Value, given });
        self
    }

    fn with_view(mut self, role: Role, view: View) -> Self {
        self.operands.push(Operand { name: view.name.clone(), role, given: Given::View(view) });
        self
    }

    /// One of this crate's, which allocates nothing.
    pub(crate) fn fixed(text: &'static str) -> Self {
        Self { text: text.into(), operands: Vec::new() }
    }

    /// Puts an operand first, which keeps the view's own name in errors.
    pub(crate) fn led_by(mut self, name: &'static str, role: Role, view: View) -> Self {
        self.operands.insert(0, Operand { name: name.into(), role, given: Given::View(view) });
        self
    }
}

impl From<&str> for Expr {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Self {
        expr.clone()
    }
}

/// What an algorithm reads: a `&Buffer<T>`, or an [`Expr`] whose values are converted to `T` as C does.
#[diagnostic::on_unimplemented(
    note = "pass a `&Buffer<{T}>`, or convert another type with `Expr::new(\"x\").each(\"x\", &buffer)`"
)]
pub trait Input<T> {
    /// The expression for its elements.
    fn into_expr(self) -> Expr;
}

impl<T: Pod> Input<T> for &Buffer<T> {
    fn into_expr(self) -> Expr {
        Expr::fixed("a").led_by("a", Role::Each, View::new("input", self))
    }
}

impl<T> Input<T> for Expr {
    fn into_expr(self) -> Expr {
        self
    }
}

impl<T> Input<T> for &Expr {
    fn into_expr(self) -> Expr {
        self.clone()
    }
}
