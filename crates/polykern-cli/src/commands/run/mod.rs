//! `polykern run`

mod argument;
mod array_file;
mod compare;
mod contents;
mod element;
mod grid;
mod literal;
mod names;
mod struct_dtype;
mod struct_text;
mod value;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use polykern::{Device, ErrorKind, Kernel, Source};

use self::contents::Contents;
use self::grid::GridOptions;
use self::value::Value;
use crate::files::{self, Output, Outputs};
use crate::options::{DeviceOption, SourceOptions, Usage, named, refusal};
use crate::output::{self, Stdout};
use crate::safety;

const VALUES: &str = "\
Each VALUE gets its type from the kernel's signature:
  2.5           a number
  1,2,3         a buffer, or the lanes of a vector
  {dt=0.1,n=3}  a struct; '{n=1},{n=2}' is a buffer of them
  FILE.npy      a buffer, a number or a struct, as NumPy saved it
  zeros:COUNT   a buffer of zeros; zeros:ROWS,COLUMNS gives it a shape
  local:COUNT   local memory
  null          a null pointer";

#[derive(clap::Args)]
#[command(after_help = VALUES)]
pub(crate) struct Options {
    /// A .pk, .cu or .cl file
    file: PathBuf,
    /// The kernel's name in the source
    kernel: String,
    /// A value for each parameter, by name or by position from 1
    #[arg(value_name = "NAME=VALUE", value_parser = named_text)]
    values: Vec<(String, String)>,
    #[command(flatten)]
    device: DeviceOption,
    /// Print a buffer afterwards
    #[arg(long, value_name = "NAME")]
    print: Vec<String>,
    /// Save a buffer afterwards, in the shape that it came in
    #[arg(long, value_name = "NAME=OUT.npy", value_parser = named_path)]
    save: Vec<(String, PathBuf)>,
    /// Run the kernel as it is written, with no check of its accesses
    #[arg(long)]
    unchecked: bool,
    #[command(flatten)]
    grid: GridOptions,
    #[command(flatten)]
    source: SourceOptions,
}

fn named_text(text: &str) -> Result<(String, String)> {
    named(text).map(|(name, value)| (name, value.to_owned()))
}

fn named_path(text: &str) -> Result<(String, PathBuf)> {
    named(text).map(|(name, path)| (name, path.into()))
}

/// The buffers that one device left behind.
struct Outcome {
    device: String,
    /// One for each `--print`.
    printed: Vec<Contents>,
    /// One for each `--save`.
    saved: Vec<Contents>,
    /// With `--device all`, those that the kernel may write, by name.
    written: Vec<(String, Contents)>,
}

impl Options {
    pub(crate) fn run(self, out: &mut Stdout) -> Result<()> {
        let values =
            value::parse_all(&self.values).map_err(|error| Usage(output::explain(&error)))?;
        if let Some(name) = repeated(values.iter().map(|(name, _)| name)) {
            bail!(Usage(format!("`{name}` is given more than once")));
        }
        let files = self.files()?;
        let source = self.source.load(&self.file)?;
        if !self.device.is_all() {
            let outcome = self.run_on(&self.device.open_for(&source)?, &source, &values)?;
            return self.report(&outcome, &files, out);
        }
        let outcomes = self.run_everywhere(&source, &values)?;
        self.report(&outcomes[0], &files, out)?;
        out.until_unread(|out| compare::report(&outcomes, out))
    }

    /// One for each `--save`. It may be an array that is loaded, which is then updated.
    fn files(&self) -> Result<Vec<Output>> {
        let paths = || self.save.iter().map(|(_, path)| path);
        paths().try_for_each(|path| files::check_extension(path, &["npy"]))?;
        let mut outputs = Outputs::sparing([self.file.clone()], "the kernel's source");
        paths().map(|path| outputs.admit(path)).collect()
    }

