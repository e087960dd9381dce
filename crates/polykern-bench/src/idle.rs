//! A backend that only counts its launches, so that all the time spent over it is polykern's own.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use polykern::backend::{
    Backend, Buffer, Command, Device, Event, HostMemory, Kernel, Module, Queue, Unit,
};
use polykern::{Binary, DeviceInfo, Error, ErrorKind, Interface, KernelLimits, Result};

/// Poses as a real device with a real kernel's limits. It is every one of a backend's objects at once.
#[derive(Clone, Debug)]
pub(crate) struct Idle(Arc<Facts>, Arc<Interface>);

#[derive(Debug)]
struct Facts {
    info: DeviceInfo,
    limits: KernelLimits,
    launches: AtomicUsize,
}

impl Idle {
    pub(crate) fn posing_as(kernel: &polykern::Kernel) -> Self {
        let (mut info, limits) = (kernel.device().info().clone(), kernel.limits().clone());
        info.capabilities.clear();
        Self(Arc::new(Facts { info, limits, launches: 0.into() }), Arc::default())
    }

    pub(crate) fn launches(&self) -> usize {
        self.0.launches.load(Ordering::Relaxed)
    }

    fn boxed(&self) -> Box<Self> {
        Box::new(self.clone())
    }
}

fn unsupported<T>() -> Result<T> {
    Err(Error::new(ErrorKind::Unsupported, "the idle backend holds no data"))
}

// SAFETY: it touches no memory, and refuses the reads that would have to give some.
unsafe impl Backend for Idle {
    fn name(&self) -> &str {
        "idle"
    }

    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        Ok(vec![self.0.info.clone()])
    }

    fn open(&self, _index: usize) -> Result<Box<dyn Device>> {
        Ok(self.boxed())
    }
}

impl Device for Idle {
    fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    fn compiler_identity(&self) -> Result<String> {
        Ok("idle".to_owned())
    }

    fn compile(&self, unit: &Unit) -> Result<Box<dyn Module>> {
        Ok(Box::new(Self(self.0.clone(), Arc::new(unit.interface.clone().unwrap_or_default()))))
    }

    unsafe fn load(&self, _binary: Binary) -> Result<Box<dyn Module>> {
        unsupported()
    }

    fn new_queue(&self) -> Result<Box<dyn Queue>> {
        Ok(self.boxed())
    }

    unsafe fn allocate(&self, _size: usize) -> Result<Box<dyn Buffer>> {
        Ok(self.boxed())
    }

    unsafe fn allocate_host(&self, _size: usize) -> Result<Box<dyn HostMemory>> {
        unsupported()
    }
}

impl Queue for Idle {
    unsafe fn submit(&self, command: &Command<'_>) -> Result<()> {
        match command {
            // A queue's submissions take turns, so the count needs no locked instruction.
            Command::Launch(_) => self.0.launches.store(self.launches() + 1, Ordering::Relaxed),
            Command::Read { .. } => return unsupported(),
            _ => {}
        }
        Ok(())
    }

    unsafe fn submit_with_event(&self, command: &Command<'_>) -> Result<Box<dyn Event>> {
        // SAFETY: passed on to the caller.
        unsafe { self.submit(command) }?;
        self.record()
    }

    fn record(&self) -> Result<Box<dyn Event>> {
        Ok(self.boxed())
    }

    unsafe fn wait_for(&self, _event: &dyn Event) -> Result<()> {
        Ok(())
    }

    fn flush(&self) -> Result<()> {
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }

    fn timed(&self) -> Result<Box<dyn Queue>> {
        unsupported()
    }
}

impl Event for Idle {
    fn is_complete(&self) -> Result<bool> {
        Ok(true)
    }

    fn wait(&self) -> Result<()> {
        Ok(())
    }

    unsafe fn span_since(&self, _origin: &dyn Event) -> Result<Range<Duration>> {
        unsupported()
    }
}

impl Buffer for Idle {
    unsafe fn view(&self, _offset: usize, _size: usize) -> Result<Box<dyn Buffer>> {
        Ok(self.boxed())
    }
}

impl Module for Idle {
    fn interface(&self) -> &Interface {
        &self.1
    }

    fn log(&self) -> &str {
        ""
    }

    fn kernel(&self, _index: usize) -> Result<Box<dyn Kernel>> {
        Ok(self.boxed())
    }

    fn binary(&self) -> Result<Binary> {
        unsupported()
    }
}

impl Kernel for Idle {
    fn limits(&self) -> &KernelLimits {
        &self.0.limits
    }
}
