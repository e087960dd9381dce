//! Structs as the command line spells them: `{dt=0.1,cell=[1,2],inner={n=3}}`.

use anyhow::{Result, bail, ensure};

/// A list and a struct for each level of the deepest struct whose fields are known.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Literal {
    /// A number, or bytes as `<00ff>`.
    Word(String),
    List(Vec<Self>),
    Struct(Vec<(String, Self)>),
}

impl Literal {
    /// Reads values with commas between them.
    pub(super) fn parse_list(text: &str) -> Result<Self> {
        let mut parser = Parser { rest: text };
        let mut items = vec![parser.value(0)?];
        while parser.eat(',') {
            items.push(parser.value(0)?);
        }
        if !parser.rest.is_empty() {
            return parser.expected("`,` or the end");
        }
        Ok(Self::List(items))
    }

    /// The words and structs in it, however lists group them.
    pub(super) fn flattened(&self) -> Vec<&Self> {
        match self {
            Self::List(items) => items.iter().flat_map(Self::flattened).collect(),
            _ => vec![self],
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn value(&mut self, depth: usize) -> Result<Literal> {
        ensure!(depth <= MAX_DEPTH, "its brackets nest deeper than the limit of {MAX_DEPTH}");
        if self.eat('[') {
            return self.items(']', |parser| parser.value(depth + 1)).map(Literal::List);
        }
        if !self.eat('{') {
            return self.word("a value").map(Literal::Word);
        }
        let field = |parser: &mut Self| {
            let name = parser.word("a field's name")?;
            if !parser.eat('=') {
                return parser.expected(&format!("`=` after `{name}`, as in {{dt=0.1,n=3}},"));
            }
            Ok((name, parser.value(depth + 1)?))
        };
        self.items('}', field).map(Literal::Struct)
    }

    /// What stands before `closer`, with commas between.
    fn items<T>(&mut self, closer: char, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(closer) {
            items.push(item(self)?);
            if !self.eat(',') && !self.rest.starts_with(closer) {
                return self.expected(&format!("`,` or `{closer}`"));
            }
        }
        Ok(items)
    }

    fn word(&mut self, what: &str) -> Result<String> {
        let text = self.rest.trim_start();
        let end = text.find(|c: char| "{}[],=".contains(c) || c.is_whitespace());
        let (word, rest) = text.split_at(end.unwrap_or(text.len()));
        self.rest = rest;
        if word.is_empty() { self.expected(what) } else { Ok(word.to_owned()) }
    }

    fn eat(&mut self, mark: char) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn expected<T>(&self, what: &str) -> Result<T> {
        match self.rest {
            "" => bail!("expected {what} at the end"),
            rest => bail!("expected {what} before `{}`", String::from_iter(rest.chars().take(20))),
        }
    }
}
