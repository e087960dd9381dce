//! Calls that must return at once while the device is busy.

use std::pin::pin;
use std::task::{Context, Waker};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use polykern::{Buffer, Grid, Queue, Source, args};

use super::{Bench, Effort};
use crate::{Figure, Goal, Outcome};

const INCREMENT: &str = "KERNEL void increment(GLOBAL uint* x) { ++*x; }";

pub(super) fn behind_a_kernel(bench: &Bench) -> Result<Vec<Outcome>> {
    if bench.peer.is_none() {
        return Ok(super::no_driver());
    }
    let length = Duration::from_millis(bench.scaled(1000, 1) as u64);
    let rounds = rounds_lasting(bench, length)?;
    let runs = (0..bench.scaled(3, 1)).map(|_| run(bench, rounds)).collect::<Result<Vec<_>>>()?;

    let figure = |index: usize| {
        Figure::of(runs[0][index].0, runs.iter().map(|times| times[index].1).collect())
    };
    let longest = runs.iter().flatten().map(|(_, seconds)| *seconds).fold(0.0, f64::max);
    Ok(vec![Outcome::measured(
        format!("calls behind a kernel of {length:?}"),
        (0..runs[0].len()).map(figure).collect(),
        vec![Goal::at_most("milliseconds in the longest of all calls", longest * 1e3, 5.0)],
    )])
}

/// The seconds that each call takes. All that is dropped has work waiting behind the kernel.
fn run(bench: &Bench, rounds: u32) -> Result<Vec<(&'static str, f64)>> {
    let (device, one) = (bench.device(), Grid::exact(1));
    let module = device.compile(&Source::portable("increment.pk", INCREMENT))?;
    let (queue, kernel) = (device.new_queue()?, module.kernel("increment")?);
    let (count, pooled) = (queue.zeros::<u32>(1)?, queue.zeros::<u32>(1 << 18)?);
    let (unpooled, host) = (queue.zeros::<u32>(1 << 18)?, device.host_buffer::<u32>(1 << 18)?);
    unpooled.export()?;
    let mut recorder = device.recorder();
    // SAFETY: the buffer has the one element that the kernel touches.
    unsafe { recorder.launch(&kernel, one, args![&count]) }?;
    let (graph, values) = (recorder.finish()?, vec![7u32; 1 << 18]);
    queue.replay(&graph)?;
    queue.finish()?;

    churn(bench, &queue, &pooled, rounds)?;
    let kernel_end = queue.record()?;
    queue.replay(&graph)?;
    queue.write_async(&unpooled, &host)?;

    let mut times = Vec::new();
    macro_rules! time {
        ($name:literal, $call:expr) => {{
            let start = Instant::now();
            let result = $call;
            times.push(($name, start.elapsed().as_secs_f64()));
            result
        }};
    }
    let uploaded = time!("upload 1 MiB", queue.upload(&values)?);
    time!("cancel an event", cancel(queue.record()?));
    time!("cancel a download", cancel(queue.download_async(&uploaded)));
    time!("drop a buffer", drop(pooled));
    time!("drop one for good", drop(unpooled));
    time!("drop a host buffer", drop(host));
    time!("drop a graph", drop(graph));
    time!("drop a kernel", drop(kernel));
    time!("drop a module", drop(module));
    time!("drop a queue", drop(queue));
    // By now a free that blocks in the driver would be holding up other threads' calls.
    thread::sleep(Duration::from_millis(bench.scaled(100, 0) as u64));
    let state = time!("allocate after that", bench.queue.zeros(1)?);
    time!("launch after that", churn(bench, &bench.queue, &state, 1)?);

    let was_busy = !kernel_end.is_complete()? || bench.effort == Effort::Smoke;
    let was_slow = times.iter().any(|(_, seconds)| *seconds > 0.1);
    ensure!(was_busy || was_slow, "the kernel ended too soon");
    ensure!(bench.queue.download(&uploaded)? == values, "the upload gave wrong values");
    ensure!(bench.queue.download(&count)? == [2], "work was lost with its handles");
    polykern::flush_drops();
    Ok(times)
}

/// Starts a wait and gives it up, as a timeout does.
fn cancel(future: impl Future) {
    _ = pin!(future).poll(&mut Context::from_waker(Waker::noop()));
}

fn churn(bench: &Bench, queue: &Queue, state: &Buffer<u32>, rounds: u32) -> polykern::Result<()> {
    // SAFETY: the one work item has an element.
    unsafe { bench.kernels.churn(queue, Grid::exact(1), state, rounds) }
}

fn rounds_lasting(bench: &Bench, length: Duration) -> Result<u32> {
    let (queue, rounds) = (&bench.queue, bench.scaled(1 << 22, 1 << 10) as u32);
    let state = queue.filled(1, 1)?;
    churn(bench, queue, &state, 1)?;
    let taken = queue.time(|| churn(bench, queue, &state, rounds))?;
    Ok((f64::from(rounds) * length.div_duration_f64(taken)) as u32)
}
