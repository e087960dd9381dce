use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use cudarc::driver::sys::{self, CUdeviceptr, CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{
    CudaContext, CudaFunction, CudaSlice, CudaStream, LaunchConfig, PushKernelArg, result,
};
use cudarc::nvrtc::Ptx;
use polykern::{Compiler, Device, RawBuffer, Source};

use super::{Exported, Peer, Saxpys, Work};

const SAXPY: &str = r#"
extern "C" __global__ void saxpy(float* y, const float* x, float a, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}"#;

type Job<'a> = Saxpys<Exported<'a>>;

pub(super) struct Cuda {
    stream: Arc<CudaStream>,
    saxpy: CudaFunction,
}

impl Cuda {
    pub(super) fn new(device: &Device) -> Result<Self> {
        let ordinal = device.id().trim_start_matches("cuda:").parse()?;
        let target = device.info().architecture.as_deref().context("no architecture")?;
        let code = Compiler::for_target(target)?.compile(&Source::cuda("saxpy.cu", SAXPY))?.code;
        let context = CudaContext::new(ordinal)?;
        // SAFETY: cudarc is given one stream, so there is nothing for its events to order.
        unsafe { context.disable_event_tracking() };
        let saxpy = context.load_module(Ptx::from_binary(code))?.load_function("saxpy")?;
        Ok(Self { stream: context.new_stream()?, saxpy })
    }

    fn enqueue(&self, job: &Job<'_>) -> Result<()> {
        let (function, stream) = (self.saxpy.cu_function(), self.stream.cu_stream());
        let targets = [address(job.targets[0])?, address(job.targets[1])?];
        let (x, n) = (address(job.x)?, Job::LEN as u32);
        for launch in 0..job.count {
            let (y, a) = (targets[launch % 2], Job::FACTORS[launch % 2]);
            let mut args: [*const c_void; 4] = [
                (&raw const y).cast(),
                (&raw const x).cast(),
                (&raw const a).cast(),
                (&raw const n).cast(),
            ];
            let args = args.as_mut_ptr().cast();
            // SAFETY: the arguments are the kernel's, and each buffer has `n` elements.
            unsafe { sys::cuLaunchKernel(function, 1, 1, 1, n, 1, 1, 0, stream, args, null_mut()) }
                .result()?;
        }
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        Ok(unsafe { result::stream::synchronize(self.stream.cu_stream()) }?)
    }
}

impl Peer for Cuda {
    fn raw_launches<'a>(&'a self, job: Job<'a>) -> Result<Work<'a>> {
        Ok(Box::new(move || self.enqueue(&job).and_then(|()| self.finish())))
    }

    fn wrapped_launches<'a>(&'a self, job: Job<'a>) -> Result<(&'static str, Work<'a>)> {
        let borrow = |buffer| -> Result<_> {
            // SAFETY: the buffer has this many elements, and outlives the work.
            Ok(Borrowed(Some(unsafe {
                self.stream.upgrade_device_ptr(address(buffer)?, Job::LEN)
            })))
        };
        let (mut targets, mut x) =
            ([borrow(job.targets[0])?, borrow(job.targets[1])?], borrow(job.x)?);
        let n = Job::LEN as u32;
        let config =
            LaunchConfig { grid_dim: (1, 1, 1), block_dim: (n, 1, 1), shared_mem_bytes: 0 };
        let work = move || {
            for launch in 0..job.count {
                let mut builder = self.stream.launch_builder(&self.saxpy);
                builder.arg(targets[launch % 2].slice()).arg(&*x.slice());
                // SAFETY: the arguments are the kernel's, and each buffer has `n` elements.
                unsafe { builder.arg(&Job::FACTORS[launch % 2]).arg(&n).launch(config) }?;
            }
            self.finish()
        };
        Ok(("cudarc's safe API", Box::new(work)))
    }

    fn graph<'a>(&'a self, job: Job<'a>) -> Result<Option<Work<'a>>> {
        self.stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL)?;
        self.enqueue(&job)?;
        // The flags have no value for none, and this one does nothing to a graph of launches.
        let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
        let graph = self.stream.end_capture(flags)?.context("nothing was captured")?;
        Ok(Some(Box::new(move || {
            graph.launch()?;
            self.finish()
        })))
    }

    fn allocators(&self, size: usize) -> Vec<(&'static str, Work<'_>)> {
        let mut allocators: Vec<(_, Work<'_>)> = Vec::new();
        if self.stream.context().has_async_alloc() {
            // The driver's pool gives memory back at a wait, so there is none.
            let stream = self.stream.cu_stream();
            // SAFETY: the stream is alive, and the memory is never used.
            let pooled = move || unsafe {
                Ok(result::free_async(result::malloc_async(stream, size)?, stream)?)
            };
            allocators.push(("cuMemAllocAsync", Box::new(pooled)));
        }
        // SAFETY: the memory is never used.
        let plain = move || unsafe { Ok(result::free_sync(result::malloc_sync(size)?)?) };
        allocators.push(("cuMemAlloc", Box::new(plain)));
        allocators
    }

    fn write(&self, target: Exported<'_>, bytes: &[u8]) -> Result<()> {
        ensure!(bytes.len() <= target.size);
        // SAFETY: the bytes fit, and are borrowed until the copy has ended.
        unsafe { result::memcpy_htod_async(address(target)?, bytes, self.stream.cu_stream()) }?;
        self.finish()
    }

    fn read(&self, source: Exported<'_>, bytes: &mut [u8]) -> Result<()> {
        ensure!(bytes.len() <= source.size);
        // SAFETY: as in `write`.
        unsafe { result::memcpy_dtoh_async(bytes, address(source)?, self.stream.cu_stream()) }?;
        self.finish()
    }

    fn copy(&self, source: Exported<'_>, target: Exported<'_>, count: usize) -> Result<()> {
        ensure!(source.size == target.size);
        let (from, to, stream) = (address(source)?, address(target)?, self.stream.cu_stream());
        for _ in 0..count {
            // SAFETY: both buffers have this size.
            unsafe { result::memcpy_dtod_async(to, from, source.size, stream) }?;
        }
        self.finish()
    }

    fn with_pinned(
        &self,
        size: usize,
        work: &mut dyn FnMut(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        // SAFETY: the memory is written before it is read.
        let mut pinned = unsafe { self.stream.context().alloc_pinned_with_flags::<u8>(size, 0) }?;
        // SAFETY: it has this size.
        unsafe { pinned.as_mut_ptr()?.write_bytes(0, size) };
        work(pinned.as_mut_slice()?)
    }
}

fn address(buffer: Exported<'_>) -> Result<CUdeviceptr> {
    let RawBuffer::Cuda(address) = buffer.raw else { bail!("the buffer is not CUDA's") };
    Ok(address)
}

/// A cudarc slice over memory that it must not free.
struct Borrowed(Option<CudaSlice<f32>>);

impl Borrowed {
    fn slice(&mut self) -> &mut CudaSlice<f32> {
        self.0.as_mut().expect("the slice is taken only on drop")
    }
}

impl Drop for Borrowed {
    fn drop(&mut self) {
        self.0.take().map(CudaSlice::leak);
    }
}
