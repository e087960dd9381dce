//! The ways in which code gets onto a device.

use std::fs;
use std::path::Path;

use polykern_core::{Unit, bail, error};

use super::safe_forms::Recipe;
use super::{Kernel, Module, Origin, not_found};
use crate::caching::{Cache, Slot};
use crate::devices::Device;
use crate::{Binary, Capability, Prebuilt, Result, Source};

impl Device {
    /// Compiles a source for this device and reflects its kernels, unless the
    /// [cache](Cache) has that already.
    ///
    /// # Errors
    ///
    /// Those of [`Source::to_unit`]. `Compile`, with its diagnostics, if the source does not
    /// compile. `Unavailable` without a compiler, `Unsupported` for a math mode that the device
    /// lacks, and `Invalid` for an option that contradicts the mode. `OutOfMemory`, `Fault` or
    /// `Driver` from the device. A cache that fails is no error.
    pub fn compile(&self, source: &Source) -> Result<Module> {
        self.compile_with_cache(source, self.cache().as_ref())
    }

    /// The same, with another cache than the device's, or with none.
    ///
    /// # Errors
    ///
    /// Those of [`compile`](Self::compile).
    pub fn compile_with_cache(&self, source: &Source, cache: Option<&Cache>) -> Result<Module> {
        let name = source.name();
        let _span = tracing::info_span!("compile", source = name).entered();
        let recipe = Recipe { source: source.snapshot(), cache: cache.cloned(), prebuilt: None };
        let unit = recipe.source.to_unit_for(self.info())?;
        self.compile_unit(name, &unit, cache, Some(&recipe))
            .map_err(|refusal| recipe.source.explain(refusal, self.info()))
    }

    pub(super) fn compile_unit(
        &self,
        name: &str,
        unit: &Unit,
        cache: Option<&Cache>,
        recipe: Option<&Recipe>,
    ) -> Result<Module> {
        let slot = cache.and_then(|cache| self.slot_in(cache, unit));
        // SAFETY: the cache folder is trusted, and this is what the device made of the same unit.
        let load = |binary| unsafe { self.load_as(name, Origin::Cache, binary, recipe) };
        if let Some(module) = slot.as_ref().and_then(|slot| slot.load(load)) {
            return Ok(module);
        }

        let raw = self.call(|device| device.compile(unit))?;
        let module = Module::new(self, name, Origin::Compiler, raw, recipe.cloned());
        if let Some(slot) = slot {
            match module.binary() {
                Ok(binary) => slot.store(&binary),
                Err(error) => tracing::warn!("cannot cache {name}: {error}"),
            }
        }
        Ok(module)
    }

    /// Loads compiled code under a name for messages.
    ///
    /// CUDA takes PTX, a cubin, a fatbin, or an object file from `nvcc -c`, whose host code is
    /// ignored. OpenCL takes a program binary of the same driver, or SPIR-V where the device does.
    /// Launches are checked against the binary's interface, or else against what the code tells.
    ///
    /// ```
    /// use polykern::{Device, Source};
    ///
    /// let device = Device::best()?;
    /// let source = Source::portable("clear.pk", "KERNEL void clear(GLOBAL int* x) { *x = 0; }");
    /// let binary = device.compile(&source)?.binary()?;
    /// // SAFETY: this device has just made the binary.
    /// let module = unsafe { device.load("clear", binary) }?;
    /// assert_eq!(module.kernels()[0].to_string(), "clear(x: *mut i32)");
    /// # Ok::<(), polykern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `Invalid` or `Unsupported` for code of another form or that is cut short, and `Compile` if
    /// the driver cannot build it. `OutOfMemory`, `Fault` or `Driver` from the device.
    ///
    /// # Safety
    ///
    /// Drivers do not validate code: it must be as a compiler wrote it. An interface that comes with
    /// it must be its own.
    pub unsafe fn load(&self, name: &str, binary: Binary) -> Result<Module> {
        let _span = tracing::info_span!("load", name).entered();
        // SAFETY: passed on to the caller.
        unsafe { self.load_as(name, Origin::Binary, binary, None) }
    }

