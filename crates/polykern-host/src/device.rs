//! The open device.

use std::sync::{Arc, Mutex, OnceLock};

use polykern_core::{
    Binary, Buffer, Device, DeviceInfo, Error, HostMemory, ImageInfo, Module, Queue, Result, Unit,
};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::images::Image;
use crate::lock;
use crate::memory::{Allocation, Budget, HostBuffer};
use crate::module::HostModule;
use crate::queue::HostQueue;
use crate::races::Watch;

#[derive(Debug)]
pub(crate) struct HostDevice {
    info: DeviceInfo,
    cores: Arc<Cores>,
    budget: Budget,
}

/// What a device's queues share.
#[derive(Debug, Default)]
pub(crate) struct Cores {
    pub(crate) threads: usize,
    helpers: OnceLock<Option<ThreadPool>>,
    /// Why a launch could not be run.
    pub(crate) fault: OnceLock<Error>,
    pub(crate) watch: Mutex<Watch>,
    /// What a watched launch did wrong.
    pub(crate) finding: Mutex<Option<Error>>,
}

impl Cores {
    /// The threads that join a queue's own. If they do not start, that one does the work.
    pub(crate) fn helpers(&self) -> Option<&ThreadPool> {
        let builder = ThreadPoolBuilder::new().thread_name(|_| "polykern-host".into());
        self.helpers.get_or_init(|| builder.num_threads(self.threads - 1).build().ok()).as_ref()
    }

    pub(crate) fn health(&self) -> Result<()> {
        self.fault.get().cloned().map_or(Ok(()), Err)
    }
}

impl HostDevice {
    pub(crate) fn new(info: DeviceInfo) -> Self {
        let cores = Arc::new(Cores { threads: info.compute_units, ..Cores::default() });
        Self { cores, budget: Budget::new(info.memory), info }
    }
}

impl Device for HostDevice {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn compiler_identity(&self) -> Result<String> {
        Ok(self.info.driver.clone())
    }

    fn compile(&self, unit: &Unit) -> Result<Box<dyn Module>> {
        Ok(Box::new(HostModule::of_unit(unit)?))
    }

    unsafe fn load(&self, binary: Binary) -> Result<Box<dyn Module>> {
        Ok(Box::new(HostModule::of_binary(binary)?))
    }

    fn new_queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(HostQueue::new(self.cores.clone())))
    }

    unsafe fn allocate(&self, size: usize) -> Result<Box<dyn Buffer>> {
        Ok(Box::new(HostBuffer::new(self.budget.allocate(size)?)))
    }

    unsafe fn allocate_host(&self, size: usize) -> Result<Box<dyn HostMemory>> {
        Ok(Box::new(Allocation::new(size)?))
    }

    unsafe fn allocate_image(&self, image: &ImageInfo) -> Result<Box<dyn Buffer>> {
        Ok(Box::new(Image::new(*image, &self.budget)?))
    }

    fn watch(&self, is_safe: bool, launch: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        *lock(&self.cores.watch) = if is_safe { Watch::Run } else { Watch::Launch };
        let outcome = launch();
        *lock(&self.cores.watch) = Watch::Off;
        outcome.and(lock(&self.cores.finding).take().map_or(Ok(()), Err))
    }
}
