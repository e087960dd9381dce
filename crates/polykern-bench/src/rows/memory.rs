//! The device's memory: getting it, and streaming through it.

use std::ops::Range;

use anyhow::{Result, ensure};
use polykern::Grid;

use super::{Bench, no_driver, show_size};
use crate::peer::{Exported, Work};
use crate::timing::{interleave, runs};
use crate::{Goal, Outcome};

pub(super) fn allocation(bench: &Bench) -> Result<Vec<Outcome>> {
    let (Bench { queue, .. }, Some(peer)) = (bench, &bench.peer) else { return Ok(no_driver()) };
    let (rounds, count, size) =
        (bench.scaled(21, 1), bench.scaled(20, 2), bench.scaled(16 << 20, 4096));
    let misses = bench.device().pool_stats().misses;
    // SAFETY: the buffer is never read.
    let pooled: Work<'_> = Box::new(|| Ok(unsafe { queue.uninit::<u8>(size) }.map(drop)?));
    let ways = [("the pool", pooled)].into_iter().chain(peer.allocators(size));
    let mut batches = Vec::from_iter(
        ways.map(|(name, mut once)| (name, move || (0..count).try_for_each(|_| once()))),
    );
    let mut variants = Vec::from_iter(batches.iter_mut().map(|(name, batch)| (*name, batch as _)));
    let figures = interleave(rounds, count, &mut variants)?;
    ensure!(bench.device().pool_stats().misses <= misses + 1, "the pool did not reuse its memory");
    let goals = vec![
        Goal::at_most("microseconds in the pool", figures[0].median * 1e6, 2.0),
        Goal::within(&figures[0], 1.0, &figures[1]),
    ];
    Ok(vec![Outcome::measured(
        format!("allocating and freeing {}", show_size(size)),
        figures,
        goals,
    )])
}

pub(super) fn saxpy(bench: &Bench) -> Result<Vec<Outcome>> {
    let (Bench { queue, kernels, .. }, Some(peer)) = (bench, &bench.peer) else {
        return Ok(no_driver());
    };
    let (rounds, len) = (bench.scaled(21, 1), bench.scaled(1 << 28, 1 << 10));
    let (work, size) =
        (format!("a portable saxpy over 2^{} floats", len.ilog2()), len * size_of::<f32>());
    if let Some(reason) = bench.lacks_gpu_for(3, size) {
        return Ok(vec![Outcome::skipped(work, reason)]);
    }
    let (x, y, copy) =
        (queue.filled(len, 3.0f32)?, queue.zeros::<f32>(len)?, queue.zeros::<f32>(len)?);
    let (x4, y4) = (x.cast()?, y.cast()?);
    let (source, target) = (Exported::new(&x)?, Exported::new(&copy)?);

    // Several in a row, so that the wait at the end counts for little.
    let count = bench.scaled(4, 1);
    let repeat = |launch: &dyn Fn() -> polykern::Result<()>| {
        Ok((0..count).try_for_each(|_| launch()).and_then(|()| queue.finish())?)
    };
    // SAFETY: each kernel is given its buffers' length.
    let (scalar, vector) = unsafe {
        (
            || kernels.saxpy(queue, Grid::cover(len), &y, &x, 2.0, len as u32),
            || kernels.saxpy4(queue, Grid::cover(len / 4), &y4, &x4, 2.0, len as u32 / 4),
        )
    };
    let figures = interleave(
        rounds,
        count,
        &mut [
            ("one float an item", &mut || repeat(&scalar)),
            ("one float4 an item", &mut || repeat(&vector)),
            ("the driver's copy", &mut || peer.copy(source, target, count)),
        ],
    )?;
    let expected = 6.0 * (2 * runs(rounds) * count) as f32;
    ensure!(queue.download(&y)?.iter().all(|&y| y == expected), "saxpy gave wrong values");
    ensure!(queue.download(&copy)?.iter().all(|&x| x == 3.0), "the copy gave wrong values");

    let figures: Vec<_> = figures
        .into_iter()
        .zip([3, 3, 2])
        .map(|(figure, passes)| figure.moving(passes * size))
        .collect();
    let goals = figures[..2].iter().map(|ours| Goal::ahead(ours, 0.9, &figures[2])).collect();
    Ok(vec![Outcome::measured(work, figures, goals)])
}

pub(super) fn fills(bench: &Bench) -> Result<Vec<Outcome>> {
    let Bench { queue, kernels, .. } = bench;
    let (rounds, count) = (bench.scaled(11, 1), bench.scaled(4, 1));
    let size = bench.scaled(256 << 20, 4096).min(bench.device().info().max_allocation as usize);
    let bytes = queue.zeros::<u8>(size)?;
    let (words, vectors, odd) = (bytes.cast::<u32>()?, bytes.cast()?, bytes.view(1..size - 2)?);
    let triples = bytes.view(..size / 12 * 12)?.cast::<[u32; 3]>()?;

    let (grid, len) = (Grid::cover(vectors.len()), vectors.len() as u32);
    // SAFETY: the kernel is given its buffer's length.
    let kernel = || unsafe { kernels.fill4(queue, grid, &vectors, 0x0101_0101, len) };
    type Way<'a> = (&'a str, &'a dyn Fn() -> polykern::Result<()>, Range<usize>, &'a [u8]);
    let ways: [Way<'_>; 4] = [
        ("a kernel on uint4", &kernel, 0..size, &[1]),
        ("zeros", &|| queue.fill(&words, 0), 0..size, &[0]),
        ("an odd run of bytes", &|| queue.fill(&odd, 3), 1..size - 2, &[3]),
        (
            "elements of 12 bytes",
            &|| queue.fill(&triples, [4, 5, 6].map(|byte| u32::from_ne_bytes([byte; 4]))),
            0..triples.size_in_bytes(),
            &[4, 4, 4, 4, 5, 5, 5, 5, 6, 6, 6, 6],
        ),
    ];
    let mut batches = ways.each_ref().map(|&(name, fill, ..)| {
        (name, move || Ok((0..count).try_for_each(|_| fill()).and_then(|()| queue.finish())?))
    });
    let mut variants = batches.each_mut().map(|(name, batch)| (*name, batch as _));
    let figures = interleave(rounds, count, &mut variants)?;
    for (name, fill, range, element) in ways {
        fill()?;
        let filled = queue.download(&bytes.view(range)?)?;
        ensure!(filled == element.repeat(filled.len() / element.len()), "{name} gave wrong values");
    }
    let figures = Vec::from_iter(figures.into_iter().map(|figure| figure.moving(size)));
    let goals = figures[1..].iter().map(|ours| Goal::within(ours, 1.1, &figures[0])).collect();
    Ok(vec![Outcome::measured(format!("filling {}", show_size(size)), figures, goals)])
}
