//! `polykern bench --json`. Times are in seconds.

use anyhow::{Result, bail};
use polykern_bench as bench;
use serde::Serialize;

use super::Document;

#[derive(Default, Serialize)]
pub(crate) struct Report {
    devices: Vec<Device>,
}

#[derive(Serialize)]
struct Device {
    id: String,
    name: String,
    outcomes: Vec<Outcome>,
}

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
enum Outcome {
    Measured { work: String, figures: Vec<Figure>, goals: Vec<Goal> },
    Skipped { work: String, reason: String },
}

#[derive(Serialize)]
struct Figure {
    name: String,
    median: f64,
    quartiles: [f64; 2],
    bytes: Option<usize>,
}

#[derive(Serialize)]
struct Goal {
    name: String,
    value: f64,
    at_least: Option<f64>,
    at_most: Option<f64>,
    met: bool,
}

impl Document for Report {
    const VERSION: u32 = 1;
}

impl Report {
    pub(crate) fn add(
        &mut self,
        device: &polykern::Device,
        outcomes: Vec<bench::Outcome>,
    ) -> Result<()> {
        let outcomes = outcomes.into_iter().map(Outcome::new).collect::<Result<_>>()?;
        let (id, name) = (device.id().to_owned(), device.info().name.clone());
        self.devices.push(Device { id, name, outcomes });
        Ok(())
    }
}

impl Outcome {
    fn new(outcome: bench::Outcome) -> Result<Self> {
        let figure = |bench::Figure { name, median, quartiles, bytes, .. }| Figure {
            name,
            median,
            quartiles,
            bytes,
        };
        let goal = |bench::Goal { name, value, at_least, at_most, met, .. }| Goal {
            name,
            value,
            at_least,
            at_most,
            met,
        };
        Ok(match outcome {
            bench::Outcome::Measured(bench::Measurement { work, figures, goals, .. }) => {
                Self::Measured {
                    work,
                    figures: figures.into_iter().map(figure).collect(),
                    goals: goals.into_iter().map(goal).collect(),
                }
            }
            bench::Outcome::Skipped { work, reason } => Self::Skipped { work, reason },
            other => bail!("the JSON has no form for {other:?}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn skipped_work_has_its_form() {
        let skipped = bench::Outcome::Skipped { work: "copying".into(), reason: "no bus".into() };
        let expected = json!({"status": "skipped", "work": "copying", "reason": "no bus"});
        assert_eq!(json!(Outcome::new(skipped).unwrap()), expected);
    }
}
