//! What a queue does with buffers: making, filling and copying them.

use std::ptr::NonNull;

use polykern_core::Command;

use super::{Buffer, HostBuffer, Region, for_each_fill_command};
use crate::devices::{Event, Queue};
use crate::ordering::{Stamp, Usage};
use crate::{DeviceKind, Pod, Result};

impl Queue {
    /// Makes a buffer of `len` zeroed elements.
    ///
    /// # Errors
    ///
    /// `OutOfMemory` if the device has no room for it or allows no buffer so large, and `Invalid`
    /// if `T` has no size. `Fault` or `Driver` from the device.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.filled(len, T::zeroed())
    }

    /// Makes a buffer of `len` copies of `value`.
    ///
    /// # Errors
    ///
    /// Those of [`zeros`](Self::zeros).
    pub fn filled<T: Pod>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        let buffer = Buffer::allocate(self, len)?;
        self.fill(&buffer, value)?;
        Ok(buffer)
    }

    /// Makes a buffer of `len` elements with undefined content.
    ///
    /// # Errors
    ///
    /// Those of [`zeros`](Self::zeros).
    ///
    /// # Safety
    ///
    /// No element is read, by the host or a kernel, before it is written.
    pub unsafe fn uninit<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::allocate(self, len)
    }

    /// Sets every element of `target` to `value`, without waiting.
    ///
    /// # Errors
    ///
    /// `Argument` if the buffer is on another device. `Fault` or `Driver` from the device.
    pub fn fill<T: Pod>(&self, target: &Buffer<T>, value: T) -> Result<()> {
        let _span = tracing::debug_span!("fill", bytes = target.size_in_bytes()).entered();
        let target = self.own(target)?;
        self.timeline().submit([target.usage().writing()], |submission| {
            // SAFETY: each command stays inside the region, which is stamped.
            let push = |command: &Command<'_>| unsafe { submission.push(command) };
            for_each_fill_command(target, bytemuck::bytes_of(&value), push)
        })
    }

    /// Copies `source` to a `target` of the same length that does not overlap it.
    ///
    /// Within a device it does not wait. One of the two may be on any other device: the data then
    /// passes through the host, which waits for it.
    ///
    /// # Errors
    ///
    /// `Invalid` if the lengths differ or the two overlap, and `Argument` if neither is on this
    /// queue's device. `OutOfMemory`, `Fault` or `Driver` from the device.
    pub fn copy<T: Pod>(&self, source: &Buffer<T>, target: &Buffer<T>) -> Result<()> {
        let _span = tracing::debug_span!("copy", bytes = source.size_in_bytes()).entered();
        target.expect_len(source.len())?;
        if source.device() != target.device() {
            return self.copy_between_devices(&source.cast()?, &target.cast()?);
        }
        let (source, target) = (self.own(source)?, target.region());
        let Some(command) = source.copy_command(target)? else { return Ok(()) };
        let uses = [source.usage().reading(), target.usage().writing()];
        // SAFETY: the command stays inside the two regions, which are stamped.
        self.timeline().submit(uses, |submission| unsafe { submission.push(&command) })
    }

    fn copy_between_devices(&self, source: &Buffer<u8>, target: &Buffer<u8>) -> Result<()> {
        const PIECE: usize = 64 << 20;

        let (from, to) = if source.device() == self.device() {
            (self.clone(), target.device().queue())
        } else {
            self.own(target)?;
            (source.device().queue(), self.clone())
        };
        let mut bytes = vec![0; source.len().min(PIECE)];
        for start in (0..source.len()).step_by(PIECE) {
            let range = start..source.len().min(start + PIECE);
            let piece = &mut bytes[..range.len()];
            from.read(&source.view(range.clone())?, piece)?;
            to.write(&target.view(range)?, piece)?;
        }
        Ok(())
    }

    /// Starts copying `source` to a `target` of the same length, without waiting.
    ///
    /// # Errors
    ///
    /// `Invalid` if the lengths differ, and `Argument` if a buffer is of another device. `Fault` or
    /// `Driver` from the device.
    pub fn write_async<T: Pod>(&self, target: &Buffer<T>, source: &HostBuffer<T>) -> Result<Event> {
        let _span = tracing::debug_span!("write_async", bytes = target.size_in_bytes()).entered();
        let Some(target) = self.pair(target, source)? else { return self.record() };
        // SAFETY: the host buffer is stamped, so it is neither changed nor freed too soon.
        let stamp = unsafe { self.start_write(target, 0, source.bytes(), &source.pinned.usage) }?;
        Ok(Event::new(self.device(), stamp))
    }

    /// Starts copying `source` to a `target` of the same length, without waiting.
    ///
    /// # Errors
    ///
    /// Those of [`write_async`](Self::write_async).
    pub fn read_async<T: Pod>(
        &self,
        source: &Buffer<T>,
        target: &mut HostBuffer<T>,
    ) -> Result<Event> {
        let _span = tracing::debug_span!("read_async", bytes = source.size_in_bytes()).entered();
        let Some(source) = self.pair(source, target)? else { return self.record() };
        // SAFETY: the host buffer is not borrowed, and is stamped, so it is not read, changed or
        // freed too soon.
        let stamp =
            unsafe { self.start_read(source, 0, target.bytes(), Some(&target.pinned.usage)) }?;
        Ok(Event::new(self.device(), stamp))
    }

    /// Starts copying host memory to `offset` in `target`, which has room for it.
    ///
    /// # Safety
    ///
    /// The host memory stays valid and unchanged until the stamp completes. `host_usage` gets it.
    pub(super) unsafe fn start_write(
        &self,
        target: &Region,
        offset: usize,
        host: NonNull<[u8]>,
        host_usage: &Usage,
    ) -> Result<Stamp> {
        let uses = [host_usage.reading(), target.usage().writing()];
        let (buffer, offset) = (target.raw_block(), target.offset() + offset);
        // SAFETY: the region is stamped, and the caller answers for the host memory.
        self.timeline()
            .submit(uses, |it| unsafe { it.push_fenced(&Command::Write { buffer, offset, host }) })
    }

    /// Starts copying from `offset` in `source`, which has that much, to host memory.
    ///
    /// # Safety
    ///
    /// The host memory stays valid and unused until the stamp completes. `host_usage` gets it.
    pub(super) unsafe fn start_read(
        &self,
        source: &Region,
        offset: usize,
        host: NonNull<[u8]>,
        host_usage: Option<&Usage>,
    ) -> Result<Stamp> {
        let uses = host_usage.map(Usage::writing).into_iter().chain([source.usage().reading()]);
        let (buffer, offset) = (source.raw_block(), source.offset() + offset);
        // SAFETY: the region is stamped, and the caller answers for the host memory.
        self.timeline()
            .submit(uses, |it| unsafe { it.push_fenced(&Command::Read { buffer, offset, host }) })
    }

    pub(super) fn own<'a, T: Pod>(&self, buffer: &'a Buffer<T>) -> Result<&'a Region> {
        self.device().expect_own("the buffer", buffer.device())?;
        Ok(buffer.region())
    }

    /// Checks the two sides of a pinned transfer. It gives `None` when there is nothing to copy.
    fn pair<'a, T: Pod>(
        &self,
        buffer: &'a Buffer<T>,
        host: &HostBuffer<T>,
    ) -> Result<Option<&'a Region>> {
        self.device().expect_own("the host buffer", host.device())?;
        buffer.expect_len(host.len())?;
        Ok(Some(self.own(buffer)?).filter(|region| region.size() > 0))
    }

    pub(super) fn is_across_a_bus(&self) -> bool {
        self.device().info().kind != DeviceKind::Cpu
    }
}
