//! Profiles of a run, from the device's clock.

use std::time::{Duration, Instant};

use polykern::profile::{Profile, Work};
use polykern::{ErrorKind, Grid, args};

use super::basics::BASICS;
use crate::check::{Check, Stop, ensure, equal, refused};
use crate::{Case, Fixture};

pub(super) fn cases() -> Vec<Case> {
    vec![
        Case::new("profiles/every-command", every_command),
        Case::new("profiles/times", times),
        Case::new("profiles/several-queues", several_queues),
        Case::new("profiles/replays", replays),
        Case::new("profiles/long-run", long_run),
        Case::new("profiles/trace-file", trace_file),
    ]
}

fn names(profile: &Profile) -> Vec<String> {
    profile.spans().iter().map(|span| span.work.to_string()).collect()
}

fn every_command(t: &Fixture) -> Check {
    let (queue, add) = (t.device.new_queue()?, t.kernel(&BASICS, "add")?);
    let (x, y) = (queue.zeros::<u32>(8)?, queue.zeros::<u32>(8)?);
    let profiler = queue.profiler()?;
    queue.write(&x, &[1; 8])?;
    queue.fill(&x.view(..2)?, 5)?;
    crate::fixture::launch(&queue, &add, Grid::groups(2, 4), args![&x, 1u32, 8u32])?;
    queue.copy(&x, &y)?;
    equal(queue.download(&y.view(..3)?)?, [6, 6, 2])?;
    let profile = profiler.finish()?;

    equal(names(&profile), ["[upload]", "[fill]", "add", "[copy]", "[download]"])?;
    let bytes = Vec::from_iter(profile.spans().iter().map(|span| span.work.bytes()));
    equal(bytes, [Some(32), Some(8), None, Some(32), Some(12)])?;
    let launch = &profile.spans()[2].work;
    let has_grid = matches!(launch, Work::Launch { groups: [2, 1, 1], group_size: [4, 1, 1], .. });
    ensure(has_grid, format_args!("{launch:?}"))
}

/// A span holds the device's work, and not the host's pause before it.
fn times(t: &Fixture) -> Check {
    const PAUSE: Duration = Duration::from_millis(30);

    let queue = t.device.new_queue()?;
    let (state, rounds) = (t.stall(&queue)?, t.stall_rounds()?);
    let mut readings = Vec::new();
    // A busy host can spoil any one reading.
    for _ in 0..20 {
        let (profiler, start) = (queue.profiler()?, Instant::now());
        t.churn(&queue, &state, rounds)?;
        queue.finish()?;
        let waited = start.elapsed();
        std::thread::sleep(PAUSE);
        t.churn(&queue, &state, 1)?;
        let profile = profiler.finish()?;
        let [long, short] = profile.spans() else { return Err(Stop::fail(&profile)) };
        ensure(long.duration <= waited.mul_f64(1.01), format_args!("{long:?} in {waited:?}"))?;
        let gap = short.start - long.end();
        if long.duration >= waited / 2 && gap >= PAUSE * 9 / 10 {
            return Ok(());
        }
        readings.push((waited, long.duration, gap));
    }
    Err(Stop::fail(format!("the wait, its span and the gap after it: {readings:?}")))
}

fn several_queues(t: &Fixture) -> Check {
    let t = t.separate()?;
    let state = t.stall(&t.queue)?;
    let (whole, part) = (t.device.profiler()?, t.queue.profiler()?);
    t.churn(&t.queue, &state, t.stall_rounds()? / 4)?;
    // This queue is younger than the profile, and gone before its end.
    t.add(&t.device.new_queue()?, &state, 1)?;
    equal(names(&part.finish()?), ["churn"])?;
    let profile = whole.finish()?;
    equal(names(&profile), ["churn", "add"])?;
    let [first, second] = [0, 1].map(|index| &profile.spans()[index]);
    // The two share a buffer. Each queue's times are read apart, to within a few microseconds.
    let is_later = second.start + Duration::from_micros(20) >= first.end();
    ensure(first.queue != second.queue && is_later, format_args!("{first:?}, then {second:?}"))
}

fn replays(t: &Fixture) -> Check {
    let (queue, mut recorder) = (t.device.new_queue()?, t.device.recorder());
    let (total, scratch) = (queue.zeros::<u32>(1)?, queue.zeros::<u32>(1)?);
    // SAFETY: the buffer has the one element that the kernel touches.
    unsafe {
        recorder.launch(&t.kernel(&BASICS, "add")?, Grid::exact(1), args![&total, 1u32, 1u32])
    }?;
    recorder.copy(&total, &scratch)?;
    let graph = recorder.finish()?;

    queue.replay(&graph)?;
    let profiler = queue.profiler()?;
    (0..2).try_for_each(|_| queue.replay(&graph))?;
    let profile = profiler.finish()?;
    queue.replay(&graph)?;
    equal(queue.download(&scratch)?, [4])?;
    if t.device.is_checking() {
        // Each step is then a launch of its own.
        return equal(names(&profile), ["add", "[copy]", "add", "[copy]"]);
    }
    equal(names(&profile), ["[replay]", "add", "[copy]", "[replay]", "add", "[copy]"])?;
    let spans = profile.spans();
    equal((spans[0].start, spans[0].end()), (spans[1].start, spans[2].end()))?;
    equal(Vec::from_iter(profile.rows().iter().map(|row| row.count)), [2, 2])
}

/// So many commands that their events are given back on the way.
fn long_run(t: &Fixture) -> Check {
    let queue = t.device.new_queue()?;
    let total = queue.zeros::<u32>(1)?;
    let profiler = queue.profiler()?;
    (0..600).try_for_each(|_| t.churn(&queue, &total, 1))?;
    let profile = profiler.finish()?;
    let [row] = &profile.rows()[..] else { return Err(Stop::fail(&profile)) };
    equal((&*row.name, row.count), ("churn", 600))?;
    let in_turn = profile.spans().windows(2).all(|pair| pair[0].end() <= pair[1].start);
    ensure(in_turn && !row.total.is_zero() && row.total <= profile.elapsed(), &profile)
}

fn trace_file(t: &Fixture) -> Check {
    let (queue, folder) = (t.device.new_queue()?, tempfile::tempdir()?);
    let total = queue.zeros::<u32>(1)?;
    let profiler = queue.profiler()?;
    t.add(&queue, &total, 1)?;
    let (profile, path) = (profiler.finish()?, folder.path().join("run.json"));
    refused(profile.save_trace(path.join("below")), ErrorKind::Io, &["run.json"])?;
    profile.save_trace(&path)?;

    let trace: serde_json::Value = serde_json::from_slice(&std::fs::read(path)?)?;
    let events = trace["traceEvents"].as_array().into_iter().flatten();
    let slices = events.filter(|event| event["ph"] == "X");
    let slices = slices.map(|event| (event["name"].as_str(), event["dur"].as_f64()));
    let microseconds = profile.spans()[0].duration.as_nanos() as f64 / 1e3;
    equal(Vec::from_iter(slices), [(Some("add"), Some(microseconds))])
}
