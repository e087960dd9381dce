//! The host device's kernels and its start, each beside an OpenCL driver for the CPU, and its use of the cores.
//!
//! `cargo bench -p polykern-bench --bench host [-- ROW...]` runs those rows, or all.

use std::process::Command;
use std::time::Instant;
use std::{env, thread};

use anyhow::{Result, ensure};
use polykern::{Device, DeviceKind, Grid, HostBackend, Source, args};
use polykern_bench::{Bench, Effort};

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

fn median(runs: usize, mut run: impl FnMut() -> Result<()>) -> Result<f64> {
    let mut time = || -> Result<f64> {
        let start = Instant::now();
        run()?;
        Ok(start.elapsed().as_secs_f64() * 1e3)
    };
    let mut times = (0..runs).map(|_| time()).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[runs / 2])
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
        let time = median(5, || {
            let (cache, mut program) = (tempfile::tempdir()?, Command::new(env::current_exe()?));
            program.envs(["POLYKERN_CACHE_DIR", "POCL_CACHE_DIR"].map(|name| (name, cache.path())));
            let status = program.arg("--readme").env("POLYKERN_DEVICE", device).status()?;
            ensure!(status.success(), "the README's example failed on {device}");
            Ok(())
        })?;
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
    let mut speed_ups = Vec::new();
    for name in ["a rayon loop", "the host device"] {
        let mut time = |threads| match speed_ups.is_empty() {
            true => on_rayon(threads, &mut expected),
            false => on_host(threads, &expected),
        };
        let (one, all) = (time(1)?, time(cores)?);
        println!(
            "{name}: {one:.1} ms on one thread, {all:.1} ms on {cores}: {:.1} times",
            one / all
        );
        speed_ups.push(one / all);
    }
    let goal = speed_ups[0].min(0.75 * cores as f64);
    println!("  goal {goal:.1}: {}", verdict(speed_ups[1] >= goal));
    Ok(())
}

/// Short runs vary more.
fn runs_on(threads: usize) -> usize {
    if threads == 1 { 3 } else { 21 }
}

fn on_host(threads: usize, expected: &[u32]) -> Result<f64> {
    let device = Device::from_backend(&HostBackend::default().threads(threads), 0)?;
    let (mix, queue) =
        (device.compile(&Source::opencl("mix.cl", MIX))?.kernel("mix_bits")?, device.queue());
    let out = queue.zeros::<u32>(ITEMS)?;
    let time = median(runs_on(threads), || {
        Ok(queue
            .run(&mix, Grid::exact(ITEMS), args![&out, ROUNDS])
            .and_then(|()| queue.finish())?)
    })?;
    ensure!(queue.download(&out)? == expected, "the host device gave a wrong result");
    Ok(time)
}

fn on_rayon(threads: usize, out: &mut [u32]) -> Result<f64> {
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
    let pool = rayon_core::ThreadPoolBuilder::new().num_threads(threads).build()?;
    median(runs_on(threads), || {
        pool.install(|| mix(0, out));
        Ok(())
    })
}
