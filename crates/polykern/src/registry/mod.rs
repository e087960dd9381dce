//! Many modules behind one table of kernels.

mod check;
mod eager;
mod prebuild;
mod units;

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use polykern_core::{bail, error};

pub use self::eager::Progress;
pub use self::prebuild::prebuild;
use self::units::Units;
use crate::compiling::{Kernel, Module, not_found};
use crate::devices::Device;
use crate::project::Value;
use crate::threads::parallel;
use crate::{Error, Prebuilt, Project, Result};

/// Declares `Kernels`, `KernelId` and `Params`, which `polykern_build::embed` generated from
/// `kernels.toml`. Another manifest goes by its name without `.toml`.
///
/// With `safe` in front, it leaves the `unsafe` launchers out, for a crate that forbids such code.
#[macro_export]
macro_rules! include_kernels {
    () => {
        $crate::include_kernels!("kernels");
    };
    (safe) => {
        $crate::include_kernels!(safe "kernels");
    };
    (safe $manifest:literal) => {
        ::std::include!(::std::concat!(::std::env!("OUT_DIR"), "/", $manifest, ".safe.rs"));
    };
    ($manifest:literal) => {
        ::std::include!(::std::concat!(::std::env!("OUT_DIR"), "/", $manifest, ".rs"));
    };
}

/// A table of kernels. A kernel's id is its index in the table.
///
/// The registry of a [`Project`] compiles each unit when one of its kernels is first asked for,
/// or ahead of that with [`compile_all`](Self::compile_all). Clones share the compiled code.
///
/// ```
/// use polykern::{Device, Registry, Source};
///
/// let device = Device::best()?;
/// let registry = Registry::from_modules(&[
///     device.compile(&Source::portable("a.pk", "KERNEL void clear(GLOBAL int* x) { *x = 0; }"))?,
///     device.compile(&Source::portable("b.pk", "KERNEL void count(GLOBAL int* x) { ++*x; }"))?,
/// ])?;
/// let id = registry.id("count")?;
/// assert_eq!(registry.get(id)?.name(), "count");
/// # Ok::<(), polykern::Error>(())
/// ```
#[derive(Clone)]
pub struct Registry(Arc<Table>);

struct Table {
    kernels: Box<[OnceLock<Kernel>]>,
    names: Vec<String>,
    /// Several ids if several modules define the name.
    ids: HashMap<String, Vec<usize>>,
    /// Where the kernels come from, unless they were all there from the start.
    units: Option<Units>,
}

impl Registry {
    /// The kernels of a project, with its parameters' values for `device`. Compiles nothing yet.
    ///
    /// # Errors
    ///
    /// `Invalid` if a launch bound is out of range with those values.
    pub fn new(device: &Device, project: Project) -> Result<Self> {
        let values = project.values_for(&device.info().into());
        Self::with_values(device, project, &values)
    }

    /// The same, with a value for each of the project's [`params`](Project::params).
    ///
    /// # Errors
    ///
    /// `Invalid` if the values are too few, too many or of other types, or put a launch bound out
    /// of range.
    pub fn with_values(device: &Device, project: Project, values: &[Value]) -> Result<Self> {
        // SAFETY: there is no prebuilt code to vouch for.
        unsafe { Self::with_prebuilt(device, project, values, None) }
    }

    /// The same, with prebuilt code. A unit is compiled only if that holds nothing for this device
    /// that was made from exactly the unit's text, parameters and options.
    ///
    /// # Errors
    ///
    /// Those of [`with_values`](Self::with_values).
    ///
    /// # Safety
    ///
    /// As for [`Device::load_prebuilt`].
    pub unsafe fn with_prebuilt(
        device: &Device,
        project: Project,
        values: &[Value],
        prebuilt: Option<Prebuilt>,
    ) -> Result<Self> {
        let names: Vec<_> = project.kernels().iter().map(|kernel| kernel.name.clone()).collect();
        let kernels = names.iter().map(|_| OnceLock::new()).collect();
        Ok(Self::from_parts(kernels, names, Some(Units::new(device, project, values, prebuilt)?)))
    }

    /// Every kernel of some modules, under its name in the source.
    ///
    /// # Errors
    ///
    /// `OutOfMemory`, `Fault` or `Driver` from the device.
    pub fn from_modules(modules: &[Module]) -> Result<Self> {
        let kernels = modules.iter().flat_map(|module| {
            (0..module.kernels().len()).map(|index| module.kernel_at(index, None))
        });
        let kernels = kernels.collect::<Result<Vec<_>>>()?;
        let names = kernels.iter().map(|kernel| kernel.name().to_owned()).collect();
        Ok(Self::from_parts(kernels.into_iter().map(OnceLock::from).collect(), names, None))
    }

    fn from_parts(
        kernels: Box<[OnceLock<Kernel>]>,
        names: Vec<String>,
        units: Option<Units>,
    ) -> Self {
        let mut ids = HashMap::<_, Vec<_>>::new();
        for (id, name) in names.iter().enumerate() {
            ids.entry(name.clone()).or_default().push(id);
        }
        Self(Arc::new(Table { kernels, names, ids, units }))
    }

