//! From files to one list of tokens: includes, conditions and macros.

mod condition;
mod directives;
mod macros;

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use polykern_core::Error;
use rustc_hash::FxHashMap;

pub(crate) use self::macros::Macros;
use crate::lex::{Kind, Lexer};
use crate::messages::{Checked, Message, Reported};
use crate::span::Span;
use crate::symbol::{BySymbol, Symbol, sym};
use crate::{File, Files, Session, limits};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub(crate) symbol: Symbol,
    pub(crate) span: Span,
    /// A `Newline` stands for a `#pragma` that the parser needs, and has its first word.
    pub(crate) kind: Kind,
    follows_space: bool,
    starts_line: bool,
    /// It was met inside the macro that it names, and never expands.
    is_spent: bool,
}

impl Token {
    pub(crate) fn new(kind: Kind, symbol: Symbol, span: Span) -> Self {
        Self { symbol, span, kind, follows_space: false, starts_line: false, is_spent: false }
    }
}

/// What a source has asked of its surroundings.
#[derive(Default)]
pub(crate) struct Findings {
    /// The names that conditions have tested, but for those that the source defines itself.
    pub(crate) tested: BTreeSet<Symbol>,
    pub(crate) forbids_contraction: bool,
    /// Whether it enables one that the front end lacks.
    pub(crate) enables_extensions: bool,
    /// Why a header could not be read.
    pub(crate) failure: Option<Error>,
}

pub(crate) struct Preprocessor<'a> {
    session: &'a mut Session,
    files: &'a mut dyn Files,
    pub(crate) macros: Macros,
    /// The macros that are being expanded.
    active: BySymbol<()>,
    /// What comes before the rest of the files, the next last.
    pending: Vec<Pending>,
    open: Vec<OpenFile>,
    lexed: FxHashMap<usize, Lexed>,
    branches: Vec<directives::Branch>,
    findings: Findings,
    counter: usize,
    steps: usize,
    /// How often a file has been entered.
    entries: usize,
    bytes: usize,
    depth: usize,
}

enum Pending {
    Token(Token),
    /// The end of a macro's replacement.
    End(Symbol),
    /// The end of tokens that are expanded by themselves.
    Barrier,
}

struct OpenFile {
    id: Option<usize>,
    tokens: Rc<Vec<Token>>,
    next: usize,
    /// How many conditions were open when it started.
    branches: usize,
}

struct Lexed {
    tokens: Rc<Vec<Token>>,
    has_pragma_once: bool,
    /// The macro that has once hidden all of the file.
    guard: Option<Symbol>,
}

impl<'a> Preprocessor<'a> {
    pub(crate) fn new(session: &'a mut Session, files: &'a mut dyn Files, macros: Macros) -> Self {
        Self {
            session,
            files,
            macros,
            active: BySymbol::default(),
            pending: Vec::new(),
            open: Vec::new(),
            lexed: FxHashMap::default(),
            branches: Vec::new(),
            findings: Findings::default(),
            counter: 0,
            steps: 0,
            entries: 0,
            bytes: 0,
            depth: 0,
        }
    }

    /// Adds the tokens of a text that is no file of the user's.
    pub(crate) fn read_text(
        &mut self,
        name: &str,
        text: &str,
        is_built_in: bool,
        out: &mut Vec<Token>,
    ) -> Checked {
        let tokens = self.lex_file(name, text.into(), is_built_in, None)?;
        self.open.push(OpenFile { id: None, tokens, next: 0, branches: 0 });
        self.read(out)
    }

    pub(crate) fn read_file(&mut self, file: &File, out: &mut Vec<Token>) -> Checked {
        self.enter(file, None)?;
        out.reserve(self.steps.min(limits::TOKENS) * 5 / 4);
        self.read(out)?;
        // Macros can repeat one long token, which every later stage would copy.
        let mut bytes = 0;
        let excess = out.iter().find(|&&token| {
            bytes += self.text(token).len();
            bytes > limits::TEXT
        });
        excess.map_or(Ok(()), |it| Err(self.over_limit(it.span, "MiB of text", limits::TEXT >> 20)))
    }

    pub(crate) fn finish(self) -> (Macros, Findings) {
        (self.macros, self.findings)
    }

    fn read(&mut self, out: &mut Vec<Token>) -> Checked {
        while let Some(token) = self.copy_plain(out).expanded()? {
            if out.len() >= limits::TOKENS {
                return Err(self.over_limit(
                    token.span,
                    "tokens after preprocessing",
                    limits::TOKENS,
                ));
            }
            match token.symbol {
                sym::PRAGMA => self.pragma_operator(token)?,
                sym::COLONS => out.extend([Token { symbol: sym::COLON, ..token }; 2]),
                symbol => out.push(Token { symbol: symbol.canonical(), ..token }),
            }
        }
        Ok(())
    }

    /// Passes on the file's next tokens for as long as they mean nothing to the preprocessor.
    fn copy_plain(&mut self, out: &mut Vec<Token>) -> &mut Self {
        if let Some(file) = self.open.last_mut().filter(|_| self.pending.is_empty()) {
            let is_plain = |token: &&Token| {
                !matches!(token.symbol, sym::HASH | sym::COLONS)
                    && !(sym::PRAGMA..=sym::COUNTER).contains(&token.symbol)
                    && self.macros.get(token.symbol).is_none()
            };
            let (room, before) = (limits::TOKENS.saturating_sub(out.len()), out.len());
            let plain = file.tokens[file.next..].iter().take(room).take_while(is_plain);
            out.extend(plain.map(|&token| Token { symbol: token.symbol.canonical(), ..token }));
            file.next += out.len() - before;
        }
        self
    }

