//! The expression of an `#if`.

use super::{Preprocessor, Token};
use crate::ir::{BinaryOp, Scalar};
use crate::lex::Kind;
use crate::messages::Checked;
use crate::span::Span;
use crate::symbol::{Symbol, sym};
use crate::{check, limits, literals};

/// The bits of a `long` or a `ulong`.
type Value = (u64, Scalar);

struct Operands<'a> {
    rest: &'a [Token],
    span: Span,
}

impl Operands<'_> {
    fn eat(&mut self, symbol: Symbol) -> bool {
        let is_next = self.rest.first().is_some_and(|token| token.symbol == symbol);
        is_next && self.rest.split_off_first().is_some()
    }

    fn place(&self) -> Span {
        self.rest.first().map_or(self.span, |token| token.span)
    }
}

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, tokens: &[Token], span: Span) -> Checked<bool> {
        for token in tokens.iter().filter(|token| token.kind == Kind::Word) {
            self.test(token.symbol);
        }
        let tokens = self.alone(tokens, span, Self::answered)?;
        let mut operands = Operands { rest: &tokens, span };
        let (value, _) = self.evaluate(&mut operands, 0, true, 0)?;
        if !operands.rest.is_empty() {
            return Err(self.error(operands.place(), "expected an operator"));
        }
        Ok(value != 0)
    }

    /// The next token, with a number for each name and each question.
    fn answered(&mut self) -> Checked<Option<Token>> {
        let Some(token) = self.expanded()? else { return Ok(None) };
        let answer = match token.symbol {
            _ if token.kind != Kind::Word => return Ok(Some(token)),
            sym::DEFINED => match self.question(token)?[..] {
                [name] if name.kind == Kind::Word => self.test(name.symbol),
                _ => return Err(self.error(token.span, "`defined` takes a macro's name")),
            },
            sym::HAS_INCLUDE => {
                let name = self.question(token)?;
                self.find(&name, token.span)?.is_ok()
            }
            sym::HAS_BUILTIN | sym::HAS_ATTRIBUTE | sym::HAS_FEATURE | sym::HAS_EXTENSION => {
                let name = self.question(token)?;
                self.findings.tested.insert(token.symbol);
                check::has_extension(&self.spell(&name))
            }
            symbol => {
                self.test(symbol);
                symbol == sym::TRUE
            }
        };
        Ok(Some(Token::new(Kind::Number, if answer { sym::ONE } else { sym::ZERO }, token.span)))
    }

    /// The tokens in parentheses after `operator`, or the one that stands there.
    fn question(&mut self, operator: Token) -> Checked<Vec<Token>> {
        let mut tokens = Vec::from_iter(self.unexpanded()?);
        if tokens.pop_if(|token| token.symbol == sym::OPEN).is_some() {
            while tokens.pop_if(|token| token.symbol == sym::CLOSE).is_none() {
                let next = self.unexpanded()?;
                tokens.push(
                    next.ok_or_else(|| self.error(operator.span, "expected `)` after this"))?,
                );
            }
        }
        Ok(tokens)
    }

    /// Operators that bind at least this tightly. A division by zero matters only where `is_live`.
    fn evaluate(
        &mut self,
        operands: &mut Operands<'_>,
        weakest: u8,
        is_live: bool,
        depth: usize,
    ) -> Checked<Value> {
        let mut left = self.operand(operands, is_live, depth + 1)?;
        while let Some(&token) = operands.rest.first()
            && let Some(op) = BinaryOp::of(token.symbol).filter(|op| op.precedence() >= weakest)
        {
            operands.eat(token.symbol);
            let is_decided = op == if left.0 == 0 { BinaryOp::And } else { BinaryOp::Or };
            let right =
                self.evaluate(operands, op.precedence() + 1, is_live && !is_decided, depth + 1)?;
            let scalar = if op.is_shift() { left.1 } else { left.1.max(right.1) };
            let value = op.on_integers(scalar, left.0, right.0).or((!is_live).then_some(0));
            let value = value.ok_or_else(|| self.error(token.span, "division by zero"))?;
            left = (value, if op.is_test() { Scalar::Long } else { scalar });
        }
        if weakest > 0 || !operands.eat(sym::QUESTION) {
            return Ok(left);
        }
        let yes = self.evaluate(operands, 0, is_live && left.0 != 0, depth + 1)?;
        self.expect(operands, sym::COLON)?;
        let no = self.evaluate(operands, 0, is_live && left.0 == 0, depth + 1)?;
        Ok((if left.0 != 0 { yes.0 } else { no.0 }, yes.1.max(no.1)))
    }

    fn operand(
        &mut self,
        operands: &mut Operands<'_>,
        is_live: bool,
        depth: usize,
    ) -> Checked<Value> {
        let span = operands.place();
        if depth > limits::CHAIN {
            return Err(self.over_limit(span, "operators inside each other", limits::CHAIN));
        }
        let number = match operands.rest.split_off_first().map(|token| (token.kind, token.symbol)) {
            Some((_, sym::OPEN)) => {
                let value = self.evaluate(operands, 0, is_live, depth)?;
                return self.expect(operands, sym::CLOSE).map(|()| value);
            }
            Some((_, symbol @ (sym::PLUS | sym::MINUS | sym::TILDE | sym::BANG))) => {
                let (value, scalar) = self.operand(operands, is_live, depth + 1)?;
                return Ok(match symbol {
                    sym::MINUS => (value.wrapping_neg(), scalar),
                    sym::TILDE => (!value, scalar),
                    sym::BANG => (u64::from(value == 0), Scalar::Long),
                    _ => (value, scalar),
                });
            }
            Some((Kind::Number, symbol)) => {
                let text = self.session.names.text(symbol);
                let is_unsigned = |value| text.contains(['u', 'U']) || value > i64::MAX as u64;
                literals::integer(text).map(|(value, _)| {
                    (value, if is_unsigned(value) { Scalar::ULong } else { Scalar::Long })
                })
            }
            Some((Kind::Character, symbol)) => {
                literals::character(self.session.names.text(symbol)).map(|it| (it, Scalar::Long))
            }
            _ => Err("expected a value".to_owned()),
        };
        number.map_err(|problem| self.error(span, problem))
    }

    fn expect(&mut self, operands: &mut Operands<'_>, symbol: Symbol) -> Checked {
        if operands.eat(symbol) {
            return Ok(());
        }
        Err(self.error(operands.place(), format!("expected `{}`", self.session.names.text(symbol))))
    }
}
