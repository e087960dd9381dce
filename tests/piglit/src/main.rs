//! Runs piglit's OpenCL C program tests on a device, or builds them for a target.

mod case;
mod file;
mod format;
mod summary;
mod values;
mod verdict;
mod workers;

use std::cmp::Reverse;
use std::path::{self, PathBuf};
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use polykern::{Compiler, Device};
use polykern_source::Route;
use walkdir::WalkDir;

use crate::file::Subject;
use crate::verdict::Verdict;

const FOLDERS: [&str; 2] = ["tests/cl/program", "generated_tests/cl"];

/// Runs piglit's OpenCL C program tests through polykern's front end.
#[derive(Parser)]
struct Options {
    /// The folder that holds `tests` and `generated_tests`
    folder: PathBuf,
    /// The device to run them on
    #[arg(long, value_name = "SELECTOR", default_value = "opencl")]
    device: String,
    /// Only build them, for a target such as sm_90
    #[arg(long, conflicts_with = "device")]
    target: Option<String>,
    /// Give the sources to the OpenCL driver as they are written, and write the verdicts to FILE
    #[arg(long, value_name = "FILE", conflicts_with_all = ["target", "against"])]
    make_reference: Option<PathBuf>,
    /// Expect only the cases to pass that do in this reference
    #[arg(long, value_name = "FILE", conflicts_with = "target")]
    against: Option<PathBuf>,
    /// Take only the files with this in their path
    #[arg(long, value_name = "WORD", default_value = "")]
    only: String,
    /// Take only each Nth file, and those that must not build
    #[arg(long, value_name = "N", default_value = "1")]
    every: std::num::NonZero<usize>,
    /// How many processes to use, by default one for each core
    #[arg(long)]
    jobs: Option<std::num::NonZero<usize>>,
    #[arg(long, hide = true)]
    worker: bool,
}

impl Options {
    fn subject(&self) -> Result<Subject> {
        let route =
            if self.make_reference.is_some() { Route::Automatic } else { Route::Translated };
        Ok(match &self.target {
            Some(target) => Subject::Compiler(Compiler::for_target(target)?),
            None => Subject::Device(Device::open(&self.device)?, route),
        })
    }

    /// From the folder on. The largest come first, so that no worker is left alone with one.
    fn files(&self) -> Result<Vec<String>> {
        let mut files = Vec::new();
        for folder in FOLDERS {
            for entry in WalkDir::new(self.folder.join(folder)).sort_by_file_name() {
                let entry = entry?;
                let name = entry.path().strip_prefix(&self.folder)?.to_string_lossy();
                if (name.ends_with(".cl") || name.ends_with(".program_test"))
                    && name.contains(&self.only)
                {
                    files.push((Reverse(entry.metadata()?.len()), name.replace('\\', "/")));
                }
            }
        }
        let mut numbers = 0..;
        files.retain(|(_, name)| {
            numbers.next().is_some_and(|it| it % self.every.get() == 0) || name.contains("/fail/")
        });
        files.sort();
        ensure!(!files.is_empty(), "found no tests");
        Ok(files.into_iter().map(|it| it.1).collect())
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    if options.worker {
        let subject = options.subject()?;
        // The tests' `-I` options start there.
        env::set_current_dir(path::absolute(&options.folder)?)?;
        return workers::serve(&subject);
    }
    let read = |path: &PathBuf| -> Result<Vec<Verdict>> {
        let text = fs::read_to_string(path).with_context(|| path.display().to_string())?;
        text.lines().map(str::parse).collect()
    };
    let (reference, files) = (options.against.as_ref().map(read).transpose()?, options.files()?);
    match options.subject()? {
        Subject::Device(device, _) => println!("{} files on {device}", files.len()),
        Subject::Compiler(compiler) => println!("{} files for {}", files.len(), compiler.target()),
    }
    let jobs = options.jobs.map_or_else(thread::available_parallelism, Ok)?;
    let verdicts = workers::share(&files, jobs.get())?;
    summary::count(&verdicts)?;
    match (&options.make_reference, reference) {
        (Some(path), _) => {
            Ok(fs::write(path, String::from_iter(verdicts.iter().map(|it| format!("{it}\n"))))?)
        }
        (_, Some(reference)) => summary::compare(&verdicts, &reference),
        _ => summary::expect_all(&verdicts),
    }
}
