//! One text of OpenCL C through the front end, and through an OpenCL driver on the same hardware.

use anyhow::Result;
use polykern::{Device, DeviceKind, FoundDevice, Language};

use super::{Bench, is_host};
use crate::timing::{interleave, runs};
use crate::workloads::{self, Workload};
use crate::{Effort, Goal, Outcome};

const KINDS: [&str; 10] = [
    "saxpy",
    "stencil",
    "tiled_product",
    "nbody",
    "reduce",
    "histogram",
    "sparse",
    "hash",
    "blur",
    "fft",
];

pub(super) fn beside_opencl(bench: &Bench) -> Result<Vec<Outcome>> {
    const WORK: &str = "ten kinds of kernel in OpenCL C";

    let Some(peer) = opencl_twin(bench)? else {
        return Ok(vec![Outcome::skipped(WORK, "no other driver runs OpenCL C on this hardware")]);
    };
    let (rounds, count) =
        (bench.scaled(11, 1), bench.scaled(if is_host(bench.device()) { 2 } else { 10 }, 1));
    let log_len = bench.workload_size();
    let modules = [workloads::compile(bench.device())?, workloads::compile(&peer)?];
    let (most_for_one, most_for_all) =
        if is_host(bench.device()) { (4.0, 1.5) } else { (1.25, 1.05) };
    let (mut outcomes, mut product) = (Vec::new(), 1.0);
    for name in KINDS {
        let [ours, theirs] = modules.each_ref().map(|module| Workload::new(module, name, log_len));
        let (ours, theirs) = (ours?, theirs?);
        let figures = interleave(
            rounds,
            count,
            &mut [
                (bench.device().id(), &mut || ours.launch(count)),
                (peer.id(), &mut || theirs.launch(count)),
            ],
        )?;
        [ours, theirs].iter().try_for_each(|workload| workload.check(runs(rounds) * count))?;
        let goal = Goal::within(&figures[0], most_for_one, &figures[1]);
        product *= goal.value;
        outcomes.push(Outcome::measured(format!("`{name}` in OpenCL C"), figures, vec![goal]));
    }
    let mean =
        Goal::at_most("the geometric mean", product.powf(1.0 / KINDS.len() as f64), most_for_all);
    outcomes.push(Outcome::measured(WORK, Vec::new(), vec![mean]));
    Ok(outcomes)
}

/// In a smoke run, a device with no twin stands in for one.
fn opencl_twin(bench: &Bench) -> Result<Option<Device>> {
    let (own, discovery) = (bench.device().info(), polykern::discover());
    let is_twin = |other: &&FoundDevice| {
        let is_same = other.info().uuid == own.uuid && own.language != Language::OpenCl;
        other.backend() == "opencl"
            && other.info().kind == own.kind
            && (is_same || is_host(bench.device()))
    };
    let twin = discovery.devices().iter().find(is_twin).map(FoundDevice::open).transpose()?;
    Ok(twin.or_else(|| (bench.effort == Effort::Smoke).then(|| bench.device().clone())))
}

impl Bench {
    /// The logarithm of a workload's count of elements.
    pub(super) fn workload_size(&self) -> u32 {
        let is_gpu = self.device().info().kind == DeviceKind::Gpu;
        self.scaled(if is_gpu { 25 } else { 22 }, 12) as u32
    }
}
