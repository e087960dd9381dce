use std::fmt::Debug;

use polykern::{ErrorKind, Pod, Result};
use polykern_algo::Expr;

use crate::harness::{Sample, Target, assert_refused, on_each, random_bits};
use crate::scans::uneven;

pub(crate) fn maps(t: &Target) -> Result<()> {
    for len in t.lengths() {
        let (x, y) = (uneven(len), i16::any(len));
        let (on_device, scale) = (t.upload(&x)?, t.upload(&[0.3f32])?);
        let terms =
            Expr::new("scale * x + y - i / step").scalar("scale", &scale).value("step", 3u8);
        t.algo.map(&t.queue, terms.each("x", &on_device).each("y", &t.upload(&y)?), &on_device)?;
        let expected = (0..len).map(|i| 0.3 * x[i] + f32::from(y[i]) - (i / 3) as f32);
        t.expect(&on_device, &Vec::from_iter(expected));
    }
    Ok(())
}

pub(crate) fn permutations<T: Pod + Debug>(t: &Target) -> Result<()> {
    for len in t.lengths() {
        let (values, mut indices) = (random_bits::<T>(len, 11), Vec::from_iter(0..len as u32));
        fastrand::Rng::with_seed(12).shuffle(&mut indices);
        let (given, gathered, scattered) = (t.upload(&indices)?, t.output(len)?, t.output(len)?);
        t.algo.gather(&t.queue, &t.upload(&values)?, &given, &gathered)?;
        t.algo.scatter(&t.queue, &gathered, &given, &scattered)?;
        t.expect(&gathered, &Vec::from_iter(indices.iter().map(|&it| values[it as usize])));
        t.expect(&scattered, &values);
    }
    Ok(())
}

pub(crate) fn lower_bounds<T: Sample>(t: &Target) -> Result<()> {
    for mut sorted in t.lengths().into_iter().map(T::any) {
        let queries = [T::any(501), sorted.iter().copied().take(100).collect()].concat();
        sorted.sort_by(T::order);
        let places = t.output::<u32>(queries.len())?;
        t.algo.lower_bound(&t.queue, &t.upload(&sorted)?, &t.upload(&queries)?, &places)?;
        let place = |query| sorted.partition_point(|it| it.order(query).is_lt()) as u32;
        t.expect(&places, &Vec::from_iter(queries.iter().map(place)));
    }
    Ok(())
}

#[test]
fn a_map_rounds_as_rust_does() {
    on_each(maps);
}

#[test]
fn lower_bounds_are_partition_points() {
    on_each(lower_bounds::<f32>);
}

#[test]
fn indices_permute_and_stay_in_bounds() {
    on_each(|t| {
        permutations::<[u32; 3]>(t)?;
        let (source, indices) = (t.upload(&[[7u32; 3]; 3])?, t.upload(&[2u32, 3, 0])?);
        let (gathered, scattered) = (t.output(3)?, t.output(3)?);
        let done =
            t.algo.gather(&t.queue, &source, &indices, &gathered).and_then(|()| t.queue.finish());
        assert_refused(
            done,
            ErrorKind::OutOfBounds,
            "read `source[3]`, but `source` has 3 elements",
        );
        t.expect(&gathered, &[[7; 3], [0; 3], [7; 3]]);

        t.queue.fill(&scattered, [1; 3])?;
        let done =
            t.algo.scatter(&t.queue, &source, &indices, &scattered).and_then(|()| t.queue.finish());
        assert_refused(done, ErrorKind::OutOfBounds, "`target[3]`, but `target` has 3 elements");
        t.expect(&scattered, &[[7; 3], [1; 3], [7; 3]]);
        Ok(())
    });
}
