//! Work on integers, or with indices that come from memory.

use anyhow::Result;
use polykern::{Grid, Local, Queue};

use super::{Job, bits, boxed, compare, noise, noisy, sampled, tabulate};

pub(super) fn hash(queue: &Queue, log_len: u32) -> Result<Job> {
    let len = 1 << log_len;
    let (digests, blocks) = (queue.zeros::<u32>(len)?, tabulate(queue, len, bits)?);
    let args = boxed![digests.cast::<[u32; 4]>()?, blocks.cast::<[u32; 4]>()?, len as u32 / 4];
    let round = |state: [u32; 4], round: u32| {
        let sums =
            [0, 1, 2, 3].map(|at| state[at].wrapping_add(state[(at + 1) % 4]).wrapping_add(round));
        let mix = |(at, turn): (usize, u32)| sums[at].rotate_left(turn) ^ sums[(at + 3) % 4];
        [(0, 7), (1, 9), (2, 13), (3, 18)].map(|lane| mix(lane).wrapping_mul(0x9e37_79b1))
    };
    let expected = move |i: usize| {
        (0..20).fold([0, 1, 2, 3].map(|at| bits(i / 4 * 4 + at)), round)[i % 4].into()
    };
    Ok(Job { grid: Grid::cover(len / 4), args, check: sampled(digests, expected) })
}

pub(super) fn histogram(queue: &Queue, log_len: u32) -> Result<Job> {
    const BINS: usize = 256;

    let (len, bin) = (1 << log_len, |i| bits(i) % BINS as u32);
    let (counts, bins) = (queue.zeros::<u32>(BINS)?, tabulate(queue, len, bin)?);
    let args = boxed![counts, bins, Local::<u32>::new(BINS), BINS as u32, len as u32];
    let check = move |queue: &Queue, launches| {
        let mut expected = [0; BINS];
        (0..len).for_each(|i| expected[bin(i) as usize] += launches);
        compare(&queue.download(&counts)?, |bin| expected[bin] as f64)
    };
    Ok(Job { grid: Grid::cover(len / 64), args, check: Box::new(check) })
}

pub(super) fn sparse(queue: &Queue, log_len: u32) -> Result<Job> {
    let (len, rows) = (1 << log_len, 1 << (log_len - 3));
    let start = move |row: usize| (8 * row + bits(row) as usize % 8).min(len);
    let column = move |j: usize| (j / 8 + bits(j) as usize % 1024) % rows;
    let (y, x, values) = (queue.zeros::<f32>(rows)?, noisy(queue, 1, rows)?, noisy(queue, 0, len)?);
    let starts = tabulate(queue, rows + 1, |row| start(row) as u32)?;
    let args =
        boxed![y, starts, tabulate(queue, len, |j| column(j) as u32)?, values, x, rows as u32];
    let expected =
        move |row| (start(row)..start(row + 1)).map(|j| noise(j) * noise(1 + column(j))).sum();
    Ok(Job { grid: Grid::cover(rows), args, check: sampled(y, expected) })
}

pub(super) fn gather(queue: &Queue, log_len: u32) -> Result<Job> {
    let len = 1 << log_len;
    let from = move |i: usize| (i + bits(i) as usize % 4096) % len;
    let (y, x) = (queue.zeros::<f32>(len)?, noisy(queue, 0, len)?);
    let args = boxed![y, x, tabulate(queue, len, |i| from(i) as u32)?, len as u32];
    Ok(Job { grid: Grid::cover(len), args, check: sampled(y, move |i| noise(from(i))) })
}

pub(super) fn search(queue: &Queue, log_len: u32) -> Result<Job> {
    let len = 1 << (log_len - 3);
    let key = move |i: usize| bits(i) % (3 * len as u32);
    let (found, sorted) = (queue.zeros::<u32>(len)?, tabulate(queue, len, |i| 3 * i as u32)?);
    let args = boxed![found, sorted, len as u32, tabulate(queue, len, key)?, len as u32];
    Ok(Job {
        grid: Grid::cover(len),
        args,
        check: sampled(found, move |i| key(i).div_ceil(3).into()),
    })
}
