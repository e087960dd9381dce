use std::sync::{Arc, OnceLock};

use polykern_core::{
    Binary, Buffer, Compiler, Device, DeviceInfo, Graph, HostMemory, ImageInfo, Module, Queue,
    RawBuffer, RawContext, RawQueue, Result, Unit, bail,
};
use polykern_nvrtc::{NvrtcCompiler, Target};

use crate::buffer::{CudaBuffer, PinnedMemory};
use crate::context::Context;
use crate::graph::CudaGraph;
use crate::image::CudaImage;
use crate::module::CudaModule;
use crate::queue::CudaQueue;

#[derive(Debug)]
pub(crate) struct CudaDevice {
    context: Arc<Context>,
    compiler: NvrtcCompiler,
    /// The compiler's. Finding it looks at several files, and the cache asks once for each unit.
    identity: OnceLock<Result<String>>,
}

impl CudaDevice {
    pub(crate) fn new(context: Arc<Context>) -> Self {
        Self {
            compiler: NvrtcCompiler::new(context.card.target),
            context,
            identity: OnceLock::new(),
        }
    }
}

impl Device for CudaDevice {
    fn info(&self) -> &DeviceInfo {
        &self.context.card.info
    }

    fn compiler_identity(&self) -> Result<String> {
        let (driver, compiler) = (
            &self.info().driver,
            self.identity.get_or_init(|| self.compiler.try_identity()).clone()?,
        );
        Ok(format!("cuda {}; {driver}; {compiler}", env!("CARGO_PKG_VERSION")))
    }

    fn header_identity(&self, unit: &Unit) -> String {
        self.compiler.header_identity(unit)
    }

    fn compile(&self, unit: &Unit) -> Result<Box<dyn Module>> {
        let binary = self.compiler.compile(unit)?;
        // SAFETY: the code and its interface come straight from the compiler.
        unsafe { self.load(binary) }
    }

    unsafe fn load(&self, binary: Binary) -> Result<Box<dyn Module>> {
        // SAFETY: the caller vouches for the binary.
        Ok(Box::new(unsafe { CudaModule::load(&self.context, binary) }?))
    }

    fn rank_target(&self, target: &str) -> Option<u32> {
        self.context.card.target.rank(Target::parse(target)?)
    }

    fn new_queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(CudaQueue::new(&self.context)?))
    }

    unsafe fn allocate(&self, size: usize) -> Result<Box<dyn Buffer>> {
        Ok(Box::new(CudaBuffer::allocate(&self.context, size)?))
    }

    unsafe fn allocate_host(&self, size: usize) -> Result<Box<dyn HostMemory>> {
        Ok(Box::new(PinnedMemory::allocate(&self.context, size)?))
    }

    unsafe fn allocate_image(&self, image: &ImageInfo) -> Result<Box<dyn Buffer>> {
        Ok(Box::new(CudaImage::allocate(&self.context, image)?))
    }

    fn new_graph(&self) -> Result<Box<dyn Graph>> {
        Ok(Box::new(CudaGraph::new(&self.context)?))
    }

    fn export(&self) -> Result<RawContext> {
        Ok(RawContext::Cuda(self.context.raw.0.cast()))
    }

    unsafe fn import_queue(&self, queue: RawQueue) -> Result<Box<dyn Queue>> {
        let RawQueue::Cuda(stream) = queue else { bail!(Invalid, "{queue:?} is no CUDA stream") };
        // SAFETY: passed on to the caller.
        Ok(Box::new(unsafe { CudaQueue::borrowed(&self.context, stream.cast()) }?))
    }

    unsafe fn import_buffer(&self, buffer: RawBuffer, _size: usize) -> Result<Box<dyn Buffer>> {
        match buffer {
            RawBuffer::Cuda(address) if address % 4 != 0 => {
                bail!(
                    Unsupported,
                    "import from an address that is a multiple of 4, and take a view"
                )
            }
            RawBuffer::Cuda(address) if address != 0 => Ok(Box::new(CudaBuffer::borrowed(address))),
            _ => bail!(Invalid, "{buffer:?} is no CUDA device pointer"),
        }
    }
}