    /// Runs on each device that can, which is at least one.
    fn run_everywhere(&self, source: &Source, values: &[(String, Value)]) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        let devices = self.device.matches()?;
        let progress = output::progress("running", devices.len());
        for found in progress.wrap_iter(devices.into_iter()) {
            progress.set_message(found.id().to_owned());
            if let Some(reason) = refusal(&found, source) {
                progress.suspend(|| output::note(format_args!("skipped: {reason}")));
                continue;
            }
            match found
                .open()
                .map_err(Into::into)
                .and_then(|device| self.run_on(&device, source, values))
            {
                Ok(outcome) => outcomes.push(outcome),
                Err(error) if is_unsupported(&error) => {
                    progress.suspend(|| {
                        output::note(format_args!(
                            "skipped: {}: {}",
                            found.id(),
                            output::explain(&error)
                        ))
                    });
                }
                Err(error) => return Err(error.context(format!("on {}", found.id()))),
            }
        }
        ensure!(!outcomes.is_empty(), "no device here can run {}", source.name());
        Ok(outcomes)
    }

    fn run_on(
        &self,
        device: &Device,
        source: &Source,
        values: &[(String, Value)],
    ) -> Result<Outcome> {
        let module = device.compile(source)?;
        if !module.log().trim().is_empty() {
            output::note(module.log());
        }
        let kernel = module.kernel(&self.kernel)?;
        let (info, queue) = (kernel.info(), device.queue());
        let is_safe = !self.unchecked && prepare_checks(&kernel)?;

        let arguments = argument::prepare(&queue, &kernel, &names::in_order(info, values)?)?;
        let buffer = |name: &String| {
            let buffer = arguments[names::position(info, name)?].buffer();
            buffer.with_context(|| format!("`{name}` is no buffer, so it has no result to show"))
        };
        let printed: Vec<_> = self.print.iter().map(buffer).collect::<Result<_>>()?;
        let saved: Vec<_> =
            self.save.iter().map(|(name, _)| buffer(name)).collect::<Result<_>>()?;

        argument::launch(&queue, &kernel, self.grid.grid(), &arguments, is_safe)?;

        let mut written = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            let is_compared = self.device.is_all() && info.args[index].may_write();
            if let Some(buffer) = argument.buffer().filter(|_| is_compared) {
                written.push((names::label(info, index), buffer.download(&queue)?));
            }
        }
        Ok(Outcome {
            device: device.id().to_owned(),
            printed: printed.iter().map(|buffer| buffer.download(&queue)).collect::<Result<_>>()?,
            saved: saved.iter().map(|buffer| buffer.download(&queue)).collect::<Result<_>>()?,
            written,
        })
    }

    fn report(&self, outcome: &Outcome, files: &[Output], out: &mut Stdout) -> Result<()> {
        for (name, contents) in self.print.iter().zip(&outcome.printed) {
            out.until_unread(|out| Ok(writeln!(out, "{name} = {contents}")?))?;
        }
        let mut drafts = Vec::new();
        for (file, contents) in files.iter().zip(&outcome.saved) {
            drafts.extend(file.draft(|file| contents.save(file))?);
        }
        files::commit(drafts)
    }
}

/// Whether the kernel has a safe form. If not, the buffers that are made from now on get guard zones.
fn prepare_checks(kernel: &Kernel) -> Result<bool> {
    match kernel.safety() {
        Ok(_) => Ok(true),
        Err(refusal) if matches!(refusal.kind(), ErrorKind::Unsupported | ErrorKind::Compile) => {
            let (name, reason) = (kernel.name(), safety::reason(&refusal));
            output::note(format_args!("only guard zones check kernel `{name}`: {reason}"));
            kernel.device().set_checking(true);
            Ok(false)
        }
        Err(error) => Err(error.into()),
    }
}

fn repeated<T: Eq + std::hash::Hash + Copy>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let mut seen = std::collections::HashSet::new();
    items.find(|&item| !seen.insert(item))
}

fn is_unsupported(error: &anyhow::Error) -> bool {
    error.downcast_ref().map(polykern::Error::kind) == Some(ErrorKind::Unsupported)
}
