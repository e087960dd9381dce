use std::fmt::Debug;

use polykern::{Pod, Result};
use polykern_algo::Op;

use crate::harness::{Line, Sample, Target, on_each, random_bits};

/// The total before each element, and then that of all.
pub(crate) fn totals<T: Copy>(values: &[T], identity: T, combine: impl Fn(T, T) -> T) -> Vec<T> {
    let mut totals = vec![identity];
    values.iter().for_each(|&it| totals.push(combine(totals[totals.len() - 1], it)));
    totals
}

pub(crate) fn scan<T: Pod + Debug>(
    t: &Target,
    values: &[T],
    op: Op<'_>,
    totals: &[T],
) -> Result<()> {
    let (input, output) = (t.upload(values)?, t.output(values.len())?);
    t.algo.inclusive_scan(&t.queue, &input, &output, op)?;
    t.algo.exclusive_scan(&t.queue, &input, &input, op)?;
    t.expect(&output, &totals[1..]);
    t.expect(&input, &totals[..values.len()]);
    Ok(())
}

pub(crate) fn sum<T: Sample>(t: &Target, len: usize) -> Result<()> {
    let values = T::summable(len);
    scan(t, &values, Op::Sum, &totals(&values, T::default(), T::plus))
}

pub(crate) fn sums<T: Sample>(t: &Target) -> Result<()> {
    t.lengths().into_iter().try_for_each(|len| sum::<T>(t, len))
}

pub(crate) fn lines(t: &Target) -> Result<()> {
    for lines in t.lengths().into_iter().map(Line::any) {
        let (input, output, total) = (t.upload(&lines)?, t.output(lines.len())?, t.output(1)?);
        t.algo.inclusive_scan(&t.queue, &input, &output, Line::THEN)?;
        t.algo.reduce(&t.queue, &input, &total, Line::THEN)?;
        let totals = totals(&lines, Line::IDENTITY, Line::then);
        t.expect(&output, &totals[1..]);
        t.expect(&total, &totals[lines.len()..]);
    }
    Ok(())
}

/// Floats of many sizes, so that each order gives other bits.
pub(crate) fn uneven(len: usize) -> Vec<f32> {
    random_bits::<i32>(len, 5).into_iter().map(|it| (it >> (it & 15)) as f32 / 1e6).collect()
}

/// The order that the manual gives: runs of 43, rows of 16 runs, tiles of 16 rows, bands of 32 tiles.
fn in_the_fixed_order(values: &[f32]) -> Vec<f32> {
    let (mut sums, mut bands) = (Vec::new(), 0.0);
    for band in values.chunks(43 * 16 * 16 * 32) {
        let mut tiles = 0.0;
        for tile in band.chunks(43 * 16 * 16) {
            let mut rows = 0.0;
            for row in tile.chunks(43 * 16) {
                let mut runs = 0.0;
                for run in row.chunks(43) {
                    let own = totals(run, 0.0, f32::plus);
                    sums.extend(own[1..].iter().map(|it| ((bands + tiles) + (rows + runs)) + it));
                    runs += own[run.len()];
                }
                rows += runs;
            }
            tiles += rows;
        }
        bands += tiles;
    }
    sums
}

pub(crate) fn float_bits(t: &Target, len: usize) -> Result<()> {
    let values = uneven(len);
    let (input, output) = (t.upload(&values)?, t.output(len)?);
    t.algo.inclusive_scan(&t.queue, &input, &output, Op::Sum)?;
    t.expect(&output, &in_the_fixed_order(&values));
    Ok(())
}

#[test]
fn sums_are_rusts() {
    on_each(sums::<u32>);
}

#[test]
fn float_sums_have_one_order() {
    on_each(|t| t.lengths().into_iter().chain([800_000]).try_for_each(|len| float_bits(t, len)));
}

#[test]
fn an_operator_on_a_struct_keeps_its_order() {
    on_each(lines);
}
