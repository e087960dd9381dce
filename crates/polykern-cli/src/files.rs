//! The files that a command writes: all are checked before its work, and replaced together after it.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use file_id::{FileId, get_file_id};
use polykern::Project;
use polykern::file::{self, Destination, Draft};

use crate::options::Usage;
use crate::{interrupt, output};

/// Admits a command's outputs, and sees that none is an input or another output.
#[derive(Default)]
pub(crate) struct Outputs {
    inputs: HashSet<Identity>,
    /// What an input is, for the message.
    role: &'static str,
    admitted: HashMap<Identity, PathBuf>,
}

impl Outputs {
    pub(crate) fn sparing(inputs: impl IntoIterator<Item = PathBuf>, role: &'static str) -> Self {
        // A terminal can well be both read and written.
        let files = inputs.into_iter().filter(|path| path.is_file());
        let inputs = files.flat_map(get_file_id).map(Identity::Existing).collect();
        Self { inputs, role, admitted: HashMap::new() }
    }

    pub(crate) fn sparing_project(manifest: &Path, project: &Project) -> Self {
        let sources = project.files().map(|file| manifest.with_file_name(file));
        Self::sparing(sources.chain([manifest.to_owned()]), "one of the project's sources")
    }

    pub(crate) fn admit(&mut self, path: &Path) -> Result<Output> {
        let name = path.display();
        let destination = Destination::check(path).with_context(|| cannot_write(path))?;
        let identity = Identity::of(path, &destination).with_context(|| cannot_write(path))?;
        ensure!(!self.inputs.contains(&identity), "{name} is {}: write elsewhere", self.role);
        let is_stdout =
            get_file_id("/dev/stdout").is_ok_and(|id| identity == Identity::Existing(id));
        if let Some(first) = self.admitted.insert(identity, path.to_owned()) {
            bail!(Usage(format!(
                "{name} is saved to more than once, first as {}",
                first.display()
            )));
        }
        Ok(Output { path: path.to_owned(), destination, is_stdout })
    }
}

/// What all the names of one file have in common.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Existing(FileId),
    New {
        folder: FileId,
        name: OsString,
    },
    /// A device that the system gives no id, such as Windows's `NUL`.
    Named(PathBuf),
}

impl Identity {
    fn of(path: &Path, destination: &Destination) -> io::Result<Self> {
        Ok(match (get_file_id(path), destination) {
            (Ok(id), _) => Self::Existing(id),
            (_, Destination::File(new)) => {
                let (folder, name) =
                    new.parent().zip(new.file_name()).ok_or(io::ErrorKind::IsADirectory)?;
                Self::New { folder: get_file_id(folder)?, name: name.to_owned() }
            }
            _ => Self::Named(path.to_owned()),
        })
    }
}

/// A file or a stream that may be written.
pub(crate) struct Output {
    path: PathBuf,
    destination: Destination,
    is_stdout: bool,
}

impl Output {
    /// Writes a command's only file. If `write` fails or is interrupted, the old content stays.
    pub(crate) fn write(&self, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        commit(self.draft(write)?)
    }

    /// Writes one of several files, which stays as it is until the [`commit`]. A stream has no draft.
    pub(crate) fn draft(
        &self,
        write: impl FnOnce(&mut dyn Write) -> Result<()>,
    ) -> Result<Option<Draft>> {
        let written = self.destination.write(|out, draft| {
            draft.into_iter().for_each(interrupt::add_draft);
            write(out)
        });
        match written {
            Err(error) if self.is_stdout && output::is_broken_pipe(&error) => Ok(None),
            written => written.with_context(|| cannot_write(&self.path)),
        }
    }
}

pub(crate) fn commit(drafts: impl IntoIterator<Item = Draft>) -> Result<()> {
    Ok(interrupt::postponed(|| file::commit(drafts))?)
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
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
