use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use polykern::backend::Backend;
use polykern::{Argument, Device, DeviceInfo, FoundDevice, Grid, Kernel, Module, Queue, Result};

use crate::KernelFile;

/// A device under test, with the modules that its cases share. Cases may run on it in parallel.
#[derive(Debug)]
pub struct Fixture {
    pub(crate) device: Device,
    /// The device's default queue.
    pub(crate) queue: Queue,
    modules: Mutex<HashMap<&'static str, SharedModule>>,
    /// The rounds of `churn` that keep this device busy for a while.
    pub(crate) stall_rounds: OnceLock<Result<u32>>,
    backend: Arc<dyn Backend>,
    index: usize,
}

type SharedModule = Arc<OnceLock<Result<Module>>>;

impl Fixture {
    /// Opens a device that discovery has found.
    ///
    /// # Errors
    ///
    /// Those of [`Device::from_backend`].
    pub fn open(device: &FoundDevice) -> Result<Self> {
        let (backend, index) = device.origin();
        Self::from_backend(backend.clone(), index)
    }

    /// Opens every device. A machine with none is an error that says why.
    ///
    /// # Errors
    ///
    /// `Unavailable` if there is no device, and those of [`open`](Self::open).
    pub fn all() -> Result<Vec<Self>> {
        polykern::discover().select("all")?.into_iter().map(Self::open).collect()
    }

    /// Opens a device of a backend that need not be registered.
    ///
    /// # Errors
    ///
    /// Those of [`Device::from_backend`].
    pub fn from_backend(backend: Arc<dyn Backend>, index: usize) -> Result<Self> {
        let device = Device::from_backend(&*backend, index)?;
        let (queue, modules, stall_rounds) = (device.queue(), Mutex::default(), OnceLock::new());
        Ok(Self { device, queue, modules, stall_rounds, backend, index })
    }

    /// The device under test.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The same hardware as a second device, whose pool and queues no other case touches.
    pub(crate) fn separate(&self) -> Result<Self> {
        Self::from_backend(self.backend.clone(), self.index)
    }

    /// The bytes that the checking mode adds to each buffer.
    pub(crate) fn guard_bytes(&self) -> usize {
        if self.device.is_checking() { 2 * 4096 } else { 0 }
    }

    pub(crate) fn info(&self) -> &DeviceInfo {
        self.device.info()
    }

    /// Compiles a file, the first time that a case asks for it.
    pub(crate) fn module(&self, file: &KernelFile) -> Result<Module> {
        let mut modules = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = modules.entry(file.name()).or_default().clone();
        drop(modules);
        slot.get_or_init(|| self.device.compile(&file.source())).clone()
    }

    pub(crate) fn kernel(&self, file: &KernelFile, name: &str) -> Result<Kernel> {
        self.module(file)?.kernel(name)
    }

    /// Launches on the default queue.
    pub(crate) fn launch(&self, kernel: &Kernel, grid: Grid, args: &[&dyn Argument]) -> Result<()> {
        launch(&self.queue, kernel, grid, args)
    }
}

/// Launches one of the suite's own kernels.
pub(crate) fn launch(
    queue: &Queue,
    kernel: &Kernel,
    grid: Grid,
    args: &[&dyn Argument],
) -> Result<()> {
    // SAFETY: only this crate's cases get here. Each sizes its buffers for the kernel and grid that
    // it launches, or expects a refusal before anything runs.
    unsafe { queue.launch(kernel, grid, args) }
}
