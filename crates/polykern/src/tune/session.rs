//! The loop of a search: choose a batch, compile it on all cores, and try its candidates in turn.

use std::cell::Cell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

use polykern_core::error;

use super::search::Search;
use super::space::Space;
use super::{Candidate, Config, Progress, Timing, Trial, Tuned, Tuner};
use crate::compiling::Kernel;
use crate::threads::parallel;
use crate::{Error, ErrorKind, Result};

/// Kernels by the values of their defines.
type Compiled = HashMap<Vec<usize>, Result<Kernel>>;

/// The fastest trial so far.
struct Leader {
    trial: usize,
    time: Duration,
    kernel: Kernel,
}

impl Tuner<'_> {
    #[inline]
    pub(super) fn search(
        &mut self,
        space: &Space,
        launch: &mut dyn FnMut(Candidate<'_>, &Config) -> Result<Timing>,
    ) -> Result<Tuned> {
        let started = Instant::now();
        let mut search = Search::new(space.len(), self.budget, |index| space.point(index));
        let (queue, mut compiled) = (self.device.new_queue()?, Compiled::new());
        let (mut trials, mut leader) = (Vec::new(), None::<Leader>);
        let is_safe = &Cell::new(false);
        // Earlier work would slow the first trials.
        self.device.synchronize()?;

        'search: while let Some(batch) = search.next_batch() {
            if !space.shares_code() {
                compiled.clear();
            }
            let configs = batch.iter().map(|&index| space.config(index));
            self.compile(configs, is_safe.get(), &mut compiled);
            for index in batch {
                let (config, best) = (space.config(index), leader.as_ref().map(|it| it.time));
                let outcome = compiled[&defines(&config)].clone().and_then(|kernel| {
                    let (kernel, reference) =
                        (config.apply_group_size(&kernel)?, &mut self.reference);
                    let candidate =
                        Candidate { kernel: &kernel, queue: &queue, reference, best, is_safe };
                    let Timing(time) = launch(candidate, &config)?;
                    if best.is_none_or(|best| time < best) {
                        leader = Some(Leader { trial: trials.len(), time, kernel });
                    }
                    Ok(time)
                });
                if let Some(error) = outcome.as_ref().err().filter(|error| ends_the_search(error)) {
                    let context = format!("tuning `{}` with {config}", self.subject.name());
                    return Err(error.clone().context(context));
                }
                search.record(index, outcome.as_ref().ok().map(Duration::as_secs_f64));
                trials.push(Trial { config, outcome });

                let (done, best) = (trials.len(), leader.as_ref().map(|it| &trials[it.trial]));
                let progress =
                    Progress { done, total: search.budget(), trial: &trials[done - 1], best };
                tracing::debug!("{progress}");
                (self.on_trial)(progress);
                if leader.is_some() && started.elapsed() >= self.time_limit {
                    break 'search;
                }
            }
        }

        let Some(Leader { trial, time, kernel }) = leader else {
            return Err(self.no_winner(&trials));
        };
        Ok(Tuned { kernel, config: trials[trial].config.clone(), time, trials, file: None })
    }

    /// Adds what is missing to `compiled`, with its safe form if the search `is_safe`.
    #[inline]
    fn compile(
        &self,
        configs: impl Iterator<Item = Config>,
        is_safe: bool,
        compiled: &mut Compiled,
    ) {
        let mut jobs: HashMap<_, _> = configs.map(|config| (defines(&config), config)).collect();
        jobs.retain(|defines, _| !compiled.contains_key(defines));
        let (subject, device) = (&self.subject, &self.device);
        // A refusal comes again when the candidate is run.
        let warm_up = |kernel: &Kernel| _ = is_safe.then(|| kernel.safety());
        let work = |(defines, config)| (defines, subject.compile(device, &config).inspect(warm_up));
        parallel::for_each(jobs.into_iter(), parallel::all_cores(), work, |(defines, kernel)| {
            compiled.insert(defines, kernel);
        });
    }

    #[inline]
    fn no_winner(&self, trials: &[Trial]) -> Error {
        let (name, count) = (self.subject.name(), trials.len());
        match trials.first() {
            Some(Trial { config, outcome: Err(error) }) => error.clone().context(format!(
                "tuning `{name}`: none of {count} candidates passed; the first, {config}"
            )),
            _ => error!(Invalid, "tuning `{name}`: the budget allows no trial"),
        }
    }
}

fn defines(config: &Config) -> Vec<usize> {
    config.defines().map(|(_, value)| value).collect()
}

/// Whether no other candidate could do better, so that trying them would only waste time.
pub(super) fn ends_the_search(error: &Error) -> bool {
    use ErrorKind::*;
    matches!(error.kind(), Fault | Argument | NotFound | Ambiguous | Unavailable | Io)
}
