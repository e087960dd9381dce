//! From tokens to a tree.

pub(crate) mod ast;
mod declarations;
mod expressions;
mod statements;

use std::fmt::Display;

use self::ast::{Item, Name};
use crate::ir::Type;
use crate::lex::Kind;
use crate::messages::{Checked, Message, Reported};
use crate::preprocess::Token;
use crate::span::Span;
use crate::symbol::{Scopes, Symbol, sym};
use crate::{Session, limits};

/// What a name is, as far as the grammar cares.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Value,
    Type,
    /// A cast to it starts a literal.
    VectorType,
}

impl Role {
    pub(crate) fn of(ty: Type) -> Self {
        if ty.lanes() > 1 { Self::VectorType } else { Self::Type }
    }
}

/// A text's declarations and functions. One at a time, each tree is used while it is in the cache.
pub(crate) struct Items {
    /// The last one stands for the end.
    tokens: Vec<Token>,
    at: usize,
    roles: Scopes<Role>,
    /// `#pragma pack`'s stack.
    packing: Vec<Option<u64>>,
    has_failed: bool,
}

struct Parser<'a> {
    session: &'a mut Session,
    tokens: &'a [Token],
    at: usize,
    roles: &'a mut Scopes<Role>,
    /// Brackets and blocks that are open.
    nesting: usize,
    /// The depth of the tree so far.
    depth: usize,
    packing: &'a mut Vec<Option<u64>>,
}

impl Items {
    pub(crate) fn new(mut tokens: Vec<Token>, roles: Scopes<Role>) -> Self {
        let end = tokens.last().map_or(Span::default(), |last| last.span);
        tokens.push(Token::new(Kind::Unterminated, sym::EMPTY, end));
        Self { tokens, at: 0, roles, packing: vec![None], has_failed: false }
    }

    /// After an error in the syntax there are none, and the rest is read only for more errors.
    pub(crate) fn next(&mut self, session: &mut Session) -> Option<Item> {
        let Self { tokens, at, roles, packing, has_failed } = self;
        let errors = session.messages.errors();
        let mut parser = Parser { session, tokens, at: *at, roles, nesting: 0, depth: 0, packing };
        let mut item = None;
        while item.is_none() && !parser.is_done() {
            item = parser.recovering(Parser::item).flatten();
            *has_failed |= parser.session.messages.errors() > errors;
            item.take_if(|_| *has_failed);
        }
        *at = parser.at;
        item
    }
}

