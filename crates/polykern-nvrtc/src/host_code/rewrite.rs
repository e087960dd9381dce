//! Writes a unit out again, with each declaration as its fate has it.

use std::collections::BTreeSet;
use std::ops::Range;

use polykern_lang::lex::{self, unquote};

use super::outline::Form;
use super::{Fate, Item, Place, Program, Reading};

/// A stub leaves this and its number as a comment in the PTX of any code that calls it.
const STUB_MARK: &str = "// pk_left_out ";

/// The functions whose stubs some device code has come to call.
pub(crate) fn called_stubs(ptx: &str) -> BTreeSet<usize> {
    ptx.split(STUB_MARK).skip(1).filter_map(|rest| rest.split(';').next()?.parse().ok()).collect()
}

impl Program<'_> {
    pub(super) fn rewrite(&self, fates: &[Fate]) -> Reading {
        let mut unit = self.unit.clone();
        let headers = unit.headers.iter_mut().map(|header| (&header.name, &mut header.text));
        let (mut removed, mut kept) = (BTreeSet::new(), Vec::new());
        for (file, (name, text)) in
            [(&unit.name, &mut unit.text)].into_iter().chain(headers).enumerate()
        {
            let tokens = &self.outlines[file].tokens;
            let mut replacements = vec![None; tokens.len()];
            let lines = Lines::of(name, text);
            for (index, item) in self.items.iter().enumerate().filter(|(_, it)| it.file == file) {
                let name = item.declaration.names.iter().min().copied().unwrap_or("?");
                let is_alone = item.parent.is_none_or(|parent| fates[parent] == Fate::Whole);
                if item.declaration.tokens.is_empty() || !is_alone {
                    continue;
                }
                if let Some((range, text)) = item.edit(fates[index], index) {
                    replacements[range.clone()].fill(Some(String::new()));
                    replacements[range.start] = Some(text);
                    removed.extend(item.is_definition().then(|| name.to_owned()));
                }
                if fates[index] != Fate::Gone && !item.is_marked {
                    let own = &self.tokens(item)[item.declaration.tokens.clone()];
                    let (file, first) = lines.at(own[0].start);
                    let last = lines.at(own[own.len() - 1].start).1;
                    let is_shrunk = matches!(fates[index], Fate::Declared | Fate::Unusable);
                    kept.push(Place {
                        name: name.into(),
                        file: file.into(),
                        lines: first..=last,
                        is_shrunk,
                    });
                }
            }
            let (mut new, mut copied) = (String::new(), 0);
            for (token, replacement) in tokens.iter().zip(replacements) {
                let Some(replacement) = replacement else { continue };
                new.extend([&text[copied..token.start], &replacement]);
                new.extend(token.raw.matches('\n'));
                copied = token.span().end;
            }
            *text = new + &text[copied..];
        }
        Reading { unit, removed, kept }
    }
}

impl Item<'_> {
    /// The tokens to replace, and the text for them.
    fn edit(&self, fate: Fate, number: usize) -> Option<(Range<usize>, String)> {
        let all = self.declaration.tokens.clone();
        let body = self.declaration.head_end.unwrap_or(all.start)..all.end;
        // Only a specialization may be declared again outside its class.
        let is_redeclared = self.declaration.form == Form::Function
            && self.declaration.qualifier.is_some()
            && !self.head.starts_with(&["template", "<", ">"]);
        Some(match fate {
            Fate::Whole => return None,
            Fate::Gone => (all, String::new()),
            Fate::Stub => (body, format!("{{ for (;;) asm volatile(\"{STUB_MARK}{number};\"); }}")),
            Fate::Declared if is_redeclared && self.parent.is_none() => (all, String::new()),
            Fate::Declared => (self.initializers().unwrap_or(body.start)..body.end, ";".into()),
            Fate::Unusable => {
                let names = self.declaration.names.iter();
                (all, names.map(|name| format!("namespace {name} {{}}")).collect())
            }
        })
    }

    /// Where a constructor's initializers start.
    fn initializers(&self) -> Option<usize> {
        let colon =
            self.head.windows(2).position(|pair| matches!(pair, [")" | "noexcept", ":"]))?;
        Some(self.declaration.tokens.start + colon + 1)
    }
}

/// The files and lines that a text's `#line` directives give it.
struct Lines {
    breaks: Vec<usize>,
    /// From each count of line breaks on: the file, and the number of that line.
    runs: Vec<(usize, String, usize)>,
}

impl Lines {
    fn of(name: &str, text: &str) -> Self {
        let breaks = Vec::from_iter(text.match_indices('\n').map(|(at, _)| at));
        let mut runs = vec![(0, name.to_owned(), 1)];
        for line in lex::lines(text) {
            if let Some((keyword, [number, rest @ ..])) = line.directive()
                && let ("line", Ok(number)) = (&*keyword, number.raw.parse::<u32>())
            {
                let file =
                    rest.first().map_or(runs[runs.len() - 1].1.clone(), |it| unquote(it.raw));
                runs.push((breaks.partition_point(|&at| at <= line.end), file, number as usize));
            }
        }
        Self { breaks, runs }
    }

    fn at(&self, offset: usize) -> (&str, usize) {
        let line = self.breaks.partition_point(|&at| at < offset);
        let (start, file, number) = &self.runs[self.runs.partition_point(|run| run.0 <= line) - 1];
        (file, number + line - start)
    }
}
