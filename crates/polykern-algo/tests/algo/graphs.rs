//! Calls in graphs, on many queues and on many threads.

use polykern::Result;
use polykern_algo::{Expr, Op};

use crate::harness::{Sample, Target, on_each, random_bits};
use crate::scans::totals;

pub(crate) fn replays(t: &Target) -> Result<()> {
    let len = t.lengths().into_iter().max().unwrap();
    let (keys, sums, large) = (t.output::<u32>(len)?, t.output(len)?, t.output(len)?);
    let (count, total, halves) = (t.output::<u32>(1)?, t.output(1)?, t.output::<u32>(2)?);
    let mut recorder = t.algo.device().recorder();
    t.algo.sort(&mut recorder, &keys)?;
    t.algo.inclusive_scan(&mut recorder, &keys, &sums, Op::Sum)?;
    t.algo.select(
        &mut recorder,
        &keys,
        Expr::new("a >= limit").value("limit", 1u32 << 31),
        &large,
        &count,
    )?;
    t.algo.reduce(&mut recorder, &keys, &total, Op::Sum)?;
    t.algo.histogram(&mut recorder, &keys, .., &halves)?;
    let graph = recorder.finish()?;
    t.expect(&sums, &[]);

    for seed in 0..3 {
        let mut values = random_bits::<u32>(len, seed);
        t.queue.write(&keys, &values)?;
        t.queue.replay(&graph)?;
        values.sort_unstable();
        let (totals, small) =
            (totals(&values, 0, u32::plus), values.partition_point(|&it| it < 1 << 31));
        t.expect(&keys, &values);
        t.expect(&sums, &totals[1..]);
        assert_eq!(t.queue.download(&large.view(..len - small)?)?, values[small..]);
        t.expect(&count, &[(len - small) as u32]);
        t.expect(&total, &totals[len..]);
        t.expect(&halves, &[small as u32, (len - small) as u32]);
    }
    Ok(())
}

/// More queues than keep a board, and one that all threads share.
pub(crate) fn threads(t: &Target) -> Result<()> {
    let work = |thread: usize| {
        for turn in 0..10 {
            let queue = if turn % 2 == 0 { t.algo.device().new_queue()? } else { t.queue.clone() };
            let len = 8000 * (1 + (thread + turn) % 4);
            let ones = queue.filled(len, 1u32)?;
            t.algo.inclusive_scan(&queue, &ones, &ones, Op::Sum)?;
            assert!(queue.download(&ones)?.into_iter().eq(1..=len as u32));
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..4).map(|thread| scope.spawn(move || work(thread))));
        threads.into_iter().try_for_each(|it| it.join().unwrap())
    })
}

#[test]
fn a_graph_replays_on_new_data() {
    on_each(replays);
}

#[test]
fn threads_and_queues_share_the_algorithms() {
    on_each(threads);
}
