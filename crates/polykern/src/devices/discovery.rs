//! The backends that this process knows, and the devices that they find.

use std::sync::{Arc, LazyLock, Once};

use polykern_core::{Backend, bail, error};

use super::Device;
use super::selector::{Filter, Selector};
use crate::pooling::with_languages;
use crate::threads::{Mutex, lock};
use crate::{DeviceInfo, DeviceKind, Error, Result};

/// In order of preference.
static BACKENDS: LazyLock<Mutex<Vec<Arc<dyn Backend>>>> = LazyLock::new(|| {
    Mutex::new(vec![
        #[cfg(feature = "cuda")]
        Arc::new(polykern_cuda::CudaBackend),
        #[cfg(feature = "opencl")]
        Arc::new(polykern_opencl::OpenClBackend),
        #[cfg(feature = "host")]
        Arc::new(polykern_host::HostBackend::default()),
    ])
});

pub(crate) fn backends() -> Vec<Arc<dyn Backend>> {
    lock(&BACKENDS).clone()
}

/// Adds a backend to those that [`discover`] and [`Device::open`] ask, after the built-in ones.
/// Its devices are preferred to the host.
///
/// # Errors
///
/// `Ambiguous` if a backend has this name already.
pub fn register_backend(backend: impl Backend + 'static) -> Result<()> {
    let mut backends = lock(&BACKENDS);
    if backends.iter().any(|known| known.name().eq_ignore_ascii_case(backend.name())) {
        bail!(Ambiguous, "a backend named `{}` is already registered", backend.name());
    }
    backends.push(Arc::new(backend));
    Ok(())
}

/// Lists this machine's devices, and why each other backend has none. It opens no device.
///
/// ```
/// let discovery = polykern::discover();
/// for device in discovery.devices() {
///     println!("{}: {}", device.id(), device.info().name);
/// }
/// for missing in discovery.missing() {
///     println!("{}: {}", missing.backend(), missing.reason());
/// }
/// ```
pub fn discover() -> Discovery {
    let mut discovery = Discovery::default();
    backends().into_iter().for_each(|backend| discovery.ask(backend));
    discovery
}

/// Finds the preferred device for a selector. It loads no more drivers than it must, since each
/// can take a large part of a second.
pub(crate) fn find(text: &str) -> Result<FoundDevice> {
    let selector = Selector::parse(text);
    let Selector { filter, by_local_rank } = &selector;
    let mut discovery = Discovery::default();
    for backend in backends().into_iter().filter(|backend| filter.may_match(backend.name())) {
        discovery.ask(backend);
        let gpu = discovery.devices.iter().find(|device| device.is_gpu() && filter.matches(device));
        if let Some(gpu) = gpu.filter(|_| !by_local_rank) {
            return Ok(gpu.clone());
        }
    }
    match selector.pick(&discovery.devices)?.first() {
        Some(&device) => {
            if device.is_host() && *filter == Filter::All {
                discovery.warn_of_host();
            }
            Ok(device.clone())
        }
        None => Err(discover().no_match(text)),
    }
}

/// What [`discover`] found.
#[derive(Clone, Debug, Default)]
pub struct Discovery {
    devices: Vec<FoundDevice>,
    missing: Vec<MissingBackend>,
}

impl Discovery {
    /// The devices, backend by backend. A card that two backends reach is listed twice.
    pub fn devices(&self) -> &[FoundDevice] {
        &self.devices
    }

    /// The backends that have no device.
    pub fn missing(&self) -> &[MissingBackend] {
        &self.missing
    }

    /// Every device that a [selector](Device::open) matches.
    ///
    /// # Errors
    ///
    /// `Unavailable` if none does, with the reason why each backend has none. `Invalid` if
    /// `local-rank` finds a rank that is no number.
    pub fn select(&self, selector: &str) -> Result<Vec<&FoundDevice>> {
        let matches = Selector::parse(selector).pick(&self.devices)?;
        if matches.is_empty() { Err(self.no_match(selector)) } else { Ok(matches) }
    }

    fn ask(&mut self, backend: Arc<dyn Backend>) {
        let _span = tracing::debug_span!("discover", backend = backend.name()).entered();
        let reason = match backend.devices() {
            Ok(infos) if infos.is_empty() => error!(Unavailable, "the driver lists no device"),
            Ok(infos) => {
                self.devices.extend(infos.into_iter().enumerate().map(|(index, info)| {
                    let id = format!("{}:{index}", backend.name());
                    FoundDevice { backend: backend.clone(), index, id, info: with_languages(info) }
                }));
                return;
            }
            Err(reason) => reason,
        };
        self.missing.push(MissingBackend { backend: backend.name().to_owned(), reason });
    }

    fn no_match(&self, selector: &str) -> Error {
        let headline = match Selector::parse(selector).filter {
            Filter::All => "this machine has no device".to_owned(),
            _ => format!("no device matches `{selector}`"),
        };
        let found = self.devices.iter().map(|d| format!("\n  {}: {}", d.id, d.info.name));
        error!(Unavailable, "{headline}{}{}", found.collect::<String>(), self.reasons())
    }

    /// So that a broken driver does not pass for a slow program.
    fn warn_of_host(&self) {
        static ONCE: Once = Once::new();
        ONCE.call_once(|| {
            tracing::warn!("no driver has a device, so kernels run on the host{}", self.reasons())
        });
    }

    fn reasons(&self) -> String {
        self.missing.iter().map(|it| format!("\n  {}: {}", it.backend, it.reason)).collect()
    }
}

/// A device that is listed, but not opened.
#[derive(Clone, Debug)]
pub struct FoundDevice {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) index: usize,
    id: String,
    info: DeviceInfo,
}

impl FoundDevice {
    /// The selector that picks it, such as `cuda:0`.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its backend's name.
    pub fn backend(&self) -> &str {
        self.backend.name()
    }

    /// Its backend and its index there, as [`Device::from_backend`] takes them: to open it apart
    /// from the shared handle, or to wrap the backend in another.
    pub fn origin(&self) -> (&Arc<dyn Backend>, usize) {
        (&self.backend, self.index)
    }

    /// The facts about it.
    pub fn info(&self) -> &DeviceInfo {
        &self.info
    }

    /// Opens it, or gives another handle to it if it is open.
    ///
    /// # Errors
    ///
    /// Those of [`Device::from_backend`].
    pub fn open(&self) -> Result<Device> {
        Device::open_found(self)
    }

    pub(super) fn is_host(&self) -> bool {
        self.backend() == "host"
    }

    pub(super) fn is_gpu(&self) -> bool {
        self.info.kind == DeviceKind::Gpu
    }
}

/// A backend that has no device.
#[derive(Clone, Debug)]
pub struct MissingBackend {
    backend: String,
    reason: Error,
}

impl MissingBackend {
    /// The backend's name.
    pub fn backend(&self) -> &str {
        &self.backend
    }

    /// Why it has none.
    pub fn reason(&self) -> &Error {
        &self.reason
    }
}
