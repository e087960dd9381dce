//! `polykern conformance --json`

use anyhow::{Result, bail};
use polykern_conformance as suite;
use serde::Serialize;

use super::Document;

#[derive(Serialize)]
pub(crate) struct Report<'a> {
    devices: Vec<Device<'a>>,
    cases: Vec<Case<'a>>,
}

#[derive(Serialize)]
struct Device<'a> {
    id: &'a str,
    name: &'a str,
    driver: &'a str,
}

#[derive(Serialize)]
struct Case<'a> {
    name: &'a str,
    outcomes: Vec<Outcome<'a>>,
}

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
enum Outcome<'a> {
    Passed,
    Skipped { needs: &'a str },
    Failed { message: &'a str },
}

impl Document for Report<'_> {
    const VERSION: u32 = 1;
}

impl<'a> Report<'a> {
    pub(crate) fn new(report: &'a suite::Report) -> Result<Self> {
        let devices = (report.devices.iter())
            .map(|suite::DeviceReport { id, name, driver, .. }| Device { id, name, driver });
        let cases = report.cases.iter().map(|suite::CaseReport { name, outcomes, .. }| {
            Ok(Case { name, outcomes: outcomes.iter().map(Outcome::new).collect::<Result<_>>()? })
        });
        Ok(Self { devices: devices.collect(), cases: cases.collect::<Result<_>>()? })
    }
}

impl<'a> Outcome<'a> {
    fn new(outcome: &'a suite::Outcome) -> Result<Self> {
        Ok(match outcome {
            suite::Outcome::Passed => Self::Passed,
            suite::Outcome::Skipped { needs, .. } => Self::Skipped { needs },
            suite::Outcome::Failed { message, .. } => Self::Failed { message },
            other => bail!("the JSON has no form for {other:?}"),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_outcome_has_its_form() {
        let outcomes = json!([
            {"status": "passed"},
            {"status": "skipped", "needs": "fp16"},
            {"status": "failed", "message": "wrong"},
        ]);
        let live: Vec<suite::Outcome> = serde_json::from_value(outcomes.clone()).unwrap();
        let written = Vec::from_iter(live.iter().map(|outcome| Outcome::new(outcome).unwrap()));
        assert_eq!(json!(written), outcomes);
    }
}
