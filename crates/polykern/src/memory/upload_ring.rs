//! Small uploads that wait for nothing: the bytes go into a ring of pinned memory, and the device
//! fetches them when it gets there.

use std::collections::VecDeque;

use polykern_core::Command;

use super::Region;
use super::host::Pinned;
use crate::{Queue, Result, lock};

/// One queue's ring. It takes no memory until it is used.
#[derive(Default)]
pub(crate) struct UploadRing {
    /// The last one is being filled.
    segments: VecDeque<Pinned>,
    filled: usize,
}

impl UploadRing {
    /// Beyond this a driver's own copy ends a little sooner, if it has no earlier work to wait for.
    pub(super) const FASTEST_UP_TO: usize = 64 << 10;
    /// The longest upload that goes this way.
    pub(super) const LONGEST: usize = 256 << 10;

    const SEGMENT_SIZE: usize = 1 << 20;
    const SEGMENTS: usize = 2;
    const ALIGNMENT: usize = 256;

    pub(super) fn write(queue: &Queue, target: &Region, bytes: &[u8]) -> Result<()> {
        let ring = &mut *lock(queue.upload_ring());
        // Starting over keeps to memory that is in the cache.
        if ring.segments.back().is_some_and(|segment| segment.usage.is_idle()) {
            ring.filled = 0;
        }
        if ring.segments.is_empty() || ring.filled + bytes.len() > Self::SEGMENT_SIZE {
            ring.advance(queue)?;
        }
        let segment = &ring.segments[ring.segments.len() - 1];
        let host = segment.bytes(ring.filled..ring.filled + bytes.len());
        ring.filled += bytes.len().next_multiple_of(Self::ALIGNMENT);
        // SAFETY: no transfer has used this part of the segment since it was last waited for.
        unsafe { host.cast::<u8>().as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };

        let mut submission =
            queue.timeline().begin([target.usage().writing(), segment.usage.reading()])?;
        let command = Command::Write { buffer: target.raw_block(), offset: target.offset(), host };
        // SAFETY: both sides are stamped, and the caller has matched their sizes.
        unsafe { submission.push(&command) }?;
        submission.end()
    }

    fn advance(&mut self, queue: &Queue) -> Result<()> {
        if !self.segments.is_empty() {
            // Without this fence, the wait for the full segment would be one for the whole queue.
            queue.timeline().record()?;
        }
        if self.segments.len() < Self::SEGMENTS {
            self.segments.push_back(Pinned::new(queue.device(), Self::SEGMENT_SIZE)?);
        } else {
            self.segments[0].usage.wait(true)?;
            self.segments.rotate_left(1);
        }
        self.filled = 0;
        Ok(())
    }
}
