//! Errors and warnings, and how they are shown.

use std::fmt::Display;
use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Level, Renderer, Snippet};
use polykern_core::{Diagnostic, Severity};

use crate::limits;
use crate::span::{SourceMap, Span};
use crate::symbol::Interner;

/// An error has been noted, and what depends on it is skipped.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reported;

pub(crate) type Checked<T = ()> = Result<T, Reported>;

pub(crate) struct Message {
    severity: Severity,
    span: Span,
    text: String,
    related: Vec<(Span, String)>,
    help: Option<String>,
}

impl Message {
    pub(crate) fn error(span: Span, text: impl Display) -> Self {
        Self {
            severity: Severity::Error,
            span,
            text: text.to_string(),
            related: Vec::new(),
            help: None,
        }
    }

    pub(crate) fn warning(span: Span, text: impl Display) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, text) }
    }

    pub(crate) fn related(mut self, span: Span, label: impl Display) -> Self {
        self.related.push((span, label.to_string()));
        self
    }

    pub(crate) fn help(self, help: impl Display) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }

    /// Offers the one of the `known` names that `name` is likely a slip for.
    pub(crate) fn suggest<'a>(self, name: &str, known: impl Iterator<Item = &'a str>) -> Self {
        let most = name.len().div_ceil(3).min(name.len() - 1);
        let near =
            known.filter(|known| known.len().abs_diff(name.len()) <= most && name.len() < 100);
        let distance =
            |known: &str| strsim::osa_distance(&name.to_lowercase(), &known.to_lowercase());
        match near.map(|known| (distance(known), known)).min().filter(|best| best.0 <= most) {
            Some((_, known)) => self.help(format_args!("did you mean `{known}`?")),
            None => self,
        }
    }
}

#[derive(Default)]
pub(crate) struct Messages {
    list: Vec<Message>,
    errors: usize,
}

impl Messages {
    pub(crate) fn add(&mut self, message: Message) -> Reported {
        let is_error = message.severity == Severity::Error;
        let alike = self.list.iter().filter(|known| known.severity == message.severity);
        let is_repeat =
            |known: &Message| known.span.start == message.span.start && known.text == message.text;
        if alike.clone().count() < limits::MESSAGES && !alike.into_iter().any(is_repeat) {
            self.list.push(message);
        }
        self.errors += usize::from(is_error);
        Reported
    }

    pub(crate) fn check(&self) -> Checked {
        if self.errors == 0 { Ok(()) } else { Err(Reported) }
    }

    pub(crate) fn errors(&self) -> usize {
        self.errors
    }

    /// Whether further errors would not be shown.
    pub(crate) fn is_full(&self) -> bool {
        self.errors >= limits::MESSAGES
    }

    pub(crate) fn diagnostics(&self, sources: &SourceMap) -> Vec<Diagnostic> {
        let describe = |message: &Message| {
            let (file, line, column) = sources.position(message.span);
            Diagnostic::new(message.severity, &message.text).at(&file, line, Some(column))
        };
        self.list.iter().map(describe).collect()
    }

    pub(crate) fn render(&self, sources: &SourceMap, names: &Interner) -> String {
        let rendered = self.list.iter().map(|message| message.render(sources, names));
        rendered.collect::<Vec<_>>().join("\n\n")
    }
}

impl Message {
    fn render(&self, sources: &SourceMap, names: &Interner) -> String {
        const MOST_STEPS: usize = 4;

        let level = if self.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let written = sources.outermost(self.span);
        let mut group = level.primary_title(&self.text).element(quote(sources, written, None));

        let inside = |span: &Span| sources.expansion_of(*span).map(|(_, at)| at);
        let trail = std::iter::successors(Some(self.span), inside);
        let trail = trail.filter(|span| !sources.file_at(span.start).is_built_in);
        let trail = Vec::from_iter(
            trail.filter_map(|span| Some((span, sources.expansion_of(span)?.0))).take(MOST_STEPS),
        );
        for &(span, name) in trail.iter().rev() {
            group = group.element(quote(
                sources,
                span,
                Some(format!("in the macro `{}`", names.text(name))),
            ));
        }
        for (span, label) in self.related.iter().filter(|it| sources.locate(it.0).is_some()) {
            group = group.element(quote(sources, sources.outermost(*span), Some(label.clone())));
        }
        let includer = |span: &Span| sources.file_at(span.start).included_at;
        for place in std::iter::successors(includer(&written), includer)
            .filter_map(|it| sources.locate(it))
            .take(MOST_STEPS)
        {
            group = group.element(
                Level::NOTE.message(format!("included from {}:{}", place.file, place.line)),
            );
        }
        Renderer::plain()
            .render(&[group.elements(self.help.iter().map(|help| Level::HELP.message(help)))])
    }
}

/// The first line of a span, with a mark under it.
fn quote(sources: &SourceMap, span: Span, label: Option<String>) -> Snippet<'_, Annotation<'_>> {
    let (file, place) = (sources.file_at(span.start), sources.locate_offset(span.start));
    let Range { start, end } = file.line_at(span.start).1;
    let within = |offset: u32| ((offset - file.start) as usize).min(end) - start;
    let kind = if label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
    let mark = kind.span(within(span.start)..within(span.end)).label(label);
    Snippet::source(&file.text[start..end])
        .line_start(place.line as usize)
        .path(place.file)
        .annotation(mark)
}
