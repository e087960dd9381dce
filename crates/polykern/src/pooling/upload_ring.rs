//! Uploads that wait for nothing: the bytes go into a ring of pinned memory, and the device fetches
//! them when it gets there.

use std::collections::VecDeque;
use std::ptr::NonNull;
use std::sync::Arc;

use super::{Driver, Pinned};
use crate::Result;
use crate::ordering::{Timeline, Usage};
use crate::threads::{Mutex, lock};

/// One queue's segments, of which the last is being filled. It takes no memory until it is used.
#[derive(Default)]
pub(crate) struct UploadRing(Mutex<VecDeque<Segment>>);

struct Segment {
    pinned: Pinned,
    filled: usize,
}

impl UploadRing {
    /// The most bytes in one piece.
    pub(crate) const SEGMENT_SIZE: usize = 1 << 20;
    /// A host that is this many segments ahead of the device waits for it.
    const MOST_SEGMENTS: usize = 32;
    const ALIGNMENT: usize = 256;

    /// Copies `bytes` into the ring, for `send` to stamp and upload on `timeline`.
    pub(crate) fn stage(
        &self,
        driver: &Driver,
        timeline: &Arc<Timeline>,
        bytes: &[u8],
        send: impl FnOnce(NonNull<[u8]>, &Usage) -> Result<()>,
    ) -> Result<()> {
        let mut segment = self.take(driver, timeline, bytes.len())?;
        let host = segment.pinned.bytes(segment.filled..segment.filled + bytes.len());
        segment.filled += bytes.len().next_multiple_of(Self::ALIGNMENT);
        // SAFETY: no transfer has used this part of the segment since it was last waited for.
        unsafe { host.cast::<u8>().as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        let sent = send(host, &segment.pinned.usage);
        lock(&self.0).push_back(segment);
        sent
    }

    /// A segment with room for `size` bytes, which leaves the ring meanwhile.
    fn take(&self, driver: &Driver, timeline: &Arc<Timeline>, size: usize) -> Result<Segment> {
        let mut ring = lock(&self.0);
        // Starting over keeps to memory that is in the cache.
        if let Some(last) = ring.back_mut().filter(|last| last.pinned.usage.is_idle()) {
            last.filled = 0;
        }
        let has_room = ring.back().is_some_and(|last| last.filled + size <= Self::SEGMENT_SIZE);
        if let Some(last) = has_room.then(|| ring.pop_back()).flatten() {
            return Ok(last);
        }
        let is_full = ring.len() >= Self::MOST_SEGMENTS;
        let oldest = ring.pop_front();
        drop(ring);
        if let Some(mut oldest) = oldest {
            // Without this fence, the wait for a full segment would be one for the whole queue.
            timeline.record()?;
            if is_full || oldest.pinned.usage.has_ended() {
                oldest.pinned.usage.wait(true)?;
                oldest.filled = 0;
                return Ok(oldest);
            }
            lock(&self.0).push_front(oldest);
        }
        Ok(Segment { pinned: Pinned::new(driver, Self::SEGMENT_SIZE)?, filled: 0 })
    }
}
