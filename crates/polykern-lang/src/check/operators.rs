//! The operators, on scalars, vectors and pointers.

use super::{Checker, ExprId};
use crate::ir::{BinaryOp, ExprKind, Object, Qualifiers, Scalar, Type};
use crate::messages::{Checked, Message, Reported};
use crate::parse::ast;
use crate::span::Span;
use crate::symbol::{Symbol, sym};

impl Checker<'_> {
    /// `+`, `-`, `~` or `!`.
    pub(super) fn unary(&mut self, symbol: Symbol, value: ExprId, span: Span) -> Checked<ExprId> {
        let ty = self.ty(value);
        if symbol == sym::BANG && (ty.is_testable() || ty.lanes() > 1) {
            let zero = self.zero(ty, span);
            return self.binary(BinaryOp::Equal, value, zero, span);
        } else if ty.scalar().is_none_or(|scalar| scalar.is_float() && symbol == sym::TILDE) {
            return Err(self
                .error(span, format!("`{}` does not take {}", self.text(symbol), self.show(ty))));
        }
        let ty = if ty.lanes() == 1 { ty.map(Scalar::promoted) } else { ty };
        let value = self.cast(value, ty, span)?;
        if symbol == sym::MINUS && self.wraps(ty) {
            let zero = self.zero(ty, span);
            return self.binary(BinaryOp::Subtract, zero, value, span);
        }
        Ok(if symbol == sym::PLUS { value } else { self.invert(value, symbol == sym::MINUS, span) })
    }

    fn invert(&mut self, value: ExprId, is_minus: bool, span: Span) -> ExprId {
        let ty = self.ty(value);
        let kind = match (&self.program[value].kind, ty.scalar(), self.constant_lanes(value)) {
            (&ExprKind::Float(number), ..) => ExprKind::Float(-number),
            (&ExprKind::Integer(bits), Some(scalar), _) => {
                ExprKind::Integer(scalar.wrap((!bits).wrapping_add(is_minus.into())))
            }
            (.., Some(lanes)) => ExprKind::Compose(
                lanes.into_iter().map(|lane| self.invert(lane, is_minus, span)).collect(),
            ),
            _ if is_minus => ExprKind::Negate(value),
            _ => ExprKind::Complement(value),
        };
        self.value_of(kind, ty, span)
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Checked<ExprId> {
        let types = [left, right].map(|it| self.ty(it));
        let has_floats = types.iter().any(|ty| ty.scalar().is_some_and(Scalar::is_float));
        if op.is_logical() && types.iter().all(|ty| ty.is_testable()) {
            return self.logical(op, left, right, span);
        } else if types.iter().any(|ty| ty.is_pointer()) {
            return self.on_pointers(op, left, right, span);
        } else if types.iter().any(|ty| ty.scalar().is_none())
            || (has_floats && op.needs_integers())
        {
            return Err(self.refuse(op.text(), left, right, span));
        } else if op.is_shift() {
            return self.shift(op, left, right, span);
        }
        let (left, right) = self.balance(op.text(), left, right, span)?;
        if op.is_logical() {
            let zero = self.zero(self.ty(left), span);
            let [left, right] =
                [left, right].map(|it| self.operation(BinaryOp::NotEqual, it, zero, span));
            return Ok(self.operation(
                if op == BinaryOp::And { BinaryOp::BitAnd } else { BinaryOp::BitOr },
                left,
                right,
                span,
            ));
        } else if matches!(op, BinaryOp::Divide | BinaryOp::Remainder)
            && self.integer_of(right) == Some(0)
        {
            self.warn(span, "this divides by zero");
        }
        match wrapping_form(op).filter(|_| self.wraps(self.ty(left))) {
            Some(name) if self.fold_binary(op, left, right, span).is_none() => {
                self.call_by_name(name, vec![left, right], span)
            }
            _ => Ok(self.operation(op, left, right, span)),
        }
    }

    /// Whether these are integers in a `wrapping` function.
    fn wraps(&self, ty: Type) -> bool {
        ty.scalar().is_some_and(|it| !it.is_float())
            && self.body.function.is_some_and(|id| self.program.functions[id].wraps)
    }

    /// The operands have one type.
    fn operation(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> ExprId {
        let ty = if op.is_test() { self.ty(left).truth() } else { self.ty(left) };
        let kind =
            self.fold_binary(op, left, right, span).unwrap_or(ExprKind::Binary(op, left, right));
        self.value_of(kind, ty, span)
    }

    fn refuse(&mut self, operator: &str, left: ExprId, right: ExprId, span: Span) -> Reported {
        let (left, right) = (self.ty(left), self.ty(right));
        let message = Message::error(
            span,
            format_args!("`{operator}` does not take {} and {}", self.show(left), self.show(right)),
        );
        let (vector, other) = if left.lanes() > 1 { (left, right) } else { (right, left) };
        self.report(match other {
            _ if vector.lanes() == 1 || left == right => message,
            Type::Number(Scalar::Double, 1) if vector.scalar() == Some(Scalar::Float) => {
                message.help("write a `float`, such as `1.0f`")
            }
            Type::Number(_, 1) => {
                message.help(format_args!("cast the scalar to {}", self.show(vector.with_lanes(1))))
            }
            _ if left.lanes() == right.lanes() => {
                message.help(format_args!("write `convert_{}(...)`", self.program.types.show(left)))
            }
            _ => message,
        })
    }

    /// The usual arithmetic conversions.
    fn balance(
        &mut self,
        operator: &str,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Checked<(ExprId, ExprId)> {
        let joins = |scalar: Scalar, value: ExprId, lane: Scalar| {
            let fits = self.integer_of(value).is_some_and(|it| lane.wrap(it as u64) == it as u64);
            scalar <= lane || fits
        };
        let ty = match (self.ty(left), self.ty(right)) {
            (Type::Number(a, 1), Type::Number(b, 1)) => Type::Number(a.max(b).promoted(), 1),
            (a @ Type::Number(..), b) if a == b => a,
            (Type::Number(scalar, 1), vector @ Type::Number(lane, _))
                if joins(scalar, left, lane) =>
            {
                vector
            }
            (vector @ Type::Number(lane, _), Type::Number(scalar, 1))
                if joins(scalar, right, lane) =>
            {
                vector
            }
            _ => return Err(self.refuse(operator, left, right, span)),
        };
        let mut widen = |value| {
            let span = self.span(value);
            let lane = if self.ty(value) == Type::BOOL {
                self.cast(value, Type::INT, span)?
            } else {
                value
            };
            self.cast(lane, ty, span)
        };
        Ok((widen(left)?, widen(right)?))
    }

    /// The count wraps at the width of the left side.
    fn shift(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) -> Checked<ExprId> {
        let (ty, counts) = (self.ty(left), self.ty(right).lanes());
        if counts > 1 && counts != ty.lanes() {
            return Err(self.refuse(op.text(), left, right, span));
        }
        let ty = if ty.lanes() == 1 { ty.map(Scalar::promoted) } else { ty };
        let (left, count) =
            (self.cast(left, ty, span)?, self.convert_lanes(right, ty.with_lanes(counts))?);
        let mask =
            self.number(8 * ty.scalar().map_or(0, Scalar::size) as i64 - 1, ty.with_lanes(1), span);
        let mask = self.cast(mask, ty.with_lanes(counts), span)?;
        let count = self.operation(BinaryOp::BitAnd, count, mask, span);
        let count = self.cast(count, ty, span)?;
        Ok(self.operation(op, left, count, span))
    }

    fn logical(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Checked<ExprId> {
        match self.truth_of(left) {
            Some(holds) if holds == (op == BinaryOp::Or) => {
                Ok(self.number(holds.into(), Type::INT, span))
            }
            Some(_) => {
                self.cast(right, Type::BOOL, span).and_then(|it| self.cast(it, Type::INT, span))
            }
            None => Ok(self.value_of(ExprKind::Binary(op, left, right), Type::INT, span)),
        }
    }

    fn on_pointers(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Checked<ExprId> {
        let (a, b) = (self.ty(left), self.ty(right));
        let ty = match op {
            BinaryOp::Add if a.is_integer() => return self.on_pointers(op, right, left, span),
            BinaryOp::Add | BinaryOp::Subtract if b.is_integer() => a,
            BinaryOp::Subtract if a.is_pointer() && b.is_pointer() => Type::LONG,
            _ if op.is_test() && !op.is_logical() => Type::INT,
            _ => return Err(self.refuse(op.text(), left, right, span)),
        };
        let (left, right) = if ty.is_pointer() {
            (left, right)
        } else {
            self.common_pointers(op.text(), left, right, span)?
        };
        let Some(Object { ty: element, qualifiers }) =
            self.program.types.pointee(self.ty(left)).filter(|_| !op.is_test())
        else {
            return Ok(self.value_of(ExprKind::Binary(op, left, right), ty, span));
        };
        if element == Type::Void {
            // As in GNU C, it counts bytes.
            let bytes = self
                .program
                .types
                .pointer_to(Object { ty: Type::Number(Scalar::Char, 1), qualifiers });
            let (left, right) = (
                self.cast(left, bytes, span)?,
                if ty == a { right } else { self.cast(right, bytes, span)? },
            );
            return self.on_pointers(op, left, right, span).and_then(|it| self.cast(it, ty, span));
        }
        self.size_of(element, span)?;
        Ok(self.value_of(ExprKind::Binary(op, left, right), ty, span))
    }

    fn common_pointers(
        &mut self,
        operator: &str,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Checked<(ExprId, ExprId)> {
        let ty = match [left, right]
            .map(|it| self.program.types.pointee(self.ty(it)).filter(|_| !self.is_null(it)))
        {
            [Some(a), Some(b)] => {
                let (p, q) = (a.qualifiers, b.qualifiers);
                let space = if self.reaches(p.space, q.space) { q.space } else { p.space };
                let qualifiers = Qualifiers {
                    space,
                    is_const: p.is_const || q.is_const,
                    is_volatile: p.is_volatile || q.is_volatile,
                };
                self.program.types.pointer_to(Object {
                    ty: if b.ty == Type::Void { b.ty } else { a.ty },
                    qualifiers,
                })
            }
            _ if ![left, right]
                .iter()
                .all(|&it| self.ty(it).is_pointer() || self.ty(it).is_integer()) =>
            {
                return Err(self.refuse(operator, left, right, span));
            }
            [None, Some(_)] => self.ty(right),
            _ => {
                if self.ty(left).is_pointer() {
                    self.ty(left)
                } else {
                    self.ty(right)
                }
            }
        };
        Ok((self.convert(left, ty)?, self.convert(right, ty)?))
    }

    pub(super) fn conditional(
        &mut self,
        [condition, yes, no]: &[ast::Expr; 3],
        span: Span,
    ) -> Checked<ExprId> {
        let test = self.value(condition)?;
        let truth = self.truth_of(test);
        if let Some(holds) = truth.filter(|_| self.is_in_library) {
            return self.value(if holds { yes } else { no });
        }
        let (yes, no) = (self.value(yes), self.value(no));
        let (yes, no) = (yes?, no?);
        if self.ty(test).lanes() > 1 {
            return self.select(test, yes, no, span);
        }
        self.testable(test)?;
        let (yes, no) = match (self.ty(yes), self.ty(no)) {
            (Type::Number(..), Type::Number(..)) => self.balance("?:", yes, no, span)?,
            (a, b) if a == b => (yes, no),
            (Type::Void, _) | (_, Type::Void) => {
                (self.cast(yes, Type::Void, span)?, self.cast(no, Type::Void, span)?)
            }
            (Type::Pointer(_), _) | (_, Type::Pointer(_)) => {
                self.common_pointers("?:", yes, no, span)?
            }
            _ => return Err(self.refuse("?:", yes, no, span)),
        };
        match truth {
            Some(holds) => Ok(if holds { yes } else { no }),
            None if matches!(self.ty(yes), Type::Image(..) | Type::Sampler) => {
                Err(self.refuse("?:", yes, no, span))
            }
            None => Ok(self.value_of(ExprKind::Conditional([test, yes, no]), self.ty(yes), span)),
        }
    }

    /// `?:` on a vector.
    fn select(&mut self, test: ExprId, yes: ExprId, no: ExprId, span: Span) -> Checked<ExprId> {
        let (yes, no) = match (self.ty(yes), self.ty(no)) {
            (Type::Number(a, 1), Type::Number(b, 1)) => {
                let ty = Type::Number(a.max(b).max(Scalar::Char), self.ty(test).lanes());
                (self.cast(yes, ty, span)?, self.cast(no, ty, span)?)
            }
            _ => self.balance("?:", yes, no, span)?,
        };
        let (ty, given) = (self.ty(yes), self.ty(test));
        if given.map(Scalar::signed) != ty.truth() || given.scalar().is_some_and(Scalar::is_float) {
            let text = format!(
                "a choice between {} needs {}, not {}",
                self.show(ty),
                self.show(ty.truth()),
                self.show(given)
            );
            return Err(self.error(self.span(test), text));
        }
        self.call_by_name("select", vec![no, yes, test], span)
    }

    pub(super) fn assignment(
        &mut self,
        op: Option<BinaryOp>,
        [left, right]: &[ast::Expr; 2],
        span: Span,
    ) -> Checked<ExprId> {
        let (place, value) = (self.assignable(left), self.value(right));
        let (place, value) = (place?, value?);
        let Some(op) = op else {
            let value = self.convert(value, self.ty(place))?;
            return Ok(self.value_of(ExprKind::Assign(place, value), self.ty(place), span));
        };
        let mut steps = Vec::new();
        let place = self.settled(place, &mut steps)?;
        let old = self.load(place)?;
        let assignment = self.update(place, op, old, value, span)?;
        Ok(self.after(steps, assignment))
    }

    fn update(
        &mut self,
        place: ExprId,
        op: BinaryOp,
        old: ExprId,
        operand: ExprId,
        span: Span,
    ) -> Checked<ExprId> {
        let new = self.binary(op, old, operand, span)?;
        let new = self.convert(new, self.ty(place))?;
        Ok(self.value_of(ExprKind::Assign(place, new), self.ty(place), span))
    }

    /// `++` or `--`.
    pub(super) fn step(
        &mut self,
        symbol: Symbol,
        operand: &ast::Expr,
        gives_old: bool,
        span: Span,
    ) -> Checked<ExprId> {
        let (place, is_up) = (self.assignable(operand)?, symbol == sym::INCREMENT);
        let (ty, types) = (self.ty(place), &self.program.types);
        let is_plain = !self.wraps(ty)
            && matches!(ty, Type::Number(scalar, 1) if !matches!(scalar, Scalar::Bool | Scalar::Half));
        if is_plain || types.pointee(ty).is_some_and(|it| types.size(it.ty).is_some()) {
            return Ok(self.value_of(ExprKind::Step { place, is_up, gives_old }, ty, span));
        }
        let mut steps = Vec::new();
        let (place, one) = (self.settled(place, &mut steps)?, self.number(1, Type::INT, span));
        let old = self.load(place)?;
        let old = if gives_old { self.saved(old, &mut steps)? } else { old };
        let assignment = self.update(
            place,
            if is_up { BinaryOp::Add } else { BinaryOp::Subtract },
            old,
            one,
            span,
        )?;
        steps.extend(gives_old.then_some(assignment));
        Ok(self.after(steps, if gives_old { old } else { assignment }))
    }
}

/// The library's function for an operator that C leaves undefined on some integers.
fn wrapping_form(op: BinaryOp) -> Option<&'static str> {
    Some(match op {
        BinaryOp::Add => "pk_wrapping_add",
        BinaryOp::Subtract => "pk_wrapping_subtract",
        BinaryOp::Multiply => "pk_wrapping_multiply",
        BinaryOp::Divide => "pk_wrapping_divide",
        BinaryOp::Remainder => "pk_wrapping_remainder",
        _ => return None,
    })
}
