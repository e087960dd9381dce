//! Splits C or C++ text into preprocessing tokens.

use std::borrow::Cow;
use std::ops::Range;

/// The sort of a [`Token`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An identifier or a keyword.
    Word,
    /// Anything that starts like a number.
    Number,
    /// A character constant.
    Character,
    /// A string literal.
    String,
    /// An operator, a bracket or a separator.
    Punctuator,
    /// The end of a logical line.
    Newline,
    /// A stray character, or a literal that its line ends, as the apostrophe in `#error don't` is.
    Stray,
    /// A comment or a raw string that the text ends.
    Unterminated,
}

/// One preprocessing token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// What it is.
    pub kind: Kind,
    /// The token as it stands in the text, with any line continuations inside it.
    pub raw: &'a str,
    /// Its offset in the text.
    pub start: usize,
    /// Whether white space or a comment comes before it.
    pub follows_space: bool,
}

impl<'a> Token<'a> {
    /// Where it lies in the text.
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.raw.len()
    }

    /// The token without line continuations.
    #[inline]
    pub fn text(&self) -> Cow<'a, str> {
        if !self.raw.bytes().any(|byte| byte == b'\n') || self.kind == Kind::Newline {
            return self.raw.into();
        }
        let mut lexer = Lexer::new(self.raw);
        let bytes = Vec::from_iter(std::iter::from_fn(|| lexer.take_if(|_| true)));
        String::from_utf8_lossy(&bytes).into_owned().into()
    }
}

