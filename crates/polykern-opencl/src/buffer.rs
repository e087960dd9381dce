//! Device memory, and host memory that the driver has pinned.

use std::alloc::{Layout, alloc, dealloc};
use std::ptr::{NonNull, null, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use opencl_sys::{
    CL_BLOCKING, CL_BUFFER_CREATE_TYPE_REGION, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR,
    CL_MEM_ASSOCIATED_MEMOBJECT, CL_MEM_OFFSET, CL_MEM_READ_WRITE,
    CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, cl_buffer_region, cl_mem, cl_mem_flags,
};
use polykern_core::{
    Buffer, DeviceInfo, DeviceKind, HostMemory, ImageInfo, Queue, RawBuffer, Result, downcast,
    error,
};

use crate::api::{Class, Handle, call, create, log_cleanup, query};
use crate::context::Context;
use crate::image;
use crate::queue::ClQueue;

#[derive(Debug)]
pub(crate) struct ClBuffer {
    memory: Handle,
    /// Never reused, unlike the address of a `cl_mem`.
    pub(crate) id: u64,
    context: Arc<Context>,
}

impl ClBuffer {
    pub(crate) fn allocate(queue: &ClQueue, size: usize) -> Result<Self> {
        Self::commit(queue, |flags| queue.context().create_memory(CL_MEM_READ_WRITE | flags, size))
    }

    pub(crate) fn allocate_image(queue: &ClQueue, info: &ImageInfo) -> Result<Self> {
        Self::commit(queue, |flags| image::create(queue.context(), info, flags))
    }

    /// Creates memory, and commits it through `queue`: drivers put that off until first use.
    fn commit(
        queue: &ClQueue,
        create: impl FnOnce(cl_mem_flags) -> Result<Handle>,
    ) -> Result<Self> {
        let context = queue.context();
        if context.adapter.info.kind == DeviceKind::Cpu {
            // This commits at once, where a command would wait for a core that no kernel holds.
            return Ok(Self::new(context, create(CL_MEM_ALLOC_HOST_PTR)?));
        }
        let memory = create(0)?;
        // NVIDIA's driver reads the list from a thread of its own, after the call has returned.
        let list = [memory.raw()];
        // SAFETY: the queue and the memory are alive, and of one context.
        let migrated = unsafe {
            call!(clEnqueueMigrateMemObjects(
                queue.raw(),
                1,
                list.as_ptr(),
                CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED,
                0,
                null(),
                null_mut(),
            ))
            .and_then(|()| call!(clFinish(queue.raw())))
        };
        // Only a queue that keeps failing tells a dead device from a full one.
        migrated.map_err(|error| queue.finish().err().unwrap_or(error))?;
        Ok(Self::new(context, memory))
    }

    pub(crate) fn new(context: &Arc<Context>, memory: Handle) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self { memory, id: NEXT_ID.fetch_add(1, Ordering::Relaxed), context: context.clone() }
    }

    #[inline]
    pub(crate) fn raw(&self) -> cl_mem {
        self.memory.raw()
    }

    #[inline]
    pub(crate) fn raw_of(buffer: &dyn Buffer) -> Result<cl_mem> {
        downcast(buffer).map(Self::raw)
    }

    /// The whole buffer that this one lies in, and where. An imported buffer may be a sub-buffer,
    /// which OpenCL does not divide again.
    pub(crate) fn place(&self) -> Result<(cl_mem, usize)> {
        // SAFETY: the buffer is alive.
        unsafe {
            let parent: cl_mem =
                query!(clGetMemObjectInfo(self.raw(), CL_MEM_ASSOCIATED_MEMOBJECT))?;
            let offset = query!(clGetMemObjectInfo(self.raw(), CL_MEM_OFFSET))?;
            Ok(if parent.is_null() { (self.raw(), 0) } else { (parent, offset) })
        }
    }
}

