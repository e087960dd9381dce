//! Transfers of ordinary memory.
//!
//! A driver stages those through pinned memory on one thread, whose `memcpy` is several times
//! slower than the bus. Here several threads copy, each through two pinned chunks, so that one
//! chunk is on the bus while the other is being copied.

use std::mem::MaybeUninit;

use polykern_core::Command;

use super::Region;
use crate::Result;
use crate::devices::Queue;
use crate::pooling::{Lane, Lanes, Pinned};
use crate::threads::{Mutex, copiers, lock};

/// Below this, a chunk's driver calls cost more than overlap gains.
const SMALLEST_CHUNK: usize = 256 << 10;
/// Waking one more thread pays only for this much copying.
const BYTES_PER_THREAD: usize = 2 << 20;

/// Below this, too few threads have work to beat a driver's own staging.
pub(super) const SHORTEST_WRITE: usize = 3 * BYTES_PER_THREAD;

/// Returns once the bytes are copied out; the last chunks may still be on their way.
pub(super) fn write(queue: &Queue, target: &Region, bytes: &[u8]) -> Result<()> {
    let (threads, chunk_size) = divide(bytes.len());
    let chunks = Mutex::new((0..).step_by(chunk_size).zip(bytes.chunks(chunk_size)));
    in_lanes(queue, threads, |lane| {
        for slot in lane.iter().cycle() {
            slot.usage.wait(true)?;
            let Some((offset, chunk)) = lock(&chunks).next() else { break };
            let host = slot.bytes(0..chunk.len());
            // SAFETY: this thread has the lane to itself, and the slot's transfers have ended.
            // The slot outlives the new one, as it is stamped.
            unsafe {
                host.cast::<u8>().as_ptr().copy_from_nonoverlapping(chunk.as_ptr(), chunk.len());
                queue.start_write(target, offset, host, &slot.usage)?;
            }
        }
        Ok(())
    })
}

pub(super) fn read(queue: &Queue, source: &Region, bytes: &mut [MaybeUninit<u8>]) -> Result<()> {
    let (threads, chunk_size) = divide(bytes.len());
    if bytes.len() <= chunk_size {
        return with_lane(queue, |[slot, _]| read_whole(queue, source, slot, bytes));
    }
    let chunks = Mutex::new((0..).step_by(chunk_size).zip(bytes.chunks_mut(chunk_size)));
    in_lanes(queue, threads, |lane| {
        let mut arriving = None;
        for slot in lane.iter().cycle() {
            let next = lock(&chunks).next();
            if let Some((offset, chunk)) = &next {
                let host = slot.bytes(0..chunk.len());
                // SAFETY: this thread has the lane to itself and has emptied the slot, which
                // outlives the transfer as it is stamped.
                unsafe { queue.start_read(source, *offset, host, Some(&slot.usage)) }?;
            }
            let requested = next.map(|(_, chunk)| (slot, chunk));
            if let Some((slot, chunk)) = std::mem::replace(&mut arriving, requested) {
                slot.usage.wait(false)?;
                let host = slot.bytes(0..chunk.len()).cast::<MaybeUninit<u8>>();
                // SAFETY: the transfer into the slot has ended.
                unsafe { chunk.as_mut_ptr().copy_from_nonoverlapping(host.as_ptr(), chunk.len()) };
            }
            if arriving.is_none() {
                break;
            }
        }
        Ok(())
    })
}

/// Waits for the queue, as an event would add a tenth to the time. NVIDIA's OpenCL takes five times
/// as long for a read straight into `bytes`.
fn read_whole(
    queue: &Queue,
    source: &Region,
    slot: &Pinned,
    bytes: &mut [MaybeUninit<u8>],
) -> Result<()> {
    let host = slot.bytes(0..bytes.len());
    let command = Command::Read { buffer: source.raw_block(), offset: source.offset(), host };
    let uses = [source.usage().reading(), slot.usage.writing()];
    // SAFETY: both sides are stamped, and the caller has matched their sizes.
    queue.timeline().submit(uses, |submission| unsafe { submission.push(&command) })?;
    queue.timeline().finish()?;
    // SAFETY: the transfer into the slot has ended.
    unsafe { bytes.as_mut_ptr().copy_from_nonoverlapping(host.cast().as_ptr(), bytes.len()) };
    Ok(())
}

/// The count of threads and the chunk size for a transfer.
fn divide(size: usize) -> (usize, usize) {
    /// Beyond this, one thread is slower than a driver's own staging.
    const LONGEST_ALONE: usize = 3 << 19;
    /// Threads take turns at the driver, so more chunks cost more than their overlap gains.
    const CHUNKS_PER_THREAD: usize = 2;

    if size <= LONGEST_ALONE {
        return (1, SMALLEST_CHUNK);
    }
    let threads = (size / BYTES_PER_THREAD).clamp(2, copiers::MOST_THREADS);
    let chunk_size = (size / (threads * CHUNKS_PER_THREAD)).next_power_of_two();
    (threads, chunk_size.clamp(SMALLEST_CHUNK, Lanes::CHUNK_SIZE))
}

/// Runs `work` on up to `threads` threads, this one among them, each with a lane of its own.
fn in_lanes(
    queue: &Queue,
    threads: usize,
    work: impl Fn(&Lane) -> Result<()> + Sync,
) -> Result<()> {
    copiers::share(threads - 1, || with_lane(queue, &work))
}

fn with_lane(queue: &Queue, work: impl FnOnce(&Lane) -> Result<()>) -> Result<()> {
    queue.device().lanes().lend(queue.device().driver(), queue.timeline(), work)
}
