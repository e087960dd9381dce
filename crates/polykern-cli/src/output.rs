//! Where results go: stdout, tables, JSON, files and progress bars.

use std::collections::HashSet;
use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use polykern::{Project, file};
use serde::Serialize;
use tabwriter::TabWriter;

use crate::interrupt;
use crate::options::Usage;

/// Standard output, where a reader that has left is no error: the command still writes its files,
/// and its exit code still tells how the work went.
pub(crate) struct Stdout(io::Stdout);

impl Stdout {
    pub(crate) fn buffered() -> BufWriter<Self> {
        BufWriter::new(Self(io::stdout()))
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_unread(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_unread(self.0.flush(), ())
    }
}

fn unless_unread<T>(result: io::Result<T>, pretend: T) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(pretend),
        result => result,
    }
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

/// Writes the fields of `body` as a JSON object, after the `version` of its format.
pub(crate) fn json(out: &mut dyn Write, version: u32, body: impl Serialize) -> Result<()> {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u32,
        #[serde(flatten)]
        body: T,
    }
    serde_json::to_writer_pretty(&mut *out, &Versioned { version, body })?;
    Ok(writeln!(out)?)
}

/// Fails if one of `outputs` is the project's manifest, or a file that it names.
pub(crate) fn spare_project<'a>(
    manifest: &Path,
    project: &Project,
    outputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let sources = project.files().map(|file| manifest.with_file_name(file).canonicalize());
    let sources: HashSet<_> = sources.chain([manifest.canonicalize()]).flatten().collect();
    for path in outputs {
        let is_source = path.canonicalize().is_ok_and(|path| sources.contains(&path));
        ensure!(!is_source, "{} is one of the project's sources: write elsewhere", path.display());
    }
    Ok(())
}

/// Refuses a name that suggests a file of another kind. A pipe or a device may have any name.
pub(crate) fn check_extension(path: &Path, extensions: &[&str]) -> Result<(), Usage> {
    if extensions.iter().any(|it| has_extension(path, it)) || file::is_stream(path) {
        return Ok(());
    }
    Err(Usage(format!("`{}` does not end in .{}", path.display(), extensions.join(" or ."))))
}

pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

/// Creates or replaces a file in one step: if `write` fails or is interrupted, the old content stays.
pub(crate) fn write_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let result = file::replace_with(path, |out, draft| {
        interrupt::set_draft(draft);
        write(out)
    });
    interrupt::set_draft(None);
    result.with_context(|| format!("cannot write {}", path.display()))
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
    fn sizes_take_the_largest_unit() {
        let sizes = [0, 1023, 48 << 10, 3 << 29].map(bytes);
        assert_eq!(sizes, ["0 B", "1023 B", "48 KiB", "1.5 GiB"]);
    }
}