impl Buffer for ClBuffer {
    unsafe fn view(&self, offset: usize, size: usize) -> Result<Box<dyn Buffer>> {
        let (whole, start) = self.place()?;
        let region = cl_buffer_region { origin: start + offset, size };
        let region = (&raw const region).cast();
        // SAFETY: a sub-buffer keeps the whole alive, and the driver checks the region against it.
        let memory = unsafe {
            let raw = create!(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, region))?;
            Handle::new(Class::Memory, raw)
        };
        Ok(Box::new(Self::new(&self.context, memory)))
    }

    fn export(&self) -> Result<RawBuffer> {
        Ok(RawBuffer::OpenCl(self.raw()))
    }
}

/// A buffer in host memory that stays mapped: OpenCL's way to page-locked memory.
#[derive(Debug)]
pub(crate) struct MappedMemory {
    mapping: NonNull<u8>,
    memory: Handle,
    queue: Arc<ClQueue>,
}

// SAFETY: the mapping is plain memory, which this type only hands out a pointer to.
unsafe impl Send for MappedMemory {}
// SAFETY: as above.
unsafe impl Sync for MappedMemory {}

impl MappedMemory {
    const ALIGNMENT: usize = 64;

    pub(crate) fn allocate(queue: &Arc<ClQueue>, size: usize) -> Result<Self> {
        let size = size.saturating_add(Self::ALIGNMENT);
        let memory =
            queue.context().create_memory(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size)?;
        // SAFETY: the queue and the memory are alive, and the range is the whole buffer.
        let mapping = unsafe {
            create!(clEnqueueMapBuffer(
                queue.raw(),
                memory.raw(),
                CL_BLOCKING,
                CL_MAP_READ | CL_MAP_WRITE,
                0,
                size,
                0,
                null(),
                null_mut(),
            ))
        }?;
        let mapping = NonNull::new(mapping.cast())
            .ok_or_else(|| error!(OutOfMemory, "the driver could not map {size} bytes"))?;
        Ok(Self { mapping, memory, queue: queue.clone() })
    }
}

impl HostMemory for MappedMemory {
    fn as_ptr(&self) -> NonNull<u8> {
        // SAFETY: the mapping is longer than was asked for by the alignment.
        unsafe { self.mapping.add(self.mapping.align_offset(Self::ALIGNMENT)) }
    }
}

impl Drop for MappedMemory {
    fn drop(&mut self) {
        let (queue, memory, mapping) = (self.queue.raw(), self.memory.raw(), self.mapping.as_ptr());
        // SAFETY: this is the memory's one mapping, and nothing uses it any more.
        let unmapped = unsafe {
            call!(clEnqueueUnmapMemObject(queue, memory, mapping.cast(), 0, null(), null_mut()))
        };
        log_cleanup(unmapped.and_then(|()| self.queue.finish()));
    }
}

/// Ordinary memory, which is as fast as any for a device that is the host.
#[derive(Debug)]
pub(crate) struct HeapMemory {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it is plain memory, which this type only hands out a pointer to.
unsafe impl Send for HeapMemory {}
// SAFETY: as above.
unsafe impl Sync for HeapMemory {}

impl HeapMemory {
    pub(crate) fn allocate(size: usize, device: &DeviceInfo) -> Result<Self> {
        let alignment = device.widest_access.max(MappedMemory::ALIGNMENT);
        let layout = Layout::from_size_align(size.max(1), alignment).ok();
        let layout = layout.filter(|_| size as u64 <= device.max_allocation);
        // SAFETY: the size is not zero.
        let start = |layout| NonNull::new(unsafe { alloc(layout) });
        layout
            .and_then(|layout| Some(Self { start: start(layout)?, layout }))
            .ok_or_else(|| error!(OutOfMemory, "the host has no room for {size} bytes"))
    }
}

impl HostMemory for HeapMemory {
    fn as_ptr(&self) -> NonNull<u8> {
        self.start
    }
}

impl Drop for HeapMemory {
    fn drop(&mut self) {
        // SAFETY: this is how it was allocated.
        unsafe { dealloc(self.start.as_ptr(), self.layout) }
    }
}
