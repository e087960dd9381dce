//! Work on floats, whose indices follow from the grid.

use std::f64::consts::TAU;

use anyhow::Result;
use polykern::{Grid, Local, Queue};

use super::{Job, boxed, compare, noise, noisy, sampled};

const GROUP: usize = 256;
const TILE: [usize; 2] = [16, 16];

pub(super) fn saxpy(queue: &Queue, log_len: u32) -> Result<Job> {
    let len = 1 << log_len;
    let (z, x, y) = (queue.zeros::<f32>(len)?, noisy(queue, 0, len)?, noisy(queue, 1, len)?);
    let args = boxed![z, x, y, 2.0f32, len as u32];
    Ok(Job { grid: Grid::cover(len), args, check: sampled(z, |i| 2.0 * noise(i) + noise(i + 1)) })
}

pub(super) fn strided(queue: &Queue, log_len: u32) -> Result<Job> {
    let len = 1 << log_len;
    let (y, x) = (queue.zeros::<f32>(len)?, noisy(queue, 0, len)?);
    let args = boxed![y, x, 2.0f32, len as i32];
    Ok(Job { grid: Grid::cover(len / 16), args, check: sampled(y, |i| 2.0 * noise(i)) })
}

pub(super) fn stencil(queue: &Queue, log_len: u32) -> Result<Job> {
    let (len, side) = (1 << log_len, 1 << (log_len / 3));
    let sides = [len / (side * side), side, side];
    let (next, u) = (queue.zeros::<f32>(len)?, noisy(queue, 0, len)?);
    let args = boxed![next, u, sides[0] as i32, side as i32, side as i32];
    let expected = move |i: usize| {
        let steps = [1, sides[0], sides[0] * side];
        if (0..3).any(|axis| (i / steps[axis] + 1) % sides[axis] < 2) {
            return 0.0;
        }
        0.4 * noise(i)
            + 0.1 * steps.iter().map(|step| noise(i - step) + noise(i + step)).sum::<f64>()
    };
    Ok(Job { grid: Grid::cover(sides), args, check: sampled(next, expected) })
}

fn plane(log_len: u32) -> [usize; 2] {
    [1 << log_len.div_ceil(2), 1 << (log_len / 2)]
}

/// The pixels within `reach` of one, row by row, with the edges repeated.
fn window([width, height]: [usize; 2], pixel: usize, reach: usize) -> impl Iterator<Item = usize> {
    let near = move |at: usize, len: usize| {
        (0..=2 * reach).map(move |step| (at + step).saturating_sub(reach).min(len - 1))
    };
    near(pixel / width, height)
        .flat_map(move |y| near(pixel % width, width).map(move |x| y * width + x))
}

pub(super) fn convolve(queue: &Queue, log_len: u32) -> Result<Job> {
    let (len, sides) = (1 << log_len, plane(log_len));
    let (out, pixels) = (queue.zeros::<f32>(len)?, noisy(queue, 0, len)?);
    let args = boxed![out, pixels, noisy(queue, 7, 25)?, sides[0] as i32, sides[1] as i32];
    let expected =
        move |i| window(sides, i, 2).zip(7..).map(|(at, tap)| noise(at) * noise(tap)).sum();
    Ok(Job { grid: Grid::cover(sides), args, check: sampled(out, expected) })
}

pub(super) fn blur(queue: &Queue, log_len: u32) -> Result<Job> {
    let (len, sides) = (1 << (log_len - 2), plane(log_len - 2));
    let pixel = |at: usize| [0, 1, 2, 3].map(|channel| noise(4 * at + channel) as f32);
    let source = queue.upload_image(sides, &Vec::from_iter((0..len).map(pixel)))?;
    let out = queue.filled_image(sides, [0.0f32; 4])?;
    let args = boxed![out, source];
    let expected =
        move |i: usize| window(sides, i / 4, 1).map(|at| noise(4 * at + i % 4) / 9.0).sum();
    let check =
        move |queue: &Queue, _| compare(queue.download_image(&out)?.as_flattened(), expected);
    Ok(Job { grid: Grid::exact(sides), args, check: Box::new(check) })
}

