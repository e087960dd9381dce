use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock, Weak};
use std::{env, fmt, thread};

use polykern_core::Backend;

use super::queue::QueueState;
use super::{FoundDevice, Queue, discover, discovery};
use crate::caching::Cache;
use crate::ordering::{Schedule, flush_drops_of};
use crate::pooling::{Driver, Lanes, Pool, PoolStats};
use crate::threads::{Mutex, lock};
use crate::{DeviceInfo, Result, backend};

/// An open GPU or CPU. Opening one twice gives two handles to the same device, which compare equal.
///
/// ```
/// let device = polykern::Device::best()?;
/// println!("{device} has {} bytes", device.info().memory);
/// # Ok::<(), polykern::Error>(())
/// ```
#[derive(Clone)]
pub struct Device(Arc<DeviceState>);

/// The fields drop in this order, which is that in which the driver gets its objects back.
struct DeviceState {
    is_checking: AtomicBool,
    cache: Mutex<Option<Cache>>,
    pool: Pool,
    lanes: Lanes,
    default_queue: Arc<QueueState>,
    side_queue: OnceLock<Arc<QueueState>>,
    guard_queue: OnceLock<Arc<QueueState>>,
    driver: Driver,
    _closing: Closing,
}

struct Closing {
    schedule: Arc<Schedule>,
    ownership: Ownership,
}

/// Whose an object of the driver's is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ownership {
    Own,
    /// Ours, and left out of profiles.
    Hidden,
    /// Its owner may destroy it as soon as the last handle is gone, so that drop waits.
    Imported,
}

impl Drop for Closing {
    fn drop(&mut self) {
        self.schedule.close();
        if self.ownership == Ownership::Imported {
            self.schedule.flush_drops();
        }
    }
}

impl Device {
    /// The device that `POLYKERN_DEVICE` selects. Without it, the first GPU, through CUDA where
    /// that reaches it; or else the first device of any kind. If no driver has one, it is the host,
    /// and one warning is logged with the reasons.
    ///
    /// # Errors
    ///
    /// Those of [`open`](Self::open).
    pub fn best() -> Result<Self> {
        match env::var_os("POLYKERN_DEVICE").filter(|selector| !selector.is_empty()) {
            Some(selector) => Self::open(&selector.to_string_lossy())
                .map_err(|error| error.context("POLYKERN_DEVICE")),
            None => Self::open("all"),
        }
    }

    /// Opens the best device that a selector matches.
    ///
    /// A selector is a backend (`cuda`, `opencl`, `host`), a backend and an index (`cuda:1`), `gpu`, `cpu`,
    /// `all`, a UUID, a PCI address, or part of a device's name. Case does not matter.
    ///
    /// `local-rank` gives each process that MPI, Slurm or torchrun starts on a machine a GPU of its
    /// own, as far as they go round. `local-rank:cuda` shares out only what that selector matches.
    ///
    /// # Errors
    ///
    /// `Unavailable` if no device matches, with the reason why each backend has none. `Invalid` if
    /// `local-rank` finds a rank that is no number, and those of
    /// [`from_backend`](Self::from_backend).
    pub fn open(selector: &str) -> Result<Self> {
        discovery::find(selector)?.open()
    }

    /// Opens every device.
    ///
    /// # Errors
    ///
    /// `Unavailable` if there is none, with the reasons, and those of
    /// [`from_backend`](Self::from_backend).
    pub fn all() -> Result<Vec<Self>> {
        discover().select("all")?.into_iter().map(FoundDevice::open).collect()
    }

    /// Opens a device of a backend that need not be registered. Each call gives a separate device,
    /// which shares no buffers with another.
    ///
    /// # Errors
    ///
    /// `Unavailable` if the backend has no such device. `OutOfMemory` or `Driver` if it does not
    /// open.
    pub fn from_backend(backend: &dyn Backend, index: usize) -> Result<Self> {
        let id = format!("{}:{index}", backend.name());
        let _span = tracing::info_span!("open", device = id).entered();
        // Its context can then serve again.
        flush_drops_of(&id);
        let raw = backend.open(index).map_err(|error| error.context(format!("opening {id}")))?;
        Self::new(id, raw, Ownership::Own)
    }

    pub(super) fn open_found(found: &FoundDevice) -> Result<Self> {
        /// Each has a lock of its own, as opening can take a large part of a second.
        type Slot = Arc<Mutex<Weak<DeviceState>>>;
        static OPEN: LazyLock<Mutex<BTreeMap<String, Slot>>> = LazyLock::new(Mutex::default);

        let slot = lock(&OPEN).entry(found.id().to_owned()).or_default().clone();
        let mut open = lock(&slot);
        if let Some(state) = open.upgrade() {
            return Ok(Self(state));
        }
        let device = thread::scope(|scope| {
            // A GPU's driver takes far longer, so the first compile gets this for nothing.
            if found.is_gpu() {
                _ = thread::Builder::new().spawn_scoped(scope, polykern_source::read_built_ins);
            }
            Self::from_backend(&*found.backend, found.index)
        })?;
        *open = Arc::downgrade(&device.0);
        Ok(device)
    }

