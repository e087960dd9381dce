use std::ffi::c_void;
use std::ptr::{null, null_mut};

use anyhow::{Result, anyhow, bail, ensure};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::error_codes::{ClError, DLOPEN_FUNCTION_NOT_AVAILABLE};
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{
    Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, ClMem,
};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, cl_context, cl_device_id, cl_mem};
use polykern::RawBuffer;

use super::{Exported, Peer, Saxpys, Work};

const SAXPY: &str = "
kernel void saxpy(global float* y, global const float* x, float a, uint n) {
    uint i = get_global_id(0);
    if (i < n) y[i] += a * x[i];
}";

type Job<'a> = Saxpys<Exported<'a>>;

pub(super) struct OpenCl {
    /// The driver's functions themselves, as opencl3's own calls always make an event.
    api: &'static cl3::OpenCl,
    saxpy: Kernel,
    queue: CommandQueue,
    context: Context,
}

impl OpenCl {
    /// # Safety
    ///
    /// The handles are a live context and its device.
    pub(super) unsafe fn new(context: cl_context, device: cl_device_id) -> Result<Self> {
        let api = cl3::load_library().as_ref().map_err(|cause| anyhow!("{cause}"))?;
        // opencl3's context releases a reference when it is dropped.
        check(api.clRetainContext(context))?;
        let context = Context::new(context, &[device]);
        let program = Program::create_and_build_from_source(&context, SAXPY, "")
            .map_err(|log| anyhow!(log))?;
        let (saxpy, queue) =
            (Kernel::create(&program, "saxpy")?, CommandQueue::create_default(&context, 0)?);
        Ok(Self { api, saxpy, queue, context })
    }

    #[inline]
    fn set_arg<T>(&self, index: u32, value: &T) -> Result<()> {
        let value = std::ptr::from_ref(value).cast();
        check(self.api.clSetKernelArg(self.saxpy.get(), index, size_of::<T>(), value))
    }
}

impl Peer for OpenCl {
    fn raw_launches<'a>(&'a self, job: Job<'a>) -> Result<Work<'a>> {
        let (targets, x) = ([memory(job.targets[0])?, memory(job.targets[1])?], memory(job.x)?);
        let (queue, kernel, items) = (self.queue.get(), self.saxpy.get(), Job::LEN);
        Ok(Box::new(move || {
            self.set_arg(1, &x)?;
            self.set_arg(3, &(items as u32))?;
            for launch in 0..job.count {
                self.set_arg(0, &targets[launch % 2])?;
                self.set_arg(2, &Job::FACTORS[launch % 2])?;
                check(self.api.clEnqueueNDRangeKernel(
                    queue,
                    kernel,
                    1,
                    null(),
                    &items,
                    &items,
                    0,
                    null(),
                    null_mut(),
                ))?;
            }
            Ok(self.queue.finish()?)
        }))
    }

    fn wrapped_launches<'a>(&'a self, job: Job<'a>) -> Result<(&'static str, Work<'a>)> {
        let (targets, x) = ([memory(job.targets[0])?, memory(job.targets[1])?], memory(job.x)?);
        let work = move || {
            for launch in 0..job.count {
                // SAFETY: the arguments are the kernel's, and each buffer has this many elements.
                unsafe {
                    ExecuteKernel::new(&self.saxpy)
                        .set_arg(&targets[launch % 2])
                        .set_arg(&x)
                        .set_arg(&Job::FACTORS[launch % 2])
                        .set_arg(&(Job::LEN as u32))
                        .set_global_work_size(Job::LEN)
                        .set_local_work_size(Job::LEN)
                        .enqueue_nd_range(&self.queue)
                }?;
            }
            Ok(self.queue.finish()?)
        };
        Ok(("opencl3's ExecuteKernel", Box::new(work)))
    }

    fn graph<'a>(&'a self, _job: Job<'a>) -> Result<Option<Work<'a>>> {
        Ok(None)
    }

    fn allocators(&self, size: usize) -> Vec<(&'static str, Work<'_>)> {
        // SAFETY: no host memory is lent, and the one byte is inside the buffer.
        let plain = move || unsafe {
            let mut buffer =
                Buffer::<u8>::create(&self.context, CL_MEM_READ_WRITE, size, null_mut())?;
            // A driver allocates at first use.
            self.queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, &[0], &[])?;
            Ok(())
        };
        vec![("clCreateBuffer", Box::new(plain))]
    }

    fn write(&self, target: Exported<'_>, bytes: &[u8]) -> Result<()> {
        let (queue, target, host) = (self.queue.get(), memory(target)?, bytes.as_ptr().cast());
        check(self.api.clEnqueueWriteBuffer(
            queue,
            target,
            CL_BLOCKING,
            0,
            bytes.len(),
            host,
            0,
            null(),
            null_mut(),
        ))?;
        Ok(self.queue.finish()?)
    }

    fn read(&self, source: Exported<'_>, bytes: &mut [u8]) -> Result<()> {
        let (queue, source, host) = (self.queue.get(), memory(source)?, bytes.as_mut_ptr().cast());
        check(self.api.clEnqueueReadBuffer(
            queue,
            source,
            CL_BLOCKING,
            0,
            bytes.len(),
            host,
            0,
            null(),
            null_mut(),
        ))
    }

    fn copy(&self, source: Exported<'_>, target: Exported<'_>, count: usize) -> Result<()> {
        ensure!(source.size == target.size);
        let (queue, from, to) = (self.queue.get(), memory(source)?, memory(target)?);
        for _ in 0..count {
            check(self.api.clEnqueueCopyBuffer(
                queue,
                from,
                to,
                0,
                0,
                source.size,
                0,
                null(),
                null_mut(),
            ))?;
        }
        Ok(self.queue.finish()?)
    }

    fn with_pinned(
        &self,
        size: usize,
        work: &mut dyn FnMut(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let (placement, access) =
            (CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, CL_MAP_READ | CL_MAP_WRITE);
        let mut mapping: *mut c_void = null_mut();
        // SAFETY: the mapping has `size` bytes, which are written first and lent until it ends.
        unsafe {
            let buffer = Buffer::<u8>::create(&self.context, placement, size, null_mut())?;
            self.queue.enqueue_map_buffer(
                &buffer,
                CL_BLOCKING,
                access,
                0,
                size,
                &mut mapping,
                &[],
            )?;
            mapping.write_bytes(0, size);
            let result = work(std::slice::from_raw_parts_mut(mapping.cast(), size));
            self.queue.enqueue_unmap_mem_object(buffer.get(), mapping, &[])?.wait()?;
            result
        }
    }
}

#[inline]
fn check(status: Option<i32>) -> Result<()> {
    match status.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE) {
        0 => Ok(()),
        status => Err(ClError(status).into()),
    }
}

fn memory(buffer: Exported<'_>) -> Result<cl_mem> {
    let RawBuffer::OpenCl(memory) = buffer.raw else { bail!("the buffer is not OpenCL's") };
    Ok(memory)
}
