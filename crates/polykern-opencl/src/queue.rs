use std::ptr::{NonNull, null, null_mut};
use std::sync::Arc;

use opencl_sys::{
    CL_BLOCKING, CL_INVALID_COMMAND_QUEUE, CL_NON_BLOCKING, CL_QUEUE_PROFILING_ENABLE, cl_bool,
    cl_command_queue, cl_event, cl_mem,
};
use polykern_core::{
    Command, Error, ErrorKind, Event, Queue, RawQueue, Result, bail, downcast, downcast_unchecked,
};

use crate::api::{Class, Handle, call};
use crate::buffer::ClBuffer;
use crate::context::Context;
use crate::event::ClEvent;
use crate::fill::fill;
use crate::kernel::ClKernel;
use crate::status::{fault, status_of};
use crate::turns;

#[derive(Debug)]
pub(crate) struct ClQueue {
    handle: Handle,
    /// What a timed queue fills to read the clock: not every driver stamps a marker.
    clock_target: Option<ClBuffer>,
    context: Arc<Context>,
}

impl ClQueue {
    pub(crate) fn new(context: &Arc<Context>) -> Result<Self> {
        Ok(Self::over(context, context.create_queue(0)?))
    }

    pub(crate) fn over(context: &Arc<Context>, handle: Handle) -> Self {
        Self { handle, clock_target: None, context: context.clone() }
    }

    #[inline]
    pub(crate) fn raw(&self) -> cl_command_queue {
        self.handle.raw()
    }

    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.context
    }

    /// # Safety
    ///
    /// As for [`Queue::submit`]. `event` is null, or can be written.
    #[inline(always)]
    unsafe fn enqueue(&self, command: &Command<'_>, event: *mut cl_event) -> Result<()> {
        // SAFETY: passed on to the caller, whose kernel is of this device.
        unsafe {
            let Command::Launch(launch) = command else {
                return self.enqueue_other(command, event);
            };
            let kernel = downcast_unchecked::<ClKernel>(launch.kernel);
            let enqueued = match self.context.adapter.quirks.takes_turns {
                true => turns::enqueue_in_turn(kernel, self, launch, event),
                false => kernel.enqueue(self.raw(), launch, event),
            };
            enqueued.map_err(as_fault)
        }
    }

    /// # Safety
    ///
    /// As for [`enqueue`](Self::enqueue).
    #[inline(never)]
    unsafe fn enqueue_other(&self, command: &Command<'_>, event: *mut cl_event) -> Result<()> {
        static ORIGIN: [usize; 3] = [0; 3];

        let queue = self.raw();
        // SAFETY: the caller vouches for the objects, the ranges and the host memory.
        let enqueued = unsafe {
            match *command {
                Command::Write { buffer, offset, host } => {
                    self.write(ClBuffer::raw_of(buffer)?, offset, host, CL_NON_BLOCKING, event)
                }
                Command::Read { buffer, offset, host } => {
                    let (buffer, size) = (ClBuffer::raw_of(buffer)?, host.len());
                    let host = host.as_ptr().cast();
                    call!(clEnqueueReadBuffer(
                        queue,
                        buffer,
                        CL_NON_BLOCKING,
                        offset,
                        size,
                        host,
                        0,
                        null(),
                        event
                    ))
                }
                Command::Copy { source, source_offset, target, target_offset, size } => {
                    let (source, target) = (ClBuffer::raw_of(source)?, ClBuffer::raw_of(target)?);
                    call!(clEnqueueCopyBuffer(
                        queue,
                        source,
                        target,
                        source_offset,
                        target_offset,
                        size,
                        0,
                        null(),
                        event
                    ))
                }
                Command::Fill { buffer, offset, size, pattern } => {
                    fill(self, downcast(buffer)?, offset, size, pattern, event)
                }
                Command::CopyToImage { buffer, offset, image, info } => {
                    let (buffer, image) = (ClBuffer::raw_of(buffer)?, ClBuffer::raw_of(image)?);
                    let (origin, extent) = (ORIGIN.as_ptr(), info.extent.as_ptr());
                    call!(clEnqueueCopyBufferToImage(
                        queue,
                        buffer,
                        image,
                        offset,
                        origin,
                        extent,
                        0,
                        null(),
                        event
                    ))
                }
                Command::CopyFromImage { buffer, offset, image, info } => {
                    let (buffer, image) = (ClBuffer::raw_of(buffer)?, ClBuffer::raw_of(image)?);
                    let (origin, extent) = (ORIGIN.as_ptr(), info.extent.as_ptr());
                    call!(clEnqueueCopyImageToBuffer(
                        queue,
                        image,
                        buffer,
                        origin,
                        extent,
                        offset,
                        0,
                        null(),
                        event
                    ))
                }
                _ => bail!(Unsupported, "the OpenCL backend has no such command"),
            }
        };
        enqueued.map_err(as_fault)
    }

    /// # Safety
    ///
    /// As for [`enqueue`](Self::enqueue) with a write.
    unsafe fn write(
        &self,
        buffer: cl_mem,
        offset: usize,
        host: NonNull<[u8]>,
        blocks: cl_bool,
        event: *mut cl_event,
    ) -> Result<()> {
        let (queue, size, host) = (self.raw(), host.len(), host.as_ptr().cast());
        // SAFETY: passed on to the caller.
        unsafe {
            call!(clEnqueueWriteBuffer(queue, buffer, blocks, offset, size, host, 0, null(), event))
        }
    }

    /// After a fault, drivers refuse calls with the codes of ordinary refusals. Only a wait tells
    /// which it was.
    #[cold]
    pub(crate) fn blame(&self, refusal: Error) -> Error {
        match refusal.kind() {
            ErrorKind::Driver => self.finish().err().unwrap_or_else(|| as_fault(refusal)),
            _ => refusal,
        }
    }

    /// Starts the work so far.
    ///
    /// # Safety
    ///
    /// `event` was just made by a command on this queue.
    unsafe fn start(&self, event: cl_event) -> Result<Box<dyn Event>> {
        // SAFETY: the command handed over its reference.
        let event = ClEvent::new(&self.context, unsafe { Handle::new(Class::Event, event) });
        // SAFETY: the queue is alive.
        unsafe { call!(clFlush(self.raw())) }.map_err(as_fault)?;
        Ok(Box::new(event))
    }
}

