//! What came of a case, and its form as one line of text.

use std::fmt;
use std::str::FromStr;

use anyhow::{Error, bail};

/// The one case of a file that is only built, or whose build goes wrong.
pub(crate) const BUILD: &str = "build";
/// The one case of a file that must not build.
pub(crate) const REFUSAL: &str = "refusal";

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Outcome {
    Passed,
    Failed(String),
    Skipped(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Verdict {
    pub(crate) file: String,
    pub(crate) case: String,
    pub(crate) outcome: Outcome,
}

impl Outcome {
    pub(crate) fn failed(error: &Error) -> Self {
        const MOST_WORDS: usize = 40;

        let text = format!("{error:#}");
        Self::Failed(Vec::from_iter(text.split_whitespace().take(MOST_WORDS)).join(" "))
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (word, reason) = match &self.outcome {
            Outcome::Passed => ("passed", ""),
            Outcome::Failed(reason) => ("failed", &**reason),
            Outcome::Skipped(reason) => ("skipped", &**reason),
        };
        write!(f, "{word}\t{}\t{}\t{reason}", self.file, self.case.replace('\t', " "))
    }
}

impl FromStr for Verdict {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self, Error> {
        let (outcome, file, case) = match Vec::from_iter(line.split('\t'))[..] {
            ["passed", file, case, _] => (Outcome::Passed, file, case),
            ["failed", file, case, reason] => (Outcome::Failed(reason.into()), file, case),
            ["skipped", file, case, reason] => (Outcome::Skipped(reason.into()), file, case),
            _ => bail!("`{line}` is no verdict"),
        };
        Ok(Self { file: file.into(), case: case.into(), outcome })
    }
}
