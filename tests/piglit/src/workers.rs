//! A process for each core, so that a crash, a hang or a device's fault costs only one file.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use std::{env, process, thread};

use anyhow::{Context, Result, ensure};

use crate::file::Subject;
use crate::verdict::{Outcome, Verdict};

/// A worker's lines when it can take a file. Kernels print to the same stream.
const READY: &str = "piglit: ready";
const LONGEST_FILE: Duration = Duration::from_secs(600);

/// Runs the files in copies of this program, which get its arguments and `--worker`.
pub(crate) fn share(files: &[String], jobs: usize) -> Result<Vec<Verdict>> {
    let waiting = Mutex::new(files.iter());
    let next = || waiting.lock().ok()?.next();
    let supervise = || {
        let mut verdicts = Vec::new();
        while let Some(file) = feed_one(next, &mut verdicts)? {
            let outcome = Outcome::Failed("the process crashed or hung, or the device did".into());
            verdicts.push(Verdict { file: file.clone(), case: "the rest".into(), outcome });
        }
        Ok(verdicts)
    };
    let shares: Result<Vec<_>> = thread::scope(|scope| {
        let threads = Vec::from_iter((0..jobs.min(files.len())).map(|_| scope.spawn(supervise)));
        threads.into_iter().map(|it| it.join().expect("supervising does not panic")).collect()
    });
    let mut verdicts = shares?.concat();
    verdicts.sort_by(|a, b| a.file.cmp(&b.file));
    Ok(verdicts)
}

/// Starts a worker and keeps it busy. Gives the file that it ended in, if it did.
fn feed_one<'a>(
    next: impl Fn() -> Option<&'a String>,
    verdicts: &mut Vec<Verdict>,
) -> Result<Option<&'a String>> {
    let mut worker = Command::new(env::current_exe()?)
        .args(env::args_os().skip(1))
        .arg("--worker")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let (mut input, output) = worker.stdin.take().zip(worker.stdout.take()).context("no pipes")?;
    let (mut file, mut has_started) = (None, false);
    for line in BufReader::new(output).lines().map_while(Result::ok) {
        if line == READY {
            (file, has_started) = (next(), true);
            let Some(file) = file else { break };
            writeln!(input, "{file}")?;
        } else {
            verdicts.extend(line.parse().ok());
        }
    }
    drop(input);
    let status = worker.wait()?;
    ensure!(has_started, "a worker did not start: {status}");
    Ok(file)
}

/// The worker's side.
pub(crate) fn serve(subject: &Subject) -> Result<()> {
    let (progress, watched) = channel();
    thread::spawn(move || {
        while watched.recv_timeout(LONGEST_FILE) != Err(RecvTimeoutError::Timeout) {}
        process::abort();
    });
    println!("{READY}");
    for file in io::stdin().lines() {
        let file = file?;
        subject.run(file.as_ref(), |case, outcome| {
            println!("\n{}", Verdict { file: file.clone(), case: case.into(), outcome });
        })?;
        progress.send(())?;
        println!("{READY}");
    }
    // With `progress` dropped, the watch would spin.
    process::exit(0)
}