    fn enter(&mut self, file: &File, included_at: Option<Span>) -> Checked {
        let tokens = match self.lexed.get(&file.id) {
            Some(known)
                if known.has_pragma_once || known.guard.is_some_and(|it| self.is_defined(it)) =>
            {
                return Ok(());
            }
            Some(known) => known.tokens.clone(),
            None => {
                let tokens = self.lex_file(&file.name, file.text.clone(), false, included_at)?;
                self.lexed.insert(
                    file.id,
                    Lexed { tokens: tokens.clone(), has_pragma_once: false, guard: None },
                );
                tokens
            }
        };
        self.entries += 1;
        if self.entries > limits::INCLUDES {
            return Err(self.over_limit(
                included_at.unwrap_or_default(),
                "included files",
                limits::INCLUDES,
            ));
        }
        self.spend(tokens.len() + 1, included_at.unwrap_or_default())?;
        self.open.push(OpenFile {
            id: Some(file.id),
            tokens,
            next: 0,
            branches: self.branches.len(),
        });
        Ok(())
    }

    fn lex_file(
        &mut self,
        name: &str,
        text: Arc<str>,
        is_built_in: bool,
        included_at: Option<Span>,
    ) -> Checked<Rc<Vec<Token>>> {
        self.spend_text(text.len(), included_at.unwrap_or_default())?;
        let start = self.session.sources.add(name, text.clone(), is_built_in, included_at);
        let (mut tokens, mut starts_line) = (Vec::with_capacity(text.len() / 4), true);
        for token in Lexer::new(&text) {
            let span = Span {
                start: start + token.start as u32,
                end: start + token.span().end as u32,
                expansion: 0,
            };
            match token.kind {
                Kind::Newline => starts_line = true,
                Kind::Unterminated => return Err(self.error(span, "this comment never ends")),
                _ if tokens.len() >= limits::STEPS => {
                    return Err(self.over_limit(span, "tokens to read", limits::STEPS));
                }
                kind => {
                    let symbol = self.session.names.intern(&token.text());
                    let follows_space = token.follows_space || starts_line;
                    tokens.push(Token {
                        follows_space,
                        starts_line,
                        ..Token::new(kind, symbol, span)
                    });
                    starts_line = false;
                }
            }
        }
        Ok(tokens.into())
    }

    /// The tokens of text that was put together, all at one place.
    fn lex_made(&mut self, text: &str, span: Span) -> Checked<Vec<Token>> {
        self.spend_text(text.len(), span)?;
        let convert = |token: crate::lex::Token<'_>| {
            let symbol = self.session.names.intern(&token.text());
            Token { follows_space: token.follows_space, ..Token::new(token.kind, symbol, span) }
        };
        Ok(Lexer::new(text).map(convert).collect())
    }

    /// The next token as it stands. `None` is the end of the text, or a barrier.
    fn unexpanded(&mut self) -> Checked<Option<Token>> {
        loop {
            match self.pending.pop() {
                Some(Pending::Token(token)) => return Ok(Some(token)),
                Some(Pending::End(name)) => *self.active.slot(name) = None,
                Some(Pending::Barrier) => {
                    self.pending.push(Pending::Barrier);
                    return Ok(None);
                }
                None => {
                    let Some(file) = self.open.last_mut() else { return Ok(None) };
                    match file.tokens.get(file.next) {
                        Some(token) if token.starts_line && token.symbol == sym::HASH => {
                            self.directive()?
                        }
                        Some(&token) => {
                            file.next += 1;
                            return Ok(Some(token));
                        }
                        None => self.leave()?,
                    }
                }
            }
        }
    }

    fn push_tokens(&mut self, tokens: &[Token]) {
        self.pending.extend(tokens.iter().rev().copied().map(Pending::Token));
    }

    fn text(&self, token: Token) -> &str {
        self.session.names.text(token.symbol)
    }

    fn spell(&self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for &token in tokens {
            text.extend((token.follows_space && !text.is_empty()).then_some(' '));
            text += self.text(token);
            if text.len() > limits::TEXT {
                break;
            }
        }
        text
    }

    fn error(&mut self, span: Span, text: impl std::fmt::Display) -> Reported {
        self.session.messages.add(Message::error(span, text))
    }

    fn over_limit(&mut self, span: Span, what: &str, limit: usize) -> Reported {
        self.error(span, format_args!("the source is over the limit of {limit} {what}"))
    }

    fn spend(&mut self, steps: usize, span: Span) -> Checked {
        self.steps += steps;
        if self.steps > limits::STEPS {
            return Err(self.over_limit(span, "tokens from files and macros", limits::STEPS));
        }
        Ok(())
    }

    fn spend_text(&mut self, bytes: usize, span: Span) -> Checked {
        self.bytes += bytes;
        if self.bytes > limits::TEXT {
            return Err(self.over_limit(span, "MiB of text", limits::TEXT >> 20));
        }
        Ok(())
    }
}
