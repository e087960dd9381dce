//! What a kernel's safe form costs.

use anyhow::Result;
use polykern::DeviceKind;

use super::Bench;
use crate::timing::{interleave, runs};
use crate::workloads::{self, Workload};
use crate::{Goal, Outcome};

/// Their indices follow from the grid and the arguments.
const REGULAR: [&str; 9] = [
    "saxpy",
    "strided",
    "stencil",
    "convolve",
    "transpose",
    "nbody",
    "reduce",
    "product",
    "tiled_product",
];
/// Theirs come from memory.
const IRREGULAR: [&str; 4] = ["sparse", "histogram", "gather", "search"];

pub(super) fn beside_unchecked(bench: &Bench) -> Result<Vec<Outcome>> {
    let (module, is_gpu) =
        (workloads::compile(bench.device())?, bench.device().info().kind == DeviceKind::Gpu);
    // On a CPU one launch is long enough to time.
    let (rounds, count) = (bench.scaled(11, 1), bench.scaled(if is_gpu { 10 } else { 1 }, 1));
    let log_len = bench.workload_size();
    let measure = |(name, most): (&str, Option<f64>)| {
        let workload = Workload::new(&module, name, log_len)?;
        // Both write one output, so the safe form's is checked before the other has run.
        workload.run(1).and_then(|()| workload.check(1))?;
        let figures = interleave(
            rounds,
            count,
            &mut [("run", &mut || workload.run(count)), ("launch", &mut || workload.launch(count))],
        )?;
        workload.check(1 + 2 * runs(rounds) * count)?;
        let goals = Vec::from_iter(most.map(|most| Goal::within(&figures[0], most, &figures[1])));
        Ok(Outcome::measured(format!("`{name}`, safe and unchecked"), figures, goals))
    };
    let regular = REGULAR.map(|name| (name, Some(if is_gpu { 1.02 } else { 1.1 })));
    regular
        .into_iter()
        .chain(IRREGULAR.map(|name| (name, is_gpu.then_some(1.1))))
        .map(measure)
        .collect()
}
