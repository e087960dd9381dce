use std::fmt::Debug;

use polykern::{Pod, Result};
use polykern_algo::Order;

use crate::harness::{Sample, Target, on_each, random_bits};

/// Any keys, then few-valued, all-equal, sorted and reversed ones.
fn kinds_of_keys<K: Sample>(len: usize) -> [Vec<K>; 5] {
    let (any, mut sorted) = (K::any(len), K::any(len));
    sorted.sort_by(K::order);
    let few = random_bits::<u8>(len, 3)
        .iter()
        .map(|&it| K::EDGES[usize::from(it) % K::EDGES.len()])
        .collect();
    [any, few, vec![K::EDGES[1]; len], sorted.iter().rev().copied().collect(), sorted]
}

fn inputs<K: Sample>(t: &Target) -> impl Iterator<Item = Vec<K>> {
    let lengths = t.lengths();
    let longest = kinds_of_keys(lengths[lengths.len() - 1]);
    lengths.into_iter().map(K::any).chain(longest)
}

pub(crate) fn sort_keys<K: Sample>(t: &Target, mut keys: Vec<K>) -> Result<()> {
    let (up, down) = (t.upload(&keys)?, t.upload(&keys)?);
    t.algo.sort(&t.queue, &up)?;
    t.algo.sort_with(&t.queue, &down, Order::descending())?;
    keys.sort_by(K::order);
    t.expect(&up, &keys);
    keys.reverse();
    t.expect(&down, &keys);
    Ok(())
}

pub(crate) fn keys<K: Sample>(t: &Target) -> Result<()> {
    inputs::<K>(t).try_for_each(|keys| sort_keys(t, keys))
}

pub(crate) fn sort_pairs<K: Sample, V: Pod + Debug>(
    t: &Target,
    keys: &[K],
    is_descending: bool,
) -> Result<()> {
    let values = random_bits::<V>(keys.len(), 4);
    let (on_device, moved) = (t.upload(keys)?, t.upload(&values)?);
    let order = if is_descending { Order::descending() } else { Order::ascending() };
    t.algo.sort_by_key_with(&t.queue, &on_device, &moved, order)?;
    let mut pairs = Vec::from_iter(keys.iter().copied().zip(values));
    pairs.sort_by(|a, b| if is_descending { b.0.order(&a.0) } else { a.0.order(&b.0) });
    let (keys, values): (Vec<K>, Vec<V>) = pairs.into_iter().unzip();
    t.expect(&on_device, &keys);
    t.expect(&moved, &values);
    Ok(())
}

pub(crate) fn pairs<K: Sample, V: Pod + Debug>(t: &Target) -> Result<()> {
    inputs::<K>(t)
        .zip([false, true].into_iter().cycle())
        .try_for_each(|(keys, down)| sort_pairs::<K, V>(t, &keys, down))
}

pub(crate) fn bit_ranges(t: &Target) -> Result<()> {
    let lengths = t.lengths();
    for len in [1000, lengths[lengths.len() - 1]] {
        for bits in [0..0, 3..4, 5..19, 8..32, 29..32] {
            let mut keys = u32::any(len);
            let on_device = t.upload(&keys)?;
            t.algo.sort_with(&t.queue, &on_device, Order::descending().bits(bits.clone()))?;
            keys.sort_by_key(|&key| !((u64::from(key) % (1 << bits.end)) >> bits.start));
            t.expect(&on_device, &keys);
        }
    }
    Ok(())
}

pub(crate) fn argsort(t: &Target) -> Result<()> {
    for keys in t.lengths().into_iter().map(f32::any) {
        let (on_device, indices) = (t.upload(&keys)?, t.output::<u32>(keys.len())?);
        t.algo.argsort(&t.queue, &on_device, &indices)?;
        let mut expected = Vec::from_iter(0..keys.len() as u32);
        expected.sort_by(|&a, &b| keys[a as usize].total_cmp(&keys[b as usize]));
        t.expect(&indices, &expected);
        t.expect(&on_device, &keys);
    }
    Ok(())
}

#[test]
fn keys_sort_both_ways_and_by_some_bits() {
    on_each(|t| keys::<u32>(t).and_then(|()| bit_ranges(t)));
}

#[test]
fn floats_sort_stably_as_total_cmp_does() {
    on_each(|t| pairs::<f32, u32>(t).and_then(|()| argsort(t)));
}
