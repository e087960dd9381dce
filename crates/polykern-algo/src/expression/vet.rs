//! Sees to it that a user's text is one expression that can touch no memory.
//!
//! It lets through only tokens that it knows, each only where C cannot take it for anything else.
//! So there is no directive, comment, statement, assignment, `&x`, `*p` or unknown name, and an index is a
//! number inside its array. Types are left to the compiler.

use polykern::{Diagnostic, Error, ErrorKind, Result, Severity};

use super::words::{is_constant, is_function, is_number_type};
use crate::element::Declarations;

const MOST_BYTES: usize = 16 << 10;

/// The longer ones come first.
const SIGNS: &str =
    "<<= >>= << >> <= >= == != && || ++ -- -> // /* += -= *= /= %= &= |= ^= <: :> <% %> %: ??";
const INFIXES: &str = "* / % + - << >> < > <= >= == != & ^ | && || ? : ,";

/// What an expression may name.
pub(crate) struct Scope<'a> {
    pub(crate) operands: Vec<&'a str>,
    pub(crate) types: &'a Declarations,
}

/// The rest of the text from the token that is wrong, and why.
type Refusal<'t> = (&'t str, String);

/// `label` stands for the text's file in an error.
pub(crate) fn vet(label: &str, text: &str, scope: &Scope<'_>) -> Result<()> {
    if text.len() > MOST_BYTES {
        bail!(Invalid, "the {label} has {} bytes, but at most {MOST_BYTES} are taken", text.len());
    }
    let mut reader = Reader { rest: text, scope, closers: Vec::new() };
    reader.read().map_err(|(rest, problem)| point_at(label, text, text.len() - rest.len(), problem))
}

struct Reader<'t, 's> {
    rest: &'t str,
    scope: &'s Scope<'s>,
    /// What the open brackets need.
    closers: Vec<&'static str>,
}

impl<'t> Reader<'t, '_> {
    fn read(&mut self) -> Result<(), Refusal<'t>> {
        loop {
            self.operand()?;
            self.suffixes()?;
            match (self.peek(), self.closers.last()) {
                ("", None) => return Ok(()),
                ("", Some(closer)) => return self.refuse(format!("expected `{closer}`")),
                (sign, _) if INFIXES.split(' ').any(|it| it == sign) => self.skip(),
                (token, _) => return self.refuse(unexpected(token, "an operator")),
            }
        }
    }

    /// Reads prefixes, casts and opening brackets, and then a number or a name.
    fn operand(&mut self) -> Result<(), Refusal<'t>> {
        loop {
            let (token, [next, after]) = (self.peek(), [1, 2].map(|count| self.ahead(count)));
            match token {
                "+" | "-" | "~" | "!" => {}
                "(" if self.is_type(next) && after == ")" => {
                    (0..2).for_each(|_| self.skip());
                    if self.ahead(1) == "{" {
                        self.skip();
                        self.closers.push("}");
                    }
                }
                "(" => self.closers.push(")"),
                "{" if self.closers.last() == Some(&"}") => self.closers.push("}"),
                _ if is_number(token) => break,
                _ if !is_name(token) => return self.refuse(unexpected(token, "a value")),
                _ if next == "(" && is_function(token) => {
                    self.skip();
                    self.closers.push(")");
                }
                _ if next == "(" => {
                    return self.refuse(format!("an expression cannot call `{token}`"));
                }
                _ if self.scope.operands.contains(&token) || is_constant(token) => break,
                _ if self.is_type(token) => {
                    return self.refuse(format!("a type goes in a cast: `({token})`"));
                }
                _ => return self.refuse(self.unknown(token)),
            }
            self.skip();
        }
        self.skip();
        Ok(())
    }

    /// Reads fields, with their indices, and closing brackets.
    fn suffixes(&mut self) -> Result<(), Refusal<'t>> {
        loop {
            match self.peek() {
                "." => self.field()?,
                closer if self.closers.last() == Some(&closer) => _ = self.closers.pop(),
                _ => return Ok(()),
            }
            self.skip();
        }
    }

    /// Stops at its last token.
    fn field(&mut self) -> Result<(), Refusal<'t>> {
        self.skip();
        let name = self.peek();
        // A macro could bring any tokens.
        if !is_name(name) || name.starts_with("__") || name.starts_with(char::is_uppercase) {
            return self.refuse(unexpected(name, "a field"));
        }
        let (Some(&len), "[") = (self.scope.types.arrays.get(name), self.ahead(1)) else {
            return Ok(());
        };
        (0..2).for_each(|_| self.skip());
        // C reads a leading zero as octal, which only makes it smaller.
        if !self.peek().parse().is_ok_and(|index: usize| index < len) || self.ahead(1) != "]" {
            return self.refuse(format!("an index into `{name}` is a number below {len}"));
        }
        self.skip();
        Ok(())
    }

    fn is_type(&self, name: &str) -> bool {
        is_number_type(name) || self.scope.types.struct_names().any(|it| it == name)
    }

    fn unknown(&self, name: &str) -> String {
        match &self.scope.operands[..] {
            [] => format!("unknown name `{name}`"),
            known => format!("unknown name `{name}`; there are `{}`", known.join("`, `")),
        }
    }

    fn peek(&self) -> &'t str {
        self.ahead(0)
    }

    fn ahead(&self, count: usize) -> &'t str {
        split_token((0..count).fold(self.rest, |rest, _| split_token(rest).1)).0
    }

    fn skip(&mut self) {
        self.rest = split_token(self.rest).1;
    }

    fn refuse(&self, problem: String) -> Result<(), Refusal<'t>> {
        Err((trim(self.rest), problem))
    }
}

