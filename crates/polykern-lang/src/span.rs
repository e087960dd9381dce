//! Where each token comes from, through macros and includes.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::symbol::Symbol;

/// Bytes of a file. The offsets count through all the files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
    /// The use of a macro that took it from a definition, from 1. Zero is none.
    pub(crate) expansion: u32,
}

#[derive(Clone)]
pub(crate) struct File {
    pub(crate) name: String,
    pub(crate) text: Arc<str>,
    pub(crate) start: u32,
    /// Whether it is polykern's own, which no message points into.
    pub(crate) is_built_in: bool,
    pub(crate) included_at: Option<Span>,
    line_starts: OnceLock<Vec<u32>>,
    /// From each offset on, `#line` gives another name and shifts the numbers.
    renumberings: Vec<(u32, String, i64)>,
}

#[derive(Clone, Default)]
pub(crate) struct SourceMap {
    files: Vec<File>,
    /// Each use of a macro.
    expansions: Vec<(Symbol, Span)>,
}

/// A place, as its author counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Location<'a> {
    pub(crate) file: &'a str,
    pub(crate) line: u32,
}

impl File {
    fn line_starts(&self) -> &[u32] {
        let breaks = || self.text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        self.line_starts.get_or_init(|| [0].into_iter().chain(breaks()).collect())
    }

    /// The line that holds an offset: its number from 1, and its bytes in the text.
    pub(crate) fn line_at(&self, offset: u32) -> (usize, Range<usize>) {
        let starts = self.line_starts();
        let number = starts.partition_point(|&start| start <= offset - self.start);
        let end = starts.get(number).map_or(self.text.len(), |&next| next as usize - 1);
        (number, starts[number - 1] as usize..end)
    }
}

impl SourceMap {
    /// Gives the offset of the new file's first byte.
    pub(crate) fn add(
        &mut self,
        name: &str,
        text: Arc<str>,
        is_built_in: bool,
        included_at: Option<Span>,
    ) -> u32 {
        let start = self.files.last().map_or(0, |last| last.start + last.text.len() as u32 + 1);
        let (name, line_starts, renumberings) = (name.to_owned(), OnceLock::new(), Vec::new());
        self.files.push(File {
            name,
            text,
            start,
            is_built_in,
            included_at,
            line_starts,
            renumberings,
        });
        start
    }

    fn index_at(&self, offset: u32) -> usize {
        self.files.partition_point(|file| file.start <= offset) - 1
    }

    pub(crate) fn file_at(&self, offset: u32) -> &File {
        &self.files[self.index_at(offset)]
    }

    /// Gives the line after the one at `offset` this number.
    pub(crate) fn renumber(&mut self, offset: u32, name: Option<String>, number: u32) {
        let name = name.unwrap_or_else(|| self.locate_offset(offset).file.to_owned());
        let index = self.index_at(offset);
        let file = &mut self.files[index];
        let shift = i64::from(number) - 1 - file.line_at(offset).0 as i64;
        file.renumberings.retain(|known| known.0 < offset);
        file.renumberings.push((offset, name, shift));
    }

    pub(crate) fn locate_offset(&self, offset: u32) -> Location<'_> {
        let file = self.file_at(offset);
        let before = &file.renumberings[..file.renumberings.partition_point(|it| it.0 < offset)];
        let (name, shift) = before.last().map_or((&file.name, 0), |it| (&it.1, it.2));
        Location { file: name, line: (file.line_at(offset).0 as i64 + shift) as u32 }
    }

    /// The place in the text as it was written. `None` lies in polykern's own files.
    pub(crate) fn locate(&self, span: Span) -> Option<Location<'_>> {
        let start = self.outermost(span).start;
        (!self.file_at(start).is_built_in).then(|| self.locate_offset(start))
    }

    /// The file, the line and the column, in the text as it was written.
    pub(crate) fn position(&self, span: Span) -> (String, u32, u32) {
        let start = self.outermost(span).start;
        let (file, place) = (self.file_at(start), self.locate_offset(start));
        let before = &file.text[file.line_at(start).1.start..(start - file.start) as usize];
        (place.file.to_owned(), place.line, before.chars().count() as u32 + 1)
    }

    pub(crate) fn add_expansion(&mut self, name: Symbol, at: Span) -> u32 {
        self.expansions.push((name, at));
        self.expansions.len() as u32
    }

    pub(crate) fn forget_expansions(&mut self) {
        self.expansions.clear();
    }

    /// The macro whose definition holds `span`, and where that was used.
    pub(crate) fn expansion_of(&self, span: Span) -> Option<(Symbol, Span)> {
        self.expansions.get((span.expansion as usize).checked_sub(1)?).copied()
    }

    pub(crate) fn outermost(&self, mut span: Span) -> Span {
        while let Some((_, at)) = self.expansion_of(span) {
            span = at;
        }
        span
    }

    /// From the start of `first` to the end of `last`, in the innermost text that has both.
    pub(crate) fn join(&self, mut first: Span, mut last: Span) -> Span {
        while first.expansion != last.expansion {
            let later = if first.expansion > last.expansion { &mut first } else { &mut last };
            *later = self.expansion_of(*later).map_or(Span { expansion: 0, ..*later }, |it| it.1);
        }
        Span { end: last.end.max(first.end), ..first }
    }
}
