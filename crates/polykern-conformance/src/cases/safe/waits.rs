//! Where a violation comes back.

use pollster::block_on;
use polykern::{Buffer, ErrorKind, Grid, Queue, Result, Tuner, args};

use super::{Cases, SAFE, add, caught};
use crate::Fixture;
use crate::check::{Check, equal, refused};

pub(super) const CASES: Cases = &[
    ("every-wait", every_wait),
    ("timed-and-profiled", timed_and_profiled),
    ("first-of-several", first_of_several),
    ("dropped-queue", dropped_queue),
    ("unrelated-queues", unrelated_queues),
    ("checking-mode", checking_mode),
    ("tuner", tuner),
];

const OVERRUN: &[&str] = &["kernel `add` read `x[2]`, but `x` has 2 elements", "safe.cl:3:"];

/// On the queue of the launch, and on another that only shares its buffer.
fn every_wait(t: &Fixture) -> Check {
    type Wait = fn(&Queue, &Buffer<u32>) -> Result<()>;

    let waits: [Wait; 9] = [
        |queue, x| queue.download(x).map(drop),
        |queue, x| queue.read(x, &mut [0; 2]),
        |queue, x| block_on(queue.download_async(x)).map(drop),
        |queue, _| queue.device().synchronize(),
        |queue, x| queue.fill(x, 1).and_then(|()| queue.finish()),
        |queue, x| queue.fill(x, 1).and_then(|()| queue.record()?.wait()),
        |queue, x| queue.fill(x, 1).and_then(|()| block_on(queue.record()?)),
        |queue, x| {
            let event = queue.fill(x, 1).and_then(|()| queue.record())?;
            while !event.is_complete()? {
                std::thread::yield_now();
            }
            Ok(())
        },
        |queue, x| {
            let mut host = queue.device().host_buffer(2)?;
            queue.read_async(x, &mut host)?;
            host.slice().map(drop)
        },
    ];
    let (other, x) = (t.device.new_queue()?, t.queue.zeros::<u32>(2)?);
    for (wait, queue) in waits.iter().flat_map(|wait| [(wait, &t.queue), (wait, &other)]) {
        add(t, &t.queue, &x, 3)?;
        caught(t, wait(queue, &x), OVERRUN)?;
    }
    Ok(())
}

fn timed_and_profiled(t: &Fixture) -> Check {
    let (gather, x) = (t.kernel(&SAFE, "gather")?, t.queue.zeros::<u32>(2)?);
    caught(t, t.queue.time(|| add(t, &t.queue, &x, 3)), OVERRUN)?;
    let profiler = t.queue.profiler()?;
    add(t, &t.queue, &x, 3)?;
    caught(t, profiler.finish(), OVERRUN)?;

    let (y, at) = (t.queue.zeros::<u32>(1)?, t.queue.zeros::<u32>(1)?);
    let profiler = t.queue.profiler()?;
    t.queue.run(&gather, Grid::exact(1), args![&y, &x, &at])?;
    t.queue.finish()?;
    let work =
        profiler.finish()?.spans().iter().map(|span| span.work.to_string()).collect::<Vec<_>>();
    equal(work, ["gather"])
}

fn first_of_several(t: &Fixture) -> Check {
    let (gather, x) = (t.kernel(&SAFE, "gather")?, t.queue.upload(&[5u32, 6])?);
    let (y, at) = (t.queue.zeros::<u32>(1)?, t.queue.upload(&[1u32, 9])?);
    t.queue.run(&gather, Grid::exact(1), args![&y, &x, at.view(..1)?])?;
    add(t, &t.queue, &x, 3)?;
    t.queue.run(&gather, Grid::exact(1), args![&y, &x, at.view(1..)?])?;
    caught(t, t.queue.finish(), OVERRUN)?;
    // A read that fails gives zero.
    equal(t.queue.download(&y)?, [0])?;
    t.queue.run(&gather, Grid::exact(1), args![&y, &x, at.view(1..)?])?;
    caught(t, t.queue.finish(), &["kernel `gather` read `x[9]`"])
}

fn dropped_queue(t: &Fixture) -> Check {
    let queue = t.device.new_queue()?;
    add(t, &queue, &queue.zeros(2)?, 3)?;
    drop(queue);
    t.device.trim_pool();
    caught(t, t.device.synchronize(), OVERRUN)
}

/// Each gets its own fault and no other, also with memory that the pool has passed between them.
fn unrelated_queues(t: &Fixture) -> Check {
    let [first, second, innocent] =
        [t.device.new_queue()?, t.device.new_queue()?, t.device.new_queue()?];
    let (x, y) = (first.zeros::<u32>(2)?, second.zeros::<u32>(5)?);
    add(t, &first, &x, 3)?;
    add(t, &second, &y, 6)?;
    let ends = [first.record()?, second.record()?];
    drop((x, y));
    equal(innocent.download(&innocent.zeros::<u32>(2)?)?, [0, 0])?;
    refused(ends[1].wait(), ErrorKind::OutOfBounds, &["`x[5]`"])?;
    caught(t, first.finish(), OVERRUN)
}

fn checking_mode(t: &Fixture) -> Check {
    t.device.set_checking(true);
    let (gather, x) = (t.kernel(&SAFE, "gather")?, t.queue.zeros::<u32>(2)?);
    caught(t, add(t, &t.queue, &x, 3), OVERRUN)?;
    let (y, at) = (t.queue.zeros::<u32>(1)?, t.queue.upload(&[1u32 << 30])?);
    caught(t, t.launch(&gather, Grid::exact(1), args![&y, &x, &at]), &["read `x[1073741824]`"])?;
    let mut recorder = t.device.recorder();
    recorder.run(&gather, Grid::exact(1), args![&y, &x, &at])?;
    caught(t, t.queue.replay(&recorder.finish()?), &["read `x[1073741824]`"])?;

    let wild = t.launch(&t.kernel(&SAFE, "wild")?, Grid::exact(1), args![&y, 0u64, 1i64]);
    caught(t, wild, &["argument 1 `y`: wrote out of bounds, to element 1 "])
}

/// A candidate that leaves its memory is skipped, though its result is right.
fn tuner(t: &Fixture) -> Check {
    let x = t.queue.zeros::<u32>(2)?;
    let tune = |counts: &[usize]| {
        let tuner = Tuner::new(&t.device, &SAFE.source(), "add").no_store().expect(&x, &[1, 1]);
        tuner.vary("n", counts.to_vec()).tune(|candidate, config| {
            candidate.run(Grid::cover(config["n"]), args![&x, 1u32, config["n"] as u32])
        })
    };
    equal(tune(&[3, 2, 4])?.config()["n"], 2)?;
    refused(tune(&[3]), ErrorKind::OutOfBounds, OVERRUN)?;
    equal(t.queue.download(&x)?, [0, 0])
}
