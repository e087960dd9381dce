use std::sync::Arc;

use polykern_core::{Command, Event, Queue, RawQueue, Result, bail, downcast};

use crate::buffer::{CudaBuffer, fill_value};
use crate::context::{Context, Handle};
use crate::copy;
use crate::driver::{call, fetch, functions, written_by};
use crate::event::{CudaEvent, Mark};
use crate::graph::CudaGraph;
use crate::kernel::with_node;
use crate::sys::{self, CUstream};

#[derive(Debug)]
pub(crate) struct CudaQueue {
    /// A timed queue shares it with its plain one.
    stream: Arc<Stream>,
    is_timed: bool,
}

#[derive(Debug)]
struct Stream {
    raw: Handle<CUstream>,
    is_borrowed: bool,
    context: Arc<Context>,
}

impl CudaQueue {
    pub(crate) fn new(context: &Arc<Context>) -> Result<Self> {
        // Otherwise it would wait for whatever another library puts on the default stream.
        let flags = sys::CU_STREAM_NON_BLOCKING;
        // SAFETY: it only writes its result.
        let raw = context.enter(|| unsafe { fetch!(cuStreamCreate(flags)) })?;
        Ok(Self::over(Stream { raw: Handle(raw), is_borrowed: false, context: context.clone() }))
    }

    /// # Safety
    ///
    /// `raw` is a stream that outlives the result.
    pub(crate) unsafe fn borrowed(context: &Arc<Context>, raw: CUstream) -> Result<Self> {
        const PER_THREAD_STREAM: usize = 2;

        if raw.addr() == PER_THREAD_STREAM {
            bail!(Unsupported, "the per-thread stream is another stream on each thread");
        }
        // SAFETY: the stream is alive, and the call only writes its result.
        let owner =
            context.enter(|| unsafe { written_by(|out| call!(cuStreamGetCtx(raw, out))) })?;
        if owner != context.raw.0 {
            bail!(Invalid, "the stream belongs to another context");
        }
        Ok(Self::over(Stream { raw: Handle(raw), is_borrowed: true, context: context.clone() }))
    }

    fn over(stream: Stream) -> Self {
        Self { stream: Arc::new(stream), is_timed: false }
    }

    #[inline]
    fn with_stream<T>(&self, calls: impl FnOnce(CUstream) -> Result<T>) -> Result<T> {
        self.stream.context.enter(|| calls(self.stream.raw.0))
    }

    fn new_mark(&self) -> Result<Mark> {
        Mark::new(&self.stream.context, self.is_timed, false)
    }

    fn place(&self, end: Mark) -> Result<Box<dyn Event>> {
        // SAFETY: the mark is of the stream's context.
        self.with_stream(|stream| unsafe { end.place_on(stream) })?;
        Ok(Box::new(CudaEvent { start: None, end }))
    }
}

/// # Safety
///
/// As for [`Queue::submit`]. The stream is alive, and its context is current.
#[inline(always)]
unsafe fn enqueue(stream: CUstream, command: &Command<'_>) -> Result<()> {
    // SAFETY: passed on to the caller.
    unsafe {
        let Command::Launch(launch) = command else { return enqueue_other(stream, command) };
        with_node(launch, |node| {
            call!(cuLaunchKernel(
                node.func,
                node.gridDimX,
                node.gridDimY,
                node.gridDimZ,
                node.blockDimX,
                node.blockDimY,
                node.blockDimZ,
                node.sharedMemBytes,
                stream,
                node.kernelParams,
                node.extra,
            ))
        })
    }
}

/// # Safety
///
/// As for [`enqueue`].
#[inline(never)]
unsafe fn enqueue_other(stream: CUstream, command: &Command<'_>) -> Result<()> {
    // SAFETY: the caller vouches for the objects, the ranges and the host memory.
    unsafe {
        match *command {
            Command::Write { buffer, offset, host } => {
                let target = CudaBuffer::address_in(buffer, offset)?;
                call!(cuMemcpyHtoDAsync_v2(target, host.as_ptr().cast(), host.len(), stream))
            }
            Command::Read { buffer, offset, host } => {
                let source = CudaBuffer::address_in(buffer, offset)?;
                call!(cuMemcpyDtoHAsync_v2(host.as_ptr().cast(), source, host.len(), stream))
            }
            Command::Copy { source, source_offset, target, target_offset, size } => {
                let source = CudaBuffer::address_in(source, source_offset)?;
                let target = CudaBuffer::address_in(target, target_offset)?;
                call!(cuMemcpyDtoDAsync_v2(target, source, size, stream))
            }
            Command::Fill { buffer, offset, size, pattern } => {
                let (target, value) =
                    (CudaBuffer::address_in(buffer, offset)?, fill_value(pattern));
                match pattern.len() {
                    1 => call!(cuMemsetD8Async(target, value as u8, size, stream)),
                    2 => call!(cuMemsetD16Async(target, value as u16, size / 2, stream)),
                    _ => call!(cuMemsetD32Async(target, value, size / 4, stream)),
                }
            }
            Command::Replay(graph) => {
                call!(cuGraphLaunch(downcast::<CudaGraph>(graph)?.executable(), stream))
            }
            _ => call!(cuMemcpy3DAsync_v2(&copy::describe(command)?, stream)),
        }
    }
}

impl Queue for CudaQueue {
    unsafe fn submit(&self, command: &Command<'_>) -> Result<()> {
        // SAFETY: the caller vouches for the command.
        self.with_stream(|stream| unsafe { enqueue(stream, command) })
    }

    unsafe fn submit_with_event(&self, command: &Command<'_>) -> Result<Box<dyn Event>> {
        let start = self.is_timed.then(|| self.new_mark()).transpose()?;
        let end = self.new_mark()?;
        // SAFETY: the marks are of the stream's context, and the caller vouches for the command.
        self.with_stream(|stream| unsafe {
            start.iter().try_for_each(|start| start.place_on(stream))?;
            enqueue(stream, command)?;
            end.place_on(stream)
        })?;
        Ok(Box::new(CudaEvent { start, end }))
    }

    fn record(&self) -> Result<Box<dyn Event>> {
        self.place(self.new_mark()?)
    }

    fn record_for_host(&self) -> Result<Box<dyn Event>> {
        self.place(Mark::new(&self.stream.context, self.is_timed, !self.is_timed)?)
    }

    unsafe fn wait_for(&self, event: &dyn Event) -> Result<()> {
        let event = downcast::<CudaEvent>(event)?.raw();
        // SAFETY: the stream and the event are alive.
        self.with_stream(|stream| unsafe { call!(cuStreamWaitEvent(stream, event, 0)) })
    }

    fn flush(&self) -> Result<()> {
        // Only Windows holds work back, until it is asked about it.
        if cfg!(windows) {
            // SAFETY: the stream is alive.
            self.with_stream(|stream| Ok(unsafe { (functions().cuStreamQuery)(stream) }))?;
        }
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        self.with_stream(|stream| unsafe { call!(cuStreamSynchronize(stream)) })
    }

    fn timed(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Self { stream: self.stream.clone(), is_timed: true }))
    }

    fn export(&self) -> Result<RawQueue> {
        Ok(RawQueue::Cuda(self.stream.raw.0.cast()))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if !self.is_borrowed {
            // SAFETY: the driver keeps a stream until its work has ended.
            self.context.clean_up(|| unsafe { call!(cuStreamDestroy_v2(self.raw.0)) });
        }
    }
}
