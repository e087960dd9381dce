//! Expressions, from the loosest operator to the tightest.

use super::Parser;
use super::ast::{Expr, ExprKind, Name};
use crate::ir::BinaryOp;
use crate::lex::Kind;
use crate::messages::Checked;
use crate::span::Span;
use crate::symbol::sym;

impl Parser<'_> {
    fn expr(&self, start: Span, kind: ExprKind) -> Expr {
        Expr { kind, span: self.since(start) }
    }

    pub(super) fn expression(&mut self) -> Checked<Expr> {
        let first = self.assignment()?;
        if self.peek() != sym::COMMA {
            return Ok(first);
        }
        let mut all = vec![first];
        while self.eat(sym::COMMA) {
            all.push(self.assignment()?);
        }
        Ok(self.expr(all[0].span, ExprKind::Comma(all)))
    }

    pub(super) fn type_or_expression(&mut self) -> Checked<Expr> {
        if self.is_type(self.token()) { self.argument() } else { self.expression() }
    }

    pub(super) fn argument(&mut self) -> Checked<Expr> {
        if !self.is_type(self.token()) {
            return self.assignment();
        }
        let (start, name) = (self.token().span, self.type_name()?);
        Ok(self.expr(start, ExprKind::Type(Box::new(name))))
    }

    pub(super) fn assignment(&mut self) -> Checked<Expr> {
        let left = self.binary(0)?;
        let start = left.span;
        let kind = if self.eat(sym::QUESTION) {
            if self.peek() == sym::COLON {
                return Err(
                    self.error(self.token().span, "`?:` with no middle operand is not supported")
                );
            }
            let yes = self.deeper(Self::expression)?;
            self.expect(sym::COLON)?;
            ExprKind::Conditional(Box::new([left, yes, self.deeper(Self::assignment)?]))
        } else if (sym::ASSIGN..=sym::SHR_ASSIGN).contains(&self.peek()) {
            let op = BinaryOp::of(self.advance().symbol.without_assignment());
            ExprKind::Assign(op, Box::new([left, self.deeper(Self::assignment)?]))
        } else {
            return Ok(left);
        };
        Ok(self.expr(start, kind))
    }

    fn binary(&mut self, weakest: u8) -> Checked<Expr> {
        let mut left = self.prefix()?;
        let depth = self.depth;
        while let Some(op) = BinaryOp::of(self.peek()).filter(|op| op.precedence() >= weakest) {
            self.advance();
            let right = self
                .deepen()
                .and_then(|()| self.binary(op.precedence() + 1))
                .inspect_err(|_| self.depth = depth)?;
            left = self.expr(left.span, ExprKind::Binary(op, Box::new([left, right])));
        }
        self.depth = depth;
        Ok(left)
    }

    fn prefix(&mut self) -> Checked<Expr> {
        let (symbol, span) = (self.peek(), self.token().span);
        let operand = match symbol {
            sym::OPEN if self.is_type(self.ahead(1)) => return self.deeper(Self::cast),
            sym::SIZEOF | sym::ALIGNOF | sym::VEC_STEP
                if self.ahead(1).symbol == sym::OPEN && self.is_type(self.ahead(2)) =>
            {
                self.advance();
                self.enclosed(sym::OPEN, Self::argument)?
            }
            sym::PLUS
            | sym::MINUS
            | sym::STAR
            | sym::AMPERSAND
            | sym::TILDE
            | sym::BANG
            | sym::INCREMENT
            | sym::DECREMENT
            | sym::SIZEOF
            | sym::ALIGNOF
            | sym::VEC_STEP
            | sym::EXTENSION => {
                self.advance();
                self.deeper(Self::prefix)?
            }
            _ => return self.primary().and_then(|primary| self.postfix(primary)),
        };
        Ok(self.expr(span, ExprKind::Prefix(symbol, Box::new(operand))))
    }

    fn cast(&mut self) -> Checked<Expr> {
        let start = self.token().span;
        let name = Box::new(self.enclosed(sym::OPEN, Self::type_name)?);
        let next = self.ahead(1);
        let has_lanes =
            self.peek() == sym::OPEN && !self.is_type(next) && next.symbol != sym::OPEN_BRACE;
        let kind = if self.peek() == sym::OPEN_BRACE {
            ExprKind::Compound(name, Box::new(self.initializer()?))
        } else if has_lanes && self.is_vector(&name.specifiers, &name.declarator) {
            ExprKind::Vector(name, self.list(sym::OPEN, Self::assignment)?)
        } else {
            let operand = Box::new(self.prefix()?);
            return Ok(self.expr(start, ExprKind::Cast(name, operand)));
        };
        self.postfix(self.expr(start, kind))
    }

    fn postfix(&mut self, mut operand: Expr) -> Checked<Expr> {
        if !matches!(
            self.peek(),
            sym::OPEN | sym::OPEN_BRACKET | sym::DOT | sym::ARROW | sym::INCREMENT | sym::DECREMENT
        ) {
            return Ok(operand);
        }
        let span = operand.span;
        let kind = match (self.peek(), &operand.kind) {
            (sym::OPEN, &ExprKind::Name(symbol))
                if self.session.names.text(symbol) == "_Generic" =>
            {
                return Err(self.error(span, "`_Generic` is not supported"));
            }
            (sym::OPEN, &ExprKind::Name(symbol)) => {
                ExprKind::Call(Name { symbol, span }, self.list(sym::OPEN, Self::argument)?)
            }
            (sym::OPEN, _) => {
                return Err(self
                    .error(span, "this cannot be called: OpenCL C has no pointers to functions"));
            }
            (sym::OPEN_BRACKET, _) => ExprKind::Index(Box::new([
                operand,
                self.enclosed(sym::OPEN_BRACKET, Self::expression)?,
            ])),
            (sym::DOT | sym::ARROW, _) => {
                if self.advance().symbol == sym::ARROW {
                    operand = Expr { kind: ExprKind::Prefix(sym::ARROW, Box::new(operand)), span };
                }
                ExprKind::Member(Box::new(operand), self.name()?)
            }
            _ => ExprKind::Postfix(self.advance().symbol, Box::new(operand)),
        };
        let whole = self.expr(span, kind);
        self.deeper(|parser| parser.postfix(whole))
    }

    pub(super) fn primary(&mut self) -> Checked<Expr> {
        let token = self.token();
        let kind = match token.kind {
            Kind::Number => ExprKind::Number(self.advance().symbol),
            Kind::Character => ExprKind::Character(self.advance().symbol),
            Kind::String => {
                let parts = std::iter::from_fn(|| {
                    (self.token().kind == Kind::String).then(|| self.advance().symbol)
                });
                ExprKind::String(parts.collect())
            }
            _ if Self::is_name(token) || matches!(token.symbol, sym::TRUE | sym::FALSE) => {
                ExprKind::Name(self.advance().symbol)
            }
            _ if token.symbol != sym::OPEN => return Err(self.expected("an expression")),
            _ if self.ahead(1).symbol == sym::OPEN_BRACE => {
                ExprKind::Block(self.enclosed(sym::OPEN, |it| it.scoped(Self::block))?)
            }
            _ => self.enclosed(sym::OPEN, Self::expression)?.kind,
        };
        Ok(self.expr(token.span, kind))
    }
}
