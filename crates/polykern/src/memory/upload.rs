//! From ordinary memory to a buffer, by the way that waits least.

use polykern_core::Command;

use super::{Buffer, Region, staging};
use crate::devices::Queue;
use crate::pooling::UploadRing;
use crate::{Pod, Result};

/// Up to this size the ring is the fastest way even on an idle device.
const SMALL: usize = 64 << 10;
/// The longest write that goes through the ring while the device is busy.
const LONGEST_IN_RING: usize = 8 << 20;

impl Queue {
    /// Makes a buffer that holds a copy of `values`, without waiting for earlier work.
    ///
    /// # Errors
    ///
    /// Those of [`zeros`](Self::zeros).
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        // The pool would give this queue memory that its own work is still using.
        let is_long = size_of_val(values) > LONGEST_IN_RING && !self.timeline().is_idle();
        let first_user = if is_long { &self.device().side_queue()? } else { self };
        let buffer = Buffer::allocate(first_user, values.len())?;
        self.write(&buffer, values)?;
        Ok(buffer)
    }

    /// Copies `values` to a `target` of the same length. It returns as soon as it has taken them,
    /// which may be before they reach the device; later work sees them in any case.
    ///
    /// Up to 8 MiB wait for no earlier work, until 32 MiB are under way. More wait for the work
    /// before them if any of it uses `target`.
    ///
    /// # Errors
    ///
    /// `Invalid` if the lengths differ, and `Argument` if a buffer is of another device.
    /// `OutOfMemory`, `Fault` or `Driver` from the device.
    pub fn write<T: Pod>(&self, target: &Buffer<T>, values: &[T]) -> Result<()> {
        let _span = tracing::debug_span!("write", bytes = size_of_val(values)).entered();
        target.expect_len(values.len())?;
        let (target, bytes) = (self.own(target)?, bytemuck::cast_slice::<T, u8>(values));
        match bytes.len() {
            ..=SMALL => self.write_through_ring(target, bytes),
            _ if self.device().schedule().is_idle() => self.write_in_turn(target, bytes),
            size if size <= LONGEST_IN_RING => self.write_through_ring(target, bytes),
            _ => self.write_ahead(target, bytes),
        }
    }

    fn write_through_ring(&self, target: &Region, bytes: &[u8]) -> Result<()> {
        let (driver, timeline, buffer) =
            (self.device().driver(), self.timeline(), target.raw_block());
        let offsets = (target.offset()..).step_by(UploadRing::SEGMENT_SIZE);
        offsets.zip(bytes.chunks(UploadRing::SEGMENT_SIZE)).try_for_each(|(offset, piece)| {
            self.upload_ring().stage(driver, timeline, piece, |host, usage| {
                let uses = [target.usage().writing(), usage.reading()];
                // SAFETY: both sides are stamped, and the caller has matched their sizes.
                timeline
                    .submit(uses, |it| unsafe { it.push(&Command::Write { buffer, offset, host }) })
            })
        })
    }

    /// Passes this queue's earlier work by, if that can make no difference.
    fn write_ahead(&self, target: &Region, bytes: &[u8]) -> Result<()> {
        if self.timeline().is_idle() || self.timeline().is_observed() || !target.is_pooled() {
            return self.write_in_turn(target, bytes);
        }
        let side = self.device().side_queue()?;
        if !target.usage().is_free_for(side.timeline()) {
            return self.write_in_turn(target, bytes);
        }
        side.write_in_turn(target, bytes)?;
        self.timeline().submit([target.usage().writing()], |_| Ok(()))
    }

    fn write_in_turn(&self, target: &Region, bytes: &[u8]) -> Result<()> {
        if bytes.len() >= staging::SHORTEST_WRITE && self.is_across_a_bus() {
            return staging::write(self, target, bytes);
        }
        target.usage().wait(true)?;
        let (buffer, offset, host) = (target.raw_block(), target.offset(), bytes.into());
        let write = Command::Write { buffer, offset, host };
        // SAFETY: the region has the size of the bytes, which are only read and are borrowed until
        // this returns.
        unsafe { self.timeline().write_blocking(target.usage().writing(), &write) }
    }
}
