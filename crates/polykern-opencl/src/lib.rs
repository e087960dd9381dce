//! polykern's backend for OpenCL 1.2 and up.
//!
//! The loader is opened at run time, unless the process has one.

mod api;
mod buffer;
mod build_input;
mod build_log;
mod context;
mod device;
mod discovery;
mod environment;
mod event;
mod fill;
mod host_fill;
mod image;
mod import;
mod include_folders;
mod kernel;
mod loader;
mod module;
mod names;
mod parameterless;
mod program;
mod queue;
mod quirks;
mod reflection;
mod status;
mod turns;
mod types;

use polykern_core::{Backend, Device, DeviceInfo, RawContext, Result, error};

/// The devices of every OpenCL platform, under the name `opencl`.
#[derive(Clone, Copy, Debug, Default)]
pub struct OpenClBackend;

// SAFETY: each command is one OpenCL call on an in-order queue, over the ranges that it names, and
// completion is what the driver reports.
unsafe impl Backend for OpenClBackend {
    fn name(&self) -> &str {
        "opencl"
    }

    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        Ok(discovery::adapters()?.iter().map(|adapter| adapter.info.clone()).collect())
    }

    fn open(&self, index: usize) -> Result<Box<dyn Device>> {
        let adapter = discovery::adapters()?
            .get(index)
            .ok_or_else(|| error!(Unavailable, "there is no OpenCL device {index}"))?;
        Ok(Box::new(device::ClDevice::new(context::Context::new(adapter)?)?))
    }

    unsafe fn import(&self, context: RawContext) -> Option<Result<Box<dyn Device>>> {
        let RawContext::OpenCl { context, device } = context else { return None };
        // SAFETY: passed on to the caller.
        let context = unsafe { import::context(context, device) };
        Some(context.and_then(|context| Ok(Box::new(device::ClDevice::new(context)?) as _)))
    }
}
