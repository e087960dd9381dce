//! Each kind of expression, and the simple ones in full.

use super::scope::Binding;
use super::{Checker, ExprId};
use crate::ir::{BinaryOp, ExprKind, Field, Object, Qualifiers, Record, Scalar, Space, Type};
use crate::literals;
use crate::messages::{Checked, Reported};
use crate::parse::ast::{self, Initializer, TypeName};
use crate::span::Span;
use crate::symbol::{Symbol, sym};

impl Checker<'_> {
    pub(super) fn value(&mut self, expr: &ast::Expr) -> Checked<ExprId> {
        self.expr(expr).and_then(|expr| self.load(expr))
    }

    pub(super) fn integer(&mut self, expr: &ast::Expr) -> Checked<ExprId> {
        match self.value(expr)? {
            value if self.ty(value).is_integer() => Ok(value),
            value => Err(self.error(
                expr.span,
                format!("expected an integer, found {}", self.show(self.ty(value))),
            )),
        }
    }

    pub(super) fn condition(&mut self, expr: &ast::Expr) -> Checked<ExprId> {
        self.value(expr).and_then(|value| self.testable(value))
    }

    pub(super) fn testable(&mut self, value: ExprId) -> Checked<ExprId> {
        let ty = self.ty(value);
        if ty.is_testable() {
            return Ok(value);
        }
        let message = crate::messages::Message::error(
            self.span(value),
            format_args!("{} cannot be a condition", self.show(ty)),
        );
        Err(self.report(if ty.lanes() > 1 { message.help("use `any` or `all`") } else { message }))
    }

    /// An expression for its effects.
    pub(super) fn discarded(&mut self, expr: &ast::Expr) -> Checked<ExprId> {
        match &expr.kind {
            ast::ExprKind::Postfix(symbol, operand) => {
                self.step(*symbol, operand, false, expr.span)
            }
            _ => self.value(expr),
        }
    }

    /// A value or a place.
    pub(super) fn expr(&mut self, expr: &ast::Expr) -> Checked<ExprId> {
        let span = expr.span;
        match &expr.kind {
            ast::ExprKind::Name(name) => self.name(*name, span),
            ast::ExprKind::Number(text) => self.literal(*text, span),
            ast::ExprKind::Character(text) => {
                let bits = literals::character(self.text(*text))
                    .map_err(|problem| self.error(span, problem))?;
                Ok(self.number(bits as i64, Type::INT, span))
            }
            ast::ExprKind::String(_) => {
                self.string(expr).and_then(|bytes| self.text_constant(&bytes, span))
            }
            ast::ExprKind::Type(_) => Err(self.error(span, "expected a value, found a type")),
            ast::ExprKind::Prefix(symbol, operand) => self.prefix(*symbol, operand, span),
            ast::ExprKind::Postfix(symbol, operand) => self.step(*symbol, operand, true, span),
            ast::ExprKind::Binary(op, operands) => {
                let left = self.value(&operands[0]);
                if self.is_in_library
                    && op.is_logical()
                    && self.truth_of(left?) == Some(*op == BinaryOp::Or)
                {
                    return Ok(self.number((*op == BinaryOp::Or).into(), Type::INT, span));
                }
                let right = self.value(&operands[1]);
                self.binary(*op, left?, right?, span)
            }
            ast::ExprKind::Assign(op, operands) => self.assignment(*op, operands, span),
            ast::ExprKind::Conditional(operands) => self.conditional(operands, span),
            ast::ExprKind::Comma(operands) => {
                let mut steps = self.values(operands)?;
                let last = steps.pop().ok_or(Reported)?;
                steps.retain(|&step| self.truth_of(step).is_none());
                Ok(self.after(steps, last))
            }
            ast::ExprKind::Cast(name, operand) => self.written_cast(name, operand, span),
            ast::ExprKind::Vector(name, parts) => {
                let (ty, parts) = (self.type_name(name)?.object.ty, self.values(parts)?);
                self.vector(ty, &parts, span)
            }
            ast::ExprKind::Compound(name, list) => self.compound_literal(name, list, span),
            ast::ExprKind::Call(name, arguments) => self.call(*name, arguments, span),
            ast::ExprKind::Index(operands) => self.index(operands, span),
            ast::ExprKind::Member(whole, name) => {
                self.expr(whole).and_then(|whole| self.member(whole, *name, span))
            }
            ast::ExprKind::Block(statements) => self.statement_expression(statements, span),
        }
    }

    /// An error in one does not hide those in the others.
    pub(super) fn values(&mut self, exprs: &[ast::Expr]) -> Checked<Vec<ExprId>> {
        let values = Vec::from_iter(exprs.iter().filter_map(|expr| self.value(expr).ok()));
        if values.len() == exprs.len() { Ok(values) } else { Err(Reported) }
    }

    fn name(&mut self, name: Symbol, span: Span) -> Checked<ExprId> {
        match self.scope.names.get(name) {
            Some(Binding::Variable(variable)) => Ok(self.variable_place(variable, span)),
            Some(Binding::Constant(bits, scalar)) => {
                Ok(self.number(bits as i64, Type::Number(scalar, 1), span))
            }
            Some(Binding::Type(_)) => Err(self.error(span, "expected a value, found a type")),
            Some(Binding::Functions(_)) => Err(self.error(span, "a function can only be called")),
            Some(Binding::Broken) => Err(Reported),
            None if matches!(name, sym::TRUE | sym::FALSE) => {
                Ok(self.number((name == sym::TRUE).into(), Type::BOOL, span))
            }
            None => match self
                .body
                .function
                .filter(|_| matches!(self.text(name), "__func__" | "__FUNCTION__"))
            {
                Some(function) => self.text_constant(
                    self.text(self.program.functions[function].name).to_owned().as_bytes(),
                    span,
                ),
                None => Err(self.unknown("name", name, span, |it| {
                    matches!(it, Binding::Variable(_) | Binding::Constant(..))
                })),
            },
        }
    }

    fn literal(&mut self, symbol: Symbol, span: Span) -> Checked<ExprId> {
        let text = self.text(symbol);
        let plain = if self.rules.has_single_constants && !self.is_in_library {
            Scalar::Float
        } else {
            Scalar::Double
        };
        let parsed =
            match literals::is_float(text) {
                true => literals::float(text, plain)
                    .map(|(value, scalar)| (ExprKind::Float(value), scalar)),
                false => literals::integer(text)
                    .map(|(value, scalar)| (ExprKind::Integer(value), scalar)),
            };
        let (kind, scalar) = parsed.map_err(|problem| self.error(span, problem))?;
        Ok(self.value_of(kind, Type::Number(scalar, 1), span))
    }

    fn text_constant(&mut self, bytes: &[u8], span: Span) -> Checked<ExprId> {
        self.spend_elements(bytes.len(), span)?;
        let character = Type::Number(Scalar::Char, 1);
        let ty = self.program.types.array_of(character, Some(bytes.len() as u64 + 1));
        let characters =
            bytes.iter().map(|&byte| self.number(byte.into(), character, span)).collect();
        let value = self.value_of(ExprKind::Compose(characters), ty, span);
        let id = self.add_variable(
            sym::EMPTY,
            Object {
                ty,
                qualifiers: Qualifiers { space: Space::Constant, ..Qualifiers::default() },
            },
            span,
        );
        let variable = &mut self.program.variables[id];
        (variable.is_static, variable.value) = (true, Some(value));
        Ok(self.variable_place(id, span))
    }

    fn prefix(&mut self, symbol: Symbol, operand: &ast::Expr, span: Span) -> Checked<ExprId> {
        match symbol {
            sym::EXTENSION => self.expr(operand),
            sym::INCREMENT | sym::DECREMENT => self.step(symbol, operand, false, span),
            sym::AMPERSAND => self.expr(operand).and_then(|place| self.address(place, span)),
            sym::STAR | sym::ARROW => {
                self.value(operand).and_then(|pointer| self.element(pointer, None, span))
            }
            sym::SIZEOF | sym::ALIGNOF | sym::VEC_STEP => {
                let ty = self.type_of(operand)?;
                let size = self.size_of(ty, operand.span)?;
                Ok(match symbol {
                    sym::SIZEOF => self.number(size as i64, Type::SIZE, span),
                    sym::ALIGNOF => {
                        self.number(self.program.types.align(ty) as i64, Type::SIZE, span)
                    }
                    _ => self.number(ty.stored_lanes().into(), Type::INT, span),
                })
            }
            _ => self.value(operand).and_then(|value| self.unary(symbol, value, span)),
        }
    }

    fn written_cast(
        &mut self,
        name: &TypeName,
        operand: &ast::Expr,
        span: Span,
    ) -> Checked<ExprId> {
        let (mut ty, value) = (self.type_name(name)?.object.ty, self.value(operand)?);
        let types = &mut self.program.types;
        if let (true, Some(mut new), Some(old)) =
            (self.is_in_library, types.pointee(ty), types.pointee(self.program.exprs[value].ty))
        {
            new.qualifiers.space = old.qualifiers.space;
            ty = types.pointer_to(new);
        }
        self.cast(value, ty, span)
    }

    fn compound_literal(
        &mut self,
        name: &TypeName,
        list: &Initializer,
        span: Span,
    ) -> Checked<ExprId> {
        let ty = self.type_name(name)?.object.ty;
        let value = self.initializer(ty, list)?;
        let (ty, types) = (self.ty(value), &mut self.program.types);
        let (Type::Array(_), Some(size)) = (ty, types.size(ty)) else { return Ok(value) };
        // Only in a struct can an array be assigned to a temporary.
        let align = types.align(ty);
        let fields = vec![Field {
            name: None,
            object: Object::private(ty),
            offset: 0,
            align,
            is_enum: false,
        }];
        let holder = Record {
            name: None,
            alias: None,
            has_tag: false,
            is_union: false,
            layout: Some(types.layout(fields, size, align)),
            span,
        };
        let holder = Type::Record(types.records.add(holder));
        let whole = self.value_of(ExprKind::Compose(vec![value]), holder, span);
        self.field(whole, 0, span)
    }
}
