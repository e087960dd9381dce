//! Taking a reference to the caller's objects, once they are seen to fit.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::{
    CL_CONTEXT_DEVICES, CL_MEM_CONTEXT, CL_MEM_SIZE, CL_QUEUE_CONTEXT, CL_QUEUE_DEVICE,
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROPERTIES,
};
use polykern_core::{RawBuffer, RawQueue, Result, bail};

use crate::api::{Class, Handle, call, query};
use crate::buffer::ClBuffer;
use crate::context::Context;
use crate::discovery::adapters;
use crate::queue::ClQueue;

/// # Safety
///
/// `context` is null or a context.
pub(crate) unsafe fn context(context: *mut c_void, device: *mut c_void) -> Result<Context> {
    let Some(adapter) = adapters()?.iter().find(|adapter| adapter.device == device) else {
        bail!(Invalid, "the OpenCL device is none that a platform lists; sub-devices are not taken")
    };
    // SAFETY: the driver refuses a null context.
    let devices: Vec<usize> = unsafe { query!(clGetContextInfo(context, CL_CONTEXT_DEVICES)) }?;
    if !devices.contains(&device.addr()) {
        bail!(Invalid, "{} is not a device of the context", adapter.info.name);
    }
    // SAFETY: the context is alive, and the handle gets the new reference.
    let handle = unsafe {
        call!(clRetainContext(context))?;
        Handle::new(Class::Context, context)
    };
    Ok(Context::over(adapter, handle.into()))
}

/// # Safety
///
/// The handle is null or a queue.
pub(crate) unsafe fn queue(context: &Arc<Context>, queue: RawQueue) -> Result<ClQueue> {
    let RawQueue::OpenCl(queue) = queue else { bail!(Invalid, "{queue:?} is no OpenCL queue") };
    // SAFETY: the driver refuses a null queue.
    let ask = |which| unsafe { query!(clGetCommandQueueInfo(queue, which)) };
    if (ask(CL_QUEUE_CONTEXT)?, ask(CL_QUEUE_DEVICE)?) != (context.handle.raw(), context.device()) {
        bail!(Invalid, "the queue belongs to another context or device");
    }
    // SAFETY: the queue is alive.
    let properties: u64 = unsafe { query!(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES)) }?;
    if properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
        bail!(Unsupported, "the queue runs its commands out of order");
    }
    // SAFETY: the queue is alive, and the handle gets the new reference.
    let handle = unsafe {
        call!(clRetainCommandQueue(queue))?;
        Handle::new(Class::Queue, queue)
    };
    Ok(ClQueue::over(context, handle))
}

/// # Safety
///
/// The handle is null or a buffer.
pub(crate) unsafe fn buffer(
    context: &Arc<Context>,
    buffer: RawBuffer,
    size: usize,
) -> Result<ClBuffer> {
    let RawBuffer::OpenCl(memory) = buffer else {
        bail!(Invalid, "{buffer:?} is no OpenCL buffer")
    };
    // SAFETY: the driver refuses a null buffer.
    let (owner, actual): (*mut c_void, usize) = unsafe {
        let owner = query!(clGetMemObjectInfo(memory, CL_MEM_CONTEXT))?;
        (owner, query!(clGetMemObjectInfo(memory, CL_MEM_SIZE))?)
    };
    if owner != context.handle.raw() {
        bail!(Invalid, "the buffer belongs to another context");
    }
    if actual < size {
        bail!(Invalid, "the buffer has {actual} bytes, not {size}");
    }
    // SAFETY: the buffer is alive, and the handle gets the new reference.
    let handle = unsafe {
        call!(clRetainMemObject(memory))?;
        Handle::new(Class::Memory, memory)
    };
    Ok(ClBuffer::new(context, handle))
}
