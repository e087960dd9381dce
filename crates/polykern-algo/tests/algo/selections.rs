use std::fmt::Debug;

use polykern::{Pod, Result};
use polykern_algo::Expr;

use crate::harness::{Line, Sample, Target, on_each, random_bits};

pub(crate) fn select<T: Sample>(t: &Target, len: usize) -> Result<()> {
    let values = T::any(len);
    let input = t.upload(&values)?;
    for limit in [values.get(1).copied().unwrap_or_default(), T::EDGES[0], T::EDGES[1]] {
        let (selected, count) = (t.output(len)?, t.output::<u32>(1)?);
        t.algo.select(
            &t.queue,
            &input,
            Expr::new("a >= limit").value("limit", limit),
            &selected,
            &count,
        )?;
        let expected = Vec::from_iter(values.iter().copied().filter(|&it| it >= limit));
        t.expect(&selected, &expected);
        t.expect(&count, &[expected.len() as u32]);
    }
    Ok(())
}

pub(crate) fn filters<T: Sample>(t: &Target) -> Result<()> {
    t.lengths().into_iter().try_for_each(|len| select::<T>(t, len))
}

pub(crate) fn partitions<T: Pod + Debug>(t: &Target) -> Result<()> {
    for len in t.lengths() {
        let (values, flags) = (random_bits::<T>(len, 8), random_bits::<u8>(len, 9));
        let (selected, rest, count) = (t.output(len)?, t.output(len)?, t.output::<u64>(1)?);
        let keep = Expr::new("flag < 100").each("flag", &t.upload(&flags)?);
        t.algo.partition(&t.queue, &t.upload(&values)?, keep, &selected, &rest, &count)?;
        let part = |side| {
            Vec::from_iter(
                values.iter().zip(&flags).filter(|it| (*it.1 < 100) == side).map(|it| *it.0),
            )
        };
        t.expect(&selected, &part(true));
        t.expect(&rest, &part(false));
        t.expect(&count, &[part(true).len() as u64]);
    }
    Ok(())
}

pub(crate) fn uniques<T: Sample>(t: &Target) -> Result<()> {
    for mut values in t.lengths().into_iter().map(T::runs) {
        let (selected, count) = (t.output(values.len())?, t.output::<u32>(1)?);
        t.algo.unique(&t.queue, &t.upload(&values)?, &selected, &count)?;
        values.dedup();
        t.expect(&selected, &values);
        t.expect(&count, &[values.len() as u32]);
    }
    Ok(())
}

pub(crate) fn rises(t: &Target) -> Result<()> {
    let lines = Line::any(9000);
    let (selected, count) = (t.output(lines.len())?, t.output::<u32>(1)?);
    t.algo.unique_by(&t.queue, &t.upload(&lines)?, "b.at <= a.at", &selected, &count)?;
    let rises = lines.windows(2).filter(|it| it[1].at > it[0].at).map(|it| it[1]);
    t.expect(&selected, &Vec::from_iter([lines[0]].into_iter().chain(rises)));
    Ok(())
}

#[test]
fn select_is_rusts_filter() {
    on_each(filters::<u32>);
}

#[test]
fn large_elements_are_partitioned_by_flags() {
    on_each(partitions::<[u32; 5]>);
}

#[test]
fn unique_is_rusts_dedup() {
    on_each(uniques::<f32>);
}
