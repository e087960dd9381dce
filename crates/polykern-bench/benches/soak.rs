//! Sixteen threads mix launches, allocations, replays and drops in flight on each device, with every
//! result checked, while the memory of the host and the device is watched for growth.
//!
//! `cargo bench --bench soak [-- OPERATIONS]`

use std::thread;

use anyhow::{Context, Result, ensure};
use cudarc::driver::CudaContext;
use polykern::{
    Binary, Buffer, Capability, Device, DeviceKind, Graph, Grid, Kernel, Queue, Source, args,
};

const THREADS: usize = 16;
const STAGES: usize = 5;
/// What allocators and drivers may add after the first stage. One leaked event or handle per
/// operation would be several times this.
const MOST_GROWTH: usize = 16 << 20;
const LEN: usize = 256;

const SOURCE: &str = "
KERNEL void add(GLOBAL uint* total, GLOBAL const uint* amounts, uint factor) {
    total[get_global_id(0)] += factor * amounts[get_global_id(0)];
}";

/// One thread's running total, on the device and as it should be.
struct Worker {
    queues: [Queue; 2],
    add: Kernel,
    /// The kernel's module, where that is quick to load again.
    code: Option<Binary>,
    /// Every thread reads this one.
    ones: Buffer<u32>,
    total: Buffer<u32>,
    adds_five: Graph,
    expected: u32,
    random: fastrand::Rng,
}

impl Worker {
    fn new(add: &Kernel, code: Option<Binary>, ones: &Buffer<u32>, seed: u64) -> Result<Self> {
        let device = add.device();
        let queues = [device.new_queue()?, device.queue()];
        let (total, mut recorder) = (queues[0].zeros::<u32>(LEN)?, device.recorder());
        for factor in [2u32, 3] {
            // SAFETY: both buffers have an element for each work item.
            unsafe { recorder.launch(add, Grid::exact(LEN), args![&total, ones, factor]) }?;
        }
        let (adds_five, random) = (recorder.finish()?, fastrand::Rng::with_seed(seed));
        Ok(Self {
            queues,
            add: add.clone(),
            code,
            ones: ones.clone(),
            total,
            adds_five,
            expected: 0,
            random,
        })
    }

    fn work(&mut self, operations: usize) -> Result<()> {
        for operation in 1..=operations {
            self.operate()?;
            if operation % 100 == 0 || operation == operations {
                let (found, expected) = (self.queues[0].download(&self.total)?, self.expected);
                ensure!(found == [expected; LEN], "expected {expected}, got {found:?}");
            }
        }
        Ok(())
    }

    /// Adds one, with objects that are all dropped while their work is in flight.
    fn add_and_drop_everything(&mut self) -> Result<()> {
        let device = self.add.device();
        let (queue, mut host) = (device.new_queue()?, device.host_buffer::<u32>(LEN)?);
        host.slice_mut()?.fill(1);
        let amounts = queue.zeros::<u32>(LEN)?;
        // It is then freed, and not reused. The host device has no handles to give.
        if !device.info().has(Capability::MachineCode) {
            amounts.export()?;
        }
        queue.write_async(&amounts, &host)?;

        // SAFETY: the device has just made this code.
        let module = self.code.as_ref().map(|code| unsafe { device.load("add.pk", code.clone()) });
        let add = module.map_or_else(|| Ok(self.add.clone()), |module| module?.kernel("add"))?;
        let mut recorder = device.recorder();
        // SAFETY: both buffers have an element for each work item.
        unsafe { recorder.launch(&add, Grid::exact(LEN), args![&self.total, &amounts, 1u32]) }?;
        queue.replay(&recorder.finish()?)?;
        drop(queue.download_async(&self.total));
        self.expected += 1;
        Ok(())
    }

    fn operate(&mut self) -> Result<()> {
        if self.random.u16(..1000) == 0 {
            return self.add_and_drop_everything();
        }
        // Mostly its own queue, and now and then the one that all threads share.
        let queue = &self.queues[usize::from(self.random.u8(..16) == 0)];
        let (amount, len) = (self.random.u32(..100), LEN << self.random.u8(..8));
        let (amounts, factor) = match self.random.u8(..8) {
            0 | 1 => {
                self.expected += 5;
                return Ok(queue.replay(&self.adds_five)?);
            }
            2 => (queue.filled(len, amount)?, 1),
            3 => (queue.upload(&[amount; LEN])?, 1),
            _ => (self.ones.clone(), amount),
        };
        self.expected += amount;
        // SAFETY: both buffers have an element for each work item.
        Ok(unsafe {
            queue.launch(&self.add, Grid::exact(LEN), args![&self.total, &amounts, factor])
        }?)
    }
}

/// The bytes in use on the card as its driver counts them, or else in the pool's buffers.
fn device_memory(device: &Device, cuda_twin: Option<&CudaContext>) -> Result<usize> {
    device.synchronize()?;
    device.trim_pool();
    let Some(context) = cuda_twin else { return Ok(device.pool_stats().used_bytes) };
    let (free, total) = context.mem_get_info()?;
    Ok(total - free)
}

fn soak(device: &Device, operations: usize) -> Result<()> {
    let discovery = polykern::discover();
    let mut cards = discovery.devices().iter().filter(|found| found.backend() == "cuda");
    let cuda_twin = cards.position(|card| card.info().uuid == device.info().uuid);
    let cuda_twin = cuda_twin.map(CudaContext::new).transpose()?;

    let module = device.compile(&Source::portable("add.pk", SOURCE))?;
    let code =
        device.info().has(Capability::StoredBinaries).then(|| module.binary()).transpose()?;
    let add = module.kernel("add")?;
    let ones = device.queue().filled(LEN, 1u32)?;
    let workers = (0..THREADS as u64).map(|seed| Worker::new(&add, code.clone(), &ones, seed));
    let mut workers = workers.collect::<Result<Vec<_>>>()?;

    println!("{device}: {operations} operations on {THREADS} threads");
    let mut baseline = None;
    for stage in 1..=STAGES {
        thread::scope(|scope| {
            let share = operations.div_ceil(STAGES * THREADS);
            let threads: Vec<_> =
                workers.iter_mut().map(|it| scope.spawn(move || it.work(share))).collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().ok().context("a thread panicked")?)
        })?;
        let on_device = device_memory(device, cuda_twin.as_deref())?;
        let on_host = memory_stats::memory_stats().context("no memory figures")?.physical_mem;
        println!("  stage {stage}: host {} KiB, device {} KiB", on_host >> 10, on_device >> 10);

        let (host_before, device_before) = *baseline.get_or_insert((on_host, on_device));
        ensure!(on_host <= host_before + MOST_GROWTH, "the host's memory grows");
        ensure!(on_device <= device_before + MOST_GROWTH, "the device's memory grows");
    }
    Ok(())
}

fn main() -> Result<()> {
    let asked = std::env::args().find_map(|argument| argument.parse().ok());
    Device::all()?.iter().try_for_each(|device| {
        let usual = if device.info().kind == DeviceKind::Gpu { 1_000_000 } else { 100_000 };
        soak(device, asked.unwrap_or(usual))
    })
}
