//! Transfers of every size, and through page-locked memory.
//!
//! The large ones have a device of their own: memory left in the pool slows a race detector down.

use polykern::ErrorKind;

use crate::check::{Check, ensure, equal, equal_items, refused};
use crate::{Case, Fixture};

pub(super) fn cases() -> Vec<Case> {
    vec![
        Case::new("transfers/sizes", sizes),
        Case::new("transfers/many-small", many_small),
        Case::new("transfers/source-is-free-at-once", source_is_free_at_once),
        Case::new("transfers/pinned", pinned),
        Case::new("transfers/pinned-is-out-of-reach", pinned_is_out_of_reach),
        Case::new("transfers/pinned-dropped-in-flight", pinned_dropped_in_flight),
    ]
}

/// Bytes whose period divides no chunk's size.
fn pattern(len: usize) -> Vec<u8> {
    let mut bytes =
        Vec::from_iter((0..1021u32).map(|i| (i * i % 251) as u8)).repeat(len / 1021 + 1);
    bytes.truncate(len);
    bytes
}

/// Around each size at which a transfer takes another way, and at an odd offset.
fn sizes(t: &Fixture) -> Check {
    let t = t.separate()?;
    let behind_a_fill =
        [1, 4095, 256 << 10, (256 << 10) + 1, (2 << 20) - 1, 2 << 20, (21 << 20) + 5];
    let on_an_idle_queue = [64 << 10, (64 << 10) + 1];
    for len in behind_a_fill.into_iter().chain(on_an_idle_queue) {
        let (bytes, buffer) = (pattern(len), t.queue.filled(len + 6, 0xff_u8)?);
        if on_an_idle_queue.contains(&len) {
            t.queue.finish()?;
        }
        let inner = buffer.view(3..len + 3)?;
        t.queue.write(&inner, &bytes)?;
        ensure(t.queue.download(&inner)? == bytes, format_args!("{len} bytes came back changed"))?;
        let padded = [&[0xff; 3], &bytes[..], &[0xff; 3]].concat();
        ensure(t.queue.download(&buffer)? == padded, format_args!("{len} bytes were misplaced"))?;
    }
    Ok(())
}

/// More than the staging memory holds, behind a kernel that keeps all of it in use.
fn many_small(t: &Fixture) -> Check {
    const PIECE: usize = 100_000;
    let t = t.separate()?;
    let (queue, bytes) = (t.device.new_queue()?, pattern(50 * PIECE));
    let buffer = queue.zeros::<u8>(bytes.len())?;
    let _stall = t.stall(&queue)?;
    for (start, piece) in (0..).step_by(PIECE).zip(bytes.chunks(PIECE)) {
        queue.write(&buffer.view(start..start + PIECE)?, piece)?;
    }
    ensure(queue.download(&buffer)? == bytes, "a piece was overwritten before it was sent")
}

fn source_is_free_at_once(t: &Fixture) -> Check {
    let t = t.separate()?;
    let queue = t.device.new_queue()?;
    for len in [100, 3 << 20] {
        let (mut bytes, _stall) = (pattern(len), t.stall(&queue)?);
        let buffer = queue.upload(&bytes)?;
        bytes.fill(0);
        ensure(
            queue.download(&buffer)? == pattern(len),
            format_args!("{len} bytes were sent late"),
        )?;
    }
    Ok(())
}

fn pinned(t: &Fixture) -> Check {
    let (mut host, buffer) = (t.device.host_buffer::<u32>(1000)?, t.queue.zeros::<u32>(1001)?);
    equal_items(host.slice()?, [0; 1000])?;
    host.slice_mut()?.copy_from_slice(&Vec::from_iter(1..=1000));
    t.queue.write_async(&buffer.view(1..)?, &host)?;
    t.add(&t.queue, &buffer, 5)?;
    let arrived = t.queue.read_async(&buffer.view(..1000)?, &mut host)?;
    arrived.wait()?;
    ensure(arrived.is_complete()?, "an event is not complete after a wait for it")?;
    equal_items(host.slice()?, 5..1005)?;
    refused(t.queue.write_async(&buffer, &host), ErrorKind::Invalid, &["1001", "1000"])
}

fn pinned_is_out_of_reach(t: &Fixture) -> Check {
    let (queue, mut host) = (t.device.new_queue()?, t.device.host_buffer::<u32>(4)?);
    let buffer = queue.filled(4, 1u32)?;
    let _stall = t.stall(&queue)?;
    queue.read_async(&buffer, &mut host)?;
    equal(host.slice()?, [1; 4])?;

    host.slice_mut()?.fill(2);
    let _stall = t.stall(&queue)?;
    queue.write_async(&buffer, &host)?;
    host.slice_mut()?.fill(3);
    equal(queue.download(&buffer)?, [2; 4])
}

fn pinned_dropped_in_flight(t: &Fixture) -> Check {
    let queue = t.device.new_queue()?;
    let (buffer, mut host) = (queue.zeros::<u32>(1 << 16)?, t.device.host_buffer::<u32>(1 << 16)?);
    host.slice_mut()?.fill(6);
    let _stall = t.stall(&queue)?;
    queue.write_async(&buffer, &host)?;
    drop(host);
    let _reused = t.device.host_buffer::<u32>(1 << 16)?;
    equal_items(&queue.download(&buffer)?, vec![6; 1 << 16])
}
