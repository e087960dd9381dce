//! A run's verdicts, held against those of an OpenCL driver's own compiler.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

use crate::verdict::{Outcome, REFUSAL, Verdict};

/// The tests that are at fault themselves, by a part of their path and their case's name.
const FAULTY_TESTS: &[(&str, &str)] = &[
    ("float-copysign-", "it expects a NaN of copysign(-4, NaN)"),
    ("float-fmod-", "it expects a NaN of fmod(3, inf), which is 3"),
    ("float-lgamma", "it expects a NaN of lgamma(0), which is inf"),
    ("float-tgamma-", "it expects a NaN of tgamma(0), which is inf"),
    ("float-pow-", "it expects inf of pow(2^31, -inf), which is 0"),
    ("float-tanpi-", "it expects tanpi(2.234567), not that of the nearest float"),
    ("fdiv-modifiers-", "it expects a NaN of 4 / 0, which is inf"),
    ("_local float", "its work items race on one variable in local memory"),
    (
        "inline-immediates.cl 10.",
        "it expects denormals to be flushed, which its option only allows",
    ),
    ("include-directories", "Debian's package lacks its header"),
];

/// Likewise those that leave a buffer, which only a safe form notices.
const OVERRUNNING_TESTS: &[(&str, &str)] = &[
    ("local offset", "it copies 8 elements of 7"),
    ("private offset", "it copies 8 elements of 7"),
    ("v_bswap_v2u16", "it has more work items than elements"),
    ("v_clz_u16", "it has more work items than elements"),
    ("v_firstbit_u16", "it has more work items than elements"),
    ("constant-load.cl 1.", "its output is shorter than what it writes"),
    ("pyrit-wpa-psk.cl 2.", "its output is shorter than what it writes"),
];

fn fault_of(Verdict { file, case, outcome }: &Verdict) -> Option<&'static str> {
    let overruns = matches!(outcome, Outcome::Failed(reason) if reason.contains("]`, but `"));
    let mut tests = FAULTY_TESTS.iter().chain(OVERRUNNING_TESTS.iter().filter(|_| overruns));
    tests.find(|it| format!("{file} {case}").contains(it.0)).map(|it| it.1)
}

fn is_excepted(verdict: &Verdict) -> bool {
    fault_of(verdict).is_some()
}

/// A line for each file: how many of its cases are in `verdicts`, and the first one.
fn list<'a>(title: &str, verdicts: impl Iterator<Item = &'a Verdict>) {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    verdicts.for_each(|it| files.entry(&it.file).or_default().push(it));
    if !files.is_empty() {
        println!("{title}:");
    }
    for (file, cases) in files {
        if let Outcome::Failed(reason) | Outcome::Skipped(reason) = &cases[0].outcome {
            let name = file.rsplit('/').next().unwrap_or(file);
            println!("  {name} ({}): {}: {reason}", cases.len(), cases[0].case);
            fault_of(cases[0]).inspect(|fault| println!("    The test is faulty: {fault}"));
        }
    }
}

fn is_failure(verdict: &Verdict) -> bool {
    matches!(verdict.outcome, Outcome::Failed(_))
}

pub(crate) fn count(verdicts: &[Verdict]) -> Result<()> {
    let passed = verdicts.iter().filter(|it| it.outcome == Outcome::Passed).count();
    let failed = verdicts.iter().filter(|it| is_failure(it)).count();
    println!("{passed} passed, {failed} failed, {} skipped", verdicts.len() - passed - failed);
    ensure!(passed > 0, "no case passed");
    Ok(())
}

/// With nothing to compare with, every case must pass.
pub(crate) fn expect_all(verdicts: &[Verdict]) -> Result<()> {
    let failures = || verdicts.iter().filter(|it| is_failure(it));
    list("Failed", failures());
    ensure!(failures().all(is_excepted), "a case failed that is no known exception");
    Ok(())
}

/// What `reference` passes must pass, and what must not build must not, whatever it does there.
pub(crate) fn compare(verdicts: &[Verdict], reference: &[Verdict]) -> Result<()> {
    let found = BTreeMap::from_iter(verdicts.iter().map(|it| ((&it.file, &it.case), it)));
    // A case with no verdict of its own shares the fate of its file's last.
    let last = BTreeMap::from_iter(verdicts.iter().map(|it| (&it.file, it)));
    let wanted = reference.iter().filter(|it| it.outcome == Outcome::Passed || it.case == REFUSAL);
    let wanted = Vec::from_iter(
        wanted.filter_map(|it| found.get(&(&it.file, &it.case)).or(last.get(&it.file)).copied()),
    );
    ensure!(!wanted.is_empty(), "the reference passes none of these cases");

    let missed = Vec::from_iter(wanted.iter().copied().filter(|it| it.outcome != Outcome::Passed));
    let (all, passed) = (wanted.len(), wanted.len() - missed.len());
    let share = (10_000 * passed / all) as f64 / 100.0;
    println!("{passed} of the reference's {all} cases pass: {share}%");
    list("Missed", missed.iter().copied());
    let listed = BTreeSet::from_iter(missed.iter().map(|it| (&it.file, &it.case)));
    let others = verdicts.iter().filter(|it| !listed.contains(&(&it.file, &it.case)));
    list("Failed, where the reference does not pass either", others.filter(|it| is_failure(it)));
    ensure!(missed.iter().all(|it| is_excepted(it)), "a miss is no known exception");
    Ok(())
}
