//! Many small kernels: launched one by one, over a backend that does nothing, and as a graph.

use anyhow::{Result, ensure};
use polykern::{Buffer, Device, Grid, Kernel, Queue, args};

use super::{Bench, no_driver};
use crate::idle::Idle;
use crate::kernels::{KernelId, Kernels};
use crate::peer::{Exported, Saxpys};
use crate::timing::{Variant, interleave, runs};
use crate::{Goal, Outcome};

type Job = Saxpys<Buffer<f32>>;

impl Job {
    fn new(queue: &Queue, count: usize) -> Result<Self> {
        let targets = [queue.zeros(Self::LEN)?, queue.zeros(Self::LEN)?];
        Ok(Self { targets, x: queue.filled(Self::LEN, 1.0)?, count })
    }

    fn exported(&self) -> Result<Saxpys<Exported<'_>>> {
        let targets = [Exported::new(&self.targets[0])?, Exported::new(&self.targets[1])?];
        Ok(Saxpys { targets, x: Exported::new(&self.x)?, count: self.count })
    }

    fn grid() -> Grid {
        Grid::cover(Self::LEN).group_size(Self::LEN)
    }

    fn turns(&self) -> impl Iterator<Item = (&Buffer<f32>, f32)> {
        (0..self.count).map(|launch| (&self.targets[launch % 2], Self::FACTORS[launch % 2]))
    }

    fn launch_checked(&self, queue: &Queue, saxpy: &Kernel) -> Result<()> {
        for (y, a) in self.turns() {
            // SAFETY: both buffers have this many elements.
            unsafe { queue.launch(saxpy, Self::grid(), args![y, &self.x, a, Self::LEN as u32]) }?;
        }
        Ok(queue.finish()?)
    }

    fn run(&self, queue: &Queue, saxpy: &Kernel) -> Result<()> {
        for (y, a) in self.turns() {
            queue.run(saxpy, Self::grid(), args![y, &self.x, a, Self::LEN as u32])?;
        }
        Ok(queue.finish()?)
    }

    fn launch_typed(&self, queue: &Queue, kernels: &Kernels) -> Result<()> {
        for (y, a) in self.turns() {
            // SAFETY: both buffers have this many elements.
            unsafe { kernels.saxpy(queue, Self::grid(), y, &self.x, a, Self::LEN as u32) }?;
        }
        Ok(queue.finish()?)
    }

    /// Holds the targets to what so many runs of the job add up to.
    fn check(&self, queue: &Queue, runs: usize) -> Result<()> {
        for (target, factor) in self.targets.iter().zip(Self::FACTORS) {
            let (found, expected) =
                (queue.download(target)?, (runs * self.count / 2) as f32 * factor);
            ensure!(found == [expected; Self::LEN], "expected {expected}, got {found:?}");
        }
        Ok(())
    }
}

pub(super) fn checked(bench: &Bench) -> Result<Vec<Outcome>> {
    let (Bench { queue, kernels, .. }, Some(peer)) = (bench, &bench.peer) else {
        return Ok(no_driver());
    };
    let (rounds, job) = (bench.scaled(101, 1), Job::new(queue, bench.scaled(500, 4))?);
    let saxpy = kernels.kernel(KernelId::Saxpy)?;
    let (wrapper, mut wrapped) = peer.wrapped_launches(job.exported()?)?;
    let figures = interleave(
        rounds,
        job.count,
        &mut [
            ("the checked launch", &mut || job.launch_checked(queue, saxpy)),
            ("a typed launcher", &mut || job.launch_typed(queue, kernels)),
            ("the raw launch", &mut peer.raw_launches(job.exported()?)?),
            (wrapper, &mut wrapped),
            ("the safe launch", &mut || job.run(queue, saxpy)),
        ],
    )?;
    job.check(queue, figures.len() * runs(rounds))?;
    let goals = vec![
        Goal::within(&figures[0], 1.05, &figures[2]),
        Goal::within(&figures[1], 1.05, &figures[2]),
        Goal::within(&figures[4], 1.05, &figures[2]),
    ];
    let work = format!("a launch with four arguments, {} in a row", job.count);
    Ok(vec![Outcome::measured(work, figures, goals)])
}

pub(super) fn overhead(bench: &Bench) -> Result<Vec<Outcome>> {
    let idle = Idle::posing_as(bench.kernels.kernel(KernelId::Saxpy)?);
    let device = Device::from_backend(&idle, 0)?;
    let (queue, kernels) = (device.queue(), Kernels::new(&device)?);
    let (rounds, job) = (bench.scaled(101, 1), Job::new(&queue, bench.scaled(10_000, 4))?);
    let saxpy = kernels.kernel(KernelId::Saxpy)?;
    let figures = interleave(
        rounds,
        job.count,
        &mut [
            ("the checked launch", &mut || job.launch_checked(&queue, saxpy)),
            ("a typed launcher", &mut || job.launch_typed(&queue, &kernels)),
            ("the safe launch", &mut || job.run(&queue, saxpy)),
        ],
    )?;
    ensure!(idle.launches() == figures.len() * runs(rounds) * job.count, "launches were lost");
    let goals = vec![
        Goal::at_most("nanoseconds per checked launch", figures[0].median * 1e9, 50.0),
        Goal::at_most("nanoseconds per safe launch", figures[2].median * 1e9, 100.0),
    ];
    Ok(vec![Outcome::measured("a launch over a backend that does nothing", figures, goals)])
}

pub(super) fn replayed(bench: &Bench) -> Result<Vec<Outcome>> {
    let (Bench { queue, kernels, .. }, Some(peer)) = (bench, &bench.peer) else {
        return Ok(no_driver());
    };
    let (rounds, job) = (bench.scaled(101, 1), Job::new(queue, bench.scaled(500, 4))?);
    let mut recorder = bench.device().recorder();
    for (y, a) in job.turns() {
        // SAFETY: both buffers have this many elements.
        unsafe { kernels.saxpy(&mut recorder, Job::grid(), y, &job.x, a, Job::LEN as u32) }?;
    }
    let graph = recorder.finish()?;

    let mut replay = || Ok(queue.replay(&graph).and_then(|()| queue.finish())?);
    let (mut raw_launches, mut raw_graph) =
        (peer.raw_launches(job.exported()?)?, peer.graph(job.exported()?)?);
    let mut variants: Vec<Variant<'_>> =
        vec![("the replay", &mut replay), ("raw launches", &mut raw_launches)];
    variants.extend(raw_graph.as_mut().map(|raw_graph| ("a raw graph", raw_graph as _)));
    let figures = interleave(rounds, job.count, &mut variants)?;
    job.check(queue, figures.len() * runs(rounds))?;

    let (ours, launches) = (&figures[0], &figures[1]);
    let goals = match figures.get(2) {
        Some(graph) => vec![Goal::within(ours, 1.05, graph), Goal::ahead(ours, 3.0, launches)],
        None => vec![Goal::within(ours, 1.0, launches)],
    };
    Ok(vec![Outcome::measured(format!("a kernel in a graph of {}", job.count), figures, goals)])
}
