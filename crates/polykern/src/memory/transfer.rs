//! What a queue does with buffers: making, filling and copying them.

use std::mem::MaybeUninit;
use std::ptr::NonNull;

use polykern_core::Command;

use super::{Region, Staging, UploadRing, for_each_fill_command};
use crate::order::{Stamp, Usage};
use crate::{Buffer, DeviceKind, Event, HostBuffer, Pod, Queue, Result};

impl Queue {
    /// Makes a buffer that holds a copy of `values`.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>> {
        let buffer = Buffer::allocate(self, values.len())?;
        self.write(&buffer, values)?;
        Ok(buffer)
    }

    /// Makes a buffer of `len` zeroed elements.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.filled(len, T::zeroed())
    }

    /// Makes a buffer of `len` copies of `value`.
    pub fn filled<T: Pod>(&self, len: usize, value: T) -> Result<Buffer<T>> {
        let buffer = Buffer::allocate(self, len)?;
        self.fill(&buffer, value)?;
        Ok(buffer)
    }

    /// Makes a buffer of `len` elements with undefined content.
    ///
    /// # Safety
    ///
    /// No element is read, by the host or a kernel, before it is written.
    pub unsafe fn uninit<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::allocate(self, len)
    }

    /// Sets every element of `target` to `value`, without waiting.
    pub fn fill<T: Pod>(&self, target: &Buffer<T>, value: T) -> Result<()> {
        let _span = tracing::debug_span!("fill", bytes = target.size_in_bytes()).entered();
        let target = self.own(target)?;
        let mut submission = self.timeline().begin([target.usage().writing()])?;
        for_each_fill_command(target, bytemuck::bytes_of(&value), |command| {
            // SAFETY: the command stays inside the region, which is stamped.
            unsafe { submission.push(command) }
        })?;
        submission.end()
    }

    /// Copies `source` to a `target` of the same length that does not overlap it.
    ///
    /// Within a device it does not wait. One of the two may be on any other device: the data then
    /// passes through the host, which waits for it.
    pub fn copy<T: Pod>(&self, source: &Buffer<T>, target: &Buffer<T>) -> Result<()> {
        let _span = tracing::debug_span!("copy", bytes = source.size_in_bytes()).entered();
        target.expect_len(source.len())?;
        if source.device() != target.device() {
            return self.copy_between_devices(&source.cast()?, &target.cast()?);
        }
        let (source, target) = (self.own(source)?, target.region());
        let Some(command) = source.copy_command(target)? else { return Ok(()) };
        let mut submission =
            self.timeline().begin([source.usage().reading(), target.usage().writing()])?;
        // SAFETY: the command stays inside the two regions, which are stamped.
        unsafe { submission.push(&command) }?;
        submission.end()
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

    /// Copies `values` to a `target` of the same length. It returns as soon as it has taken them,
    /// which may be before they reach the device; later work sees them in any case.
    pub fn write<T: Pod>(&self, target: &Buffer<T>, values: &[T]) -> Result<()> {
        let _span = tracing::debug_span!("write", bytes = size_of_val(values)).entered();
        target.expect_len(values.len())?;
        let (target, bytes) = (self.own(target)?, bytemuck::cast_slice::<T, u8>(values));
        let would_wait = || !self.timeline().is_idle() || !target.usage().is_idle();
        match bytes.len() {
            0 => Ok(()),
            1..=UploadRing::FASTEST_UP_TO => UploadRing::write(self, target, bytes),
            ..=UploadRing::LONGEST if would_wait() => UploadRing::write(self, target, bytes),
            Staging::SHORTEST_WRITE.. if self.is_across_a_bus() => {
                Staging::write(self, target, bytes)
            }
            _ => self.write_through_driver(target, bytes),
        }
    }

    fn write_through_driver(&self, target: &Region, bytes: &[u8]) -> Result<()> {
        if !self.timeline().is_idle() {
            self.timeline().finish()?;
        }
        target.usage().wait(true)?;
        let submission = self.timeline().begin([target.usage().writing()])?;
        let (buffer, offset, host) = (target.raw_block(), target.offset(), bytes.into());
        // SAFETY: the region is stamped, and has the size of the bytes, which are only read and are
        // borrowed until this returns.
        unsafe { submission.end_with_blocking(&Command::Write { buffer, offset, host }) }
    }

    /// Copies `source` to `values` of the same length, and waits for that.
    pub fn read<T: Pod>(&self, source: &Buffer<T>, values: &mut [T]) -> Result<()> {
        // SAFETY: only initialised bytes are written through this, and any bytes are a valid `T`.
        let values = unsafe { &mut *(std::ptr::from_mut(values) as *mut [MaybeUninit<T>]) };
        self.read_uninit(source, values)
    }

    /// Copies `source` to a new vector, and waits for that.
    pub fn download<T: Pod>(&self, source: &Buffer<T>) -> Result<Vec<T>> {
        let (mut values, len) = (Vec::new(), source.len());
        values.try_reserve_exact(len).map_err(|_| {
            let size = source.size_in_bytes();
            polykern_core::error!(OutOfMemory, "the host has no room to download {size} bytes")
        })?;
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
        let start = NonNull::from(values).cast::<u8>();
        match size {
            0 => source.usage().wait(false),
            _ if self.is_across_a_bus() => {
                // SAFETY: these are the bytes of `values`, which is not used again.
                let bytes = unsafe { std::slice::from_raw_parts_mut(start.as_ptr().cast(), size) };
                Staging::read(self, source, bytes)
            }
            _ => {
                let host = NonNull::slice_from_raw_parts(start, size);
                // SAFETY: the bytes are borrowed until the wait returns.
                unsafe { self.start_read(source, 0, host, None) }?.wait()
            }
        }
    }

    /// Starts copying `source` to a `target` of the same length, without waiting.
    pub fn write_async<T: Pod>(&self, target: &Buffer<T>, source: &HostBuffer<T>) -> Result<Event> {
        let _span = tracing::debug_span!("write_async", bytes = target.size_in_bytes()).entered();
        let Some(target) = self.pair(target, source)? else { return self.record() };
        // SAFETY: the host buffer is stamped, so it waits before it is changed or freed.
        let stamp = unsafe { self.start_write(target, 0, source.bytes(), &source.pinned.usage) }?;
        Ok(Event { stamp, device: self.device().clone() })
    }

    /// Starts copying `source` to a `target` of the same length, without waiting.
    pub fn read_async<T: Pod>(
        &self,
        source: &Buffer<T>,
        target: &mut HostBuffer<T>,
    ) -> Result<Event> {
        let _span = tracing::debug_span!("read_async", bytes = source.size_in_bytes()).entered();
        let Some(source) = self.pair(source, target)? else { return self.record() };
        // SAFETY: the host buffer is not borrowed, and is stamped, so it waits before it is read,
        // changed or freed.
        let stamp =
            unsafe { self.start_read(source, 0, target.bytes(), Some(&target.pinned.usage)) }?;
        Ok(Event { stamp, device: self.device().clone() })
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
        unsafe { self.timeline().begin(uses)?.end_with(&Command::Write { buffer, offset, host }) }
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
        unsafe { self.timeline().begin(uses)?.end_with(&Command::Read { buffer, offset, host }) }
    }

    fn own<'a, T: Pod>(&self, buffer: &'a Buffer<T>) -> Result<&'a Region> {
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

    fn is_across_a_bus(&self) -> bool {
        self.device().info().kind != DeviceKind::Cpu
    }
}
