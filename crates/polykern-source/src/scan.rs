//! Finds the preprocessor directives in a file, without evaluating any.

use std::ops::Range;

use polykern_lang::lex::{self, HeaderName, Kind};

use crate::text::{is_identifier, split_word};

/// What a file holds.
#[derive(Debug, Default)]
pub(crate) struct Scan {
    pub(crate) directives: Vec<Directive>,
    /// From the first token to the end of the last line that has one.
    tokens: Option<Range<usize>>,
    /// Whether a `__has_include` takes its operand from a macro, or stands in one.
    pub(crate) hides_queries: bool,
}

/// One logical line that starts with `#`.
#[derive(Debug)]
pub(crate) struct Directive {
    /// From the `#` up to the line break that ends it.
    pub(crate) span: Range<usize>,
    /// The number of the line after it.
    pub(crate) next_line: usize,
    /// What follows the `#`, without comments and line continuations.
    pub(crate) body: String,
}

/// A comment or raw string that is still open at the end of the file.
#[derive(Debug)]
pub(crate) struct Unterminated {
    pub(crate) what: &'static str,
    pub(crate) line: usize,
}

impl Directive {
    pub(crate) fn keyword(&self) -> &str {
        split_word(&self.body).0
    }

    pub(crate) fn operand(&self) -> &str {
        split_word(&self.body).1.trim_start()
    }

    /// The macro that this defines or undefines, if its keyword is `keyword`.
    pub(crate) fn macro_of(&self, keyword: &str) -> Option<&str> {
        (self.keyword() == keyword).then(|| split_word(self.operand()).0)
    }

    pub(crate) fn is_pragma_once(&self) -> bool {
        self.keyword() == "pragma" && self.operand() == "once"
    }

    /// The part that it plays in a conditional.
    pub(crate) fn branch(&self) -> Option<Branch> {
        match self.keyword() {
            "if" | "ifdef" | "ifndef" => Some(Branch::First),
            "elif" | "elifdef" | "elifndef" | "else" => Some(Branch::Next),
            "endif" => Some(Branch::End),
            _ => None,
        }
    }

    /// The macro in `#ifndef X` or `#if !defined(X)`.
    fn tests_undefined(&self) -> Option<&str> {
        let name = match self.keyword() {
            "ifndef" => self.operand(),
            "if" => (self.operand().strip_prefix('!')?.trim_start().strip_prefix("defined")?)
                .trim_matches([' ', '\t', '(', ')']),
            _ => return None,
        };
        is_identifier(name).then_some(name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Branch {
    First,
    Next,
    End,
}

impl Scan {
    /// The macro of the `#ifndef X`, `#define X`, `#endif` that encloses the whole file.
    pub(crate) fn guard(&self) -> Option<&str> {
        let [open, define, inner @ .., close] = self.directives.as_slice() else { return None };
        let name = open.tests_undefined()?;
        let mut depth = 0usize;
        for branch in inner.iter().filter_map(Directive::branch) {
            depth = match branch {
                Branch::First => depth + 1,
                Branch::Next => depth.checked_sub(1)? + 1,
                Branch::End => depth.checked_sub(1)?,
            };
        }
        let encloses = depth == 0
            && close.branch() == Some(Branch::End)
            && self.tokens == Some(open.span.start..close.span.end);
        (encloses && define.macro_of("define") == Some(name)).then_some(name)
    }

    /// Whether a second reading includes nothing, though text may stand outside the guard.
    pub(crate) fn guards_its_includes(&self) -> bool {
        let before = self.directives.iter().take_while(|it| it.keyword() != "include");
        let mut tested = Vec::new();
        before.into_iter().any(|directive| {
            tested.extend(directive.tests_undefined());
            directive.is_pragma_once()
                || directive.macro_of("define").is_some_and(|name| tested.contains(&name))
        })
    }

    /// Whether a `#pragma once` comes before any include, and under no condition.
    pub(crate) fn starts_with_pragma_once(&self) -> bool {
        (self.directives.iter())
            .take_while(|directive| {
                directive.branch().is_none() && directive.keyword() != "include"
            })
            .any(Directive::is_pragma_once)
    }
}

/// Scans decoded text.
pub(crate) fn scan(text: &str) -> Result<Scan, Unterminated> {
    let mut scan = Scan::default();
    let (mut counted, mut number) = (0, 1);
    let mut line_at = |offset: usize| {
        number += text[counted..offset].matches('\n').count();
        counted = offset;
        number
    };
    for line in lex::lines(text) {
        let (first, last) = (line.tokens[0], line.tokens[line.tokens.len() - 1]);
        if last.kind == Kind::Unterminated {
            let what = if last.raw.starts_with('/') { "comment" } else { "raw string" };
            return Err(Unterminated { what, line: line_at(last.start) });
        }
        let span = first.start..line.end;
        scan.tokens.get_or_insert(span.clone()).end = line.end;
        if let Some((keyword, _)) = line.directive() {
            let is_plain = |query: Option<String>| {
                keyword != "define" && query.is_some_and(|it| HeaderName::parse(&it).is_some())
            };
            scan.hides_queries |= !lex::include_queries(&line.tokens).all(is_plain);
            let (next_line, body) = (line_at(line.end) + 1, lex::spell(&line.tokens[1..]));
            scan.directives.push(Directive { span, next_line, body });
        }
    }
    Ok(scan)
}
