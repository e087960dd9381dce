//! From a buffer to ordinary memory.

use std::fmt;
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::ptr::NonNull;
use std::sync::Arc;
use std::task::{Context, Poll};

use polykern_core::error;

use super::{Buffer, staging};
use crate::devices::Queue;
use crate::ordering::{Completion, Timeline};
use crate::{Pod, Result};

/// The future of [`Queue::download_async`]. Dropping it cancels the wait, and nothing else.
#[must_use = "the elements come only to whoever awaits them"]
pub struct Download<T>(Completion<Vec<T>>, Arc<Timeline>);

impl Queue {
    /// Copies `source` to `values` of the same length, and waits for that.
    ///
    /// # Errors
    ///
    /// `Invalid` if the lengths differ, and `Argument` if a buffer is of another device.
    /// `OutOfMemory` from the device, and those of [`finish`](Self::finish).
    pub fn read<T: Pod>(&self, source: &Buffer<T>, values: &mut [T]) -> Result<()> {
        // SAFETY: only initialised bytes are written through this, and any bytes are a valid `T`.
        let values = unsafe { &mut *(std::ptr::from_mut(values) as *mut [MaybeUninit<T>]) };
        self.read_uninit(source, values)?;
        self.timeline().take_violation()
    }

    /// Copies `source` to a new vector, and waits for that.
    ///
    /// # Errors
    ///
    /// `Argument` if the buffer is on another device, and `OutOfMemory` if the host has no room.
    /// Those of [`finish`](Self::finish).
    pub fn download<T: Pod>(&self, source: &Buffer<T>) -> Result<Vec<T>> {
        let values = self.fetch(source)?;
        self.timeline().take_violation().map(|()| values)
    }

    /// A download that leaves a violation to the program's next wait.
    pub(crate) fn fetch<T: Pod>(&self, source: &Buffer<T>) -> Result<Vec<T>> {
        let (mut values, len) = (room_for(source)?, source.len());
        self.read_uninit(source, &mut values.spare_capacity_mut()[..len])?;
        // SAFETY: the read has written every element.
        unsafe { values.set_len(len) };
        Ok(values)
    }

    fn read_uninit<T: Pod>(&self, source: &Buffer<T>, values: &mut [MaybeUninit<T>]) -> Result<()> {
        let size = size_of_val(values);
        let _span = tracing::debug_span!("read", bytes = size).entered();
        source.expect_len(values.len())?;
        let source = self.own(source)?;
        self.timeline().deliver(source.usage());
        let start = NonNull::from(values).cast::<u8>();
        match size {
            0 => source.usage().wait(false),
            _ if self.is_across_a_bus() => {
                // SAFETY: these are the bytes of `values`, which is not used again.
                let bytes = unsafe { std::slice::from_raw_parts_mut(start.as_ptr().cast(), size) };
                staging::read(self, source, bytes)
            }
            _ => {
                let host = NonNull::slice_from_raw_parts(start, size);
                // SAFETY: the bytes are borrowed until the wait returns.
                unsafe { self.start_read(source, 0, host, None) }?.wait()
            }
        }
    }

    /// Starts copying `source` to a new vector, after the work so far and ahead of any later work.
    /// The result is a future for any executor.
    ///
    /// A GPU holds a second copy of the elements until they have arrived.
    pub fn download_async<T: Pod + Send>(&self, source: &Buffer<T>) -> Download<T> {
        let _span =
            tracing::debug_span!("download_async", bytes = source.size_in_bytes()).entered();
        let started = self.start_download(source);
        let completion = started.unwrap_or_else(|error| Completion::ready(Err(error)));
        Download(completion, self.timeline().clone())
    }

    fn start_download<T: Pod + Send>(&self, source: &Buffer<T>) -> Result<Completion<Vec<T>>> {
        let (region, len) = (self.own(source)?, source.len());
        // A GPU's driver blocks on a read into ordinary memory, and is slow to pin any.
        if self.is_across_a_bus() || len == 0 {
            let snapshot = Buffer::allocate(self, len)?;
            self.copy(source, &snapshot)?;
            let fetch = move || snapshot.device().side_queue()?.fetch(&snapshot);
            return Ok(self.timeline().record()?.0.then(fetch));
        }
        let mut values = room_for(source)?;
        let host = NonNull::slice_from_raw_parts(
            NonNull::from(values.spare_capacity_mut()).cast(),
            region.size(),
        );
        // SAFETY: the vector has room for the region, and the completion keeps it until the read
        // has ended.
        let read = unsafe { self.start_read(region, 0, host, None) }?;
        Ok(read.then(move || {
            // SAFETY: the read has written every element.
            unsafe { values.set_len(len) };
            Ok(values)
        }))
    }
}

fn room_for<T: Pod>(source: &Buffer<T>) -> Result<Vec<T>> {
    let (mut values, size) = (Vec::new(), source.size_in_bytes());
    let reserved = values.try_reserve_exact(source.len());
    reserved.map_err(|cause| {
        error!(OutOfMemory, "the host has no room to download {size} bytes").with_source(cause)
    })?;
    Ok(values)
}

impl<T> Future for Download<T> {
    type Output = Result<Vec<T>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let values = std::task::ready!(Pin::new(&mut self.0).poll(context))?;
        Poll::Ready(self.1.take_violation().map(|()| values))
    }
}

impl<T> fmt::Debug for Download<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Download").finish_non_exhaustive()
    }
}
