//! The wrapping backend, written against the public traits alone.

use std::any::Any;
use std::collections::HashMap;
use std::fmt::Debug;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use polykern::backend::{
    ArgValue, Backend, Buffer, Command, Device, Event, Graph, HostMemory, Kernel, Launch, Module,
    Queue, Unit, downcast,
};
use polykern::{
    Binary, Capability, DeviceInfo, DeviceKind, Error, ErrorKind, Interface, KernelLimits, Result,
};

use crate::replay::Replay;

/// What the wrapper does differently. Left alone, it passes everything on.
pub(crate) trait Meddler: Debug + Send + Sync + 'static {
    /// Whether the device says that it is across a bus, and has graphs of its own.
    fn poses_as_gpu(&self) -> bool {
        false
    }

    /// Hears of each driver call, and may fail it.
    fn call(&self, _name: &'static str) -> Result<()> {
        Ok(())
    }

    /// Whether a call that waits, or asks whether it must, is answered without the driver.
    fn skips(&self, _name: &'static str) -> bool {
        false
    }

    /// Hears of each allocation, and may keep it alive.
    fn allocated(&self, _memory: Box<dyn Any + Send + Sync>) {}

    fn command(&self, _command: &mut Command<'_>) {}

    fn arguments(&self, _args: &mut [ArgValue<'_>]) {}

    fn interface(&self, _interface: &mut Interface) {}

    fn view_offset(&self, offset: usize) -> usize {
        offset
    }

    fn clock(&self, reading: Duration) -> Duration {
        reading
    }
}

/// The real device, which is opened once and compiles each text once.
static REAL: LazyLock<Real> = LazyLock::new(|| {
    let (discovery, best) = (polykern::discover(), polykern::Device::best().unwrap());
    let (backend, index) = discovery.select(best.id()).unwrap()[0].origin();
    let device = Arc::<dyn Device>::from(backend.open(index).unwrap());
    let mut gpu = device.info().clone();
    gpu.kind = DeviceKind::Gpu;
    gpu.capabilities.retain(|it| !matches!(it, Capability::Images | Capability::AnyFillPattern));
    gpu.capabilities.insert(Capability::NativeGraphs);
    Real { device, gpu, modules: Mutex::default() }
});

struct Real {
    device: Arc<dyn Device>,
    /// What it says of itself when it poses as a GPU.
    gpu: DeviceInfo,
    modules: Mutex<HashMap<String, Arc<dyn Module>>>,
}

/// The backend. Each object that it hands out holds a reference to the meddler, so their count is
/// that of the live objects.
#[derive(Debug)]
pub(crate) struct Wrapper(pub(crate) Arc<dyn Meddler>);

#[derive(Debug)]
pub(crate) struct Wrapped<T> {
    pub(crate) inner: T,
    pub(crate) meddler: Arc<dyn Meddler>,
}

impl<T> Wrapped<T> {
    /// Makes a driver call, unless the meddler fails it.
    fn call<R>(&self, name: &'static str, call: impl FnOnce(&T) -> Result<R>) -> Result<R> {
        self.meddler.call(name).and_then(|()| call(&self.inner))
    }

    /// Makes a driver call that gives an object.
    fn make<R>(
        &self,
        name: &'static str,
        call: impl FnOnce(&T) -> Result<R>,
    ) -> Result<Box<Wrapped<R>>> {
        Ok(Box::new(Wrapped { inner: self.call(name, call)?, meddler: self.meddler.clone() }))
    }

    /// A wait that fails has still waited: a driver fails one only once the work is dead.
    fn wait_with(&self, name: &'static str, wait: impl FnOnce(&T) -> Result<()>) -> Result<()> {
        if !self.meddler.skips(name) {
            wait(&self.inner)?;
        }
        self.meddler.call(name)
    }

    fn share<M: ?Sized + Send + Sync + 'static>(&self, memory: Box<M>) -> Arc<M> {
        let memory = Arc::<M>::from(memory);
        self.meddler.allocated(Box::new(memory.clone()));
        memory
    }
}

pub(crate) fn real<T: Any>(object: &dyn Any) -> Result<&T> {
    downcast::<Wrapped<T>>(object).map(|wrapped| &wrapped.inner)
}

fn real_buffer(buffer: &dyn Buffer) -> Result<&dyn Buffer> {
    real::<Arc<dyn Buffer>>(buffer).map(|buffer| &**buffer)
}

/// Calls `pass_on` with the real objects in the place of the wrapped ones.
fn unwrap<R>(
    meddler: &dyn Meddler,
    mut command: Command<'_>,
    pass_on: impl FnOnce(&Command<'_>) -> Result<R>,
) -> Result<R> {
    let mut args = Vec::new();
    match &mut command {
        Command::Launch(launch) => {
            launch.kernel = &**real::<Arc<dyn Kernel>>(launch.kernel)?;
            for arg in launch.args {
                args.push(match *arg {
                    ArgValue::Buffer(buffer) => ArgValue::Buffer(real_buffer(buffer)?),
                    other => other,
                });
            }
            meddler.arguments(&mut args);
        }
        Command::Write { buffer, .. }
        | Command::Read { buffer, .. }
        | Command::Fill { buffer, .. } => *buffer = real_buffer(*buffer)?,
        Command::Copy { source, target, .. } => {
            (*source, *target) = (real_buffer(*source)?, real_buffer(*target)?);
        }
        Command::Replay(graph) => *graph = &**real::<Box<dyn Graph>>(*graph)?,
        _ => return Err(Error::new(ErrorKind::Unsupported, "the wrapper has no such command")),
    }
    let mut command: Command<'_> = command;
    if let Command::Launch(launch) = &mut command {
        launch.args = &args;
    }
    meddler.command(&mut command);
    pass_on(&command)
}

// SAFETY: the work is a real backend's. A meddler that breaks the contract keeps each command
// inside its allocations, and those alive.
unsafe impl Backend for Wrapper {
    fn name(&self) -> &str {
        "wrapper"
    }

    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        Ok(vec![REAL.device.info().clone()])
    }

    fn open(&self, _index: usize) -> Result<Box<dyn Device>> {
        self.0.call("open")?;
        Ok(Box::new(Wrapped { inner: REAL.device.clone(), meddler: self.0.clone() }))
    }
}

impl Device for Wrapped<Arc<dyn Device>> {
    fn info(&self) -> &DeviceInfo {
        if self.meddler.poses_as_gpu() { &REAL.gpu } else { self.inner.info() }
    }

    fn compiler_identity(&self) -> Result<String> {
        Err(Error::new(ErrorKind::Unsupported, "the wrapper's code is not for the disk cache"))
    }

    fn compile(&self, unit: &Unit) -> Result<Box<dyn Module>> {
        Ok(self.make("compile", |device| {
            let mut modules = REAL.modules.lock().unwrap();
            if !modules.contains_key(&unit.text) {
                modules.insert(unit.text.clone(), device.compile(unit)?.into());
            }
            let module = modules[&unit.text].clone();
            let mut interface = module.interface().clone();
            self.meddler.interface(&mut interface);
            Ok(Compiled { module, interface })
        })?)
    }

    unsafe fn load(&self, _binary: Binary) -> Result<Box<dyn Module>> {
        Err(Error::new(ErrorKind::Unsupported, "the wrapper loads no code"))
    }

    fn new_queue(&self) -> Result<Box<dyn Queue>> {
        Ok(self.make("new_queue", |device| device.new_queue())?)
    }

    unsafe fn allocate(&self, size: usize) -> Result<Box<dyn Buffer>> {
        // SAFETY: passed on to the caller.
        Ok(self.make("allocate", |device| Ok(self.share(unsafe { device.allocate(size) }?)))?)
    }

    unsafe fn allocate_host(&self, size: usize) -> Result<Box<dyn HostMemory>> {
        // SAFETY: passed on to the caller.
        Ok(self.make("allocate_host", |it| Ok(self.share(unsafe { it.allocate_host(size) }?)))?)
    }

    fn new_graph(&self) -> Result<Box<dyn Graph>> {
        if self.meddler.poses_as_gpu() {
            return Ok(self.make("new_graph", |_| Ok(Replay::default()))?);
        }
        Ok(self.make("new_graph", |device| device.new_graph())?)
    }
}

impl Queue for Wrapped<Box<dyn Queue>> {
    unsafe fn submit(&self, command: &Command<'_>) -> Result<()> {
        if let Command::Replay(graph) = *command
            && let Ok(replay) = real::<Replay>(graph)
        {
            // SAFETY: passed on to the caller.
            return self.call("submit", |queue| unsafe { replay.submit(&**queue) });
        }
        unwrap(&*self.meddler, *command, |command| {
            // SAFETY: passed on to the caller.
            self.call("submit", |queue| unsafe { queue.submit(command) })
        })
    }

    unsafe fn submit_with_event(&self, command: &Command<'_>) -> Result<Box<dyn Event>> {
        Ok(unwrap(&*self.meddler, *command, |command| {
            // SAFETY: passed on to the caller.
            self.make("submit_with_event", |queue| unsafe { queue.submit_with_event(command) })
        })?)
    }

    fn record(&self) -> Result<Box<dyn Event>> {
        Ok(self.make("record", |queue| queue.record())?)
    }

    unsafe fn wait_for(&self, event: &dyn Event) -> Result<()> {
        if self.meddler.skips("wait_for") {
            return Ok(());
        }
        let event = real::<Box<dyn Event>>(event)?;
        // SAFETY: passed on to the caller.
        self.call("wait_for", |queue| unsafe { queue.wait_for(&**event) })
    }

    fn flush(&self) -> Result<()> {
        self.call("flush", |queue| queue.flush())
    }

    fn finish(&self) -> Result<()> {
        self.wait_with("finish", |queue| queue.finish())
    }

    fn timed(&self) -> Result<Box<dyn Queue>> {
        Ok(self.make("timed", |queue| queue.timed())?)
    }
}

impl Event for Wrapped<Box<dyn Event>> {
    fn is_complete(&self) -> Result<bool> {
        let skips = self.meddler.skips("is_complete");
        Ok(skips || self.call("is_complete", |event| event.is_complete())?)
    }

    fn wait(&self) -> Result<()> {
        self.wait_with("wait", |event| event.wait())
    }

    unsafe fn span_since(&self, origin: &dyn Event) -> Result<Range<Duration>> {
        let origin = real::<Box<dyn Event>>(origin)?;
        // SAFETY: passed on to the caller.
        let span = self.call("span_since", |event| unsafe { event.span_since(&**origin) })?;
        Ok(self.meddler.clock(span.start)..self.meddler.clock(span.end))
    }
}

impl Buffer for Wrapped<Arc<dyn Buffer>> {
    unsafe fn view(&self, offset: usize, size: usize) -> Result<Box<dyn Buffer>> {
        let offset = self.meddler.view_offset(offset);
        // SAFETY: passed on to the caller.
        Ok(self.make("view", |it| unsafe { it.view(offset, size) }.map(Arc::<dyn Buffer>::from))?)
    }

    fn address(&self) -> Option<u64> {
        self.inner.address()
    }
}

impl HostMemory for Wrapped<Arc<dyn HostMemory>> {
    fn as_ptr(&self) -> NonNull<u8> {
        self.inner.as_ptr()
    }
}

#[derive(Debug)]
struct Compiled {
    module: Arc<dyn Module>,
    interface: Interface,
}

impl Module for Wrapped<Compiled> {
    fn interface(&self) -> &Interface {
        &self.inner.interface
    }

    fn log(&self) -> &str {
        self.inner.module.log()
    }

    fn kernel(&self, index: usize) -> Result<Box<dyn Kernel>> {
        Ok(self.make("kernel", |it| it.module.kernel(index).map(Arc::<dyn Kernel>::from))?)
    }

    fn binary(&self) -> Result<Binary> {
        self.call("binary", |compiled| compiled.module.binary())
    }
}

impl Kernel for Wrapped<Arc<dyn Kernel>> {
    fn limits(&self) -> &KernelLimits {
        self.inner.limits()
    }
}

impl Graph for Wrapped<Box<dyn Graph>> {
    unsafe fn push(&mut self, command: &Command<'_>) -> Result<()> {
        self.meddler.call("push")?;
        // SAFETY: passed on to the caller.
        unwrap(&*self.meddler, *command, |command| unsafe { self.inner.push(command) })
    }

    unsafe fn instantiate(&mut self) -> Result<()> {
        // SAFETY: passed on to the caller.
        self.meddler.call("instantiate").and_then(|()| unsafe { self.inner.instantiate() })
    }

    unsafe fn update(&mut self, index: usize, launch: &Launch<'_>) -> Result<()> {
        self.meddler.call("update")?;
        unwrap(&*self.meddler, Command::Launch(*launch), |command| match command {
            // SAFETY: passed on to the caller.
            Command::Launch(launch) => unsafe { self.inner.update(index, launch) },
            _ => unreachable!("a launch stays a launch"),
        })
    }
}
