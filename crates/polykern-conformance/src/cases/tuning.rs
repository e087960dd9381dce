//! The tuner's search: what it tries, what it skips, and what it leaves alone.

use polykern::tune::{Candidate, Timing, Tuned};
use polykern::{Buffer, ErrorKind, Grid, Result, Tuner, args};

use crate::check::{Check, ensure, equal, mentions, refused};
use crate::kernel_file::kernel_file;
use crate::{Case, Fixture, KernelFile};

pub(super) const TUNING: KernelFile = kernel_file!("tuning.pk");

pub(super) const FILES: &[KernelFile] = &[TUNING];

pub(super) fn cases() -> Vec<Case> {
    vec![
        Case::new("tuning/fastest-wins", fastest_wins),
        Case::new("tuning/group-sizes", group_sizes),
        Case::new("tuning/defines", defines),
        Case::new("tuning/references", references),
        Case::new("tuning/overlapping-arguments", overlapping_arguments),
        Case::new("tuning/budget-and-progress", budget_and_progress),
        Case::new("tuning/mistakes", mistakes),
    ]
}

/// The buffers of `step_up`, on a device that no other case keeps busy.
pub(super) struct Bench {
    pub(super) t: Fixture,
    values: Buffer<f32>,
    state: Buffer<u32>,
}

impl Bench {
    const LEN: usize = 4;

    pub(super) fn new(t: &Fixture) -> Result<Self> {
        let t = t.separate()?;
        Ok(Self { values: t.queue.filled(Self::LEN, 10.0)?, state: t.queue.zeros(Self::LEN)?, t })
    }

    /// One that takes any result.
    pub(super) fn tuner<'a>(&self) -> Tuner<'a> {
        self.strict_tuner().check(&self.values, |_| true)
    }

    fn strict_tuner<'a>(&self) -> Tuner<'a> {
        Tuner::new(&self.t.device, &TUNING.source(), "step_up").no_store()
    }

    /// Launches each candidate with its `factor` and `rounds`, which are 1 unless they vary.
    pub(super) fn run(&self, tuner: Tuner<'_>) -> Result<Tuned> {
        tuner.tune(|candidate, config| {
            let [factor, rounds] = ["factor", "rounds"].map(|name| config.get(name).unwrap_or(1));
            let args = args![&self.values, &self.state, factor as f32, rounds as u32];
            launch(candidate, Grid::exact(Self::LEN), args)
        })
    }
}

fn launch(it: Candidate<'_>, grid: Grid, args: &[&dyn polykern::Argument]) -> Result<Timing> {
    // SAFETY: each case has an element for every work item, or expects a refusal.
    unsafe { it.launch(grid, args) }
}

/// The configurations that passed, in the order of the trials.
fn passed(tuned: &Tuned) -> Vec<String> {
    let trials = tuned.trials().iter().filter(|trial| trial.outcome.is_ok());
    trials.map(|trial| trial.config.to_string()).collect()
}

fn fastest_wins(t: &Fixture) -> Check {
    let bench = Bench::new(t)?;
    // On a simulator a launch alone can fill a stall.
    let slow = (t.stall_rounds()? as usize / 4).max(1 << 15);
    let tuned = bench.run(bench.tuner().vary("rounds", [slow, 1, slow + 1]))?;
    equal((tuned.config()["rounds"], passed(&tuned).len()), (1, 3))?;
    equal(Some(tuned.time()), tuned.trials()[1].outcome.clone().ok())?;
    equal(bench.t.queue.download(&bench.values)?, [10.0; 4])?;
    equal(bench.t.queue.download(&bench.state)?, [0; 4])
}

fn group_sizes(t: &Fixture) -> Check {
    let bench = Bench::new(t)?;
    let tuner = bench.tuner().group_sizes([1 << 20, 2, 4]);
    let tuned = bench.run(tuner.require(|config| config.group_size() != Some([4, 1, 1])))?;
    equal((tuned.trials().len(), passed(&tuned)), (2, vec!["group=2".to_owned()]))?;
    refused(tuned.trials()[0].outcome.clone(), ErrorKind::Grid, &["1048576"])?;

    let args = args![&bench.values, &bench.state, 1.0f32, 0u32];
    refused(bench.t.launch(tuned.kernel(), Grid::groups(1, 4), args), ErrorKind::Grid, &["2"])?;
    // This rounds up to one group of two.
    bench.t.launch(tuned.kernel(), Grid::cover(1), args)?;
    equal(bench.t.queue.download(&bench.values)?, [11.0, 11.0, 10.0, 10.0])
}

