//! The memory pool, and running out of memory. Each case has a device of its own.

use polykern::{Capability, ErrorKind};

use crate::check::{Check, ensure, equal, equal_items, refused};
use crate::{Case, Fixture};

const MIB: usize = 1 << 20;

pub(super) fn cases() -> Vec<Case> {
    vec![
        Case::new("pool/reuse", reuse),
        Case::new("pool/trim-and-limit", trim_and_limit),
        Case::new("pool/views-hold-memory", views_hold_memory),
        Case::new("pool/reuse-across-queues", reuse_across_queues),
        Case::new("pool/too-large", too_large),
    ]
}

fn reuse(t: &Fixture) -> Check {
    let t = t.separate()?;
    let whole = MIB - t.guard_bytes();
    drop(t.queue.filled(whole, 0xff_u8)?);
    let len = if t.info().has(Capability::BoundsChecks) { whole } else { whole - 1 };
    let again = t.queue.zeros::<u8>(len)?;
    let stats = t.device.pool_stats();
    equal((stats.hits, stats.misses, stats.used_bytes, stats.cached_bytes), (1, 1, MIB, 0))?;
    ensure(t.queue.download(&again)? == vec![0; len], "reused memory shows its old content")
}

fn trim_and_limit(t: &Fixture) -> Check {
    let t = t.separate()?;
    let three = || {
        (0..3).map(|_| t.queue.zeros::<u8>(MIB - t.guard_bytes())).collect::<Result<Vec<_>, _>>()
    };
    drop(three()?);
    let stats = t.device.pool_stats();
    equal((stats.used_bytes, stats.peak_used_bytes, stats.cached_bytes), (0, 3 * MIB, 3 * MIB))?;
    t.device.set_pool_limit(2 * MIB);
    equal(t.device.pool_stats().cached_bytes, 2 * MIB)?;
    drop(three()?);
    equal(t.device.pool_stats().cached_bytes, 2 * MIB)?;
    t.device.trim_pool();
    equal(t.device.pool_stats().cached_bytes, 0)
}

fn views_hold_memory(t: &Fixture) -> Check {
    let t = t.separate()?;
    let view = t.queue.upload(&[1u32, 2, 3])?.view(1..)?;
    let _same_size = t.queue.zeros::<u32>(3)?;
    equal(t.queue.download(&view)?, [2, 3])
}

/// Dropped buffers that one queue has yet to read go to another queue, which overwrites them.
fn reuse_across_queues(t: &Fixture) -> Check {
    const COUNT: usize = 8;
    const LEN: usize = 1024;
    let t = t.separate()?;
    let (reader, writer) = (t.device.new_queue()?, t.device.new_queue()?);
    let copies = reader.zeros::<u32>(COUNT * LEN)?;
    let sources = (0..COUNT).map(|_| reader.filled(LEN, 1u32)).collect::<Result<Vec<_>, _>>()?;
    reader.finish()?;

    let _stall = t.stall(&reader)?;
    for (index, source) in sources.into_iter().enumerate() {
        reader.copy(&source, &copies.view(index * LEN..(index + 1) * LEN)?)?;
    }
    let hits = t.device.pool_stats().hits;
    let _reused = (0..COUNT).map(|_| writer.filled(LEN, 2u32)).collect::<Result<Vec<_>, _>>()?;
    writer.finish()?;
    ensure(t.device.pool_stats().hits > hits, "the pool reused nothing")?;
    equal_items(&reader.download(&copies)?, vec![1; COUNT * LEN])
}

fn too_large(t: &Fixture) -> Check {
    let (most, full) = (t.info().max_allocation, ErrorKind::OutOfMemory);
    let size = usize::try_from(most + 1).unwrap_or(usize::MAX);
    refused(t.queue.zeros::<u8>(size), full, &[&size.to_string(), &most.to_string()])?;
    refused(t.queue.zeros::<u64>(usize::MAX / 4), full, &["address space"])?;
    refused(t.device.host_buffer::<u64>(usize::MAX / 4), full, &["address space"])?;
    equal(t.queue.download(&t.queue.filled(2, 7u8)?)?, [7; 2])
}
