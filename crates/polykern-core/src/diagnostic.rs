//! A compiler's messages as data.

use std::fmt;

/// One message of a compiler. It displays as `saxpy.pk:3:9: error: unknown name`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How grave it is.
    pub severity: Severity,
    /// The name of the source or header that it is about.
    pub file: Option<String>,
    /// The line in that file, from 1.
    pub line: Option<u32>,
    /// The column in that line, from 1. NVRTC tells none.
    pub column: Option<u32>,
    /// What it says, without the source that the compiler quotes.
    pub message: String,
}

/// How grave a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// The source does not compile.
    Error,
    /// It compiles, but may be wrong.
    Warning,
    /// More about the message before.
    Note,
}

impl Diagnostic {
    /// A message about no place.
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self { severity, file: None, line: None, column: None, message: message.into() }
    }

    /// Gives it a place.
    #[must_use]
    pub fn at(self, file: impl Into<String>, line: u32, column: Option<u32>) -> Self {
        Self { file: Some(file.into()), line: Some(line), column, ..self }
    }

    /// The messages in a log of polykern, NVRTC or an OpenCL compiler, such as a module's warnings.
    pub fn from_log(log: &str) -> Vec<Self> {
        // Quoted source is indented, or stands behind its line's number.
        let is_quote = |line: &str| {
            line.trim_start_matches(|it: char| it.is_ascii_digit()).starts_with([' ', '\t'])
        };
        let mut lines = log.lines().peekable();
        let mut messages = Vec::new();
        while let Some(line) = lines.next() {
            let place = lines.peek().and_then(|next| next.trim_start().strip_prefix("--> "));
            let message = Self::from_line(line).filter(|_| !is_quote(line));
            messages.extend(message.map(|message| place.into_iter().fold(message, Self::at_place)));
        }
        messages
    }

    /// Reads `place: severity: message`, where the place may be missing or hold colons itself.
    fn from_line(line: &str) -> Option<Self> {
        let places = line.match_indices(": ").map(|(at, _)| (&line[..at], &line[at + 2..]));
        [("", line)].into_iter().chain(places).find_map(|(place, rest)| {
            let (label, message) = rest.split_once(": ")?;
            Some(Self::new(Severity::from_label(label)?, message.trim_end()).at_place(place))
        })
    }

    /// Reads NVRTC's `file(line)`, Clang's `file:line:column`, or as much of that as there is.
    fn at_place(self, place: &str) -> Self {
        fn split_number(text: &str, separator: char) -> Option<(&str, u32)> {
            let (head, number) = text.rsplit_once(separator)?;
            Some((head, number.parse().ok()?))
        }

        if let Some((file, line)) = place.strip_suffix(')').and_then(|it| split_number(it, '(')) {
            return self.at(file, line, None);
        }
        match split_number(place, ':') {
            Some((head, last)) => match split_number(head, ':') {
                Some((file, line)) => self.at(file, line, Some(last)),
                None => self.at(head, last, None),
            },
            None if matches!(place, "" | "nvrtc") => self,
            None => Self { file: Some(place.to_owned()), ..self },
        }
    }
}

impl Severity {
    /// Reads `error`, NVRTC's `warning #177-D`, or the assembler's `ptxas input, line 5; fatal  `.
    fn from_label(label: &str) -> Option<Self> {
        let label = match label.strip_prefix("ptxas ") {
            Some(rest) => rest.rsplit("; ").next()?,
            None => label.split('#').next()?,
        };
        match label.trim_end() {
            "error" | "fatal" | "fatal error" | "catastrophic error" | "command-line error"
            | "internal error" => Some(Self::Error),
            "warning" => Some(Self::Warning),
            "note" | "remark" => Some(Self::Note),
            _ => None,
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        })
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "{file}:")?;
            self.line.iter().chain(&self.column).try_for_each(|number| write!(f, "{number}:"))?;
            f.write_str(" ")?;
        }
        write!(f, "{}: {}", self.severity, self.message)
    }
}

#[cfg(test)]
mod tests {
    use super::Severity::{Error, Note, Warning};
    use super::*;

    #[test]
    fn each_compilers_lines_are_read() {
        let placed =
            |severity, file, line, column| Diagnostic::new(severity, "a: b").at(file, line, column);
        let unplaced = Diagnostic::new(Error, "a: b");
        for (head, expected) in [
            ("k.cu(3): error", placed(Error, "k.cu", 3, None)),
            ("my (2) k.cu(3): warning #177-D", placed(Warning, "my (2) k.cu", 3, None)),
            ("k.cu(1): catastrophic error", placed(Error, "k.cu", 1, None)),
            ("k.cu(9): note #3326-D", placed(Note, "k.cu", 9, None)),
            ("k.cl:2:5: fatal error", placed(Error, "k.cl", 2, Some(5))),
            (r"C:\a: b\k.cl:2:5: warning", placed(Warning, r"C:\a: b\k.cl", 2, Some(5))),
            ("k.cl:2: error", placed(Error, "k.cl", 2, None)),
            ("k.cl: error", Diagnostic { file: Some("k.cl".into()), ..unplaced.clone() }),
            ("error", unplaced.clone()),
            ("nvrtc: error", unplaced.clone()),
            ("ptxas error   ", unplaced.clone()),
            ("ptxas application ptx input, line 5; fatal   ", unplaced.clone()),
        ] {
            assert_eq!(Diagnostic::from_log(&format!("{head}: a: b")), [expected]);
        }
    }

    #[test]
    fn the_front_ends_messages_are_read() {
        let log = "warning: a: b\n  --> k.pk:12:5\n   |\n12 | x: error: y\n   | ^\n   = help: c";
        assert_eq!(
            Diagnostic::from_log(log),
            [Diagnostic::new(Warning, "a: b").at("k.pk", 12, Some(5))]
        );
    }

    #[test]
    fn quoted_source_and_summaries_are_no_messages() {
        let log = "k.cu(3): error: no\n  printf(\"x: error: y\");\n  ^\n\n\
                   1 error detected in the compilation of \"k.cu\".\nk.cl:2:5: note: hm";
        let shown = Vec::from_iter(Diagnostic::from_log(log).iter().map(ToString::to_string));
        assert_eq!(shown, ["k.cu:3: error: no", "k.cl:2:5: note: hm"]);
    }
}