impl Queue for ClQueue {
    unsafe fn submit(&self, command: &Command<'_>) -> Result<()> {
        // SAFETY: the caller vouches for the command.
        unsafe { self.enqueue(command, null_mut()) }
    }

    unsafe fn submit_with_event(&self, command: &Command<'_>) -> Result<Box<dyn Event>> {
        let mut event = null_mut();
        // SAFETY: the caller vouches for the command, which makes the event.
        unsafe {
            self.enqueue(command, &raw mut event)?;
            self.start(event)
        }
    }

    /// NVIDIA's driver takes 15 µs longer over ordinary memory if the call does not block.
    unsafe fn submit_blocking(&self, write: &Command<'_>) -> Result<()> {
        let Command::Write { buffer, offset, host } = *write else {
            bail!(Unsupported, "only a write can block");
        };
        // SAFETY: the caller vouches for the command.
        unsafe { self.write(ClBuffer::raw_of(buffer)?, offset, host, CL_BLOCKING, null_mut()) }
            .map_err(as_fault)
    }

    fn record(&self) -> Result<Box<dyn Event>> {
        if let Some(buffer) = &self.clock_target {
            let fill = Command::Fill { buffer, offset: 0, size: 4, pattern: &[0; 4] };
            // SAFETY: the buffer has four bytes, and outlives the queue's work.
            return unsafe { self.submit_with_event(&fill) };
        }
        let mut event = null_mut();
        // SAFETY: the queue is alive, and the marker makes the event.
        unsafe {
            call!(clEnqueueMarkerWithWaitList(self.raw(), 0, null(), &raw mut event))
                .map_err(as_fault)?;
            self.start(event)
        }
    }

    unsafe fn wait_for(&self, event: &dyn Event) -> Result<()> {
        let event = downcast::<ClEvent>(event)?;
        // What a barrier does behind a failed event is up to the driver, so report the failure here.
        if event.is_complete()? {
            return Ok(());
        }
        // SAFETY: the queue and the one event in the list are alive.
        unsafe { call!(clEnqueueBarrierWithWaitList(self.raw(), 1, &event.raw(), null_mut())) }
            .map_err(as_fault)
    }

    fn flush(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        unsafe { call!(clFlush(self.raw())) }.map_err(|error| self.blame(error))
    }

    fn finish(&self) -> Result<()> {
        // SAFETY: the queue is alive.
        unsafe { call!(clFinish(self.raw())) }.map_err(fault).inspect_err(|_| self.context.retire())
    }

    fn timed(&self) -> Result<Box<dyn Queue>> {
        let handle = self.context.create_queue(CL_QUEUE_PROFILING_ENABLE)?;
        let mut queue = Self::over(&self.context, handle);
        queue.clock_target = Some(ClBuffer::allocate(&queue, 4)?);
        Ok(Box::new(queue))
    }

    fn export(&self) -> Result<RawQueue> {
        Ok(RawQueue::OpenCl(self.raw()))
    }
}

/// A queue that is alive is called invalid once its context has died.
#[cold]
fn as_fault(refusal: Error) -> Error {
    if status_of(&refusal) == Some(CL_INVALID_COMMAND_QUEUE) { fault(refusal) } else { refusal }
}

impl Drop for ClQueue {
    fn drop(&mut self) {
        turns::forget_ended();
    }
}
