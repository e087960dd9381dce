use std::fmt;
use std::sync::{Arc, OnceLock};

use polykern_core::bail;

use super::kernel::KernelState;
use super::safe_forms::{Recipe, SafeForms};
use super::{Kernel, find_kernel, is_shortened_to, not_found};
use crate::devices::Device;
use crate::memory::Buffer;
use crate::ordering::Deferred;
use crate::{Binary, Capability, GlobalInfo, KernelInfo, Pod, Result, backend};

/// Compiled kernels, loaded on a device.
///
/// ```
/// use polykern::{Device, Source};
///
/// let source = Source::portable("clear.pk", "KERNEL void clear(GLOBAL int* x) { *x = 0; }");
/// let module = Device::best()?.compile(&source)?;
/// assert_eq!(module.kernels()[0].to_string(), "clear(x: *mut i32)");
/// # Ok::<(), polykern::Error>(())
/// ```
#[derive(Clone)]
pub struct Module(Arc<ModuleState>);

/// Where a module's code came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Origin {
    /// The compiler, just now.
    Compiler,
    /// The disk [cache](crate::Cache).
    Cache,
    /// [Prebuilt](crate::Prebuilt) code.
    Prebuilt,
    /// A binary that was handed to [`Device::load`].
    Binary,
    /// The driver, which [brings it along](Device::built_in_kernel).
    BuiltIn,
}

struct ModuleState {
    name: String,
    origin: Origin,
    /// Launches stamp only their buffers, so any work in flight may be running it.
    code: Deferred<Code>,
    safe_forms: SafeForms,
    device: Device,
}

struct Code {
    /// Made on first use, in the interface's order.
    kernels: Box<[OnceLock<Arc<KernelState>>]>,
    raw: Box<dyn backend::Module>,
}

impl Module {
    pub(super) fn new(
        device: &Device,
        name: &str,
        origin: Origin,
        raw: Box<dyn backend::Module>,
        recipe: Option<Recipe>,
    ) -> Self {
        let safe_forms = SafeForms::new(recipe, raw.interface().kernels.len());
        let kernels = raw.interface().kernels.iter().map(|_| OnceLock::new()).collect();
        device.schedule().make_room();
        device.schedule().note_new_code();
        let code = device.driver().defer(Code { kernels, raw }, 0);
        let (name, device) = (name.to_owned(), device.clone());
        Self(Arc::new(ModuleState { name, origin, code, safe_forms, device }))
    }

    /// The name of the source that it was made from.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The device that it is loaded on.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Where its code came from.
    pub fn origin(&self) -> Origin {
        self.0.origin
    }

    /// Its code and reflection, which [`Device::load`] takes on a device of the same kind.
    ///
    /// # Errors
    ///
    /// `Unsupported` if the driver hands out none. `Fault` or `Driver` from the device.
    pub fn binary(&self) -> Result<Binary> {
        self.call(|module| module.binary())
    }

    /// The compiler's warnings. NVIDIA's OpenCL gives none for code from its own cache.
    pub fn log(&self) -> &str {
        self.0.code.raw.log()
    }

    /// The signatures of its kernels.
    pub fn kernels(&self) -> &[KernelInfo] {
        &self.0.code.raw.interface().kernels
    }