/// The tokens of a text whose lines end in `\n`.
#[derive(Clone, Copy, Debug)]
pub struct Lexer<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Lexer<'a> {
    /// Starts at the beginning of `text`.
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0 }
    }

    /// The next byte beyond any line continuations, and its offset.
    #[inline]
    fn peek(&self) -> Option<(u8, usize)> {
        let (bytes, mut at) = (self.text.as_bytes(), self.at);
        while *bytes.get(at)? == b'\\' {
            let blanks = bytes[at + 1..].iter().take_while(|byte| b" \t\r".contains(byte)).count();
            if bytes.get(at + 1 + blanks) != Some(&b'\n') {
                break;
            }
            at += blanks + 2;
        }
        Some((bytes[at], at))
    }

    #[inline]
    fn take_if(&mut self, wanted: impl FnOnce(u8) -> bool) -> Option<u8> {
        let (byte, at) = self.peek()?;
        wanted(byte).then(|| {
            self.at = at + 1;
            byte
        })
    }

    #[inline]
    fn eat(&mut self, expected: &str) -> bool {
        let mut ahead = *self;
        let found = expected.bytes().all(|byte| ahead.take_if(|next| next == byte).is_some());
        if found {
            *self = ahead;
        }
        found
    }

    /// Skips the rest of a `/*` comment, and tells whether it ends.
    fn block_comment(&mut self) -> bool {
        while let Some(star) = self.text[self.at..].find('*') {
            self.at += star + 1;
            if self.eat("/") {
                return true;
            }
        }
        self.at = self.text.len();
        false
    }

    fn word(&mut self, start: usize) -> Kind {
        self.at +=
            self.text.as_bytes()[self.at..].iter().take_while(|&&byte| is_word(byte)).count();
        // It may go on after a line continuation.
        while self.take_if(is_word).is_some() {}
        match self.peek() {
            Some((b'"', _))
                if matches!(&self.text[start..self.at], "R" | "LR" | "uR" | "UR" | "u8R") =>
            {
                self.raw_string().unwrap_or(Kind::Word)
            }
            _ => Kind::Word,
        }
    }

    fn raw_string(&mut self) -> Option<Kind> {
        const LONGEST_DELIMITER: usize = 16;
        let inside = self.text[self.at..].strip_prefix('"')?;
        let length = inside.bytes().take(LONGEST_DELIMITER + 1).position(|byte| byte == b'(')?;
        let close = format!("){}\"", &inside[..length]);
        let end = inside.find(&close);
        self.at = end.map_or(self.text.len(), |end| self.at + 1 + end + close.len());
        Some(end.map_or(Kind::Unterminated, |_| Kind::String))
    }

    fn number(&mut self) -> Kind {
        loop {
            let mut ahead = *self;
            match ahead.take_if(|byte| is_word(byte) || byte == b'.' || byte == b'\'') {
                Some(b'e' | b'E' | b'p' | b'P') => _ = ahead.take_if(|it| b"+-".contains(&it)),
                Some(b'\'') if ahead.take_if(is_word).is_none() => return Kind::Number,
                Some(_) => {}
                None => return Kind::Number,
            }
            *self = ahead;
        }
    }

    fn literal(&mut self, quote: u8, kind: Kind) -> Kind {
        while let Some(byte) = self.take_if(|byte| byte != b'\n') {
            if byte == quote {
                return kind;
            } else if byte == b'\\' {
                self.take_if(|byte| byte != b'\n');
            }
        }
        Kind::Stray
    }

    fn punctuator(&mut self, first: u8) -> Kind {
        let longest_first: &[&str] = match first {
            b'(' | b')' | b'[' | b']' | b'{' | b'}' | b';' | b',' | b'?' | b'~' => &[],
            b'<' => &["<=", "<", "="],
            b'>' => &[">=", ">", "="],
            b'-' => &["-", "=", ">"],
            b'+' => &["+", "="],
            b'&' => &["&", "="],
            b'|' => &["|", "="],
            b'*' | b'/' | b'%' | b'^' | b'=' | b'!' => &["="],
            b'.' => &[".."],
            b':' => &[":"],
            b'#' => &["#"],
            _ => return Kind::Stray,
        };
        longest_first.iter().any(|rest| self.eat(rest));
        Kind::Punctuator
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    #[inline]
    fn next(&mut self) -> Option<Token<'a>> {
        let mut follows_space = false;
        loop {
            let (first, start) = self.peek()?;
            self.at = start + 1;
            let kind = match first {
                b' ' | b'\t' | b'\r' | b'\x0b' | b'\x0c' => None,
                b'/' if self.eat("/") => {
                    while self.take_if(|byte| byte != b'\n').is_some() {}
                    None
                }
                b'/' if self.eat("*") => (!self.block_comment()).then_some(Kind::Unterminated),
                b'\n' => Some(Kind::Newline),
                b'0'..=b'9' => Some(self.number()),
                b'.' if self.peek().is_some_and(|(next, _)| next.is_ascii_digit()) => {
                    Some(self.number())
                }
                b'"' => Some(self.literal(first, Kind::String)),
                b'\'' => Some(self.literal(first, Kind::Character)),
                _ if is_word(first) => Some(self.word(start)),
                _ => Some(self.punctuator(first)),
            };
            if let Some(kind) = kind {
                return Some(Token { kind, raw: &self.text[start..self.at], start, follows_space });
            }
            follows_space = true;
        }
    }
}

/// Compilers take `$` and letters beyond ASCII in names.
#[inline]
fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

/// One logical line that has a token.
#[derive(Debug)]
pub struct Line<'a> {
    /// Its tokens.
    pub tokens: Vec<Token<'a>>,
    /// The offset of the line break that ends it, or of the end of the text.
    pub end: usize,
}

impl<'a> Line<'a> {
    /// The keyword and the operands, if it is a directive that has one.
    pub fn directive(&self) -> Option<(Cow<'a, str>, &[Token<'a>])> {
        match &self.tokens[..] {
            [hash, keyword, operands @ ..] if hash.raw == "#" => Some((keyword.text(), operands)),
            _ => None,
        }
    }
}

/// The logical lines of a text, without the empty ones.
pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut lexer = Lexer::new(text);
    std::iter::from_fn(move || {
        let mut tokens = vec![lexer.find(|token| token.kind != Kind::Newline)?];
        for token in &mut lexer {
            if token.kind == Kind::Newline {
                return Some(Line { tokens, end: token.start });
            }
            tokens.push(token);
        }
        Some(Line { tokens, end: text.len() })
    })
}

