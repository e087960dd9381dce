use std::sync::Arc;

use polykern_core::{Unit, error};
use polykern_formats::{Proofs, SafeBinary};
use polykern_source::{Launches, SafeUnit, Target};

use crate::caching::Cache;
use crate::devices::backends;
use crate::{Binary, ErrorKind, Language, PrebuiltWriter, Result, Source, backend};

/// A compiler for a kind of device that need not be present.
///
/// ```
/// use polykern::{Compiler, Source};
///
/// let source = Source::cuda("clear.cu", "__global__ void clear(float* x) { *x = 0; }");
/// let binary = Compiler::for_target("sm_90")?.compile(&source)?;
/// assert_eq!(binary.interface.unwrap().kernels[0].to_string(), "clear(x: *mut f32)");
/// # Ok::<(), polykern::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Compiler {
    target: String,
    cache: Option<Cache>,
    raw: Arc<dyn backend::Compiler>,
}

impl Compiler {
    /// The compiler for a target such as `sm_90`, which needs NVRTC but no GPU.
    ///
    /// # Errors
    ///
    /// `NotFound` if no backend knows the target. NVRTC is not looked for until it is needed.
    pub fn for_target(target: &str) -> Result<Self> {
        let raw = backends().iter().find_map(|backend| backend.compiler(target));
        let unknown = || error!(NotFound, "unknown target `{target}`: expected one like `sm_90`");
        let raw = raw.ok_or_else(unknown)??.into();
        Ok(Self { target: target.to_owned(), cache: Cache::standard().ok(), raw })
    }

    /// Gives it a disk cache other than the [standard](Cache::standard) one, or none.
    #[must_use]
    pub fn with_cache(self, cache: Option<Cache>) -> Self {
        Self { cache, ..self }
    }

    /// The target that it compiles for.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The language that it is given. [`Source::runs_on`] tells which sources it takes.
    pub fn language(&self) -> Language {
        self.raw.language()
    }

    /// Compiles a source and reflects its kernels, unless the cache has that already.
    ///
    /// # Errors
    ///
    /// Those of [`Source::to_unit`]. `Compile`, with its diagnostics, if the source does not
    /// compile. `Unavailable` without NVRTC, `Unsupported` if that does not know the target, and
    /// `Invalid` for an option that contradicts the target or the math mode.
    pub fn compile(&self, source: &Source) -> Result<Binary> {
        let _span = tracing::info_span!("compile", source = source.name()).entered();
        self.compile_unit(&source.to_unit(self.language())?)
    }

    /// Compiles a source into a prebuilt file, for
    /// [`Device::load_prebuilt`](crate::Device::load_prebuilt). Machine code comes with the PTX that
    /// newer cards can use, and each kernel with its safe forms. Gives what [`compile`](Self::compile) does.
    ///
    /// ```
    /// use polykern::{Compiler, PrebuiltWriter, Source};
    ///
    /// let source = Source::cuda("clear.cu", "__global__ void clear(float* x) { *x = 0; }");
    /// let writer = PrebuiltWriter::default();
    /// Compiler::for_target("sm_80")?.prebuild(&source, &writer)?;
    /// assert_eq!(Vec::from_iter(writer.finish()?.targets()), ["compute_80", "sm_80"]);
    /// # Ok::<(), polykern::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`compile`](Self::compile), and `Unsupported` for a source that reads files through
    /// `#include MACRO` or an option such as `-I`.
    pub fn prebuild(&self, source: &Source, writer: &PrebuiltWriter) -> Result<Binary> {
        let _span = tracing::info_span!("prebuild", source = source.name()).entered();
        let (language, source) = (self.language(), &source.snapshot());
        let unit = source.to_unit(language)?;
        let safe_units = self.safe_units(source)?;
        let add = |compiler: &Self| {
            let (target, binary) = (compiler.target(), compiler.compile_unit(&unit)?);
            writer.add(source, language, target, &binary)?;
            for (proofs, SafeUnit { unit, forms }) in &safe_units {
                match compiler.compile_unit(unit) {
                    Ok(binary) => {
                        let code = SafeBinary { binary, forms: forms.clone() };
                        writer.add_safe(source, language, target, *proofs, code)?;
                    }
                    // Checks take room, so a kernel at a limit of the target may fit only without.
                    Err(error) if error.kind() == ErrorKind::Compile => {
                        tracing::warn!("leaving out safe code of {}: {error}", source.name());
                    }
                    Err(error) => return Err(error),
                }
            }
            Ok(binary)
        };
        let binary = add(self)?;
        if let Some(target) = self.raw.companion_target() {
            add(&Self::for_target(&target)?.with_cache(self.cache.clone()))?;
        }
        Ok(binary)
    }

    /// The safe code that serves every launch of each kernel that has any.
    fn safe_units(&self, source: &Source) -> Result<Vec<(Proofs, SafeUnit)>> {
        let mut units = Vec::new();
        for (proofs, launches) in
            [(Proofs::Typical, Launches::Typical), (Proofs::Any, Launches::Any)]
        {
            match source.to_safe_unit(Target::for_language(self.language()), None, launches) {
                Ok((unit, _)) if !unit.forms.is_empty() => units.push((proofs, unit)),
                Err(error) if error.kind() != ErrorKind::Unsupported => return Err(error),
                _ => break,
            }
        }
        Ok(units)
    }

    fn compile_unit(&self, unit: &Unit) -> Result<Binary> {
        let identity = || Some(self.raw.identity()? + &self.raw.header_identity(unit));
        let slot = self.cache.as_ref().and_then(|cache| cache.slot(unit, &identity()?));
        let Some(slot) = slot else { return self.raw.compile(unit) };
        match slot.load(Ok) {
            Some(binary) => Ok(binary),
            None => self.raw.compile(unit).inspect(|binary| slot.store(binary)),
        }
    }
}