impl Parser<'_> {
    fn token(&self) -> Token {
        self.tokens[self.at]
    }

    fn ahead(&self, count: usize) -> Token {
        self.tokens[(self.at + count).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Symbol {
        self.token().symbol
    }

    fn is_done(&self) -> bool {
        self.at == self.tokens.len() - 1 || self.session.messages.is_full()
    }

    fn advance(&mut self) -> Name {
        let Token { symbol, span, .. } = self.token();
        self.at = (self.at + 1).min(self.tokens.len() - 1);
        Name { symbol, span }
    }

    fn eat(&mut self, symbol: Symbol) -> bool {
        // Not `at += usize::from(is_next)`, which Rust 1.95 miscompiles in a release build.
        if self.peek() != symbol {
            return false;
        }
        self.at += 1;
        true
    }

    fn expect(&mut self, symbol: Symbol) -> Checked {
        if self.eat(symbol) {
            return Ok(());
        }
        if self.peek() == sym::ELLIPSIS && matches!(symbol, sym::COLON | sym::CLOSE_BRACKET) {
            return Err(self.error(self.token().span, "ranges with `...` are not supported"));
        }
        if symbol == sym::SEMICOLON && self.at > 0 {
            let last = self.tokens[self.at - 1].span;
            let message = Message::error(
                Span { start: last.end, ..last },
                format_args!("expected `;`, found {}", self.found()),
            );
            return Err(self.session.messages.add(message));
        }
        Err(self.expected(format!("`{}`", self.session.names.text(symbol))))
    }

    fn is_name(token: Token) -> bool {
        token.kind == Kind::Word && !token.symbol.is_keyword()
    }

    fn name(&mut self) -> Checked<Name> {
        if Self::is_name(self.token()) { Ok(self.advance()) } else { Err(self.expected("a name")) }
    }

    fn found(&self) -> String {
        let text = self.session.names.text(self.peek());
        match self.token().kind {
            Kind::Unterminated => "the end of the text".to_owned(),
            Kind::Newline => format!("`#pragma {text}`"),
            Kind::Stray if text.starts_with(['"', '\'']) => "a literal that never ends".to_owned(),
            _ if self.peek().is_keyword() => format!("the keyword `{}`", text.trim_matches('_')),
            _ => format!("`{text}`"),
        }
    }

    fn expected(&mut self, what: impl Display) -> Reported {
        self.error(self.token().span, format!("expected {what}, found {}", self.found()))
    }

    fn error(&mut self, span: Span, text: impl Display) -> Reported {
        self.session.messages.add(Message::error(span, text))
    }

    /// From `start` to the last token that was read.
    fn since(&self, start: Span) -> Span {
        self.session.sources.join(start, self.tokens[self.at.saturating_sub(1)].span)
    }

    /// Notes that the tree grows by one level, which the caller takes back.
    fn deepen(&mut self) -> Checked {
        self.depth += 1;
        if self.depth > limits::CHAIN {
            return Err(
                self.give_up(format_args!("{} operators or statements in a chain", limits::CHAIN))
            );
        }
        Ok(())
    }

    fn give_up(&mut self, limit: impl Display) -> Reported {
        let reported =
            self.error(self.token().span, format_args!("the source is over the limit of {limit}"));
        self.at = self.tokens.len() - 1;
        reported
    }

    fn deeper<T>(&mut self, parse: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let depth = self.depth;
        let parsed = self.deepen().and_then(|()| parse(self));
        self.depth = depth;
        parsed
    }

    /// What stands between two brackets.
    fn enclosed<T>(
        &mut self,
        open: Symbol,
        parse: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        if self.nesting >= limits::NESTING {
            return Err(
                self.give_up(format_args!("{} brackets inside each other", limits::NESTING))
            );
        }
        self.expect(open)?;
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        let close = match open {
            sym::OPEN => sym::CLOSE,
            sym::OPEN_BRACKET => sym::CLOSE_BRACKET,
            _ => sym::CLOSE_BRACE,
        };
        // What has run into the end has said so.
        if self.is_done() {
            self.session.messages.check()?;
        }
        parsed.and_then(|parsed| self.expect(close).map(|()| parsed))
    }

    /// Items between brackets, with commas between them. One may follow the last in braces.
    fn list<T>(
        &mut self,
        open: Symbol,
        mut item: impl FnMut(&mut Self) -> Checked<T>,
    ) -> Checked<Vec<T>> {
        self.enclosed(open, |parser| {
            let (mut items, mut has_more) = (Vec::new(), parser.peek() != sym::CLOSE);
            while has_more && parser.peek() != sym::CLOSE_BRACE {
                items.push(item(parser)?);
                has_more = parser.eat(sym::COMMA);
            }
            Ok(items)
        })
    }

    /// Items between braces, each of which may fail by itself.
    fn braced<T>(&mut self, item: fn(&mut Self) -> Checked<Option<T>>) -> Checked<Vec<T>> {
        self.enclosed(sym::OPEN_BRACE, |parser| {
            let mut items = Vec::new();
            while parser.peek() != sym::CLOSE_BRACE && !parser.is_done() {
                items.extend(parser.recovering(item).flatten());
            }
            Ok(items)
        })
    }

    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.roles.enter();
        let parsed = parse(self);
        self.roles.leave();
        parsed
    }

    /// After an error, goes on behind the statement or declaration that had it.
    fn recovering<T>(&mut self, parse: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        let start = self.at;
        let parsed = parse(self).ok();
        if parsed.is_none() && !self.is_done() {
            let (failed, mut braces, mut parentheses) =
                (std::mem::replace(&mut self.at, start), 0, 0);
            let is_for = self.peek() == sym::FOR;
            while !self.is_done() {
                if braces == 0 && self.peek() == sym::CLOSE_BRACE && self.at > start {
                    break;
                }
                let symbol = self.advance().symbol;
                braces +=
                    i32::from(symbol == sym::OPEN_BRACE) - i32::from(symbol == sym::CLOSE_BRACE);
                parentheses += i32::from(symbol == sym::OPEN) - i32::from(symbol == sym::CLOSE);
                let ends = symbol == sym::CLOSE_BRACE
                    || (symbol == sym::SEMICOLON && !(is_for && parentheses > 0));
                if ends && braces <= 0 && self.at > failed && self.peek() != sym::ELSE {
                    break;
                }
            }
        }
        parsed
    }
}
