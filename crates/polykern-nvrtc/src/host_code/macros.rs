//! What a macro could expand to, whichever of its definitions holds.

use std::collections::{HashMap, HashSet};

use polykern_lang::lex::{self, Token};

/// The tokens of every definition of every macro.
#[derive(Default)]
pub(super) struct Macros<'a> {
    bodies: HashMap<&'a str, Vec<&'a str>>,
    with_parameters: HashSet<&'a str>,
}

impl<'a> Macros<'a> {
    /// Takes in each `#define` of a text.
    pub(super) fn read(&mut self, text: &'a str) {
        for line in lex::lines(text) {
            if let Some((keyword, [name, rest @ ..])) = line.directive()
                && keyword == "define"
            {
                self.define(name.raw, rest);
            }
        }
    }

    fn define(&mut self, name: &'a str, rest: &[Token<'a>]) {
        let mut parameters = &rest[..0];
        if rest.first().is_some_and(|open| open.raw == "(" && !open.follows_space) {
            parameters = rest.split_inclusive(|token| token.raw == ")").next().unwrap_or_default();
            self.with_parameters.insert(name);
        }
        let body = rest[parameters.len()..].iter().map(|token| token.raw);
        let own = body.filter(|&word| parameters.iter().all(|parameter| parameter.raw != word));
        self.bodies.entry(name).or_default().extend(own);
    }

    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.bodies.contains_key(name)
    }

    pub(super) fn has_parameters(&self, name: &str) -> bool {
        self.with_parameters.contains(name)
    }

    /// Adds `words` to `found`, with all that the macros among them lead to.
    pub(super) fn expand_into(
        &self,
        words: impl IntoIterator<Item = &'a str>,
        found: &mut HashSet<&'a str>,
    ) {
        let mut pending = Vec::from_iter(words);
        while let Some(word) = pending.pop() {
            if found.insert(word) {
                pending.extend(self.bodies.get(word).into_iter().flatten());
            }
        }
    }

    pub(super) fn expand(&self, words: impl IntoIterator<Item = &'a str>) -> HashSet<&'a str> {
        let mut found = HashSet::new();
        self.expand_into(words, &mut found);
        found
    }

    /// The names of all macros.
    pub(super) fn names(&self) -> impl Iterator<Item = &'a str> {
        self.bodies.keys().copied()
    }
}
