//! Reduce, scan and broadcast over groups, and shuffles and votes in sub-groups.

use fastrand::Rng;
use polykern::{Capability, Grid, Language, Local, Untyped, args};

use super::number::{FLOAT, Kind, Number, WORDS};
use super::{LANES, TOGETHER};
use crate::check::{Check, Stop, ensure, equal_items};
use crate::{Case, Fixture};

const GROUPS: usize = 3;
/// Two sub-groups of 32 and a part of one.
const ODD_SHAPE: [usize; 3] = [7, 5, 2];
/// Only floats take these too, as PoCL compiles a kernel again for each.
const OTHER_SHAPES: [[usize; 3]; 2] = [[1, 1, 1], [256, 1, 1]];

type Combine = fn(Kind, Number, Number) -> Number;

/// What the work item at an index must get, given its group's values and its sub-group's size.
type Expect = Box<dyn Fn(Kind, &[Number], usize, usize) -> Option<Number> + Send + Sync>;

/// In the order of the kernel's results.
fn functions() -> Vec<(String, Expect)> {
    let operations: [(&str, Combine, f64); 3] = [
        ("add", Kind::add, 0.0),
        ("min", Kind::min, f64::INFINITY),
        ("max", Kind::max, -f64::INFINITY),
    ];
    let mut functions: Vec<(String, Expect)> = Vec::new();
    for (name, combine, identity) in operations {
        let prefixes: [(&str, fn(usize, usize) -> usize); 3] = [
            ("reduce", |_, size| size),
            ("scan_inclusive", |i, _| i + 1),
            ("scan_exclusive", |i, _| i),
        ];
        for (family, prefix) in prefixes {
            let expect = move |kind: Kind, group: &[Number], i, _| {
                let total = tree(kind, &group[..prefix(i, group.len())], combine);
                Some(total.unwrap_or_else(|| nearest(kind, identity)))
            };
            functions.push((format!("work_group_{family}_{name}"), Box::new(expect)));
        }
    }
    // Each picks another work item's value. A lane beyond a partial sub-group gives anything.
    let picks: [(&str, fn(usize, usize, usize) -> usize); 5] = [
        ("work_group_broadcast", |_, size, _| size * 2 / 3),
        ("sub_group_shuffle", |i, _, width| i / width * width + (i + 3) % width),
        ("sub_group_shuffle_xor", |i, _, width| i ^ (width / 2)),
        ("sub_group_shuffle_up", |i, _, width| if i % width >= 3 { i - 3 } else { i }),
        ("sub_group_shuffle_down", |i, _, width| if i % width + 2 < width { i + 2 } else { i }),
    ];
    for (name, pick) in picks {
        let expect =
            move |_, group: &[Number], i, width| group.get(pick(i, group.len(), width)).copied();
        functions.push((name.into(), Box::new(expect)));
    }
    functions
}

/// The total along the tree that the dialect promises: the left part is a power of two.
fn tree(kind: Kind, values: &[Number], combine: Combine) -> Option<Number> {
    if values.len() < 2 {
        return values.first().copied();
    }
    let (left, right) = values.split_at(values.len().next_power_of_two() / 2);
    Some(combine(kind, tree(kind, left, combine)?, tree(kind, right, combine)?))
}

fn nearest(kind: Kind, value: f64) -> Number {
    if kind.is_float() {
        Number::Float(value)
    } else {
        Number::Int(super::integers::saturate(kind, value as i128))
    }
}

pub(super) fn cases() -> Vec<Case> {
    let functions = functions();
    let count = functions.len();
    let case = |(row, (name, expect)): (usize, (String, Expect))| {
        Case::new(format!("dialect/{name}"), move |t| {
            let kinds = WORDS.into_iter().filter(|kind| kind.runs_on(t.info()));
            let mut runs =
                kinds.map(|kind| (kind, ODD_SHAPE)).chain(OTHER_SHAPES.map(|shape| (FLOAT, shape)));
            runs.try_for_each(|(kind, shape)| gather(t, kind, shape, [row, count], &expect))
        })
    };
    let votes = [
        Case::new("dialect/sub-groups-are-real", shuffles_span_the_devices_sub_groups),
        Case::new("dialect/sub_group_ballot", |t| vote(t, 1, |_, other| other & 2 != 0)),
        Case::new("dialect/sub_group_match", |t| {
            vote(t, 2, |own, other| own % 4 == other % 4)?;
            vote(t, 3, |own, other| own == other)?;
            vote(t, 4, |own, other| own % 4 == other % 4)
        }),
    ];
    functions.into_iter().enumerate().map(case).chain(votes).collect()
}

