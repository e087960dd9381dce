//! `polykern bench`

use std::io::Write;

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use polykern::FoundDevice;
use polykern_bench::{Bench, Effort};

use crate::json::Document;
use crate::json::bench::Report;
use crate::options::DeviceOption;
use crate::output::{self, Stdout};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The benchmarks to run; by default, all
    #[arg(value_name = "NAME", value_parser = PossibleValuesParser::new(Bench::names()))]
    names: Vec<String>,
    #[command(flatten)]
    device: DeviceOption,
    /// Write JSON, with times in seconds
    #[arg(long)]
    json: bool,
}

impl Options {
    pub(crate) fn run(self, out: &mut Stdout) -> Result<()> {
        if cfg!(debug_assertions) {
            output::note("this is a debug build: its figures say nothing about polykern's speed");
        }
        let devices = match self.device.is_all() {
            true => {
                self.device.matches()?.iter().map(FoundDevice::open).collect::<Result<_, _>>()?
            }
            false => vec![self.device.open()?],
        };
        let is_chosen =
            |name: &&str| self.names.is_empty() || self.names.iter().any(|it| it == name);
        let mut report = Report::default();
        for device in devices {
            if !self.json {
                writeln!(out, "{device}: medians, with the middle half of the times\n")?;
                out.flush()?;
            }
            let (bench, mut outcomes) = (Bench::new(&device, Effort::Full)?, Vec::new());
            for name in Bench::names().filter(is_chosen) {
                if out.is_unread() {
                    return Ok(());
                }
                for outcome in bench.run(name)? {
                    if !self.json {
                        writeln!(out, "{outcome}\n")?;
                        out.flush()?;
                    }
                    outcomes.push(outcome);
                }
            }
            report.add(&device, outcomes)?;
        }
        if self.json { report.write(out) } else { Ok(()) }
    }
}
