use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};
use std::{env, fmt};

use polykern_core::Backend;

use crate::checker::Checker;
use crate::memory::{Pool, Staging};
use crate::order::Schedule;
use crate::queue::QueueState;
use crate::{
    Cache, DeviceInfo, FoundDevice, PoolStats, Queue, Result, backend, discover, discovery, lock,
};

/// An open GPU or CPU. Opening one twice gives two handles to the same device, which compare equal.
///
/// ```
/// let device = polykern::Device::best()?;
/// println!("{device} has {} bytes", device.info().memory);
/// # Ok::<(), polykern::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<DeviceState>);

struct DeviceState {
    id: String,
    info: DeviceInfo,
    checker: Option<Checker>,
    cache: Mutex<Option<Cache>>,
    pool: Pool,
    staging: Staging,
    default_queue: Arc<QueueState>,
    schedule: Arc<Schedule>,
    raw: Box<dyn backend::Device>,
}

impl Device {
    /// The device that `POLYKERN_DEVICE` selects. Without it, the first GPU, through CUDA where
    /// that reaches it; or else the first device of any kind.
    pub fn best() -> Result<Self> {
        match env::var_os("POLYKERN_DEVICE").filter(|selector| !selector.is_empty()) {
            Some(selector) => Self::open(&selector.to_string_lossy())
                .map_err(|error| error.context("POLYKERN_DEVICE")),
            None => Self::open("all"),
        }
    }

    /// Opens the best device that a selector matches.
    ///
    /// A selector is a backend (`cuda`, `opencl`), a backend and an index (`cuda:1`), `gpu`, `cpu`,
    /// `all`, a UUID, a PCI address, or part of a device's name. Case does not matter.
    ///
    /// `local-rank` gives each process that MPI, Slurm or torchrun starts on a machine a GPU of its
    /// own, as far as they go round. `local-rank:cuda` shares out only what that selector matches.
    pub fn open(selector: &str) -> Result<Self> {
        discovery::find(selector)?.open()
    }

    /// Opens every device. A machine with none is an error that says why.
    pub fn all() -> Result<Vec<Self>> {
        discover().select("all")?.into_iter().map(FoundDevice::open).collect()
    }

    /// Opens a device of a backend that need not be registered. Each call gives a separate device,
    /// which shares no buffers with another.
    pub fn from_backend(backend: &dyn Backend, index: usize) -> Result<Self> {
        let id = format!("{}:{index}", backend.name());
        let _span = tracing::info_span!("open", device = id).entered();
        let raw = backend.open(index).map_err(|error| error.context(format!("opening {id}")))?;
        Self::new(id, raw)
    }

    pub(crate) fn open_found(found: &FoundDevice) -> Result<Self> {
        static OPEN: Mutex<BTreeMap<String, Weak<DeviceState>>> = Mutex::new(BTreeMap::new());
        let mut open = lock(&OPEN);
        if let Some(state) = open.get(found.id()).and_then(Weak::upgrade) {
            return Ok(Self(state));
        }
        let device = Self::from_backend(&*found.backend, found.index)?;
        open.insert(found.id().to_owned(), Arc::downgrade(&device.0));
        Ok(device)
    }

    pub(crate) fn new(id: String, raw: Box<dyn backend::Device>) -> Result<Self> {
        let info = raw.info().clone();
        let schedule = Arc::new(Schedule::default());
        let default_queue = QueueState::new(&schedule, raw.new_queue()?);
        let checker = Checker::from_environment(&info);
        let (pool, staging) = (Pool::new(&info), Staging::default());
        let cache = Mutex::new(Cache::standard().ok());
        Ok(Self(Arc::new(DeviceState {
            id,
            info,
            checker,
            cache,
            pool,
            staging,
            default_queue,
            schedule,
            raw,
        })))
    }

    /// The selector that picks this device, such as `cuda:0`. An imported device's is only a label.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// Its limits, capabilities and other facts.
    #[inline]
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// The disk cache that [`compile`](Self::compile) uses: at first, the
    /// [standard](Cache::standard) one.
    pub fn cache(&self) -> Option<Cache> {
        lock(&self.0.cache).clone()
    }

    /// Gives the device another disk cache, or none.
    pub fn set_cache(&self, cache: Option<Cache>) {
        *lock(&self.0.cache) = cache;
    }

    /// The default queue.
    pub fn queue(&self) -> Queue {
        Queue::new(self, self.0.default_queue.clone())
    }

    /// Makes another queue, whose work can overlap with that of the others.
    pub fn new_queue(&self) -> Result<Queue> {
        Ok(self.queue_over(self.call(|device| device.new_queue())?))
    }

    pub(crate) fn queue_over(&self, raw: Box<dyn backend::Queue>) -> Queue {
        Queue::new(self, QueueState::new(self.schedule(), raw))
    }

    /// Waits for the work on all of this device's queues.
    pub fn synchronize(&self) -> Result<()> {
        self.schedule().finish()
    }

    /// What the memory pool holds, and how well it has served.
    pub fn pool_stats(&self) -> PoolStats {
        self.pool().stats()
    }

    /// Gives the memory of dropped buffers back to the driver, once the work on them has ended.
    pub fn trim_pool(&self) {
        self.pool().trim(0);
    }

    /// Sets how many bytes of dropped buffers the pool may keep: at first, a quarter of the device.
    pub fn set_pool_limit(&self, bytes: usize) {
        self.pool().set_limit(bytes);
    }

    /// Calls the backend, unless the device has faulted.
    pub(crate) fn call<T>(&self, f: impl FnOnce(&dyn backend::Device) -> Result<T>) -> Result<T> {
        self.schedule().guard(|| f(&*self.0.raw))
    }

    pub(crate) fn schedule(&self) -> &Arc<Schedule> {
        &self.0.schedule
    }

    /// Present while `POLYKERN_CHECK` is on.
    #[inline]
    pub(crate) fn checker(&self) -> Option<&Checker> {
        self.0.checker.as_ref()
    }

    pub(crate) fn pool(&self) -> &Pool {
        &self.0.pool
    }

    pub(crate) fn staging(&self) -> &Staging {
        &self.0.staging
    }

    /// Refuses `what`, which belongs to `owner`, unless that is this device.
    #[inline]
    pub(crate) fn expect_own(&self, what: &str, owner: &Self) -> Result<()> {
        if self == owner { Ok(()) } else { Err(self.foreign(what, owner)) }
    }

    #[cold]
    fn foreign(&self, what: &str, owner: &Self) -> crate::Error {
        polykern_core::error!(Argument, "{what} belongs to {owner}, not to {self}")
    }
}

impl PartialEq for Device {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.id(), self.info().name)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
