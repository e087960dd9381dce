//! Where work items are, how they wait for each other, and the keywords.

use polykern::{Grid, Language, Local, args};

use super::TOGETHER;
use crate::check::{Check, equal, equal_items};
use crate::{Case, Fixture};

const GROUPS: [usize; 3] = [2, 3, 4];
const SHAPE: [usize; 3] = [5, 3, 2];

/// Each function's value along a side, from the global id. In the order of the kernel's results.
const INDICES: &[(&str, fn([usize; 3], usize) -> usize)] = &[
    ("get_global_id", |id, side| id[side]),
    ("get_global_id64", |id, side| id[side]),
    ("get_global_size", |_, side| GROUPS[side] * SHAPE[side]),
    ("get_global_size64", |_, side| GROUPS[side] * SHAPE[side]),
    ("get_local_id", |id, side| id[side] % SHAPE[side]),
    ("get_local_size", |_, side| SHAPE[side]),
    ("get_group_id", |id, side| id[side] / SHAPE[side]),
    ("get_num_groups", |_, side| GROUPS[side]),
    ("get_local_linear_id", |[x, y, z], _| (z % 2 * 3 + y % 3) * 5 + x % 5),
    ("get_local_linear_size", |_, _| 30),
];

pub(super) fn cases() -> Vec<Case> {
    let indices = INDICES.iter().enumerate().map(|(row, &(name, expect))| {
        Case::new(format!("dialect/{name}"), move |t| index(t, row, expect))
    });
    let others = [
        Case::new("dialect/trap-barrier", barrier_orders_global_memory),
        Case::new("dialect/mem_fence", fences_publish_to_other_groups),
        Case::new("dialect/acquire-release", a_flag_comes_after_its_data),
        Case::new("dialect/wrapping", integers_wrap),
        Case::new("dialect/address-spaces", address_spaces),
        Case::new("dialect/features", features),
    ];
    indices.chain(others).collect()
}

fn index(t: &Fixture, row: usize, expect: fn([usize; 3], usize) -> usize) -> Check {
    let [width, height, depth] = [0, 1, 2].map(|side| GROUPS[side] * SHAPE[side]);
    let (items, rows) = (width * height * depth, INDICES.len());
    let results = t.queue.zeros::<u64>(items * 3 * rows)?;
    t.launch(&t.kernel(&TOGETHER, "indices")?, Grid::groups(GROUPS, SHAPE), args![&results])?;

    let found: Vec<_> = t.queue.download(&results)?.into_iter().skip(row).step_by(rows).collect();
    let ids = (0..items).map(|i| [i % width, i / width % height, i / width / height]);
    equal_items(&found, ids.flat_map(|id| [0, 1, 2].map(|side| expect(id, side) as u64)))
}

fn barrier_orders_global_memory(t: &Fixture) -> Check {
    let values = t.queue.upload(&Vec::from_iter(0..512u32))?;
    t.launch(&t.kernel(&TOGETHER, "reverse_in_place")?, Grid::groups(4, 128), args![&values])?;
    equal_items(&t.queue.download(&values)?, (0..512).map(|i| (i ^ 127) + 1))
}

fn fences_publish_to_other_groups(t: &Fixture) -> Check {
    let (parts, state) = (t.queue.zeros::<u32>(500)?, t.queue.zeros::<u32>(2)?);
    t.launch(
        &t.kernel(&TOGETHER, "last_group_sums")?,
        Grid::groups(500, 1),
        args![&parts, &state],
    )?;
    equal(t.queue.download(&state)?, [500, (1..=500).sum()])
}

fn a_flag_comes_after_its_data(t: &Fixture) -> Check {
    let [parts, flags, stale] = [100, 100, 1].map(|len| t.queue.zeros::<u32>(len));
    let (flags, stale) = (flags?, stale?);
    let kernel = t.kernel(&TOGETHER, "hand_on")?;
    t.launch(&kernel, Grid::groups(100, 1), args![&parts?, &flags, &stale])?;
    equal_items(&t.queue.download(&flags)?, (0..100u32).map(|group| !group))?;
    equal(t.queue.download(&stale)?, [0])
}

fn integers_wrap(t: &Fixture) -> Check {
    let pairs = [[7, -2], [7, 0], [i32::MIN, -1], [i32::MAX, i32::MAX]];
    let (x, results) = (t.queue.upload(&pairs)?, t.queue.zeros::<[i32; 8]>(pairs.len())?);
    t.launch(&t.kernel(&TOGETHER, "wrap_pairs")?, Grid::exact(pairs.len()), args![&results, &x])?;
    let expected = pairs.map(|[x, y]| {
        let (quotient, rest) = if y == 0 { (0, x) } else { (x.wrapping_div(y), x.wrapping_rem(y)) };
        let [sum, difference, product] = [x.wrapping_add(y), x.wrapping_sub(y), x.wrapping_mul(y)];
        let grows = i32::from(x < i32::MAX);
        [sum, difference, product, quotient, rest, x.wrapping_neg(), grows, quotient]
    });
    equal_items(&t.queue.download(&results)?, expected)
}

fn address_spaces(t: &Fixture) -> Check {
    let kernel = t.kernel(&TOGETHER, "address_spaces")?;
    equal(kernel.info().required_group_size, Some([8, 4, 1]))?;
    let (results, scale) = (t.queue.zeros::<f32>(32)?, t.queue.upload(&[0.5f32])?);
    let (bytes, vectors) = (Local::<u8>::new(33), Local::<[f32; 4]>::new(32));
    t.launch(&kernel, Grid::groups([1, 1], [8, 4]), args![&results, &scale, bytes, vectors])?;

    let prime = |i: u8| [2.0, 3.0, 5.0, 7.0][usize::from(i % 4)];
    let expected =
        (0..32).rev().map(|i| prime(i) * 0.5 + f32::from(i) * 1000.0 + f32::from(i + 1) * 10.0);
    equal_items(&t.queue.download(&results)?, expected)
}

fn features(t: &Fixture) -> Check {
    use polykern::Capability::{Atomics64, Fp16, Fp64};
    let defined = t.queue.zeros::<u8>(5)?;
    t.launch(&t.kernel(&TOGETHER, "features")?, Grid::groups(1, 1), args![&defined])?;
    let languages =
        [Language::Cuda, Language::OpenCl].map(|language| t.info().language == language);
    let expected = languages.into_iter().chain([Fp16, Fp64, Atomics64].map(|it| t.info().has(it)));
    equal_items(&t.queue.download(&defined)?, expected.map(u8::from))
}