pub(super) fn transpose(queue: &Queue, log_len: u32) -> Result<Job> {
    let (len, [width, height]) = (1 << log_len, plane(log_len));
    let (out, matrix) = (queue.zeros::<f32>(len)?, noisy(queue, 0, len)?);
    let args = boxed![out, matrix, width as i32, height as i32];
    let check = sampled(out, move |i| noise(i % height * width + i / height));
    Ok(Job { grid: Grid::cover([width, height]).group_size(TILE), args, check })
}

pub(super) fn product(queue: &Queue, log_len: u32) -> Result<Job> {
    let n = 1 << (log_len / 2 - 2);
    let (c, a, b) = (queue.zeros::<f32>(n * n)?, noisy(queue, 0, n * n)?, noisy(queue, 1, n * n)?);
    let args = boxed![c, a, b, n as i32];
    let expected =
        move |i: usize| (0..n).map(|k| noise(i / n * n + k) * noise(1 + k * n + i % n)).sum();
    Ok(Job { grid: Grid::exact([n, n]).group_size(TILE), args, check: sampled(c, expected) })
}

pub(super) fn nbody(queue: &Queue, log_len: u32) -> Result<Job> {
    let n = 1 << (log_len * 2 / 3 - 1);
    let (pulls, bodies) = (queue.zeros::<f32>(4 * n)?, noisy(queue, 0, 4 * n)?);
    let args = boxed![pulls.cast::<[f32; 4]>()?, bodies.cast::<[f32; 4]>()?, n as i32];
    let pull = move |i: usize, other: usize| {
        let away = [0, 1, 2].map(|axis| noise(4 * other + axis) - noise(i / 4 * 4 + axis));
        let square = away.iter().map(|side| side * side).sum::<f64>() + 0.01;
        away.get(i % 4).map_or(0.0, |side| side * noise(4 * other + 3) / (square * square.sqrt()))
    };
    // The terms cancel, so it is the mean that has a float's precision.
    let check = move |queue: &Queue, _| {
        let means = Vec::from_iter(queue.download(&pulls)?.iter().map(|sum| sum / n as f32));
        compare(&means, |i| (0..n).map(|other| pull(i, other)).sum::<f64>() / n as f64)
    };
    Ok(Job { grid: Grid::cover(n), args, check: Box::new(check) })
}

pub(super) fn reduce(queue: &Queue, log_len: u32) -> Result<Job> {
    let len = 1 << log_len;
    let (sums, x) = (queue.zeros::<f32>(len / GROUP)?, noisy(queue, 0, len)?);
    let args = boxed![sums, x, Local::<f32>::per_item(1), len as u32];
    let check = sampled(sums, |group| (group * GROUP..).take(GROUP).map(noise).sum());
    Ok(Job { grid: Grid::cover(len).group_size(GROUP), args, check })
}

pub(super) fn fft(queue: &Queue, log_len: u32) -> Result<Job> {
    const POINTS: usize = 512;

    let len = 1 << log_len;
    let (out, signal) = (queue.zeros::<f32>(len)?, noisy(queue, 0, len)?);
    let args = boxed![out.cast::<[f32; 2]>()?, signal.cast::<[f32; 2]>()?];
    let term = |i: usize, time: usize| {
        let (sine, cosine) = (-TAU * (i / 2 * time % POINTS) as f64 / POINTS as f64).sin_cos();
        let [real, imaginary] = [0, 1].map(|part| noise(i - i % (2 * POINTS) + 2 * time + part));
        [real * cosine - imaginary * sine, real * sine + imaginary * cosine][i % 2]
    };
    let check = sampled(out, move |i| (0..POINTS).map(|time| term(i, time)).sum());
    Ok(Job { grid: Grid::groups(len / (2 * POINTS), POINTS / 2), args, check })
}