    /// The kernels' names, by id.
    pub fn names(&self) -> &[String] {
        &self.0.names
    }

    /// The id of the one kernel called `name`.
    ///
    /// # Errors
    ///
    /// `NotFound` if no kernel has this name, and `Ambiguous` if several do.
    pub fn id(&self, name: &str) -> Result<usize> {
        let error = match self.0.ids.get(name).map(Vec::as_slice) {
            Some(&[id]) => return Ok(id),
            Some(ids) => {
                let kernels = ids.iter().filter_map(|&id| self.0.kernels[id].get());
                let modules: Vec<_> = kernels.map(|kernel| kernel.module().name()).collect();
                error!(
                    Ambiguous,
                    "kernel `{name}` is defined {} times, in {}",
                    ids.len(),
                    modules.join(", ")
                )
            }
            None => {
                not_found("the registry", "kernel", name, &mut self.names().iter().map(|n| &**n))
            }
        };
        Err(error.with_kernel(name))
    }

    /// Whether there is such a kernel, with a source for this device.
    pub fn supports(&self, id: usize) -> bool {
        id < self.0.kernels.len() && self.0.units.as_ref().is_none_or(|units| units.has_source(id))
    }

    /// Whether the kernel is ready, so that [`get`](Self::get) only indexes an array.
    pub fn is_loaded(&self, id: usize) -> bool {
        self.loaded(id).is_some()
    }

    /// The kernel with this id. The first call compiles it and checks its declared signature.
    ///
    /// # Errors
    ///
    /// `NotFound` if there is no such id or the source lacks the kernel, and `Unsupported` if it
    /// has no source for this device. `Argument`, `Grid` or `Ambiguous` if it is not as declared,
    /// and those of [`Device::compile`].
    #[inline]
    pub fn get(&self, id: usize) -> Result<&Kernel> {
        self.loaded(id).map_or_else(|| self.load(id), Ok)
    }

    /// The one kernel called `name`.
    ///
    /// # Errors
    ///
    /// Those of [`id`](Self::id) and [`get`](Self::get).
    pub fn by_name(&self, name: &str) -> Result<&Kernel> {
        self.get(self.id(name)?)
    }

    /// The kernels with these names, compiled in parallel. The error lists every name that is
    /// missing, defined twice or asked for twice, and every kernel that cannot be loaded.
    ///
    /// # Errors
    ///
    /// Those of [`by_name`](Self::by_name), and `Ambiguous` for a name that is asked for twice.
    /// Several become one, of the first's kind.
    pub fn resolve(&self, names: &[impl AsRef<str>]) -> Result<Vec<Kernel>> {
        let (mut ids, mut errors) = (Vec::new(), Vec::new());
        let mut is_wanted = vec![false; self.names().len()];
        for name in names.iter().map(AsRef::as_ref) {
            match self.id(name) {
                Ok(id) if is_wanted[id] => errors
                    .push(error!(Ambiguous, "kernel `{name}` is listed twice").with_kernel(name)),
                Ok(id) => {
                    is_wanted[id] = true;
                    ids.push(id);
                }
                Err(error) => errors.push(error),
            }
        }
        errors.extend(self.load_in_parallel(&ids, parallel::all_cores(), &mut |_| {}));
        all_of(errors)?;
        ids.into_iter().map(|id| self.get(id).cloned()).collect()
    }

    /// What it was made from, if that was a project.
    pub(crate) fn origin(&self) -> Option<(&Device, &Project, &[Value])> {
        self.0.units.as_ref().map(|units| (&units.device, &units.project, &units.values[..]))
    }

    #[inline]
    fn loaded(&self, id: usize) -> Option<&Kernel> {
        self.0.kernels.get(id)?.get()
    }

    #[cold]
    fn load(&self, id: usize) -> Result<&Kernel> {
        let (Some(slot), Some(units)) = (self.0.kernels.get(id), &self.0.units) else {
            bail!(
                NotFound,
                "the registry has {} kernels, and none with id {id}",
                self.names().len()
            );
        };
        let kernel = units.kernel(id)?;
        Ok(slot.get_or_init(|| kernel))
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Registry({} kernels)", self.names().len())
    }
}

/// Fails with all the distinct errors in one. The first gives its kind, and is its source.
fn all_of(errors: Vec<Error>) -> Result<()> {
    // The kernels of a unit that does not compile all give that unit's error.
    let mut seen = std::collections::HashSet::new();
    let distinct: Vec<_> =
        errors.into_iter().filter(|error| seen.insert(error.to_string())).collect();
    match &distinct[..] {
        [] => Ok(()),
        [only] => Err(only.clone()),
        [first, ..] => {
            let item = |error: &Error| {
                format!("\n- {}", error.to_string().trim_end().replace('\n', "\n  "))
            };
            let list: String = distinct.iter().map(item).collect();
            let diagnostics = distinct.iter().flat_map(Error::diagnostics).cloned();
            let all = Error::new(first.kind(), format!("{} errors:{list}", distinct.len()));
            Err(all.with_source(first.clone()).with_diagnostics(diagnostics))
        }
    }
}
