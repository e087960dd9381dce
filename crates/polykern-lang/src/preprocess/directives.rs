//! The lines that start with `#`.

use super::{Pending, Preprocessor, Token};
use crate::lex::{HeaderName, Kind, unquote};
use crate::messages::{Checked, Message};
use crate::span::Span;
use crate::symbol::{Symbol, sym};
use crate::{File, limits};

/// An `#if` whose `#endif` is still to come.
pub(super) struct Branch {
    span: Span,
    /// Whether one of its parts has been read.
    is_taken: bool,
    has_else: bool,
}

impl Preprocessor<'_> {
    /// Carries out the directive that the open file is at.
    pub(super) fn directive(&mut self) -> Checked {
        let Some(file) = self.open.last_mut() else { return Ok(()) };
        let (tokens, start) = (file.tokens.clone(), file.next);
        let line = line_at(&tokens, start);
        file.next += line.len();
        let [_, keyword, operands @ ..] = line else { return Ok(()) };
        let span = self.session.sources.join(line[0].span, line[line.len() - 1].span);
        match self.text(*keyword) {
            "define" => {
                let name = self.macro_name(operands, span)?;
                self.define(name, &operands[1..])
            }
            "undef" => {
                self.macro_name(operands, span).map(|name| *self.macros.slot(name.symbol) = None)
            }
            "include" | "include_next" => self.include(operands, span),
            "if" => self.condition(operands, span).map(|holds| self.open_branch(holds, span)),
            word @ ("ifdef" | "ifndef") => {
                let is_wanted = word == "ifdef";
                let name = self.macro_name(operands, span)?.symbol;
                let holds = self.test(name) == is_wanted;
                self.open_branch(holds, span);
                if start == 0 && !holds && !is_wanted {
                    self.note_guard(name);
                }
                Ok(())
            }
            "elif" => self.next_branch(Some(operands), span),
            "else" => self.next_branch(None, span),
            "endif" => self.innermost_branch(span).map(drop).map(|()| _ = self.branches.pop()),
            "error" | "warning" => {
                let make =
                    if self.text(*keyword) == "error" { Message::error } else { Message::warning };
                let message = make(span, format!("#{}", self.spell(&line[1..])));
                self.session.messages.add(message);
                Ok(())
            }
            "pragma" => self.pragma(operands, span),
            "line" => self.renumber(operands, span),
            _ if keyword.kind == Kind::Number => self.renumber(&line[1..], span),
            word => {
                let known =
                    "define undef include if ifdef ifndef elif else endif error pragma line";
                let message =
                    Message::error(keyword.span, format_args!("unknown directive `#{word}`"));
                Err(self.session.messages.add(message.suggest(word, known.split(' '))))
            }
        }
    }

    fn macro_name(&mut self, operands: &[Token], span: Span) -> Checked<Token> {
        let name = operands.first().filter(|it| it.kind == Kind::Word && it.symbol != sym::DEFINED);
        name.copied().ok_or_else(|| self.error(span, "expected a macro's name"))
    }

    /// Whether a macro is defined, as a condition asks.
    pub(super) fn test(&mut self, name: Symbol) -> bool {
        if self.macros.get(name).is_none_or(|it| self.session.sources.locate(it.span).is_none()) {
            self.findings.tested.insert(name);
        }
        self.is_defined(name)
    }

    fn open_branch(&mut self, holds: bool, span: Span) {
        self.branches.push(Branch { span, is_taken: holds, has_else: false });
        if !holds {
            self.skip_branch();
        }
    }

    fn innermost_branch(&mut self, span: Span) -> Checked<&mut Branch> {
        if self.open.last().is_some_and(|file| file.branches == self.branches.len()) {
            return Err(self.error(span, "this has no `#if`"));
        }
        Ok(self.branches.last_mut().expect("it is longer than some length"))
    }

    fn next_branch(&mut self, condition: Option<&[Token]>, span: Span) -> Checked {
        let &mut Branch { is_taken, has_else, .. } = self.innermost_branch(span)?;
        if has_else {
            return Err(self.error(span, "this comes after the `#else`"));
        }
        let holds = !is_taken && condition.map_or(Ok(true), |it| self.condition(it, span))?;
        let branch = self.innermost_branch(span)?;
        (branch.is_taken, branch.has_else) = (is_taken || holds, condition.is_none());
        if !holds {
            self.skip_branch();
        }
        Ok(())
    }

    /// Goes to the next `#elif`, `#else` or `#endif` of the innermost condition.
    fn skip_branch(&mut self) {
        let Some(file) = self.open.last_mut() else { return };
        let mut depth = 0;
        let is_end = |pair: &[Token]| {
            let is_directive =
                pair[0].starts_line && pair[0].symbol == sym::HASH && !pair[1].starts_line;
            match is_directive.then(|| self.session.names.text(pair[1].symbol)) {
                Some("if" | "ifdef" | "ifndef") => depth += 1,
                Some("elif" | "else" | "endif") if depth == 0 => return true,
                Some("endif") => depth -= 1,
                _ => {}
            }
            false
        };
        file.next = file.tokens[file.next..]
            .windows(2)
            .position(is_end)
            .map_or(file.tokens.len(), |at| file.next + at);
    }

    /// Remembers that `name` hides the open file, if only its `#endif` is left.
    fn note_guard(&mut self, name: Symbol) {
        if let Some(file) = self.open.last()
            && let [_, last] = file.tokens[file.next..]
            && self.text(last) == "endif"
            && let Some(lexed) = file.id.and_then(|id| self.lexed.get_mut(&id))
        {
            lexed.guard = Some(name);
        }
    }

    pub(super) fn leave(&mut self) -> Checked {
        let unclosed =
            self.open.pop().and_then(|file| Some(self.branches.get(file.branches)?.span));
        unclosed.map_or(Ok(()), |span| Err(self.error(span, "this `#if` has no `#endif`")))
    }

    fn include(&mut self, operands: &[Token], span: Span) -> Checked {
        if self.open.len() > limits::NESTING {
            return Err(self.over_limit(span, "nested includes", limits::NESTING));
        }
        match self.find(operands, span)? {
            Ok(file) => self.enter(&file, Some(span)),
            Err(name) => Err(self.error(span, format_args!("the header `{name}` is not found"))),
        }
    }

    /// The file that tokens name, or else that name.
    pub(super) fn find(&mut self, operands: &[Token], span: Span) -> Checked<Result<File, String>> {
        let is_literal =
            operands.first().is_some_and(|it| it.kind == Kind::String || it.symbol == sym::LT);
        let tokens =
            if is_literal { operands.to_vec() } else { self.expand_alone(operands, span)? };
        let text = self.spell(&tokens);
        let Some((header, _)) = HeaderName::parse(&text) else {
            return Err(self.error(span, "expected a header's name, in quotes or angle brackets"));
        };
        match self.files.find(header, self.open.last().and_then(|file| file.id)) {
            Ok(found) => Ok(found.ok_or_else(|| header.path.to_owned())),
            Err(failure) => {
                let reported = self.error(span, &failure);
                self.findings.failure = Some(failure);
                Err(reported)
            }
        }
    }

    fn renumber(&mut self, operands: &[Token], span: Span) -> Checked {
        let operands = self.expand_alone(operands, span)?;
        let number = operands.first().and_then(|&token| self.text(token).parse::<i32>().ok());
        let number = number.ok_or_else(|| self.error(span, "expected a line's number"))?;
        let name = operands.get(1).map(|&token| unquote(self.text(token)));
        self.session.sources.renumber(span.end, name, number as u32);
        Ok(())
    }

    pub(super) fn pragma_operator(&mut self, operator: Token) -> Checked {
        match [self.expanded()?, self.expanded()?, self.expanded()?] {
            [Some(open), Some(text), Some(close)]
                if (open.symbol, text.kind, close.symbol)
                    == (sym::OPEN, Kind::String, sym::CLOSE) =>
            {
                let tokens = self.lex_made(&unquote(self.text(text)), operator.span)?;
                self.pragma(&tokens, operator.span)
            }
            _ => Err(self.error(operator.span, "`_Pragma` takes one string in parentheses")),
        }
    }

    /// Those that the parser needs reach it as their name, their operands and a semicolon.
    fn pragma(&mut self, tokens: &[Token], span: Span) -> Checked {
        let words = Vec::from_iter(tokens.iter().take(3).map(|&token| self.text(token)));
        match words[..] {
            ["once", ..] => {
                let id = self.open.last().and_then(|file| file.id);
                id.and_then(|id| self.lexed.get_mut(&id))
                    .into_iter()
                    .for_each(|it| it.has_pragma_once = true);
            }
            ["OPENCL" | "STDC", "FP_CONTRACT", "OFF"] => self.findings.forbids_contraction = true,
            ["OPENCL", "EXTENSION", name] if !crate::target::is_known_extension(name) => {
                let is_wanted = tokens.last().is_some_and(|&it| self.text(it) == "enable");
                if is_wanted && name != "all" {
                    let text = format!("the extension `{name}` is not supported");
                    self.session.messages.add(Message::warning(span, text));
                }
                self.findings.enables_extensions = true;
            }
            ["unroll" | "nounroll" | "pack", ..] => {
                self.pending.push(Pending::Token(Token::new(
                    Kind::Punctuator,
                    sym::SEMICOLON,
                    span,
                )));
                self.push_tokens(&tokens[1..]);
                self.pending.push(Pending::Token(Token {
                    is_spent: true,
                    ..Token::new(Kind::Newline, tokens[0].symbol, span)
                }));
            }
            _ => {}
        }
        Ok(())
    }
}

fn line_at(tokens: &[Token], start: usize) -> &[Token] {
    let rest = tokens[start + 1..].iter().take_while(|token| !token.starts_line).count();
    &tokens[start..=start + rest]
}
