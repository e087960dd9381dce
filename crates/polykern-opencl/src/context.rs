//! The driver's context, which every object of an open device shares.

use std::ptr::{self, null, null_mut};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use opencl_sys::{
    CL_CONTEXT_PLATFORM, CL_QUEUE_ON_DEVICE, CL_QUEUE_ON_DEVICE_DEFAULT,
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CL_QUEUE_PROPERTIES, cl_command_queue,
    cl_command_queue_properties, cl_device_id, cl_mem_flags,
};
use polykern_core::{Result, bail};

use crate::api::{self, Class, Handle, create};
use crate::discovery::Adapter;
use crate::image::Samplers;
use crate::loader::Loader;

#[derive(Debug)]
pub(crate) struct Context {
    pub(crate) adapter: &'static Adapter,
    pub(crate) samplers: Samplers,
    device_queue: OnceLock<Handle>,
    pub(crate) handle: Arc<Handle>,
}

/// The contexts that must not be released. One that no device holds any more serves the next to be opened.
fn kept() -> MutexGuard<'static, Vec<(&'static Adapter, Arc<Handle>)>> {
    static KEPT: Mutex<Vec<(&Adapter, Arc<Handle>)>> = Mutex::new(Vec::new());
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Context {
    pub(crate) fn new(adapter: &'static Adapter) -> Result<Self> {
        let is_free = |(owner, handle): &&(&Adapter, _)| {
            ptr::eq(*owner, adapter) && Arc::strong_count(handle) == 1
        };
        if let Some((_, handle)) = kept().iter().find(is_free) {
            return Ok(Self::over(adapter, handle.clone()));
        }
        let properties = [CL_CONTEXT_PLATFORM, adapter.platform as isize, 0];
        let device = adapter.device;
        // SAFETY: the property list ends in zero, and the device is one of its platform's.
        let handle = unsafe {
            let raw = create!(clCreateContext(properties.as_ptr(), 1, &device, null(), null()))?;
            Arc::new(Handle::new(Class::Context, raw))
        };
        if adapter.quirks.keeps_contexts {
            kept().push((adapter, handle.clone()));
        }
        Ok(Self::over(adapter, handle))
    }

    /// Keeps a context that has faulted from serving again.
    pub(crate) fn retire(&self) {
        let mut kept = kept();
        kept.extract_if(.., |(_, it)| Arc::ptr_eq(it, &self.handle)).for_each(std::mem::forget);
    }

    pub(crate) fn over(adapter: &'static Adapter, handle: Arc<Handle>) -> Self {
        if adapter.quirks.is_single_threaded {
            api::serialise_calls();
        }
        Self { adapter, samplers: Samplers::default(), device_queue: OnceLock::new(), handle }
    }

    pub(crate) fn device(&self) -> cl_device_id {
        self.adapter.device
    }

    pub(crate) fn create_queue(&self, properties: cl_command_queue_properties) -> Result<Handle> {
        // SAFETY: the context is alive, and is that of the device.
        unsafe {
            let raw = create!(clCreateCommandQueue(self.handle.raw(), self.device(), properties))?;
            Ok(Handle::new(Class::Queue, raw))
        }
    }

    /// The queue that kernels enqueue on, which is also their `get_default_queue()`.
    pub(crate) fn device_queue(&self) -> Result<cl_command_queue> {
        if let Some(queue) = self.device_queue.get() {
            return Ok(queue.raw());
        }
        const NAME: &str = "clCreateCommandQueueWithProperties";
        let Some(functions) = &Loader::get()?.device_queues else {
            bail!(Unsupported, "the OpenCL loader lacks {NAME}");
        };
        let function = functions.clCreateCommandQueueWithProperties;
        let kind = CL_QUEUE_ON_DEVICE
            | CL_QUEUE_ON_DEVICE_DEFAULT
            | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        let properties = [CL_QUEUE_PROPERTIES.into(), kind, 0];
        let (context, device) = (self.handle.raw(), self.device());
        // SAFETY: the list ends in zero. Two threads that race here get the same queue.
        let queue = unsafe {
            let raw = create!(function as NAME, (context, device, properties.as_ptr()))?;
            Handle::new(Class::Queue, raw)
        };
        Ok(self.device_queue.get_or_init(|| queue).raw())
    }

    pub(crate) fn create_memory(&self, flags: cl_mem_flags, size: usize) -> Result<Handle> {
        // SAFETY: the context is alive, and no host memory is lent.
        unsafe {
            let raw = create!(clCreateBuffer(self.handle.raw(), flags, size, null_mut()))?;
            Ok(Handle::new(Class::Memory, raw))
        }
    }
}