fn shuffles_span_the_devices_sub_groups(t: &Fixture) -> Check {
    let has_any = t.info().language == Language::Cuda
        || [Capability::InlinePtx, Capability::SubGroups, Capability::MachineCode]
            .into_iter()
            .any(|it| t.info().has(it));
    let last = t.info().subgroup_size.filter(|_| has_any).unwrap_or(1) as u32 - 1;
    let results = t.queue.zeros::<u64>(5 * 128)?;
    t.launch(&t.kernel(&LANES, "pass_round")?, Grid::groups(2, 64), args![&results])?;
    let sources = (0..128u32).flat_map(|i| {
        [i | last, i ^ last, i.saturating_sub(1).max(i & !last), (i + 1).min(i | last), i & !last]
    });
    equal_items(&t.queue.download(&results)?, sources.map(|i| u64::from(i) << 32 | u64::from(!i)))
}

/// Each work item must get the lanes whose values `count` for its own.
fn vote(t: &Fixture, column: usize, counts: fn(u32, u32) -> bool) -> Check {
    // The last sub-group of each is partial.
    const SIZE: usize = 70;
    let mut random = Rng::with_seed(5);
    let values = Vec::from_iter((0..GROUPS * SIZE).map(|_| random.u32(..) & 0x8000_0007));
    let (x, results) = (t.queue.upload(&values)?, t.queue.zeros::<u32>(5 * values.len())?);
    t.launch(&t.kernel(&LANES, "vote")?, Grid::groups(GROUPS, SIZE), args![&results, &x])?;

    let results = t.queue.download(&results)?;
    let sub_groups = values.chunks(SIZE).flat_map(|group| group.chunks(results[0] as usize));
    let expected = sub_groups.flat_map(|lanes| {
        let mask = |own| lanes.iter().rfold(0, |mask, &it| mask << 1 | u32::from(counts(own, it)));
        lanes.iter().map(move |&own| mask(own))
    });
    equal_items(&Vec::from_iter(results.chunks(5).map(|row| row[column])), expected)
}

fn gather(
    t: &Fixture,
    kind: Kind,
    shape: [usize; 3],
    [row, rows]: [usize; 2],
    expect: &Expect,
) -> Check {
    let size: usize = shape.iter().product();
    let mut random = Rng::with_seed(3);
    // No sum of these overflows, and a float's depends on its order.
    let least = if let Kind::Unsigned(_) = kind { 0.0 } else { -1.0 };
    let scale = f64::from(kind.bits() - 10).exp2();
    let values: Vec<_> =
        (0..GROUPS * size).map(|_| kind.within(least * scale..scale, &mut random)).collect();

    let (x, results) =
        (kind.upload(&t.queue, &values)?, kind.blank(&t.queue, rows * values.len())?);
    let width = t.queue.zeros::<u32>(1)?;
    let scratch = Untyped(Local::<u8>::new(size * kind.size()));
    let kernel = t.kernel(&TOGETHER, &format!("gather_{kind}"))?;
    t.launch(
        &kernel,
        Grid::groups([GROUPS, 1, 1], shape),
        args![Untyped(&results), &width, Untyped(&x), scratch],
    )?;

    let width = t.queue.download(&width)?[0] as usize;
    ensure(width.is_power_of_two(), format_args!("SUB_GROUP_SIZE is {width}"))?;
    let results = kind.download(&t.queue, &results)?;
    for (item, &found) in results.iter().skip(row).step_by(rows).enumerate() {
        let expected = expect(kind, &values[item / size * size..][..size], item % size, width);
        if expected.is_some_and(|expected| expected != found) {
            let place = format!("{kind}, groups of {shape:?}, item {item}");
            return Err(Stop::fail(format!("{place}: expected {expected:?}, got {found:?}")));
        }
    }
    Ok(())
}