    pub(crate) fn new(
        id: String,
        raw: Box<dyn backend::Device>,
        ownership: Ownership,
    ) -> Result<Self> {
        let is_checking =
            env::var_os("POLYKERN_CHECK").is_some_and(|it| !it.is_empty() && it != "0");
        Self::in_mode(id, raw, ownership, is_checking)
    }

    pub(crate) fn in_mode(
        id: String,
        raw: Box<dyn backend::Device>,
        ownership: Ownership,
        is_checking: bool,
    ) -> Result<Self> {
        let queue = raw.new_queue()?;
        let driver = Driver::new(id, raw);
        Ok(Self(Arc::new(DeviceState {
            is_checking: is_checking.into(),
            cache: Mutex::new(Cache::standard().ok()),
            pool: Pool::new(&driver.info),
            lanes: Lanes::default(),
            default_queue: QueueState::new(&driver, queue, Ownership::Own),
            side_queue: OnceLock::new(),
            guard_queue: OnceLock::new(),
            _closing: Closing { schedule: driver.schedule.clone(), ownership },
            driver,
        })))
    }

    /// The selector that picks this device, such as `cuda:0`. An imported device's is only a label.
    pub fn id(&self) -> &str {
        &self.0.driver.id
    }

    /// Its limits, capabilities and other facts.
    #[inline]
    pub fn info(&self) -> &DeviceInfo {
        &self.0.driver.info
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
    ///
    /// # Errors
    ///
    /// `OutOfMemory`, `Fault` or `Driver` from the device.
    pub fn new_queue(&self) -> Result<Queue> {
        Ok(self.queue_over(self.driver().create(|device| device.new_queue())?, Ownership::Own))
    }

    pub(crate) fn queue_over(&self, raw: Box<dyn backend::Queue>, ownership: Ownership) -> Queue {
        Queue::new(self, QueueState::new(self.driver(), raw, ownership))
    }

    /// A queue for transfers of memory that no work is using, which need not wait their turn.
    pub(crate) fn side_queue(&self) -> Result<Queue> {
        self.queue_in(&self.0.side_queue, Ownership::Own)
    }

    /// The queue on which the checking mode paints and reads guard zones.
    pub(crate) fn guard_queue(&self) -> Result<Queue> {
        self.queue_in(&self.0.guard_queue, Ownership::Hidden)
    }

    fn queue_in(&self, slot: &OnceLock<Arc<QueueState>>, ownership: Ownership) -> Result<Queue> {
        let state = match slot.get() {
            Some(state) => state,
            None => {
                let new = self.queue_over(self.call(|raw| raw.new_queue())?, ownership).state;
                slot.get_or_init(|| new)
            }
        };
        Ok(Queue::new(self, state.clone()))
    }

    /// Waits for the work on all of this device's queues.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::finish`].
    pub fn synchronize(&self) -> Result<()> {
        self.schedule().finish()?;
        self.schedule().take_violation()
    }

    /// What the memory pool holds, and how well it has served.
    pub fn pool_stats(&self) -> PoolStats {
        self.pool().stats()
    }

    /// Gives the memory of dropped buffers back to the driver. If there is any, it waits for the
    /// work so far.
    pub fn trim_pool(&self) {
        self.pool().trim(0);
        self.schedule().flush_drops();
    }

    /// Sets how many bytes of dropped buffers the pool may keep: at first, a quarter of the device.
    pub fn set_pool_limit(&self, bytes: usize) {
        self.pool().set_limit(bytes);
    }

    /// Calls the backend, unless the device has faulted.
    pub(crate) fn call<T>(&self, f: impl FnOnce(&dyn backend::Device) -> Result<T>) -> Result<T> {
        self.driver().call(f)
    }

    pub(crate) fn driver(&self) -> &Driver {
        &self.0.driver
    }

    pub(crate) fn schedule(&self) -> &Arc<Schedule> {
        &self.0.driver.schedule
    }

    /// The bytes on either side of a new buffer, in the checking mode.
    pub(crate) fn guard_size(&self) -> Option<usize> {
        const GUARD_SIZE: usize = 4096;

        self.is_checking().then(|| GUARD_SIZE.next_multiple_of(self.info().view_alignment.max(1)))
    }

    /// Whether it is in the [checking mode](Self::set_checking).
    #[inline]
    pub fn is_checking(&self) -> bool {
        self.0.is_checking.load(Ordering::Relaxed)
    }

    /// Turns the checking mode on or off, for every handle. `POLYKERN_CHECK=1` turns it on from the
    /// start.
    ///
    /// Each launch is then waited for, and returns its own fault. [`Queue::launch`] runs the safe
    /// form of a kernel that has one. For other kernels, each buffer that is made from now on lies
    /// between two guard zones, which show a write just outside it.
    pub fn set_checking(&self, is_checking: bool) {
        self.0.is_checking.store(is_checking, Ordering::Relaxed);
    }

    pub(crate) fn pool(&self) -> &Pool {
        &self.0.pool
    }

    pub(crate) fn lanes(&self) -> &Lanes {
        &self.0.lanes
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
        self.driver().fmt(f)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