/// Were the copies not made afresh for every run, no candidate after the first could give 12.
fn defines(t: &Fixture) -> Check {
    let bench = Bench::new(t)?;
    let tuner = bench.strict_tuner().define("STEP", [3, 1, 2]);
    let tuned = bench.run(tuner.expect(&bench.values, &[12.0; 4]))?;
    equal(passed(&tuned), ["STEP=2"])?;
    refused(tuned.trials()[0].outcome.clone(), ErrorKind::Compile, &["three will not do"])?;
    let wrong = "STEP=1: wrong argument 1 `values`: element 0 has 11.0 for 12.0";
    mentions(&tuned.to_string(), &["`step_up`", "with STEP=2", "skipped  STEP=3", wrong])?;

    let args = args![&bench.values, &bench.state, 2.0f32, 0u32];
    bench.t.launch(tuned.kernel(), Grid::exact(4), args)?;
    equal(bench.t.queue.download(&bench.values)?, [14.0; 4])
}

fn references(t: &Fixture) -> Check {
    let bench = Bench::new(t)?;
    let (values, tuner) = (&bench.values, || bench.strict_tuner().vary("factor", [1, 2, 5]));
    for (tuner, expected) in [
        (tuner(), &["factor=1"][..]),
        (tuner().tolerance(0.1, 0.0), &["factor=1", "factor=2"]),
        (tuner().expect(values, &[14.5; 4]).tolerance(0.0, 0.5), &["factor=5"]),
        (tuner().expect(&values.view(1..3)?, &[12.0; 2]), &["factor=2"]),
        (tuner().check(values, |values| values[3] > 11.0), &["factor=2", "factor=5"]),
    ] {
        equal(passed(&bench.run(tuner)?), expected)?;
    }
    let none = bench.run(tuner().expect(values, &[0.0; 4]));
    refused(none, ErrorKind::Invalid, &["none of 3 candidates passed", "11.0 for 0.0"])
}

fn overlapping_arguments(t: &Fixture) -> Check {
    let (both, other) = (t.queue.upload(&[7u32])?, t.queue.upload(&[7u32])?);
    for (source, expected) in [(&both, 2), (&other, 8)] {
        let tuner = Tuner::new(&t.device, &TUNING.source(), "write_and_read").no_store();
        let tuner = tuner.expect(&both, &[expected]);
        tuner.tune(|it, _| launch(it, Grid::exact(1), args![&both, source]))?;
    }
    equal(t.queue.download(&both)?, [7])
}

fn budget_and_progress(t: &Fixture) -> Check {
    let (bench, mut seen) = (Bench::new(t)?, Vec::new());
    let tuner = || bench.tuner().vary("factor", 0..40);
    let tuned = bench.run(tuner().budget(5).on_trial(|progress| {
        let best = progress.best.map(|best| best.config.clone());
        seen.push((progress.done, progress.total, progress.trial.config.clone(), best));
    }))?;
    let mut tried = passed(&tuned);
    for (index, (done, total, config, _)) in seen.iter().enumerate() {
        equal((*done, *total, config), (index + 1, 5, &tuned.trials()[index].config))?;
    }
    equal(seen.last().and_then(|last| last.3.as_ref()), Some(tuned.config()))?;
    tried.sort();
    tried.dedup();
    ensure(tried.len() == 5 && seen.len() == 5, format_args!("five were due, not {tried:?}"))?;
    equal(bench.run(tuner().time_limit(Default::default()))?.trials().len(), 1)
}

/// What would fail every candidate ends the search at once.
fn mistakes(t: &Fixture) -> Check {
    let (bench, mut launches) = (Bench::new(t)?, 0);
    let (values, tuner) = (&bench.values, || bench.strict_tuner().vary("factor", [1, 2]));
    let mistyped = tuner().tune(|it, _| {
        launches += 1;
        launch(it, Grid::exact(4), args![values, &bench.state, 1.0f64, 0u32])
    });
    refused(mistyped, ErrorKind::Argument, &["tuning `step_up`", "expected f32, got f64"])?;
    equal(launches, 1)?;

    let stranger = tuner().expect(&bench.t.queue.zeros(4)?, &[0.0f32; 4]);
    refused(bench.run(stranger), ErrorKind::Argument, &["not among those that the kernel"])?;
    refused(bench.run(tuner().expect(values, &[11.0])), ErrorKind::Argument, &["16 bytes"])?;
    refused(bench.run(tuner().require(|_| false)), ErrorKind::Invalid, &["constraints"])?;
    refused(bench.run(tuner().budget(0)), ErrorKind::Invalid, &["budget"])?;
    let misnamed = Tuner::new(&bench.t.device, &TUNING.source(), "step_upp").no_store();
    refused(bench.run(misnamed), ErrorKind::NotFound, &["step_up`"])
}
