//! Filling a range of a buffer, wherever it lies.

use std::ptr::{null, null_mut};

use opencl_sys::{CL_MEM_READ_WRITE, cl_event};
use polykern_core::{Capability, Result};

use crate::api::call;
use crate::buffer::ClBuffer;
use crate::host_fill;
use crate::queue::ClQueue;

/// As far as a fill that counts in 32 bits reaches.
const FARTHEST_END: usize = i32::MAX as usize;
/// A multiple of every pattern's length, and small enough to stay in a GPU's cache.
const STAMP_SIZE: usize = 16 << 20;

/// # Safety
///
/// `buffer` is of the queue's context and has `size` bytes from `offset`. `event` is null, or can
/// be written.
pub(crate) unsafe fn fill(
    queue: &ClQueue,
    buffer: &ClBuffer,
    offset: usize,
    size: usize,
    pattern: &[u8],
    event: *mut cl_event,
) -> Result<()> {
    let raw = queue.raw();
    if queue.context().adapter.info.has(Capability::AnyFillPattern) {
        // PoCL gives a native kernel the whole buffer's address for a sub-buffer.
        let (whole, start) = buffer.place()?;
        let range = start + offset..start + offset + size;
        // SAFETY: passed on to the caller.
        return unsafe { host_fill::enqueue(raw, whole, range, pattern, event) };
    }
    let buffer = buffer.raw();
    if offset + size <= FARTHEST_END || !queue.context().adapter.quirks.has_short_fills {
        let (pattern, length) = (pattern.as_ptr().cast(), pattern.len());
        // SAFETY: passed on to the caller. The driver copies the pattern at once.
        return unsafe {
            call!(clEnqueueFillBuffer(raw, buffer, pattern, length, offset, size, 0, null(), event))
        };
    }
    // The driver keeps it until the copies have ended.
    let stamp = queue.context().create_memory(CL_MEM_READ_WRITE, size.min(STAMP_SIZE))?;
    let stamp = ClBuffer::new(queue.context(), stamp);
    // SAFETY: that is the stamp's size.
    unsafe { fill(queue, &stamp, 0, size.min(STAMP_SIZE), pattern, null_mut()) }?;
    (0..size).step_by(STAMP_SIZE).try_for_each(|done| {
        let (at, part) = (offset + done, STAMP_SIZE.min(size - done));
        let event = if done + part == size { event } else { null_mut() };
        // SAFETY: the part lies in the stamp, and in the caller's range.
        unsafe {
            call!(clEnqueueCopyBuffer(raw, stamp.raw(), buffer, 0, at, part, 0, null(), event))
        }
    })
}
