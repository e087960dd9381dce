//! Safe launches in graphs.

use polykern::{ErrorKind, Grid, args};

use super::{Cases, SAFE, caught};
use crate::Fixture;
use crate::check::{Check, equal, refused};

pub(super) const CASES: Cases = &[
    ("graph-proved-anew", proved_anew),
    ("graph-with-checks", with_checks),
    ("graph-with-unchecked-steps", with_unchecked_steps),
];

fn proved_anew(t: &Fixture) -> Check {
    let (add, whole) = (t.kernel(&SAFE, "add")?, t.queue.zeros::<u32>(5)?);
    let (x, other, mut recorder) = (whole.view(..2)?, whole.view(3..)?, t.device.recorder());
    let node = recorder.run(&add, Grid::exact(3), args![&x, 1u32, 2u32])?;
    let graph = recorder.finish()?;
    let replay = || t.queue.replay(&graph).and_then(|()| t.queue.finish());
    replay()?;
    graph.update_args(node, args![n = 3u32])?;
    caught(t, replay(), &["`x[2]`, but `x` has 2 elements"])?;
    graph.exchange_buffers(&x, &other)?;
    caught(t, replay(), &["`x[2]`, but `x` has 2 elements"])?;
    graph.update_grid(node, Grid::exact(1))?;
    replay()?;
    graph.update_grid(node, Grid::exact(0))?;
    replay()?;
    graph.update_args(node, args![x = &whole])?;
    graph.update_grid(node, Grid::exact(3))?;
    replay()?;
    equal(t.queue.download(&whole)?, [3, 3, 1, 2, 1])
}

/// It reports on whichever queue replays it, and after it is dropped.
fn with_checks(t: &Fixture) -> Check {
    let (gather, x) = (t.kernel(&SAFE, "gather")?, t.queue.upload(&[5u32, 6])?);
    let (y, at) = (t.queue.zeros::<u32>(1)?, t.queue.upload(&[1u32])?);
    let mut recorder = t.device.recorder();
    recorder.run(&t.kernel(&SAFE, "add")?, Grid::exact(2), args![&x, 1u32, 2u32])?;
    recorder.run(&gather, Grid::exact(1), args![&y, &x, &at])?;
    let (graph, other) = (recorder.finish()?, t.device.new_queue()?);
    t.queue.replay(&graph)?;
    other.replay(&graph)?;
    equal(t.queue.download(&y)?, [8])?;

    t.queue.fill(&at, 2)?;
    other.replay(&graph)?;
    caught(t, t.queue.download(&y), &["kernel `gather` read `x[2]`"])?;
    t.queue.replay(&graph)?;
    drop(graph);
    t.device.trim_pool();
    caught(t, t.queue.finish(), &["kernel `gather` read `x[2]`"])
}

fn with_unchecked_steps(t: &Fixture) -> Check {
    let (add, one) = (t.kernel(&SAFE, "add")?, Grid::exact(1));
    let (x, spare) = (t.queue.zeros::<u32>(1)?, t.queue.zeros::<u32>(1)?);
    let mut recorder = t.device.recorder();
    let safe = recorder.run(&add, one, args![&x, 1u32, 1u32])?;
    // SAFETY: one work item touches one element.
    let unchecked = unsafe { recorder.launch(&add, one, args![&x, 10u32, 1u32]) }?;
    let graph = recorder.finish()?;
    for change in [
        graph.update_args(unchecked, args![n = 9u32]),
        graph.update_grid(unchecked, Grid::exact(9)),
        graph.exchange_buffers(&x, &spare),
    ] {
        refused(change, ErrorKind::Unsupported, &["kernel `add` was recorded with `launch`"])?;
    }
    // SAFETY: a safe step stays safe.
    unsafe { graph.set_grid(safe, Grid::exact(2)).and(graph.set_args(safe, args![n = 2u32])) }?;
    t.queue.replay(&graph)?;
    caught(t, t.queue.finish(), &["`x[1]`"])?;
    equal(t.queue.download(&x)?, [11])
}
