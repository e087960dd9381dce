//! polykern's backend for CUDA drivers from 12.0 (release 525) up.
//!
//! The driver and NVRTC are both opened at run time, and each works without the other.

mod buffer;
mod context;
mod copy;
mod device;
mod discovery;
mod driver;
mod event;
mod graph;
mod image;
mod kernel;
mod module;
mod packing;
mod queue;
mod sys;

use polykern_core::{Backend, Compiler, Device, DeviceInfo, RawContext, Result, error};
use polykern_nvrtc::{NvrtcCompiler, Target};

/// The cards of NVIDIA's driver, under the name `cuda`.
#[derive(Clone, Copy, Debug, Default)]
pub struct CudaBackend;

// SAFETY: each command is one driver call on a stream, over the ranges that it names, and
// completion is what the driver reports.
unsafe impl Backend for CudaBackend {
    fn name(&self) -> &str {
        "cuda"
    }

    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        Ok(discovery::cards()?.iter().map(|card| card.info.clone()).collect())
    }

    fn open(&self, index: usize) -> Result<Box<dyn Device>> {
        let card = discovery::cards()?
            .get(index)
            .ok_or_else(|| error!(Unavailable, "there is no CUDA device {index}"))?;
        Ok(Box::new(device::CudaDevice::new(context::Context::primary(card)?)))
    }

    unsafe fn import(&self, context: RawContext) -> Option<Result<Box<dyn Device>>> {
        let RawContext::Cuda(context) = context else { return None };
        // SAFETY: passed on to the caller.
        let context = unsafe { context::Context::borrowed(context.cast()) };
        Some(context.map(|context| Box::new(device::CudaDevice::new(context)) as _))
    }

    fn compiler(&self, target: &str) -> Option<Result<Box<dyn Compiler>>> {
        Target::parse(target).map(|target| Ok(Box::new(NvrtcCompiler::new(target)) as _))
    }
}
