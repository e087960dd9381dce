//! The host device's kernels and its start, each beside an OpenCL driver for the CPU, and its use of the cores.
//!
//! `cargo bench -p polykern-bench --bench host [-- ROW...]` runs those rows, or all.

use std::process::Command;
use std::time::Instant;
use std::{env, thread};

use anyhow::{Result, ensure};
use polykern::{Buffer, Device, DeviceKind, Grid, HostBackend, Kernel, Source, args};
use polykern_bench::{Bench, Effort};
use rayon_core::ThreadPoolBuilder;

type Row = (&'static str, fn() -> Result<()>);

const ROWS: [Row; 3] = [("kinds", kinds), ("scaling", scaling), ("start", cold_start)];

const SAXPY: &str = "
__kernel void saxpy(__global float* y, __global const float* x, float a, uint n) {
    size_t i = get_global_id(0);
    if (i < n) y[i] += a * x[i];
}";

const MIX: &str = "
__kernel void mix_bits(__global uint* out, uint rounds) {
    uint x = get_global_id(0);
    for (uint round = 0; round < rounds; round++) x = (x ^ x >> 15) * 0x2c1b3c6d + round;
    out[get_global_id(0)] = x;
}";
const ITEMS: usize = 1 << 20;
const ROUNDS: u32 = 1000;

fn main() -> Result<()> {
    let words = Vec::from_iter(env::args().skip(1).filter(|word| word != "--bench"));
    if words == ["--readme"] {
        return readme();
    }
    let is_chosen = |name: &str| words.is_empty() || words.iter().any(|word| word == name);
    ROWS.iter().filter(|row| is_chosen(row.0)).try_for_each(|row| row.1())
}

fn kinds() -> Result<()> {
    let outcomes = Bench::new(&Device::open("host")?, Effort::Full)?.run("kinds")?;
    outcomes.iter().for_each(|outcome| println!("{outcome}\n"));
    Ok(())
}

fn milliseconds(run: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    run()?;
    Ok(start.elapsed().as_secs_f64() * 1e3)
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}

fn readme() -> Result<()> {
    let device = Device::best()?;
    let (saxpy, queue) =
        (device.compile(&Source::opencl("saxpy.cl", SAXPY))?.kernel("saxpy")?, device.queue());
    let (x, y) = (queue.upload(&[1.0f32, 2.0, 3.0])?, queue.zeros::<f32>(3)?);
    queue.run(&saxpy, Grid::cover(3), args![&y, &x, 2.0f32, 3u32])?;
    ensure!(queue.download(&y)? == [2.0, 4.0, 6.0], "{device} gave a wrong result");
    Ok(())
}

/// A whole process, with empty caches.
fn cold_start() -> Result<()> {
    let start = |device: &str| {
        let once = || {
            let (cache, mut program) = (tempfile::tempdir()?, Command::new(env::current_exe()?));
            program.envs(["POLYKERN_CACHE_DIR", "POCL_CACHE_DIR"].map(|name| (name, cache.path())));
            let status = program.arg("--readme").env("POLYKERN_DEVICE", device).status()?;
            ensure!(status.success(), "the README's example failed on {device}");
            Ok(())
        };
        let time = median((0..5).map(|_| milliseconds(once)).collect::<Result<_>>()?);
        println!("the README's example from a cold start, on {device}: {time:.1} ms");
        anyhow::Ok(time)
    };
    let (ours, discovery) = (start("host")?, polykern::discover());
    let drivers = discovery.devices().iter().filter(|it| it.backend() == "opencl");
    for driver in drivers.filter(|it| it.info().kind == DeviceKind::Cpu) {
        let ratio = start(driver.id())? / ours;
        println!(
            "  {ratio:.1} times sooner than {}, goal 10: {}",
            driver.info().driver,
            verdict(ratio >= 10.0)
        );
    }
    Ok(())
}

fn scaling() -> Result<()> {
    let (cores, mut expected) = (thread::available_parallelism()?.get(), vec![0; ITEMS]);
    let pool = |threads| ThreadPoolBuilder::new().num_threads(threads).build();
    let (pools, hosts) = ([pool(1)?, pool(cores)?], [Mixer::new(1)?, Mixer::new(cores)?]);
    // They take turns, as a shared machine's speed drifts.
    let mut times: [[Vec<f64>; 2]; 2] = Default::default();
    for _ in 0..11 {
        for (side, (pool, host)) in pools.iter().zip(&hosts).enumerate() {
            times[0][side].push(milliseconds(|| {
                pool.install(|| mix(0, &mut expected));
                Ok(())
            })?);
            times[1][side].push(host.time(&expected)?);
        }
    }
    let speed_up = |name: &str, times: [Vec<f64>; 2]| {
        let [one, all] = times.map(median);
        println!(
            "{name}: {one:.1} ms on one thread, {all:.1} ms on {cores}: {:.1} times",
            one / all
        );
        one / all
    };
    let [on_rayon, on_host] = times;
    let goal = speed_up("a rayon loop", on_rayon).min(0.75 * cores as f64);
    let is_met = speed_up("the host device", on_host) >= goal;
    println!("  goal {goal:.1}: {}", verdict(is_met));
    Ok(())
}

/// `MIX` on a host device of its own.
struct Mixer {
    kernel: Kernel,
    out: Buffer<u32>,
}

impl Mixer {
    fn new(threads: usize) -> Result<Self> {
        let device = Device::from_backend(&HostBackend::default().threads(threads), 0)?;
        let kernel = device.compile(&Source::opencl("mix.cl", MIX))?.kernel("mix_bits")?;
        Ok(Self { kernel, out: device.queue().zeros(ITEMS)? })
    }

    fn time(&self, expected: &[u32]) -> Result<f64> {
        let (Self { kernel, out }, queue) = (self, self.out.device().queue());
        queue.fill(out, 0)?;
        queue.finish()?;
        let time = milliseconds(|| {
            queue.run(kernel, Grid::exact(ITEMS), args![out, ROUNDS])?;
            Ok(queue.finish()?)
        })?;
        ensure!(queue.download(out)? == expected, "the host device gave a wrong result");
        Ok(time)
    }
}

/// The same work in Rust, on the current pool.
fn mix(first: u32, out: &mut [u32]) {
    if out.len() > 512 {
        let (low, high) = out.split_at_mut(out.len() / 2);
        let middle = first + low.len() as u32;
        rayon_core::join(|| mix(first, low), || mix(middle, high));
        return;
    }
    out.iter_mut().zip(first..).for_each(|(x, id)| *x = id);
    for round in 0..ROUNDS {
        out.iter_mut()
            .for_each(|x| *x = (*x ^ *x >> 15).wrapping_mul(0x2c1b_3c6d).wrapping_add(round));
    }
}