    /// Finds a kernel by its name in the source, such as `ns::scale<float>`.
    ///
    /// Namespaces and template arguments may be left out while one kernel remains. An overload is
    /// picked by its [symbol](KernelInfo::symbol).
    ///
    /// # Errors
    ///
    /// `NotFound` if no kernel has this name, and `Ambiguous` if several do. `OutOfMemory`, `Fault`
    /// or `Driver` from the device.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        self.kernel_at(find_kernel(self.name(), self.kernels(), name)?, None)
    }

    /// The kernel at `index` in the interface. It launches only with `group_size`, if there is one.
    pub(crate) fn kernel_at(&self, index: usize, group_size: Option<[usize; 3]>) -> Result<Kernel> {
        let new_state = |group_size: Option<[usize; 3]>| {
            let mut info = self.kernels()[index].clone();
            info.required_group_size = group_size.or(info.required_group_size);
            KernelState::new(self, index, info).map(Arc::new)
        };
        let slot = &self.0.code.kernels[index];
        let state = match slot.get() {
            Some(state) => state,
            None => {
                let state = new_state(None)?;
                slot.get_or_init(|| state)
            }
        };
        if group_size.is_some() && group_size != self.kernels()[index].required_group_size {
            return Ok(Kernel::new(self.clone(), new_state(group_size)?));
        }
        Ok(Kernel::new(self.clone(), state.clone()))
    }

    /// Its `__constant__` and `__device__` variables.
    ///
    /// # Errors
    ///
    /// `Unsupported` on a device without [`Capability::Globals`].
    pub fn globals(&self) -> Result<&[GlobalInfo]> {
        let device = self.device();
        if !device.info().has(Capability::Globals) {
            bail!(
                Unsupported,
                "{device} has no module globals: pass a CONSTANT buffer as an argument instead"
            );
        }
        Ok(&self.0.code.raw.interface().globals)
    }

    /// Reads a global as elements of `T`, after all the device's work so far.
    ///
    /// # Errors
    ///
    /// `Unsupported` on a device without globals, `NotFound` or `Ambiguous` for the name, and
    /// `Invalid` if its bytes are no whole number of `T`. `OutOfMemory`, `Fault` or `Driver` from
    /// the device.
    pub fn read_global<T: Pod>(&self, name: &str) -> Result<Vec<T>> {
        let global = self.global(name)?.cast::<T>();
        let global = global.map_err(|error| error.context(format!("global `{name}`")))?;
        self.device().synchronize()?;
        self.device().queue().download(&global)
    }

    /// Overwrites the whole of a global, after all the device's work so far.
    ///
    /// # Errors
    ///
    /// Those of [`read_global`](Self::read_global), with `Invalid` if `values` have another size.
    pub fn write_global<T: Pod>(&self, name: &str, values: &[T]) -> Result<()> {
        let global = self.global(name)?;
        let (size, given) = (global.len(), size_of_val(values));
        if given != size {
            bail!(Invalid, "global `{name}` holds {size} bytes, but {given} were given");
        }
        // A launch does not say which globals it uses, so no queue could be ordered against this.
        self.device().synchronize()?;
        let queue = self.device().queue();
        queue.write(&global, bytemuck::cast_slice(values))?;
        queue.finish()
    }

    fn global(&self, name: &str) -> Result<Buffer<u8>> {
        let globals = self.globals()?;
        let matching = |test: &dyn Fn(&GlobalInfo) -> bool| -> Vec<usize> {
            (0..globals.len()).filter(|&index| test(&globals[index])).collect()
        };
        let mut found = matching(&|global| global.name == name || global.symbol == name);
        if found.is_empty() {
            found = matching(&|global| is_shortened_to(&global.name, name));
        }
        let module = self.name();
        let index = match found[..] {
            [index] => index,
            [] => {
                let mut names = globals.iter().map(|global| global.name.as_str());
                return Err(not_found(&format!("`{module}`"), "global", name, &mut names));
            }
            _ => {
                let names: Vec<_> = found.iter().map(|&index| &*globals[index].name).collect();
                bail!(
                    Ambiguous,
                    "`{name}` names several globals in `{module}`: {}",
                    names.join(", ")
                )
            }
        };
        // SAFETY: both callers drop the buffer before they let go of the module.
        let raw = self.call(|module| unsafe { module.global(index) })?;
        Ok(Buffer::from_backend(self.device(), raw, globals[index].size))
    }

    #[inline]
    pub(super) fn safe_forms(&self) -> &SafeForms {
        &self.0.safe_forms
    }

    /// Calls the backend, unless the device has faulted.
    pub(crate) fn call<T>(&self, f: impl FnOnce(&dyn backend::Module) -> Result<T>) -> Result<T> {
        self.device().call(|_| f(&*self.0.code.raw))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Module({} on {})", self.name(), self.device())
    }
}
