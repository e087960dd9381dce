//! What is known at compile time.

use super::{Checker, ExprId};
use crate::ir::{BinaryOp, ExprKind, Node, Scalar, Type};
use crate::literals;
use crate::messages::Checked;
use crate::parse::ast;
use crate::span::Span;

impl Checker<'_> {
    /// A whole number as any scalar type.
    pub(super) fn number(&mut self, value: i64, ty: Type, span: Span) -> ExprId {
        let kind = match ty.scalar() {
            Some(scalar) if scalar.is_float() => ExprKind::Float(value as f64),
            scalar => ExprKind::Integer(scalar.map_or(value as u64, |it| it.wrap(value as u64))),
        };
        self.value_of(kind, ty, span)
    }

    pub(super) fn zero(&mut self, ty: Type, span: Span) -> ExprId {
        let kind = match ty {
            Type::Array(_) | Type::Record(_) => ExprKind::Compose(Vec::new()),
            _ if ty.lanes() > 1 => ExprKind::Splat(self.zero(ty.with_lanes(1), span)),
            _ => return self.number(0, ty, span),
        };
        self.value_of(kind, ty, span)
    }

    pub(super) fn truth_of(&self, expr: ExprId) -> Option<bool> {
        match self.program[expr].kind {
            ExprKind::Integer(bits) => Some(bits != 0),
            ExprKind::Float(value) => Some(value != 0.0),
            _ => None,
        }
    }

    pub(super) fn integer_of(&self, expr: ExprId) -> Option<i128> {
        let (ExprKind::Integer(bits), Type::Number(scalar, 1)) =
            (&self.program[expr].kind, self.ty(expr))
        else {
            return None;
        };
        Some(if scalar.is_signed() { (*bits as i64).into() } else { (*bits).into() })
    }

    pub(super) fn integer_constant(&mut self, expr: &ast::Expr) -> Checked<i128> {
        let value = self.value(expr)?;
        self.integer_of(value).ok_or_else(|| {
            self.error(expr.span, "this must be an integer that is known at compile time")
        })
    }

    pub(super) fn count(&mut self, expr: &ast::Expr) -> Checked<u64> {
        let value = self.integer_constant(expr)?;
        u64::try_from(value).map_err(|_| {
            self.error(expr.span, format_args!("this must not be negative, and is {value}"))
        })
    }

    /// A literal, without its last zero.
    pub(super) fn string(&mut self, expr: &ast::Expr) -> Checked<Vec<u8>> {
        match &expr.kind {
            ast::ExprKind::String(parts) => {
                let parts = parts
                    .iter()
                    .map(|&part| literals::bytes(self.text(part)))
                    .collect::<Result<Vec<_>, _>>();
                parts.map(|parts| parts.concat()).map_err(|problem| self.error(expr.span, problem))
            }
            ast::ExprKind::Conditional(parts) if self.is_in_library => {
                let holds = self.integer_constant(&parts[0])? != 0;
                self.string(&parts[if holds { 1 } else { 2 }])
            }
            _ => Err(self.error(expr.span, "this must be a string literal")),
        }
    }

    /// The lanes of a vector that is made of numbers.
    pub(super) fn constant_lanes(&self, vector: ExprId) -> Option<Vec<ExprId>> {
        let lanes = match &self.program[vector].kind {
            ExprKind::Splat(lane) => vec![*lane; self.ty(vector).lanes().into()],
            ExprKind::Compose(lanes) if self.ty(vector).lanes() > 1 => lanes.clone(),
            _ => return None,
        };
        lanes.iter().all(|&lane| self.truth_of(lane).is_some()).then_some(lanes)
    }

    /// Whether a static can start with it.
    pub(super) fn is_constant(&self, expr: ExprId) -> bool {
        let mut is_constant = match self.program[expr].kind {
            ExprKind::Variable(variable) => self.program.variables[variable].is_static,
            ExprKind::Integer(_)
            | ExprKind::Float(_)
            | ExprKind::Splat(_)
            | ExprKind::Compose(_)
            | ExprKind::Variant(..) => true,
            ExprKind::Address(_) | ExprKind::Decay(_) => true,
            ExprKind::Element(..) | ExprKind::Field(..) => self.program[expr].place.is_some(),
            ExprKind::Convert(_) | ExprKind::Binary(..) => self.ty(expr).is_pointer(),
            _ => false,
        };
        self.program.children(Node::Expr(expr), &mut |child| {
            is_constant =
                is_constant && matches!(child, Node::Expr(child) if self.is_constant(child));
        });
        is_constant
    }

    pub(super) fn fold_conversion(&self, value: ExprId, to: Scalar) -> Option<ExprKind> {
        Some(match (&self.program[value].kind, to) {
            (&ExprKind::Float(value), _) if to.is_float() => ExprKind::Float(to.round(value)),
            (&ExprKind::Float(value), _) => ExprKind::Integer(to.saturate(value)),
            (&ExprKind::Integer(bits), _) if !to.is_float() => ExprKind::Integer(to.wrap(bits)),
            // Through a double, it would be rounded twice.
            (_, Scalar::Float) => ExprKind::Float((self.integer_of(value)? as f32).into()),
            _ => ExprKind::Float(to.round(self.integer_of(value)? as f64)),
        })
    }

    /// The operands have one type.
    pub(super) fn fold_binary(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        span: Span,
    ) -> Option<ExprKind> {
        let ty = self.ty(left);
        if ty.lanes() == 1 {
            return self.fold_scalars(op, left, right, 1);
        }
        let pairs = self.constant_lanes(left)?.into_iter().zip(self.constant_lanes(right)?);
        let lanes = pairs
            .map(|(left, right)| self.fold_scalars(op, left, right, -1))
            .collect::<Option<Vec<_>>>()?;
        let lane_type = if op.is_test() { ty.truth() } else { ty }.with_lanes(1);
        Some(ExprKind::Compose(
            lanes.into_iter().map(|kind| self.value_of(kind, lane_type, span)).collect(),
        ))
    }

    fn fold_scalars(
        &self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        truth: i64,
    ) -> Option<ExprKind> {
        let scalar = self.ty(left).scalar()?;
        let bits = match (&self.program[left].kind, &self.program[right].kind) {
            (&ExprKind::Integer(a), &ExprKind::Integer(b)) => op.on_integers(scalar, a, b)?,
            (&ExprKind::Float(a), &ExprKind::Float(b)) if op.is_test() => {
                op.on_floats(a, b)? as u64
            }
            // The sign of a new NaN would be the host's choice.
            (&ExprKind::Float(a), &ExprKind::Float(b)) => {
                return op.on_floats(a, b).map(|it| {
                    ExprKind::Float(if it.is_nan() { f64::NAN } else { scalar.round(it) })
                });
            }
            _ => return None,
        };
        Some(ExprKind::Integer(if op.is_test() { bits * truth as u64 } else { bits }))
    }

    /// A NaN's payload would be lost, so that is left to the device.
    pub(super) fn fold_bitcast(&self, value: ExprId, to: Type) -> Option<ExprKind> {
        let bits = match (&self.program[value].kind, self.ty(value).scalar()?) {
            (&ExprKind::Integer(bits), _) => bits,
            (&ExprKind::Float(value), Scalar::Float) if !value.is_nan() => {
                (value as f32).to_bits().into()
            }
            (&ExprKind::Float(value), Scalar::Double) if !value.is_nan() => value.to_bits(),
            _ => return None,
        };
        let float = match to {
            Type::Number(Scalar::Float, 1) => f32::from_bits(bits as u32).into(),
            Type::Number(Scalar::Double, 1) => f64::from_bits(bits),
            _ => {
                return to
                    .scalar()
                    .filter(|_| to.is_integer())
                    .map(|scalar| ExprKind::Integer(scalar.wrap(bits)));
            }
        };
        (!float.is_nan()).then_some(ExprKind::Float(float))
    }
}
