//! A module's safe forms, which are made when a launch first needs them.

use std::sync::{Arc, OnceLock};

use polykern_core::bail;
use polykern_core::safety::{Input, SafeForm};
use polykern_formats::{Proofs, SafeBinary};
use polykern_source::{Launches, Target};

use super::{Kernel, Module, Origin, SafeKernel};
use crate::caching::Cache;
use crate::devices::Device;
use crate::{Error, ErrorKind, Prebuilt, Result, Source};

/// The most forms that are made to measure for one kernel's launches.
const MOST_TAILORED: usize = 4;
/// A kernel's forms are numbered in the order in which a launch tries them. The tailored ones lie
/// between these two.
pub(super) const TYPICAL: usize = 0;
pub(super) const ANY: usize = MOST_TAILORED + 1;

/// What safe forms are made from.
#[derive(Clone)]
pub(super) struct Recipe {
    /// A [snapshot](Source::snapshot), so that they are of the text that the module is of.
    pub(super) source: Source,
    pub(super) cache: Option<Cache>,
    pub(super) prebuilt: Option<Prebuilt>,
}

/// A refusal is kept too.
type Slot = OnceLock<Result<Arc<SafeKernel>>>;
type Loaded = (Module, Vec<(String, SafeForm)>);
type Inputs<'a> = &'a (dyn Fn(Input) -> Option<i64> + Sync);

pub(super) struct SafeForms {
    recipe: Option<Recipe>,
    /// For each kernel, in the interface's order.
    slots: Box<[[Slot; ANY + 1]]>,
    /// The typical and the general prebuilt code, each with all the kernels.
    prebuilt: [OnceLock<Option<Loaded>>; 2],
}

impl SafeForms {
    pub(super) fn new(recipe: Option<Recipe>, kernels: usize) -> Self {
        let slots = std::iter::repeat_with(Default::default).take(kernels).collect();
        Self { recipe, slots, prebuilt: Default::default() }
    }
}

impl Kernel {
    /// The safe form that a launch tries first, if that has been made.
    #[inline(always)]
    pub(crate) fn ready_safe_form(&self) -> Option<&Arc<SafeKernel>> {
        self.slot(self.first_form).get()?.as_ref().ok()
    }

    /// The same, made now if need be.
    pub(crate) fn first_safe_form(&self) -> Result<&Arc<SafeKernel>> {
        self.safe_form_at(self.first_form, &|_| None)
    }

    /// The forms for a launch with these `inputs` that the first does not suit, each made when it is
    /// come to. The last has no conditions.
    pub(crate) fn further_safe_forms<'a>(
        &'a self,
        inputs: Inputs<'_>,
    ) -> impl Iterator<Item = Result<&'a Arc<SafeKernel>>> {
        let is_prebuilt = |form: &Arc<SafeKernel>| form.code.module().origin() == Origin::Prebuilt;
        let start = if self.ready_safe_form().is_some_and(is_prebuilt) { ANY } else { 1 };
        (start.max(self.first_form + 1)..=ANY).filter_map(move |at| {
            // The last form serves in place of any that cannot be made.
            let form = self.safe_form_at(at, inputs);
            (at == ANY || !form.as_ref().is_err_and(is_lasting)).then_some(form)
        })
    }

    /// The same kernel, whose safe launches rely on no proof at launch.
    #[doc(hidden)]
    #[must_use]
    pub fn with_all_checks(&self) -> Self {
        let mut kernel = self.clone();
        kernel.first_form = ANY;
        kernel
    }

    #[inline(always)]
    fn slot(&self, at: usize) -> &Slot {
        &self.module().safe_forms().slots[self.index()][at]
    }

    fn safe_form_at(&self, at: usize, inputs: Inputs<'_>) -> Result<&Arc<SafeKernel>> {
        let slot = self.slot(at);
        let form = match slot.get() {
            Some(form) => form,
            None => match self.make_safe_form(at, inputs).map_err(|error| self.refusal(error)) {
                Err(error) if !is_lasting(&error) => return Err(error),
                made => slot.get_or_init(|| made.map(Arc::new)),
            },
        };
        form.as_ref().map_err(Error::clone)
    }

    #[cold]
    fn make_safe_form(&self, at: usize, inputs: Inputs<'_>) -> Result<SafeKernel> {
        let _span = tracing::info_span!("safe form", kernel = self.name()).entered();
        let (device, forms) = (self.device(), self.module().safe_forms());
        let Some(recipe) = &forms.recipe else {
            let what = match self.module().origin() {
                Origin::BuiltIn => "is built into the driver",
                _ => "was loaded as a binary",
            };
            bail!(
                Unsupported,
                "it {what}, so there is no source to check: compile one, or use `launch`"
            );
        };
        let (launches, stored) = match at {
            TYPICAL => (Launches::Typical, Some((Proofs::Typical, &forms.prebuilt[0]))),
            ANY => (Launches::Any, Some((Proofs::Any, &forms.prebuilt[1]))),
            _ => (Launches::Like(inputs), None),
        };
        if let Some((proofs, slot)) = stored {
            let loaded = slot.get().unwrap_or_else(|| {
                let loaded = recipe.load_prebuilt(device, proofs);
                slot.get_or_init(|| loaded)
            });
            if let Some((module, forms)) = loaded
                && let Some((_, form)) = forms.iter().find(|(name, _)| name == self.name())
            {
                return SafeKernel::new(self, module, form.clone());
            }
        }
        let Recipe { source, cache, .. } = recipe;
        let (unit, form) =
            source.to_safe_kernel(Target::for_device(device.info()), self.name(), launches)?;
        let module = device.compile_unit(source.name(), &unit, cache.as_ref(), None);
        let module = module.map_err(|error| match self.module().origin() {
            Origin::Prebuilt => error.context("its prebuilt code has no safe form for this device"),
            _ => error,
        })?;
        SafeKernel::new(self, &module, form)
    }

    fn refusal(&self, cause: Error) -> Error {
        let name = self.name();
        match cause.kind() {
            ErrorKind::Fault => cause,
            // The front end's own refusals name the kernel.
            _ if cause.to_string().starts_with("kernel `") => cause.with_kernel(name),
            _ => cause.context(format!("kernel `{name}` cannot run safely")).with_kernel(name),
        }
    }
}

/// Whether trying again would give the same error.
fn is_lasting(error: &Error) -> bool {
    use ErrorKind::{Compile, Grid, Invalid, Unsupported};
    matches!(error.kind(), Unsupported | Compile | Invalid | Grid)
}

impl Recipe {
    fn load_prebuilt(&self, device: &Device, proofs: Proofs) -> Option<Loaded> {
        let (prebuilt, source) = (self.prebuilt.as_ref()?, &self.source);
        let language = device.info().language;
        let found = device
            .call(|raw| prebuilt.find_safe(source, language, proofs, &|it| raw.rank_target(it)));
        let load = |SafeBinary { binary, forms }| {
            // SAFETY: whoever loaded the module has vouched for the file.
            let module = unsafe { device.load_as(source.name(), Origin::Prebuilt, binary, None) };
            Ok((module?, forms))
        };
        let note = |reason: &Error| tracing::info!("passing prebuilt safe code over: {reason}");
        found.inspect_err(note).ok()?.find_map(|code| code.and_then(load).inspect_err(note).ok())
    }
}
