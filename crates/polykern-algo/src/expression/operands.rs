//! An expression's operands, checked and passed to a kernel: see `operands.h`.

use std::borrow::Cow;

use polykern::{Argument, Bytes, Result};

use super::Expr;
use crate::call::{Call, Pass};
use crate::element::Element;
use crate::recipe::Formula;
use crate::view::View;

/// With a kernel's own arguments, these stay within the 1 KiB that every device takes.
const MOST_OPERANDS: usize = 16;
const MOST_VALUE_BYTES: usize = 512;

/// What of its buffer an operand stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Each,
    Previous,
    Scalar,
    Value,
}

#[derive(Clone, Debug)]
pub(crate) enum Given {
    View(View),
    Value(Element, Vec<u8>),
}

#[derive(Clone, Debug)]
pub(crate) struct Operand {
    pub(crate) name: Cow<'static, str>,
    pub(crate) role: Role,
    pub(crate) given: Given,
}

/// An expression whose operands suit each other and the device, at each of `len` indices.
pub(crate) struct Terms<'a> {
    expr: &'a Expr,
    values: Vec<Bytes<'a>>,
    /// The buffer that gives the length.
    pub(crate) lead: &'a View,
    len: u64,
}

impl<'a> Terms<'a> {
    /// With no buffer of its own to give the length, it has that of `output`.
    pub(crate) fn new(call: &Call<'_>, expr: &'a Expr, output: Option<&'a View>) -> Result<Self> {
        let (mut lead, mut values) = (None, Vec::new());
        for Operand { role, given, .. } in &expr.operands {
            match (given, role) {
                (Given::Value(_, bytes), _) => values.push(Bytes(bytes)),
                (Given::View(view), Role::Scalar) => call.accept(view).and(view.expect_single())?,
                (Given::View(view), _) => {
                    call.accept(view).and(view.expect_len_of(lead.get_or_insert(view)))?;
                }
            }
        }
        let (count, bytes) =
            (expr.operands.len(), values.iter().map(|it| it.0.len()).sum::<usize>());
        if count > MOST_OPERANDS {
            bail!(Invalid, "the expression has {count} operands, but at most {MOST_OPERANDS} fit");
        } else if bytes > MOST_VALUE_BYTES {
            bail!(
                Invalid,
                "the values have {bytes} bytes, but at most {MOST_VALUE_BYTES} fit; pass a `scalar`"
            );
        }
        let Some(lead) = lead.or(output) else {
            bail!(Invalid, "the expression has no length: give it a buffer with `each`");
        };
        Ok(Self { expr, values, lead, len: lead.len() as u64 })
    }

    pub(crate) fn len(&self) -> usize {
        self.len as usize
    }

    pub(crate) fn views(&self) -> impl Iterator<Item = &'a View> {
        self.views_in_roles().map(|(view, _)| view)
    }

    fn views_in_roles(&self) -> impl Iterator<Item = (&'a View, Role)> {
        self.expr.operands.iter().filter_map(|operand| match &operand.given {
            Given::View(view) => Some((view, operand.role)),
            Given::Value(..) => None,
        })
    }

    /// For an output with an element for each term, which may take the place of an operand's.
    pub(crate) fn expect_to_fill(&self, output: &View) -> Result<()> {
        let is_replaced = |view: &View, role| {
            view.coincides_with(output) && (role == Role::Each || self.len == 1)
        };
        let others = self.views_in_roles().filter(|&(view, role)| !is_replaced(view, role));
        output.expect_len_of(self.lead)?;
        output.expect_apart(others.map(|(view, _)| view))
    }

    /// What its code depends on. With no `result` it is a predicate.
    pub(crate) fn formula(&self, result: Option<Element>) -> Formula {
        let operands = self.expr.operands.iter().map(|Operand { name, role, given }| {
            let (Given::View(View { element, .. }) | Given::Value(element, _)) = given;
            (name.clone(), *role, *element)
        });
        Formula { text: self.expr.text.clone(), operands: operands.collect(), result }
    }
}

impl Pass for Terms<'_> {
    fn pass<'a>(&'a self, args: &mut Vec<&'a dyn Argument>) {
        let mut values = self.values.iter();
        for operand in &self.expr.operands {
            match &operand.given {
                Given::View(view) => view.pass(args),
                Given::Value(..) => args.extend(values.next().map(|it| it as &dyn Argument)),
            }
        }
        args.push(&self.len);
    }
}
