//! Sharing contexts, queues and memory with code that calls a driver itself.

use polykern_core::error;

use super::{Buffer, size_of_elements};
use crate::devices::{Device, Ownership, Queue, backends};
use crate::{Pod, RawBuffer, RawContext, RawQueue, Result};

impl Device {
    /// Works in the caller's context. Each call gives a separate device, with its own pool.
    /// Dropping the last handle to it, and to all that is made from it, waits for its work.
    ///
    /// A CUDA device that polykern opens is already on the primary context, which the CUDA runtime
    /// and cudarc use too.
    ///
    /// # Errors
    ///
    /// `Unavailable` if this build or machine lacks the backend, `Invalid` if the handles are of no
    /// device that it lists, and `Driver` if a call fails.
    ///
    /// # Safety
    ///
    /// The handles are valid. A CUDA context outlives the device and all that is made from it; an
    /// OpenCL one is retained.
    pub unsafe fn import(context: RawContext) -> Result<Self> {
        for backend in backends() {
            // SAFETY: passed on to the caller.
            if let Some(raw) = unsafe { backend.import(context) } {
                return Self::new(
                    format!("{}:imported", backend.name()),
                    raw?,
                    Ownership::Imported,
                );
            }
        }
        Err(error!(Unavailable, "this build has no backend for {context:?}"))
    }

    /// The driver's context, which is valid while this device lives.
    ///
    /// # Errors
    ///
    /// `Unsupported` if the backend has no raw handles. `Fault` or `Driver` from the device.
    pub fn export(&self) -> Result<RawContext> {
        self.call(|device| device.export())
    }

    /// Puts work on the caller's queue, in order with the caller's own. Dropping the last handle
    /// waits for that work.
    ///
    /// # Errors
    ///
    /// `Invalid` for a queue of another backend or context. `Unsupported` for one that runs out of
    /// order, or CUDA's per-thread stream. `Fault` or `Driver` from the device.
    ///
    /// # Safety
    ///
    /// The handle is valid. A CUDA stream outlives the result and every buffer that is used on it;
    /// an OpenCL queue is retained.
    pub unsafe fn import_queue(&self, queue: RawQueue) -> Result<Queue> {
        // SAFETY: passed on to the caller.
        Ok(self.queue_over(
            self.call(|device| unsafe { device.import_queue(queue) })?,
            Ownership::Imported,
        ))
    }

    /// Uses the first `len` elements of the caller's memory, with no copy. Dropping the last handle
    /// waits for polykern's work on it, and frees nothing.
    ///
    /// # Errors
    ///
    /// `Invalid` for memory of another backend or context, or that is known to be too short.
    /// `Unsupported` for a CUDA address that is no multiple of 4. `Fault` or `Driver` from the
    /// device.
    ///
    /// # Safety
    ///
    /// The memory is this device's, holds `len` aligned elements, and is written before it is read.
    /// CUDA memory outlives the result; OpenCL memory is retained. polykern does not see the
    /// caller's work on it, or that through another import: that work goes on the same queue, or
    /// is waited for.
    pub unsafe fn import_buffer<T: Pod>(&self, buffer: RawBuffer, len: usize) -> Result<Buffer<T>> {
        let size = size_of_elements::<T>(len)?;
        if size == 0 {
            return self.queue().zeros(0);
        }
        // SAFETY: passed on to the caller.
        let raw = self.call(|device| unsafe { device.import_buffer(buffer, size) })?;
        Ok(Buffer::from_backend(self, raw, size))
    }
}

impl Queue {
    /// The driver's queue, which is valid while this one lives. Work that is put on it runs in
    /// order with polykern's, except while that is being timed or profiled on OpenCL.
    ///
    /// # Errors
    ///
    /// `Unsupported` if the backend has no raw handles. `Fault` or `Driver` from the device.
    pub fn export(&self) -> Result<RawQueue> {
        self.timeline().export()
    }
}

impl<T: Pod> Buffer<T> {
    /// The driver's handle to this memory, which is valid while this buffer lives. It waits for
    /// the work on the buffer so far, so take the handle once and keep it.
    ///
    /// The memory leaves the pool, as polykern can no longer know when it is idle. A view starts at
    /// the device's [`view_alignment`](crate::DeviceInfo::view_alignment).
    ///
    /// # Errors
    ///
    /// `Invalid` for a view that starts elsewhere, and `Unsupported` if the backend has no raw
    /// handles. `Fault` or `Driver` from the device.
    pub fn export(&self) -> Result<RawBuffer> {
        let region = self.region();
        // OpenCL has no object for an empty range, and any handle reaches all of its bytes.
        let is_whole = region.size() == 0 || region.offset() == 0;
        let raw = if is_whole { region.raw_block() } else { region.raw_view()? };
        let handle = self.device().call(|_| raw.export())?;
        region.usage().wait(true)?;
        region.leave_pool();
        Ok(handle)
    }
}
