use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use polykern_core::Command;

use super::safe_forms::TYPICAL;
use super::{Module, Parameter};
use crate::devices::Device;
use crate::ordering::Submission;
use crate::threads::{Mutex, lock};
use crate::{Error, KernelInfo, KernelLimits, Result, backend};

/// A kernel that is ready to launch, from any number of threads at once.
///
/// ```
/// use polykern::{Device, Source};
///
/// let source = Source::portable("clear.pk", "KERNEL void clear(GLOBAL int* x) { *x = 0; }");
/// let clear = Device::best()?.compile(&source)?.kernel("clear")?;
/// assert_eq!(clear.info().args[0].name.as_deref(), Some("x"));
/// assert!(clear.limits().max_group_size >= 1);
/// # Ok::<(), polykern::Error>(())
/// ```
#[derive(Clone)]
pub struct Kernel {
    state: Arc<KernelState>,
    module: Module,
    /// The safe form that a launch tries first.
    pub(super) first_form: usize,
}

/// All that a launch needs, worked out once.
pub(crate) struct KernelState {
    index: usize,
    info: KernelInfo,
    pub(super) limits: KernelLimits,
    /// The least of its own limit and the device's.
    pub(super) max_work_items: [usize; 3],
    parameters: Box<[Parameter]>,
    raw: Box<dyn backend::Kernel>,
    /// The group sizes that it has been launched with, and the latest again, to spare the lock.
    tried_groups: Mutex<HashSet<u64>>,
    latest_group: AtomicU64,
}

impl KernelState {
    /// `info` is the signature that launches of the kernel at `index` are held against.
    pub(super) fn new(module: &Module, index: usize, info: KernelInfo) -> Result<Self> {
        let raw = module.call(|module| module.kernel(index));
        let name = &info.name;
        let raw =
            raw.map_err(|error| error.context(format!("kernel `{name}`")).with_kernel(name))?;
        let most = module.device().info().max_work_items.unwrap_or(usize::MAX);
        let own = raw.limits().max_work_items.unwrap_or([most; 3]);
        Ok(Self {
            index,
            max_work_items: own.map(|side| side.min(most)),
            limits: raw.limits().clone(),
            parameters: Parameter::list(&info),
            info,
            raw,
            tried_groups: Mutex::default(),
            latest_group: AtomicU64::new(0),
        })
    }
}

impl Kernel {
    pub(crate) fn new(module: Module, state: Arc<KernelState>) -> Self {
        Self { state, module, first_form: TYPICAL }
    }

    /// Its name in the source.
    #[inline]
    pub fn name(&self) -> &str {
        &self.state.info.name
    }

    /// Its signature and attributes.
    #[inline]
    pub fn info(&self) -> &KernelInfo {
        &self.state.info
    }

    /// What it needs and allows on its device.
    #[inline]
    pub fn limits(&self) -> &KernelLimits {
        &self.state.limits
    }

    /// The module that it is in.
    #[inline]
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// The device that it runs on.
    #[inline]
    pub fn device(&self) -> &Device {
        self.module.device()
    }

    /// The share of a multiprocessor's work items, from 0 to 1, that are busy with groups of
    /// `group_size` items that take `local_memory` bytes at launch. Only CUDA reports it.
    ///
    /// # Errors
    ///
    /// `Unsupported` where the driver does not report it. `Fault` or `Driver` from the device.
    pub fn occupancy(&self, group_size: usize, local_memory: usize) -> Result<f64> {
        self.device().call(|_| self.raw().occupancy(group_size, local_memory))
    }

    /// Its place in its module's interface.
    #[inline]
    pub(super) fn index(&self) -> usize {
        self.state.index
    }

    #[inline]
    pub(crate) fn max_work_items(&self) -> &[usize; 3] {
        &self.state.max_work_items
    }

    #[inline]
    pub(crate) fn parameters(&self) -> &[Parameter] {
        &self.state.parameters
    }

    #[inline]
    pub(crate) fn raw(&self) -> &dyn backend::Kernel {
        &*self.state.raw
    }

    /// Refuses a launch on another device than its own.
    pub(crate) fn expect_on(&self, device: &Device) -> Result<()> {
        device
            .expect_own("the kernel", self.device())
            .map_err(|error| error.with_kernel(self.name()))
    }

    /// The same kernel, launching only with groups of this size.
    pub(crate) fn with_group_size(&self, size: [usize; 3]) -> Result<Self> {
        if let Some(required) = self.info().required_group_size.filter(|&own| own != size) {
            let (name, required) = (self.name(), show_sides(required));
            let error =
                polykern_core::error!(Grid, "kernel `{name}` requires groups of {required}");
            return Err(error.with_kernel(name));
        }
        Ok(Self { first_form: self.first_form, ..self.module.kernel_at(self.index(), Some(size))? })
    }

    /// An instance of its own, whose arguments stay bound between launches.
    pub(crate) fn new_instance(&self) -> Result<Box<dyn backend::Kernel>> {
        self.module.call(|module| module.kernel(self.state.index))
    }

    /// Enqueues a launch of it.
    ///
    /// # Safety
    ///
    /// As for [`Submission::push`].
    #[inline(always)]
    pub(crate) unsafe fn push(
        &self,
        submission: &mut Submission<'_>,
        command: &Command<'_>,
    ) -> Result<()> {
        let is_first =
            matches!(command, Command::Launch(it) if self.is_first_launch_at(it.group_size));
        // SAFETY: passed on to the caller. The code outlives the launch, as its drop is deferred.
        unsafe { submission.push_launch(self.name(), is_first, command) }
            .map_err(|error| self.name_argument(error))
    }

    /// A backend knows an argument only by its index.
    #[cold]
    fn name_argument(&self, error: Error) -> Error {
        let Some(index) = error.argument_index() else { return error };
        error.with_argument(index, self.info().args.get(index).and_then(|arg| arg.name.as_deref()))
    }

    /// Notes a launch, and tells whether it is the first at this group size. PoCL generates code
    /// then, and reports a failure to do so only through that launch's event.
    #[inline]
    fn is_first_launch_at(&self, group_size: [usize; 3]) -> bool {
        let key = group_size.iter().fold(0, |key, &side| key << 20 | side as u64);
        self.state.latest_group.load(Ordering::Relaxed) != key && self.note_group(key)
    }

    #[cold]
    fn note_group(&self, key: u64) -> bool {
        self.state.latest_group.store(key, Ordering::Relaxed);
        lock(&self.state.tried_groups).insert(key)
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({} on {})", self.info(), self.device())
    }
}

/// A size as `16 x 16`.
pub(crate) fn show_sides(sides: [usize; 3]) -> String {
    match sides {
        [x, 1, 1] => format!("{x}"),
        [x, y, 1] => format!("{x} x {y}"),
        [x, y, z] => format!("{x} x {y} x {z}"),
    }
}