    /// Reads a file of compiled code, and [loads](Self::load) it.
    ///
    /// # Errors
    ///
    /// `Io` if it cannot be read, `Invalid` if it is no file of at most 1 GiB, and those of
    /// [`load`](Self::load).
    ///
    /// # Safety
    ///
    /// As for [`load`](Self::load).
    pub unsafe fn load_file(&self, path: impl AsRef<Path>) -> Result<Module> {
        const MAX_BYTES: u64 = 1 << 30;
        let path = path.as_ref();
        let name = path.display().to_string();
        let unreadable = |cause| error!(Io, "cannot read {name}").caused_by(cause);
        let facts = path.metadata().map_err(unreadable)?;
        if !facts.is_file() || facts.len() > MAX_BYTES {
            bail!(Invalid, "{name} is not a file of at most 1 GiB");
        }
        let code = fs::read(path).map_err(unreadable)?;
        // SAFETY: passed on to the caller.
        unsafe { self.load(&name, Binary::new(code)) }
    }

    /// One of the kernels that the driver [brings along](crate::DeviceInfo::built_in_kernels).
    ///
    /// # Errors
    ///
    /// `NotFound` if the driver lists none of this name, and `Unavailable` if it cannot build it.
    /// `Fault` or `Driver` from the device.
    pub fn built_in_kernel(&self, name: &str) -> Result<Kernel> {
        let known = &self.info().built_in_kernels;
        if !known.iter().any(|known| known == name) {
            let mut names = known.iter().map(String::as_str);
            let error = not_found(&self.to_string(), "built-in kernel", name, &mut names);
            return Err(error.with_kernel(name));
        }
        let raw = self.call(|device| device.load_built_in(name))?;
        Module::new(self, name, Origin::BuiltIn, raw, None).kernel(name)
    }

    /// Loads the code that was prebuilt from exactly this source, with no compiler.
    ///
    /// # Errors
    ///
    /// `NotFound`, with the reason, if none of the code runs on this device. `Unsupported` for a
    /// source that cannot be prebuilt, and those of [`Source::to_unit`] and [`load`](Self::load).
    ///
    /// # Safety
    ///
    /// `prebuilt` must be as [`Compiler::prebuild`](crate::Compiler::prebuild) made it. Its checksum
    /// finds accidents, not forgery.
    pub unsafe fn load_prebuilt(&self, prebuilt: &Prebuilt, source: &Source) -> Result<Module> {
        let name = source.name();
        let _span = tracing::info_span!("load prebuilt", source = name).entered();
        let (language, source) = (self.info().language, &source.snapshot());
        let recipe = Recipe {
            source: source.clone(),
            cache: self.cache(),
            prebuilt: Some(prebuilt.clone()),
        };
        let binaries =
            self.call(|raw| prebuilt.find(source, language, &|target| raw.rank_target(target)))?;
        let mut refusal = None;
        // A driver may be too old for one form of the code, and take another.
        for binary in binaries {
            // SAFETY: the caller vouches for the file, which holds this code for this very source.
            match unsafe { self.load_as(name, Origin::Prebuilt, binary?, Some(&recipe)) } {
                Ok(module) => return Ok(module),
                Err(error) => _ = refusal.get_or_insert(error),
            }
        }
        Err(refusal.unwrap_or_else(|| error!(NotFound, "no prebuilt code runs on {self}")))
    }

    /// # Safety
    ///
    /// As for [`load`](Self::load).
    pub(super) unsafe fn load_as(
        &self,
        name: &str,
        origin: Origin,
        binary: Binary,
        recipe: Option<&Recipe>,
    ) -> Result<Module> {
        // SAFETY: passed on to the caller.
        let raw = self.call(|device| unsafe { device.load(binary) });
        let raw = raw.map_err(|error| error.context(format!("cannot load {name}")))?;
        Ok(Module::new(self, name, origin, raw, recipe.cloned()))
    }

    fn slot_in(&self, cache: &Cache, unit: &Unit) -> Option<Slot> {
        if !self.info().has(Capability::StoredBinaries) {
            return None;
        }
        // If there is no compiler to identify, compiling will say so.
        let compiler = self.call(|raw| Ok(raw.compiler_identity()? + &raw.header_identity(unit)));
        cache.slot(unit, &compiler.ok()?)
    }
}
