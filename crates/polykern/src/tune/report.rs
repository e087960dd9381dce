//! What a search has found.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Config;
use crate::Result;
use crate::compiling::Kernel;

/// The fastest candidate that passed. It displays with every trial, from the fastest on.
#[derive(Clone, Debug)]
pub struct Tuned {
    pub(super) kernel: Kernel,
    pub(super) config: Config,
    pub(super) time: Duration,
    pub(super) trials: Vec<Trial>,
    pub(super) file: Option<PathBuf>,
}

/// What came of one candidate. It displays as one line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trial {
    /// Its configuration.
    pub config: Config,
    /// Its median time on the device, or why it was skipped.
    pub outcome: Result<Duration>,
}

/// How far a search has come. It displays as one line.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The trials that are done.
    pub done: usize,
    /// The trials that are planned.
    pub total: usize,
    /// The latest.
    pub trial: &'a Trial,
    /// The fastest so far.
    pub best: Option<&'a Trial>,
}

impl Tuned {
    /// The kernel, compiled with the winning defines. If group sizes were tuned, it launches with
    /// the winning one and takes no other.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// The winning configuration.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The time that it took in its trial.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// Every trial, in the order in which they ran. There are none if the winner was a stored one.
    pub fn trials(&self) -> &[Trial] {
        &self.trials
    }

    /// The file that holds the winner, unless storing is off or failed.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }
}

impl fmt::Display for Tuned {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kernel, config, time, .. } = self;
        write!(f, "`{}` on {} takes {time:.1?} with {config}", kernel.name(), kernel.device())?;
        let mut trials: Vec<_> = self.trials.iter().collect();
        trials.sort_by_key(|trial| *trial.outcome.as_ref().unwrap_or(&Duration::MAX));
        trials.iter().try_for_each(|trial| write!(f, "\n{trial}"))
    }
}

impl fmt::Display for Trial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.outcome {
            Ok(time) => write!(f, "{time:>9.1?}  {}", self.config),
            Err(error) => {
                // A compiler's log starts with a heading, and gives the cause on the next line.
                let message = error.to_string();
                let start: Vec<_> = message.lines().take(2).map(str::trim).collect();
                write!(f, "  skipped  {}: {}", self.config, start.join(" "))
            }
        }
    }
}

impl fmt::Display for Progress<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { done, total, trial, .. } = self;
        write!(f, "{done:>width$}/{total} {trial}", width = total.to_string().len())
    }
}