/// Tokens as text, with one space wherever any white space or comment parted them.
pub fn spell(tokens: &[Token<'_>]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.follows_space && !text.is_empty() {
            text.push(' ');
        }
        text += &token.text();
    }
    text
}

/// The name in an `#include`.
#[derive(Clone, Copy, Debug)]
pub struct HeaderName<'a> {
    /// What stands between the delimiters.
    pub path: &'a str,
    /// Whether they are quotes, and not angle brackets.
    pub quoted: bool,
}

impl<'a> HeaderName<'a> {
    /// Splits `"name"` or `<name>` from the text after it.
    pub fn parse(text: &'a str) -> Option<(Self, &'a str)> {
        let quoted = text.starts_with('"');
        let (path, rest) =
            text.strip_prefix(['"', '<'])?.split_once(if quoted { '"' } else { '>' })?;
        Some((Self { path, quoted }, rest))
    }
}

/// The operand of each `__has_include` among `tokens`, as text. `None` stands for a mention that
/// neither has an operand nor asks whether the operator exists, such as a macro's other name for it.
pub fn include_queries(tokens: &[Token<'_>]) -> impl Iterator<Item = Option<String>> {
    let is_query = |token: &Token<'_>| matches!(token.raw, "__has_include" | "__has_include_next");
    let is_tested = |before: &[Token<'_>]| {
        let word = before.iter().rev().take(2).find(|token| token.raw != "(");
        word.is_some_and(|word| {
            ["defined", "define", "undef", "ifdef", "ifndef"].contains(&word.raw)
        })
    };
    let places =
        (0..tokens.len()).filter(move |&at| is_query(&tokens[at]) && !is_tested(&tokens[..at]));
    places.map(|at| {
        let (open, rest) = tokens[at + 1..].split_first()?;
        let close = rest.iter().position(|token| token.raw == ")")?;
        (open.raw == "(").then(|| spell(&rest[..close]))
    })
}

/// The text in a string literal that holds a file's name.
pub fn unquote(literal: &str) -> String {
    let inside = literal.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let mut rest = inside.unwrap_or(literal).chars();
    std::iter::from_fn(|| rest.next().and_then(|c| if c == '\\' { rest.next() } else { Some(c) }))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &[&str]) {
        assert_eq!(Vec::from_iter(Lexer::new(text).map(|token| token.text())), expected);
    }

    #[test]
    fn a_token_is_as_long_as_it_can_be() {
        check("a+++b<<=c...d->e", &["a", "++", "+", "b", "<<=", "c", "...", "d", "->", "e"]);
        check("1.e+5f 0x1p-2 .5 1'000 1+2", &["1.e+5f", "0x1p-2", ".5", "1'000", "1", "+", "2"]);
        check(r#"'\'' "a\"b" R"x(")")x" é"#, &[r"'\''", r#""a\"b""#, r#"R"x(")")x""#, "é"]);
    }

    #[test]
    fn continuations_and_comments_vanish() {
        check("ab\\\ncd +\\ \n= /* x\n*\\\n/ e // f \\\n g\nh", &["abcd", "+=", "e", "\n", "h"]);
    }

    #[test]
    fn what_never_ends_is_one_token() {
        let kinds = |text| Vec::from_iter(Lexer::new(text).map(|token| token.kind));
        assert_eq!(kinds("don't\nx"), [Kind::Word, Kind::Stray, Kind::Newline, Kind::Word]);
        assert_eq!(kinds("/* a\nb"), [Kind::Unterminated]);
        assert_eq!(kinds("R\"(a\nb"), [Kind::Unterminated]);
    }

    #[test]
    fn queries_for_headers_are_found() {
        let text = "#if defined(__has_include) && __has_include(<a/b.h>) || __has_include(X) + __has_include";
        let queries = Vec::from_iter(include_queries(&lines(text).next().unwrap().tokens));
        assert_eq!(queries, [Some("<a/b.h>".into()), Some("X".into()), None]);
    }
}
