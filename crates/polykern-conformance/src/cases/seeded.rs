//! Random signatures, grids and programs, against a model on the host. Every run draws the same.

use std::ops::Range;

use fastrand::Rng;
use polykern::{Argument, Buffer, Bytes, Grid, Named, Source};

use super::groups::visit;
use crate::check::{Check, ensure, equal, equal_items};
use crate::{Case, Fixture};

pub(super) fn cases() -> Vec<Case> {
    vec![
        Case::new("seeded/argument-packing", argument_packing),
        Case::new("seeded/grids", grids),
        Case::new("seeded/views-queues-and-pool", views_queues_and_pool),
    ]
}

const STRUCTS: &str = "
    typedef struct { uchar bytes[3]; } Three;
    typedef struct { uint words[5]; } Twenty;
    typedef struct __attribute__((aligned(32))) { ulong words[4]; } Aligned;
    #define PUT(value) for (uint i = 0; i < sizeof(value); i++) *out++ = ((const uchar*)&value)[i];
";

/// Each type with its size.
const TYPES: [(&str, usize); 10] = [
    ("uchar", 1),
    ("short", 2),
    ("uint", 4),
    ("long", 8),
    ("uchar4", 4),
    ("int2", 8),
    ("uint4", 16),
    ("Three", 3),
    ("Twenty", 20),
    ("Aligned", 32),
];

/// Kernels that write out the bytes of their arguments, which are given by name in any order.
fn argument_packing(t: &Fixture) -> Check {
    let rng = &mut Rng::with_seed(1);
    let mut signature =
        || Vec::from_iter((0..rng.usize(4..16)).map(|_| TYPES[rng.usize(..TYPES.len())]));
    let signatures: [_; 8] = std::array::from_fn(|_| signature());
    let mut text = STRUCTS.to_owned();
    for (index, types) in signatures.iter().enumerate() {
        let pieces = types
            .iter()
            .enumerate()
            .map(|(i, (name, _))| (format!(", {name} p{i}"), format!("PUT(p{i})")));
        let (parameters, body): (String, String) = pieces.unzip();
        text += &format!("KERNEL void echo{index}(GLOBAL uchar* out{parameters}) {{ {body} }}\n");
    }
    let module = t.device.compile(&Source::portable("echo.pk", text))?;

    for (index, types) in signatures.iter().enumerate().cycle().take(4 * signatures.len()) {
        let values = Vec::from_iter(
            types.iter().map(|&(_, size)| Vec::from_iter((0..size).map(|_| rng.u8(..)))),
        );
        let names = Vec::from_iter((0..types.len()).map(|i| format!("p{i}")));
        let mut named = Vec::from_iter(
            names.iter().zip(&values).map(|(name, value)| Named::new(name, Bytes(value))),
        );
        rng.shuffle(&mut named);
        let out = t.queue.zeros::<u8>(values.concat().len())?;
        let mut args: Vec<&dyn Argument> = vec![&out];
        args.extend(named.iter().map(|named| named as &dyn Argument));

        let kernel = module.kernel(&format!("echo{index}"))?;
        t.launch(&kernel, Grid::exact(1), &args)?;
        let arrived = t.queue.download(&out)? == values.concat();
        ensure(arrived, format_args!("{} got other bytes than were sent", kernel.info()))?;
    }
    Ok(())
}

fn grids(t: &Fixture) -> Check {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..6 {
        let extent = [rng.usize(1..70), rng.usize(1..12), rng.usize(1..5)];
        visit(t, Grid::cover(extent), extent)?;
        equal(visit(t, Grid::exact(extent), extent)?[0], extent)?;
    }
    Ok(())
}

/// A buffer, and what it must hold once the work so far has run.
struct Modelled {
    buffer: Buffer<u32>,
    model: Vec<u32>,
}

/// Commands on random views and queues give what they would give one after the other.
fn views_queues_and_pool(t: &Fixture) -> Check {
    let (t, rng) = (t.separate()?, &mut Rng::with_seed(3));
    t.device.set_pool_limit(16 << 10);
    let queues = [t.queue.clone(), t.device.new_queue()?, t.device.new_queue()?];
    let alignment = t.info().view_alignment.div_ceil(4);
    let mut live: Vec<Modelled> = Vec::new();

    for _ in 0..1500 {
        let (queue, value) = (&queues[rng.usize(..queues.len())], rng.u32(..1000));
        if live.len() < 6 {
            let len = rng.usize(..700);
            live.push(Modelled { buffer: queue.filled(len, value)?, model: vec![value; len] });
            continue;
        }
        rng.shuffle(&mut live);
        let [target, source, ..] = &mut live[..] else { continue };
        let mut range = any_range(rng, target.model.len());
        match rng.u8(..6) {
            0 => {
                queue.fill(&target.buffer.view(range.clone())?, value)?;
                target.model[range].fill(value);
            }
            1 => {
                target.model[range.clone()].fill_with(|| rng.u32(..1000));
                queue.write(&target.buffer.view(range.clone())?, &target.model[range])?;
            }
            2 => {
                let mut from = any_range(rng, source.model.len());
                let len = from.len().min(range.len());
                (from.end, range.end) = (from.start + len, range.start + len);
                queue.copy(
                    &source.buffer.view(from.clone())?,
                    &target.buffer.view(range.clone())?,
                )?;
                target.model[range].copy_from_slice(&source.model[from]);
            }
            3 => {
                range.start -= range.start % alignment;
                t.add(queue, &target.buffer.view(range.clone())?, value)?;
                target.model[range].iter_mut().for_each(|element| *element += value);
            }
            4 => {
                let seen = queue.download(&target.buffer.view(range.clone())?)?;
                equal_items(&seen, target.model[range].iter().copied())?;
            }
            _ => live.truncate(rng.usize(3..6)),
        }
        let stats = t.device.pool_stats();
        let needed: usize = live.iter().map(|it| it.buffer.size_in_bytes() + t.guard_bytes()).sum();
        let adds_up = (needed..=needed + (512 + t.guard_bytes() / 8) * live.len())
            .contains(&stats.used_bytes);
        ensure(
            adds_up && stats.cached_bytes <= 16 << 10,
            format_args!("{stats:?} for {needed} bytes"),
        )?;
    }
    for Modelled { buffer, model } in live {
        equal_items(&t.queue.download(&buffer)?, model)?;
    }
    equal(t.device.pool_stats().used_bytes, 0)
}

fn any_range(rng: &mut Rng, len: usize) -> Range<usize> {
    let start = rng.usize(..=len);
    start..rng.usize(start..=len)
}
