use std::sync::Arc;

use opencl_sys::{CL_INVALID_BUFFER_SIZE, CL_MAP_FAILURE, CL_OUT_OF_RESOURCES};
use polykern_core::{
    Binary, Buffer, Device, DeviceInfo, DeviceKind, Error, ErrorKind, HostMemory, ImageInfo,
    Module, Queue, RawBuffer, RawContext, RawQueue, Result, Unit,
};

use crate::buffer::{ClBuffer, HeapMemory, MappedMemory};
use crate::context::Context;
use crate::discovery::Adapter;
use crate::import;
use crate::module::ClModule;
use crate::queue::ClQueue;
use crate::status::status_of;

#[derive(Debug)]
pub(crate) struct ClDevice {
    context: Arc<Context>,
    /// Commits and maps memory, without waiting behind the user's work.
    memory_queue: Arc<ClQueue>,
}

impl ClDevice {
    pub(crate) fn new(context: Context) -> Result<Self> {
        let context = Arc::new(context);
        let memory_queue = Arc::new(ClQueue::new(&context)?);
        Ok(Self { context, memory_queue })
    }

    /// Boxes what the driver made. Any call can be the first to meet a fault of earlier work.
    fn made<T>(&self, object: Result<T>) -> Result<Box<T>> {
        object.map(Box::new).map_err(|error| self.memory_queue.blame(error))
    }
}

impl Device for ClDevice {
    fn info(&self) -> &DeviceInfo {
        &self.context.adapter.info
    }

    fn compiler_identity(&self) -> Result<String> {
        let DeviceInfo { name, driver, architecture, .. } = self.info();
        let architecture = architecture.as_deref().unwrap_or_default();
        let Adapter { platform_version, .. } = self.context.adapter;
        let release = env!("CARGO_PKG_VERSION");
        Ok(format!("opencl {release}; {platform_version}; {driver}; {name} {architecture}"))
    }

    fn compile(&self, unit: &Unit) -> Result<Box<dyn Module>> {
        Ok(self.made(ClModule::compile(&self.context, unit))?)
    }

    unsafe fn load(&self, binary: Binary) -> Result<Box<dyn Module>> {
        // SAFETY: the caller vouches for the binary.
        Ok(self.made(unsafe { ClModule::load(&self.context, binary) })?)
    }

    fn load_built_in(&self, name: &str) -> Result<Box<dyn Module>> {
        Ok(self.made(ClModule::built_in(&self.context, name))?)
    }

    fn new_queue(&self) -> Result<Box<dyn Queue>> {
        Ok(self.made(ClQueue::new(&self.context))?)
    }

    unsafe fn allocate(&self, size: usize) -> Result<Box<dyn Buffer>> {
        Ok(self.made(ClBuffer::allocate(&self.memory_queue, size)).map_err(allocation_error)?)
    }

    unsafe fn allocate_host(&self, size: usize) -> Result<Box<dyn HostMemory>> {
        // A mapping is a command, and would wait for a core that no kernel holds.
        if self.info().kind == DeviceKind::Cpu {
            return Ok(Box::new(HeapMemory::allocate(size, self.info())?));
        }
        let memory = MappedMemory::allocate(&self.memory_queue, size);
        Ok(self.made(memory).map_err(allocation_error)?)
    }

    unsafe fn allocate_image(&self, image: &ImageInfo) -> Result<Box<dyn Buffer>> {
        let image = ClBuffer::allocate_image(&self.memory_queue, image);
        Ok(self.made(image).map_err(allocation_error)?)
    }

    fn prepare_device_queue(&self) -> Result<()> {
        self.context.device_queue().map(drop)
    }

    fn export(&self) -> Result<RawContext> {
        Ok(RawContext::OpenCl { context: self.context.handle.raw(), device: self.context.device() })
    }

    unsafe fn import_queue(&self, queue: RawQueue) -> Result<Box<dyn Queue>> {
        // SAFETY: passed on to the caller.
        Ok(Box::new(unsafe { import::queue(&self.context, queue) }?))
    }

    unsafe fn import_buffer(&self, buffer: RawBuffer, size: usize) -> Result<Box<dyn Buffer>> {
        // SAFETY: passed on to the caller.
        Ok(Box::new(unsafe { import::buffer(&self.context, buffer, size) }?))
    }
}

/// Drivers have several ways to say that an allocation is too much.
fn allocation_error(error: Error) -> Error {
    match (error.kind(), status_of(&error)) {
        (
            ErrorKind::Driver,
            Some(CL_INVALID_BUFFER_SIZE | CL_OUT_OF_RESOURCES | CL_MAP_FAILURE),
        ) => error.with_kind(ErrorKind::OutOfMemory),
        _ => error,
    }
}

#[cfg(test)]
mod tests {
    use opencl_sys::{CL_INVALID_COMMAND_QUEUE, CL_INVALID_VALUE};

    use super::*;
    use crate::discovery::adapters;
    use crate::status::failure;

    /// That is how NVIDIA's driver refuses to map memory once a kernel has faulted.
    #[test]
    fn a_live_queue_that_is_called_invalid_means_a_fault() {
        let device = ClDevice::new(Context::new(&adapters().unwrap()[0]).unwrap()).unwrap();
        let kind = |status| device.made::<()>(Err(failure("a call", status))).unwrap_err().kind();
        assert_eq!(kind(CL_INVALID_COMMAND_QUEUE), ErrorKind::Fault);
        assert_eq!(kind(CL_INVALID_VALUE), ErrorKind::Driver);
    }
}
