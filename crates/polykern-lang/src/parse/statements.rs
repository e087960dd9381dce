//! Statements.

use super::Parser;
use super::ast::{Asm, Expr, Label, Loop, Statement, StatementKind};
use crate::lex::Kind;
use crate::messages::Checked;
use crate::symbol::{Symbol, sym};

impl Parser<'_> {
    pub(super) fn block(&mut self) -> Checked<Vec<Statement>> {
        self.braced(|parser| parser.statement().map(Some))
    }

    fn inner(&mut self) -> Checked<Box<Statement>> {
        self.deeper(Self::statement).map(Box::new)
    }

    fn parenthesized(&mut self) -> Checked<Expr> {
        self.enclosed(sym::OPEN, Self::expression)
    }

    /// What stands before `end`, if anything does.
    fn expression_before(&mut self, end: Symbol) -> Checked<Option<Expr>> {
        (self.peek() != end).then(|| self.expression()).transpose()
    }

    fn statement(&mut self) -> Checked<Statement> {
        let unroll = self.unroll_hint()?;
        let span = self.token().span;
        let kind = match self.peek() {
            sym::OPEN_BRACE => StatementKind::Block(self.scoped(Self::block)?),
            // Only a pragma or a label has led here.
            sym::CLOSE_BRACE
                if self.at > 0
                    && matches!(self.tokens[self.at - 1].symbol, sym::SEMICOLON | sym::COLON) =>
            {
                StatementKind::Block(Vec::new())
            }
            sym::IF => {
                self.advance();
                let (condition, yes) = (self.parenthesized()?, self.inner()?);
                StatementKind::If(
                    condition,
                    yes,
                    self.eat(sym::ELSE).then(|| self.inner()).transpose()?,
                )
            }
            sym::SWITCH => {
                self.advance();
                StatementKind::Switch(self.parenthesized()?, self.inner()?)
            }
            sym::FOR | sym::WHILE | sym::DO => {
                StatementKind::Loop(Box::new(self.scoped(|it| it.repetition(unroll))?))
            }
            _ if self.is_at_label() => self.labelled()?,
            _ => self.simple_statement()?,
        };
        Ok(Statement { kind, span })
    }

    fn unroll_hint(&mut self) -> Checked<Option<Option<Expr>>> {
        let mut hint = None;
        while self.token().kind == Kind::Newline {
            hint = self.pragma()?.or(hint);
        }
        if self.peek() == sym::ATTRIBUTE {
            let (start, mut attributes) = (self.at, Vec::new());
            self.attributes(&mut attributes)?;
            if self.starts_declaration() {
                self.at = start;
            }
            let given = attributes
                .into_iter()
                .find(|it| self.session.names.text(it.name.symbol) == "opencl_unroll_hint");
            hint = given.map(|it| it.arguments.into_iter().next()).or(hint);
        }
        Ok(hint)
    }

    /// One that ends in a semicolon.
    fn simple_statement(&mut self) -> Checked<StatementKind> {
        let is_asm = self.peek() == sym::PLAIN_ASM
            && matches!(self.ahead(1).symbol, sym::OPEN | sym::VOLATILE);
        let kind = if is_asm || self.peek() == sym::ASM {
            self.asm()?
        } else if self.starts_declaration() {
            return self.declaration().map(StatementKind::Declaration);
        } else if self.eat(sym::BREAK) {
            StatementKind::Break
        } else if self.eat(sym::CONTINUE) {
            StatementKind::Continue
        } else if self.eat(sym::GOTO) {
            StatementKind::Goto(self.name()?)
        } else if self.eat(sym::RETURN) {
            StatementKind::Return(self.expression_before(sym::SEMICOLON)?)
        } else {
            self.expression_before(sym::SEMICOLON)?
                .map_or(StatementKind::Block(Vec::new()), StatementKind::Expr)
        };
        self.expect(sym::SEMICOLON).map(|()| kind)
    }

    fn repetition(&mut self, unroll: Option<Option<Expr>>) -> Checked<Loop> {
        let keyword = self.advance().symbol;
        let (start, mut condition, step) = match keyword {
            sym::FOR => self.enclosed(sym::OPEN, |parser| {
                let (span, kind) = (parser.token().span, parser.simple_statement()?);
                let condition = parser.expression_before(sym::SEMICOLON)?;
                parser.expect(sym::SEMICOLON)?;
                Ok((
                    Some(Statement { kind, span }),
                    condition,
                    parser.expression_before(sym::CLOSE)?,
                ))
            })?,
            sym::WHILE => (None, Some(self.parenthesized()?), None),
            _ => (None, None, None),
        };
        let (body, tests_last) = (*self.inner()?, keyword == sym::DO);
        if tests_last {
            self.expect(sym::WHILE)?;
            condition = Some(self.parenthesized()?);
            self.expect(sym::SEMICOLON)?;
        }
        Ok(Loop { start, condition, step, body, tests_last, unroll })
    }

    fn is_at_label(&self) -> bool {
        matches!(self.peek(), sym::CASE | sym::DEFAULT)
            || (Self::is_name(self.token()) && self.ahead(1).symbol == sym::COLON)
    }

    fn labelled(&mut self) -> Checked<StatementKind> {
        let mut labels = Vec::new();
        while self.is_at_label() {
            let word = self.advance();
            labels.push(match word.symbol {
                sym::CASE => Label::Case(self.assignment()?),
                sym::DEFAULT => Label::Default(word.span),
                _ => Label::Named(word),
            });
            self.expect(sym::COLON)?;
        }
        Ok(StatementKind::Labelled(labels, self.inner()?))
    }

    fn asm(&mut self) -> Checked<StatementKind> {
        self.advance();
        let is_volatile = self.eat(sym::VOLATILE);
        self.enclosed(sym::OPEN, |parser| {
            let operand = |parser: &mut Self| Ok((parser.string()?, parser.parenthesized()?));
            let text = parser.assignment()?;
            let (outputs, inputs) = (parser.asm_part(operand)?, parser.asm_part(operand)?);
            let clobbers = parser.asm_part(Self::string)?;
            Ok(StatementKind::Asm(Box::new(Asm { is_volatile, text, outputs, inputs, clobbers })))
        })
    }

    fn asm_part<T>(&mut self, item: impl Fn(&mut Self) -> Checked<T>) -> Checked<Vec<T>> {
        let mut items = Vec::new();
        let mut has_more = self.eat(sym::COLON) && !matches!(self.peek(), sym::COLON | sym::CLOSE);
        while has_more {
            items.push(item(self)?);
            has_more = self.eat(sym::COMMA);
        }
        Ok(items)
    }

    fn string(&mut self) -> Checked<Expr> {
        if self.token().kind == Kind::String {
            self.primary()
        } else {
            Err(self.expected("a string"))
        }
    }
}
