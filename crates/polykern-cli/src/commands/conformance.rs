//! `polykern conformance`

use std::io::Write;
use std::num::NonZeroUsize;

use anyhow::{Result, ensure};
use polykern_conformance::{Fixture, Suite};

use crate::json::Document;
use crate::json::conformance::Report;
use crate::options::{DeviceOption, Usage};
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the cases that have this text in their name, such as `graphs/`
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    #[command(flatten)]
    device: DeviceOption,
    /// Leave out the cases that fault a device, or fill its memory, on purpose
    #[arg(long)]
    no_faults: bool,
    /// How many cases run at once on each device [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Write JSON
    #[arg(long)]
    json: bool,
}

impl Options {
    pub(crate) fn run(self, out: &mut dyn Write) -> Result<()> {
        let suite = Suite::with_faults();
        let suite = if self.no_faults { suite.without_faults() } else { suite };
        let suite =
            self.jobs.into_iter().map(usize::from).fold(suite.filter(&self.filter), Suite::jobs);
        let no_case = || Usage(format!("no case has `{}` in its name", self.filter));
        ensure!(!suite.cases().is_empty(), no_case());
        let devices = self.device.matches()?;
        let fixtures = devices.iter().map(Fixture::open).collect::<Result<Vec<_>, _>>()?;

        let bar = output::progress("testing", suite.cases().len() * fixtures.len());
        let report = suite.run_with_progress(&fixtures, |case, device| {
            tracing::info!(case = case.name(), device = device.id(), "testing");
            bar.set_message(format!("{} on {}", case.name(), device.id()));
            bar.inc(1);
        });
        drop(bar);

        if self.json {
            Report::new(&report)?.write(out)?;
        } else {
            writeln!(out, "{report}")?;
        }
        let failures = report.failures().count();
        ensure!(failures == 0, "{failures} of the checks failed");
        ensure!(report.is_success(), "every case was skipped");
        Ok(())
    }
}
