use polykern::Result;

use crate::harness::{Sample, Target, on_each, random_bits};
use crate::scans::uneven;

fn tally(bins: usize, of_samples: impl Iterator<Item = Option<usize>>) -> Vec<u32> {
    let mut counts = vec![0; bins];
    of_samples.flatten().for_each(|bin| counts[bin] += 1);
    counts
}

/// Among the samples are those on both sides of each bin's edge.
pub(crate) fn even<T: Sample + Into<i128> + TryFrom<i128>>(
    t: &Target,
    len: usize,
    bins: usize,
) -> Result<()> {
    let (least, greatest): (i128, i128) = (T::EDGES[0].into(), T::EDGES[1].into());
    for (first, last) in [(least, greatest), (least / 3 + 1, greatest / 7 * 5), (3, 9)] {
        let (width, count) = (last - first + 1, bins as i128);
        let edges =
            (0..=count).flat_map(|bin| [-1, 0, 1].map(|by| first + bin * width / count + by));
        let samples = Vec::from_iter(
            edges.filter_map(|it| T::try_from(it).ok()).take(len / 2).chain(T::any(len)).take(len),
        );
        let ([start, end], counts) =
            ([first, last].map(|it| T::try_from(it).ok().unwrap()), t.output(bins)?);
        t.algo.histogram(&t.queue, &t.upload(&samples)?, start..=end, &counts)?;
        let bin = |it: &T| {
            (start..=end).contains(it).then(|| (((*it).into() - first) * count / width) as usize)
        };
        t.expect(&counts, &tally(bins, samples.iter().map(bin)));
    }
    Ok(())
}

pub(crate) fn integers<T: Sample + Into<i128> + TryFrom<i128>>(t: &Target) -> Result<()> {
    let bins = [256, 1, 1000, 7, 8192, 10_000].into_iter().cycle();
    t.lengths().into_iter().rev().zip(bins).try_for_each(|(len, bins)| even::<T>(t, len, bins))
}

pub(crate) fn floats(t: &Target) -> Result<()> {
    for len in t.lengths() {
        // On a grid, so that none is just below an edge.
        let inner = Vec::from_iter(uneven(len).into_iter().map(|it| (it * 256.0).round() / 256.0));
        let samples = [&inner, f32::EDGES, &[-50.0, 70.0, 70f32.next_down()]].concat();
        let (input, open, closed) = (t.upload(&samples)?, t.output(100)?, t.output(100)?);
        t.algo.histogram(&t.queue, &input, -50.0..70.0, &open)?;
        t.algo.histogram(&t.queue, &input, -50.0..=70.0, &closed)?;
        let bin = |it: f32| (((f64::from(it) + 50.0) * 100.0 / 120.0) as usize).min(99);
        t.expect(
            &open,
            &tally(100, samples.iter().map(|it| (-50.0..70.0).contains(it).then(|| bin(*it)))),
        );
        t.expect(
            &closed,
            &tally(100, samples.iter().map(|it| (-50.0..=70.0).contains(it).then(|| bin(*it)))),
        );
    }
    Ok(())
}

pub(crate) fn by_edges<T: Sample>(t: &Target) -> Result<()> {
    for len in t.lengths() {
        let mut edges =
            Vec::from_iter(random_bits::<T>(38, 10).into_iter().filter(|it| *it >= T::EDGES[0]));
        edges.sort_by(T::order);
        let (samples, bins) = ([T::any(len), edges.clone()].concat(), edges.len() - 1);
        let counts = t.output::<u64>(bins)?;
        t.algo.histogram_by_edges(&t.queue, &t.upload(&samples)?, &t.upload(&edges)?, &counts)?;
        let bin = |it: &T| {
            edges.partition_point(|edge| edge <= it).checked_sub(1).filter(|&bin| bin < bins)
        };
        t.expect(
            &counts,
            &Vec::from_iter(tally(bins, samples.iter().map(bin)).into_iter().map(u64::from)),
        );
    }
    Ok(())
}

#[test]
fn integers_get_their_exact_bins() {
    on_each(integers::<i64>);
}

#[test]
fn floats_get_their_bins() {
    on_each(floats);
}

#[test]
fn a_float_on_an_edge_is_in_the_bin_that_starts_there() {
    on_each(|t| {
        for (start, width) in (1..100).map(|it| (it % 7 * -30, it)) {
            let edge = |bin: i32| (start + bin * width) as f32;
            let (samples, counts) = (t.upload(&Vec::from_iter((0..10).map(edge)))?, t.output(10)?);
            t.algo.histogram(&t.queue, &samples, edge(0)..edge(10), &counts)?;
            t.expect(&counts, &[1u32; 10]);
        }
        Ok(())
    });
}

#[test]
fn edges_give_half_open_bins() {
    on_each(by_edges::<i8>);
}
