use polykern::{ErrorKind, Result};
use polykern_algo::Op;

use crate::harness::{Line, Sample, Target, assert_refused, on_each};
use crate::scans::uneven;

fn sum_of<T: Sample>(values: impl IntoIterator<Item = T>) -> T {
    values.into_iter().fold(T::default(), T::plus)
}

pub(crate) fn sum<T: Sample>(t: &Target, len: usize) -> Result<()> {
    let (values, total) = (T::summable(len), t.output(1)?);
    t.algo.reduce(&t.queue, &t.upload(&values)?, &total, Op::Sum)?;
    t.expect(&total, &[sum_of(values)]);
    Ok(())
}

pub(crate) fn sums<T: Sample>(t: &Target) -> Result<()> {
    t.lengths().into_iter().try_for_each(|len| sum::<T>(t, len))
}

pub(crate) fn dots<T: Sample>(t: &Target) -> Result<()> {
    for len in t.lengths() {
        let (a, b, total) = (T::summable(len), &T::summable(len + 1)[1..], t.output(1)?);
        t.algo.dot(&t.queue, &t.upload(&a)?, &t.upload(b)?, &total)?;
        t.expect(&total, &[sum_of(a.iter().zip(b).map(|(&a, &b)| a.times(b)))]);
    }
    Ok(())
}

fn is_number<T: Sample>(value: &T) -> bool {
    value.partial_cmp(value).is_some()
}

/// Inputs with many ties, with one extreme anywhere, and with nothing but the last two edges.
fn contests<T: Sample>(t: &Target) -> impl Iterator<Item = Vec<T>> {
    let any =
        t.lengths().into_iter().flat_map(|len| [T::any(len), crate::harness::random_bits(len, 6)]);
    any.chain(T::EDGES.windows(2).flat_map(|pair| [pair.to_vec(), vec![pair[1], pair[0]]]))
}

pub(crate) fn extremes<T: Sample>(t: &Target) -> Result<()> {
    for values in contests::<T>(t) {
        let (input, least, greatest) = (t.upload(&values)?, t.output(1)?, t.output(1)?);
        t.algo.reduce(&t.queue, &input, &least, Op::Min)?;
        t.algo.reduce(&t.queue, &input, &greatest, Op::Max)?;
        let numbers = values.iter().copied().filter(is_number);
        t.expect(&least, &[numbers.clone().min_by(T::order).unwrap_or(T::EDGES[1])]);
        t.expect(&greatest, &[numbers.max_by(T::order).unwrap_or(T::EDGES[0])]);
    }
    Ok(())
}

pub(crate) fn places_of_extremes<T: Sample>(t: &Target) -> Result<()> {
    for values in contests::<T>(t) {
        let (input, least, greatest) =
            (t.upload(&values)?, t.output::<u32>(1)?, t.output::<u64>(1)?);
        t.algo.argmin(&t.queue, &input, &least)?;
        t.algo.argmax(&t.queue, &input, &greatest)?;
        let first = |beats: fn(&T, &T) -> bool| {
            let numbers = (0..).zip(&values).filter(|(_, it)| is_number(*it));
            numbers
                .reduce(|best, it| if beats(it.1, best.1) { it } else { best })
                .map_or(u64::MAX, |it| it.0)
        };
        t.expect(&least, &[first(T::lt) as u32]);
        t.expect(&greatest, &[first(T::gt)]);
    }
    Ok(())
}

/// The order that the manual gives, for one group.
fn fold(values: &[f32]) -> f32 {
    let columns =
        Vec::from_iter((0..1024).map(|at| sum_of(values.iter().copied().skip(at).step_by(1024))));
    let packs = Vec::from_iter(columns.chunks(4).map(|it| (it[0] + it[1]) + (it[2] + it[3])));
    sum_of((0..16).map(|at| sum_of(packs.iter().copied().skip(at).step_by(16))))
}

