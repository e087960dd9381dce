//! The tuner's search, beside trying every candidate.

use anyhow::{Result, ensure};
use polykern::tune::{Config, Tuned};
use polykern::{Buffer, DeviceKind, Grid, Tuner, args};

use super::{Bench, Effort};
use crate::timing::interleave;
use crate::{Goal, Outcome};

/// Each parameter's values: few, since NVIDIA's OpenCL compiles only four candidates a second. A
/// smoke run tries both of the last, and one of the others.
const PARAMETERS: [(&str, &[usize]); 5] = [
    ("GROUP_X", &[16, 32]),
    ("GROUP_Y", &[8, 16]),
    ("ROWS", &[2, 4, 8]),
    ("COLUMNS", &[2, 4, 8]),
    ("DEPTH", &[8, 16]),
];

/// The rows of `a` and the columns of `b` repeat, which spares the host most of the product. No
/// tile has these sides, so a misplaced one still shows.
const PERIODS: (usize, usize) = (13, 11);

/// Matrices of small whole numbers, whose product is exact in any order.
struct Problem {
    side: usize,
    a: Buffer<f32>,
    b: Buffer<f32>,
    c: Buffer<f32>,
    expected: Vec<f32>,
}

pub(super) fn matrix_product(bench: &Bench) -> Result<Vec<Outcome>> {
    let side = bench.scaled(2048, 32);
    let work = format!("a tiled portable product of {side} x {side} floats");
    if bench.effort == Effort::Full && bench.device().info().kind != DeviceKind::Gpu {
        return Ok(vec![Outcome::skipped(work, "trying every candidate on a CPU takes minutes")]);
    }
    let problem = Problem::new(bench, side)?;
    let tuned = problem.search(problem.tuner(bench)?)?;
    let best = problem.search(problem.tuner(bench)?.exhaustive())?;
    for trial in best.trials() {
        ensure!(trial.outcome.is_ok(), "a candidate failed:\n{trial}");
    }

    // The least of many noisy times flatters its owner, so both winners are timed afresh.
    let (queue, count) = (&bench.queue, bench.scaled(10, 1));
    let run = |winner: &Tuned, c: &Buffer<f32>| {
        let (grid, Problem { a, b, .. }) = (problem.grid(winner.config()), &problem);
        // SAFETY: the grid has a work item for each block of the matrices, which all have this side.
        let launch =
            |_| unsafe { queue.launch(winner.kernel(), grid, args![c, a, b, side as u32]) };
        Ok((0..count).try_for_each(launch).and_then(|()| queue.finish())?)
    };
    let outputs = [queue.zeros(side * side)?, queue.zeros(side * side)?];
    let figures = interleave(
        bench.scaled(21, 1),
        count,
        &mut [
            ("the tuner's winner", &mut || run(&tuned, &outputs[0])),
            ("the best of all", &mut || run(&best, &outputs[1])),
        ],
    )?;
    for output in &outputs {
        ensure!(queue.download(output)? == problem.expected, "a winner gave wrong values");
    }

    let (tried, all) = (tuned.trials().len(), best.trials().len());
    let work = format!("{work}, tuned to {} in {tried} of {all} trials", tuned.config());
    let goals = vec![Goal::within(&figures[0], 1.05, &figures[1])];
    Ok(vec![Outcome::measured(work, figures, goals)])
}

impl Problem {
    fn new(bench: &Bench, side: usize) -> Result<Self> {
        let a = |row: usize, k: usize| ((row % PERIODS.0 + 1) * (k + 3) % 17) as f32 - 8.0;
        let b = |k: usize, column: usize| ((column % PERIODS.1 + 2) * (k + 1) % 19) as f32 - 9.0;
        let dot = |row, column| (0..side).map(|k| a(row, k) * b(k, column)).sum();
        let corner = matrix(PERIODS.0, dot);
        let expected =
            matrix(side, |row, column| corner[row % PERIODS.0 * PERIODS.0 + column % PERIODS.1]);
        let queue = &bench.queue;
        let (a, b) = (queue.upload(&matrix(side, a))?, queue.upload(&matrix(side, b))?);
        Ok(Self { side, a, b, c: queue.zeros(side * side)?, expected })
    }

    fn tuner<'a>(&self, bench: &Bench) -> Result<Tuner<'a>> {
        let mut tuner = bench.kernels.registry().tuner("product")?;
        for (name, values) in PARAMETERS {
            let count = if name == "DEPTH" { values.len() } else { bench.scaled(values.len(), 1) };
            tuner = tuner.define(name, values[..count].iter().copied());
        }
        Ok(tuner.expect(&self.c, &self.expected).no_store())
    }

    fn search(&self, tuner: Tuner<'_>) -> polykern::Result<Tuned> {
        let Self { side, a, b, c, .. } = self;
        // SAFETY: the grid has a work item for each block of the matrices, which all have this side.
        tuner.tune(|it, config| unsafe {
            it.launch(self.grid(config), args![c, a, b, *side as u32])
        })
    }

    fn grid(&self, config: &Config) -> Grid {
        Grid::exact([self.side / config["COLUMNS"], self.side / config["ROWS"]])
    }
}

/// A square one, in row-major order.
fn matrix(side: usize, element: impl Fn(usize, usize) -> f32) -> Vec<f32> {
    (0..side * side).map(|index| element(index / side, index % side)).collect()
}
