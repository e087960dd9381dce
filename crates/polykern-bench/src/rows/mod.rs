//! The pieces of work that are timed.

mod kinds;
mod launches;
mod memory;
mod pipeline;
mod safety;
mod stalls;
mod transfers;
mod tuning;

use std::fmt;

use anyhow::{Context, Result, bail};
use polykern::{Capability, Device, DeviceKind, Queue};

use crate::Outcome;
use crate::kernels::Kernels;
use crate::peer::{self, Peer};

type Row = fn(&Bench) -> Result<Vec<Outcome>>;

const ROWS: &[(&str, Row)] = &[
    ("launch", launches::checked),
    ("overhead", launches::overhead),
    ("graph", launches::replayed),
    ("allocate", memory::allocation),
    ("saxpy", memory::saxpy),
    ("fill", memory::fills),
    ("kinds", kinds::beside_opencl),
    ("safe", safety::beside_unchecked),
    ("transfer", transfers::ordinary),
    ("pinned", transfers::pinned),
    ("pipeline", pipeline::pipeline),
    ("stalls", stalls::behind_a_kernel),
    ("tune", tuning::matrix_product),
];

/// How much work a benchmark does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effort {
    /// The sizes that the goals are for.
    Full,
    /// Little work on any device, to see that every benchmark runs and computes rightly. Its
    /// figures mean nothing.
    Smoke,
}

/// The benchmarks, on one device.
pub struct Bench {
    /// The host device has none.
    peer: Option<Box<dyn Peer>>,
    kernels: Kernels,
    queue: Queue,
    effort: Effort,
}

impl Bench {
    /// Readies polykern and the driver code that it is compared with.
    ///
    /// # Errors
    ///
    /// The device is of an unknown backend, or the driver code does not build on it.
    pub fn new(device: &Device, effort: Effort) -> Result<Self> {
        let peer = (!is_host(device)).then(|| peer::for_device(device)).transpose()?;
        let kernels = Kernels::new(device)?;
        Ok(Self { peer, kernels, queue: device.queue(), effort })
    }

    /// The names of the benchmarks, in their usual order.
    pub fn names() -> impl Iterator<Item = &'static str> {
        ROWS.iter().map(|(name, _)| *name)
    }

    /// Runs one benchmark.
    ///
    /// # Errors
    ///
    /// No benchmark has this name, a call fails, or a result is wrong. A missed goal is no error.
    pub fn run(&self, name: &str) -> Result<Vec<Outcome>> {
        let Some((_, row)) = ROWS.iter().find(|(known, _)| *known == name) else {
            bail!("there is no benchmark `{name}`")
        };
        row(self).with_context(|| format!("benchmark `{name}` on {}", self.device()))
    }

    fn device(&self) -> &Device {
        self.queue.device()
    }

    /// `full`, or `smoke` in a smoke run.
    fn scaled(&self, full: usize, smoke: usize) -> usize {
        if self.effort == Effort::Full { full } else { smoke }
    }

    /// Why work that is about a GPU's bus or memory, in `buffers` of `size` bytes, is left out.
    fn lacks_gpu_for(&self, buffers: usize, size: usize) -> Option<&'static str> {
        let info = self.device().info();
        if self.effort == Effort::Full && info.kind != DeviceKind::Gpu {
            return Some("the device's memory is the host's");
        }
        let fits = size as u64 <= info.max_allocation && (buffers * size) as u64 <= info.memory / 2;
        (!fits).then_some("the device has too little memory")
    }
}

impl fmt::Debug for Bench {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bench({:?} on {})", self.effort, self.device())
    }
}

fn is_host(device: &Device) -> bool {
    device.info().has(Capability::MachineCode)
}

fn no_driver() -> Vec<Outcome> {
    vec![Outcome::skipped("work beside the driver's own calls", "the device has no driver")]
}

fn show_size(bytes: usize) -> String {
    match bytes {
        0x10_0000.. => format!("{} MiB", bytes >> 20),
        0x400.. => format!("{} KiB", bytes >> 10),
        _ => format!("{bytes} bytes"),
    }
}