pub(crate) fn float_bits(t: &Target, len: usize) -> Result<()> {
    let (values, total) = (uneven(len), t.output(1)?);
    t.algo.reduce(&t.queue, &t.upload(&values)?, &total, Op::Sum)?;
    let span = len.div_ceil(512).max(1).next_multiple_of(8192);
    let expected = fold(&Vec::from_iter(values.chunks(span).map(fold)));
    t.expect(&total, &[expected]);
    let [exact, size] =
        [|it| it, f64::abs].map(|map| values.iter().map(|&it| map(it.into())).sum::<f64>());
    assert!((f64::from(expected) - exact).abs() <= size * 1e-7);
    Ok(())
}

/// Segments of each mean length get a kernel of their own.
pub(crate) fn segments(t: &Target, means: &[usize]) -> Result<()> {
    for &mean in means {
        let (mut random, len) = (fastrand::Rng::with_seed(7), 20_000);
        let mut offsets = Vec::from_iter((0..=len / mean).map(|_| random.u32(..=len as u32)));
        offsets.sort_unstable();
        let (lines, numbers, count) = (Line::any(len), i64::any(len), offsets.len() - 1);
        let (on_device, composed, sums) = (t.upload(&offsets)?, t.output(count)?, t.output(count)?);
        t.algo.segmented_reduce(&t.queue, &t.upload(&lines)?, &on_device, &composed, Line::THEN)?;
        t.algo.segmented_reduce(&t.queue, &t.upload(&numbers)?, &on_device, &sums, Op::Sum)?;
        let ranges = offsets.windows(2).map(|it| it[0] as usize..it[1] as usize);
        let compose = |range: std::ops::Range<usize>| {
            lines[range].iter().copied().fold(Line::IDENTITY, Line::then)
        };
        t.expect(&composed, &Vec::from_iter(ranges.clone().map(compose)));
        t.expect(
            &sums,
            &Vec::from_iter(ranges.map(|range| sum_of(numbers[range].iter().copied()))),
        );
    }
    Ok(())
}

pub(crate) fn by_key<K: Sample, T: Sample>(t: &Target) -> Result<()> {
    for len in t.lengths() {
        let (keys, values) = (K::runs(len), T::summable(len));
        let (run_keys, run_totals, count) = (t.output(len)?, t.output(len)?, t.output::<u32>(1)?);
        let (given_keys, given_values) = (t.upload(&keys)?, t.upload(&values)?);
        t.algo.reduce_by_key(
            &t.queue,
            &given_keys,
            &given_values,
            &run_keys,
            &run_totals,
            &count,
            Op::Sum,
        )?;
        let pairs = Vec::from_iter(keys.into_iter().zip(values));
        let runs = pairs.chunk_by(|a, b| a.0 == b.0);
        let (keys, totals): (Vec<K>, Vec<T>) =
            runs.map(|run| (run[0].0, sum_of(run.iter().map(|it| it.1)))).unzip();
        t.expect(&run_keys, &keys);
        t.expect(&run_totals, &totals);
        t.expect(&count, &[keys.len() as u32]);
    }
    Ok(())
}

#[test]
fn float_sums_have_one_order() {
    on_each(|t| t.lengths().into_iter().try_for_each(|len| float_bits(t, len)));
}

#[test]
fn dot_products_wrap() {
    on_each(dots::<i16>);
}

#[test]
fn extremes_pass_over_nans() {
    on_each(|t| extremes::<f32>(t).and_then(|()| places_of_extremes::<f32>(t)));
}

#[test]
fn runs_of_keys_are_summed() {
    on_each(by_key::<f32, i32>);
}

#[test]
fn segments_are_reduced_and_wrong_offsets_are_told() {
    on_each(|t| {
        segments(t, &[20])?;
        let (numbers, sums) = (t.upload(&[1i64; 40])?, t.output(2)?);
        for (offsets, expected) in [([0, 10, u32::MAX], [10, 30]), ([30, 20, 25], [0, 5])] {
            let done =
                t.algo.segmented_reduce(&t.queue, &numbers, &t.upload(&offsets)?, &sums, Op::Sum);
            assert_refused(
                done.and_then(|()| t.queue.finish()),
                ErrorKind::OutOfBounds,
                "check_offsets",
            );
            if !t.algo.device().is_checking() {
                t.expect(&sums, &expected);
            }
        }
        Ok(())
    });
}
