//! Defining and expanding macros.

use std::sync::Arc;

use super::{Pending, Preprocessor, Token};
use crate::lex::Kind;
use crate::limits;
use crate::messages::{Checked, Message};
use crate::span::Span;
use crate::symbol::{BySymbol, Symbol, sym};

pub(crate) type Macros = BySymbol<Arc<Macro>>;

pub(crate) struct Macro {
    pub(super) span: Span,
    /// How many parameters it has, if it takes arguments.
    arity: Option<usize>,
    is_variadic: bool,
    /// Each token, with the index of the parameter that it names.
    body: Vec<(Token, Option<usize>)>,
}

impl Preprocessor<'_> {
    pub(super) fn define(&mut self, name: Token, mut rest: &[Token]) -> Checked {
        let (mut parameters, mut is_variadic) = (Vec::new(), false);
        let takes_arguments =
            rest.first().is_some_and(|it| it.symbol == sym::OPEN && !it.follows_space);
        if takes_arguments {
            let close = rest.iter().position(|token| token.symbol == sym::CLOSE);
            let close = close.ok_or_else(|| {
                self.error(rest[0].span, "the parameters of this macro never end")
            })?;
            for item in
                rest[1..close].split(|token| token.symbol == sym::COMMA).filter(|_| close > 1)
            {
                let is_last = item.last().is_some_and(|it| it.symbol == sym::ELLIPSIS);
                parameters.push(match item {
                    [_] if is_last && !is_variadic => sym::VA_ARGS,
                    [word, ..]
                        if word.kind == Kind::Word
                            && item.len() == 1 + usize::from(is_last)
                            && !is_variadic =>
                    {
                        word.symbol
                    }
                    _ => {
                        return Err(self.error(
                            item.first().unwrap_or(&rest[close]).span,
                            "expected a parameter's name",
                        ));
                    }
                });
                is_variadic = is_last;
            }
            if parameters.len() > limits::CHAIN {
                return Err(self.over_limit(name.span, "parameters of a macro", limits::CHAIN));
            }
            rest = &rest[close + 1..];
        }
        if let Some(paste) =
            rest.first().into_iter().chain(rest.last()).find(|it| it.symbol == sym::PASTE)
        {
            return Err(self.error(paste.span, "`##` needs a token on either side"));
        }
        let body = Vec::from_iter(
            rest.iter().map(|&token| (token, parameters.iter().position(|&it| it == token.symbol))),
        );
        let new = Macro {
            span: name.span,
            arity: takes_arguments.then_some(parameters.len()),
            is_variadic,
            body,
        };

        let spelling =
            |it: &Macro| Vec::from_iter(it.body.iter().map(|(token, at)| at.ok_or(token.symbol)));
        if let Some(old) = self.macros.get(name.symbol)
            && self.session.sources.locate(old.span).is_some()
            && spelling(old) != spelling(&new)
        {
            let warning =
                Message::warning(name.span, format_args!("`{}` is defined again", self.text(name)));
            self.session.messages.add(warning.related(old.span, "the earlier definition"));
        }
        self.findings.tested.remove(&name.symbol);
        *self.macros.slot(name.symbol) = Some(Arc::new(new));
        Ok(())
    }

    /// The next token that is no macro.
    pub(super) fn expanded(&mut self) -> Checked<Option<Token>> {
        loop {
            let Some(token) = self.unexpanded()? else { return Ok(None) };
            let Some(definition) = self.macros.get(token.symbol).filter(|_| !token.is_spent) else {
                return Ok(Some(self.answer(token)));
            };
            if self.active.get(token.symbol).is_some() {
                return Ok(Some(Token { is_spent: true, ..token }));
            }
            let (definition, mut arguments, mut at) = (definition.clone(), Vec::new(), token.span);
            if definition.arity.is_some() {
                match self.unexpanded()? {
                    Some(open) if open.symbol == sym::OPEN => {
                        at = self.arguments(token, &definition, &mut arguments)?
                    }
                    other => {
                        self.pending.extend(other.map(Pending::Token));
                        return Ok(Some(token));
                    }
                }
            }
            let expansion = self.session.sources.add_expansion(token.symbol, at);
            let mut replacement = self.substitute(&definition, &arguments, expansion, at)?;
            if let Some(first) = replacement.first_mut() {
                first.follows_space = token.follows_space;
            }
            *self.active.slot(token.symbol) = Some(());
            self.pending.push(Pending::End(token.symbol));
            self.push_tokens(&replacement);
        }
    }

    /// The value of a macro that has no definition, or else the token.
    fn answer(&mut self, token: Token) -> Token {
        let sources = &self.session.sources;
        let place = || sources.locate_offset(sources.outermost(token.span).start);
        let (kind, text) = match token.symbol {
            sym::LINE => (Kind::Number, place().line.to_string()),
            sym::FILE => (Kind::String, quoted(place().file)),
            sym::COUNTER => (Kind::Number, self.counter.to_string()),
            _ => return token,
        };
        self.counter += usize::from(token.symbol == sym::COUNTER);
        Token { kind, symbol: self.session.names.intern(&text), ..token }
    }

    /// Reads up to the closing parenthesis, and gives the span of the whole use.
    fn arguments(
        &mut self,
        name: Token,
        definition: &Macro,
        list: &mut Vec<Vec<Token>>,
    ) -> Checked<Span> {
        let (arity, mut depth, mut argument) = (definition.arity.unwrap_or(0), 0, Vec::new());
        let close = loop {
            let Some(mut token) = self.unexpanded()? else {
                return Err(self.error(
                    name.span,
                    format!("the arguments of `{}` never end", self.text(name)),
                ));
            };
            self.spend(1, name.span)?;
            token.is_spent |= self.active.get(token.symbol).is_some();
            match token.symbol {
                sym::CLOSE if depth == 0 => break token,
                sym::COMMA
                    if depth == 0 && !(definition.is_variadic && list.len() + 1 == arity) =>
                {
                    list.push(std::mem::take(&mut argument));
                    continue;
                }
                sym::OPEN => depth += 1,
                sym::CLOSE => depth -= 1,
                _ => {}
            }
            argument.push(token);
        };
        if arity > 0 || !argument.is_empty() || !list.is_empty() {
            list.push(argument);
        }
        list.extend((definition.is_variadic && list.len() + 1 == arity).then(Vec::new));
        let at = self.session.sources.join(name.span, close.span);
        if list.len() != arity {
            let text = format!(
                "the macro `{}` takes {}, not {}",
                self.text(name),
                crate::count(arity, "argument"),
                list.len()
            );
            return Err(self
                .session
                .messages
                .add(Message::error(at, text).related(definition.span, "it is defined here")));
        }
        Ok(at)
    }

    fn substitute(
        &mut self,
        definition: &Macro,
        arguments: &[Vec<Token>],
        expansion: u32,
        at: Span,
    ) -> Checked<Vec<Token>> {
        let (body, mut out) = (&definition.body, Vec::with_capacity(definition.body.len()));
        let mut expanded = vec![None; arguments.len()];
        // Where the left side of a `##` would start, which is empty if that is the end.
        let (mut index, mut left) = (0, 0);
        while index < body.len() {
            let is_pasted = body[index].0.symbol == sym::PASTE;
            index += usize::from(is_pasted);
            let (mut token, parameter) = body[index];
            token.span.expansion = expansion;
            let (next, start) = (body.get(index + 1), out.len());
            match (parameter, next) {
                (None, Some(&(_, Some(parameter)))) if token.symbol == sym::HASH => {
                    out.push(self.stringify(&arguments[parameter], token.span)?);
                    index += 1;
                }
                (None, _) => out.push(token),
                (Some(parameter), _)
                    if is_pasted || next.is_some_and(|it| it.0.symbol == sym::PASTE) =>
                {
                    out.extend(&arguments[parameter]);
                }
                (Some(parameter), _) => {
                    if expanded[parameter].is_none() {
                        expanded[parameter] = Some(self.expand_alone(&arguments[parameter], at)?);
                    }
                    out.extend(expanded[parameter].iter().flatten());
                }
            }
            self.spend(out.len() - start + 1, at)?;
            if let Some(first) = out.get_mut(start).filter(|_| !is_pasted) {
                first.follows_space = token.follows_space;
            }
            let is_rest = definition.is_variadic && parameter == Some(arguments.len() - 1);
            match is_pasted.then(|| out[left.min(start)..start].last().map(|it| it.symbol)) {
                None => left = start,
                // GNU's `, ## __VA_ARGS__`.
                Some(Some(sym::COMMA)) if is_rest => {
                    out.truncate(out.len() - usize::from(out.len() == start))
                }
                Some(Some(_)) if start < out.len() => {
                    let right = out.remove(start);
                    out[start - 1] = self.paste(out[start - 1], right, token.span)?;
                }
                Some(_) => {}
            }
            if out.len() + self.pending.len() > limits::TOKENS {
                return Err(self.over_limit(at, "tokens in one expansion", limits::TOKENS));
            }
            index += 1;
        }
        Ok(out)
    }

    /// Expands tokens that no macro may read beyond.
    pub(super) fn expand_alone(&mut self, tokens: &[Token], at: Span) -> Checked<Vec<Token>> {
        self.alone(tokens, at, Self::expanded)
    }

    /// All that `next` gives of the tokens.
    pub(super) fn alone(
        &mut self,
        tokens: &[Token],
        at: Span,
        next: fn(&mut Self) -> Checked<Option<Token>>,
    ) -> Checked<Vec<Token>> {
        if self.depth >= limits::NESTING {
            return Err(self.over_limit(
                at,
                "macros inside each other's arguments",
                limits::NESTING,
            ));
        }
        self.depth += 1;
        self.pending.push(Pending::Barrier);
        self.push_tokens(tokens);
        let mut out = Vec::with_capacity(tokens.len());
        while let Some(token) = next(self)? {
            if out.len() >= limits::TOKENS {
                return Err(self.over_limit(at, "tokens in one expansion", limits::TOKENS));
            }
            out.push(token);
        }
        self.pending.pop();
        self.depth -= 1;
        Ok(out)
    }

    fn stringify(&mut self, tokens: &[Token], span: Span) -> Checked<Token> {
        let text = quoted(&self.spell(tokens));
        self.spend_text(text.len(), span)?;
        Ok(Token::new(Kind::String, self.session.names.intern(&text), span))
    }

    fn paste(&mut self, left: Token, right: Token, span: Span) -> Checked<Token> {
        let text = [self.text(left), self.text(right)].concat();
        match self.lex_made(&text, span)?[..] {
            [token] if token.kind != Kind::Unterminated => {
                Ok(Token { follows_space: left.follows_space, ..token })
            }
            _ => {
                Err(self
                    .error(span, format_args!("pasting gives `{text}`, which is not one token")))
            }
        }
    }

    pub(super) fn is_defined(&self, name: Symbol) -> bool {
        self.macros.get(name).is_some() || (sym::LINE..=sym::HAS_EXTENSION).contains(&name)
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
