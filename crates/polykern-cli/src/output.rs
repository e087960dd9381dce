//! What the user reads: stdout, notes, tables and progress bars.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use anyhow::{Error, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tabwriter::TabWriter;

/// Standard output, where a reader that has left is no error: the command still writes its files,
/// and its exit code still tells how the work went.
pub(crate) struct Stdout {
    out: BufWriter<Box<dyn Write>>,
    is_unread: bool,
}

impl Stdout {
    pub(crate) fn new(out: impl Write + 'static) -> Self {
        Self { out: BufWriter::new(Box::new(out)), is_unread: false }
    }

    /// Whether a write has found that the reader left.
    pub(crate) fn is_unread(&self) -> bool {
        self.is_unread
    }

    /// For output that takes long to make: `write` stops, or never starts, once the reader has left.
    pub(crate) fn until_unread(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<()> {
        if self.is_unread {
            return Ok(());
        }
        let written = write(&mut self.out).and_then(|()| Ok(self.out.flush()?));
        self.is_unread = written.as_ref().is_err_and(is_broken_pipe);
        if self.is_unread { Ok(()) } else { written }
    }

    fn unless_unread<T>(&mut self, result: io::Result<T>, pretend: T) -> io::Result<T> {
        self.is_unread |= result.as_ref().is_err_and(|it| it.kind() == ErrorKind::BrokenPipe);
        if self.is_unread { Ok(pretend) } else { result }
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = self.out.write(bytes);
        self.unless_unread(result, bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.out.flush();
        self.unless_unread(result, ())
    }
}

pub(crate) fn is_broken_pipe(error: &Error) -> bool {
    error.downcast_ref().map(io::Error::kind) == Some(ErrorKind::BrokenPipe)
}

/// An error and its causes. polykern's own messages hold their causes already.
pub(crate) fn explain(error: &Error) -> String {
    let own = error.chain().position(|cause| cause.is::<polykern::Error>());
    let causes = error.chain().take(own.map_or(usize::MAX, |last| last + 1));
    Vec::from_iter(causes.map(ToString::to_string)).join(": ")
}

/// Writes a line to stderr. Unlike `eprintln!`, it does not panic when stderr is closed.
pub(crate) fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{}", line.to_string().trim_end());
}

/// A bar of `steps` steps on stderr, which shows only on a terminal and goes when it is dropped.
pub(crate) fn progress(activity: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {bar:30} {pos}/{len} {wide_msg}");
    let bar = ProgressBar::new(steps as u64).with_prefix(activity);
    bar.with_style(style.expect("the template is valid")).with_finish(ProgressFinish::AndClear)
}

/// Writes rows of tab-separated cells as aligned columns.
pub(crate) fn table(out: &mut dyn Write, rows: impl IntoIterator<Item = String>) -> io::Result<()> {
    let mut table = TabWriter::new(out);
    for row in rows {
        writeln!(table, "{}", row.trim_end())?;
    }
    table.flush()
}

/// A size such as `48 KiB` or `79.2 GiB`.
pub(crate) fn bytes(count: u64) -> String {
    let power = (count.max(1).ilog2() / 10).min(4);
    let scaled = format!("{:.1}", count as f64 / 1024f64.powi(power as i32));
    let unit = ["B", "KiB", "MiB", "GiB", "TiB"][power as usize];
    format!("{} {unit}", scaled.trim_end_matches(".0"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formatting_stops_when_the_reader_has_left() {
        let mut out = Stdout::new(io::pipe().unwrap().1);
        let mut numbers = 0..1_000_000;
        out.until_unread(|out| Ok(numbers.try_for_each(|n| write!(out, "{n}"))?)).unwrap();
        assert!(numbers.start < 10_000, "{numbers:?}");
        out.until_unread(|_| panic!("nobody reads this")).unwrap();
        writeln!(out, "nor this").and_then(|()| out.flush()).unwrap();
    }

    #[test]
    fn sizes_take_the_largest_unit() {
        let sizes = [0, 1023, 48 << 10, 3 << 29].map(bytes);
        assert_eq!(sizes, ["0 B", "1023 B", "48 KiB", "1.5 GiB"]);
    }
}