fn unexpected(token: &str, expected: &str) -> String {
    match token {
        "" => format!("expected {expected} at the end"),
        "=" => "an expression cannot assign; write `==` to compare".into(),
        "[" => {
            "only an array in a struct has an index; a vector has `.x`, `.y`, `.z` and `.w`".into()
        }
        _ => format!("expected {expected}, found `{}`", token.escape_debug()),
    }
}

fn is_name(token: &str) -> bool {
    token.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
}

fn is_number(token: &str) -> bool {
    token.strip_prefix('.').unwrap_or(token).starts_with(|it: char| it.is_ascii_digit())
}

fn trim(text: &str) -> &str {
    text.trim_start_matches([' ', '\t', '\r', '\n'])
}

/// The first token as C's preprocessor sees it, and what follows. It is empty at the end.
fn split_token(text: &str) -> (&str, &str) {
    let text = trim(text);
    let bytes = text.as_bytes();
    let is_in_word = |at: usize| bytes[at].is_ascii_alphanumeric() || bytes[at] == b'_';
    let is_in_number = |at: usize| {
        is_in_word(at)
            || bytes[at] == b'.'
            || (b"+-".contains(&bytes[at]) && b"eEpP".contains(&bytes[at - 1]))
    };
    let end = |goes_on: &dyn Fn(usize) -> bool| {
        (1..bytes.len()).find(|&at| !goes_on(at)).unwrap_or(bytes.len())
    };
    text.split_at(match SIGNS.split(' ').find(|sign| text.starts_with(sign)) {
        Some(sign) => sign.len(),
        None if is_number(text) => end(&is_in_number),
        None if is_name(text) => end(&is_in_word),
        None => text.chars().next().map_or(0, char::len_utf8),
    })
}

/// An error in the compiler's own form, about the token at byte `at`.
fn point_at(label: &str, text: &str, at: usize, problem: String) -> Error {
    let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    let (number, column) = (text[..at].matches('\n').count() + 1, at - start + 1);
    let line = text[start..].lines().next().unwrap_or_default().replace(char::is_control, " ");
    let carets = "^".repeat(split_token(&text[at..]).0.chars().count().max(1));
    let (margin, indent) = (" ".repeat(number.to_string().len()), " ".repeat(column));
    let message = format!(
        "error: {problem}\n{margin}--> {label}:{number}:{column}\n{margin} |\n{number} | {line}\n{margin} |{indent}{carets}"
    );
    let diagnostic =
        Diagnostic::new(Severity::Error, problem).at(label, number as u32, Some(column as u32));
    Error::new(ErrorKind::Compile, message).with_diagnostics([diagnostic])
}
