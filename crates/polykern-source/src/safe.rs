//! A source's kernels in the form that `Queue::run` launches.

use polykern_core::safety::SafeForm;
use polykern_core::{
    ArgInfo, ArgKind, Error, ErrorKind, KernelInfo, Language, Result, Type, Unit, bail, error,
};
use polykern_lang::{Launches, Target};

use crate::Source;
use crate::translate::Reading;

/// The safe code of some kernels.
#[derive(Debug, PartialEq)]
pub struct SafeUnit {
    /// What to compile.
    pub unit: Unit,
    /// The form of each kernel in it, by name.
    pub forms: Vec<(String, SafeForm)>,
}

/// Why each of the other kernels has none, by name.
type Refusals = Vec<(String, Error)>;

impl Source {
    /// The same source, with each header fixed as it is when it is first read.
    #[doc(hidden)]
    pub fn snapshot(&self) -> Self {
        let mut source = self.clone();
        source.search.disk = self.search.disk.snapshot();
        source
    }

    /// The safe code of one kernel, or of all that have any.
    ///
    /// # Errors
    ///
    /// `Unsupported`, with the reason, if the front end does not take the source.
    #[doc(hidden)]
    pub fn to_safe_unit(
        &self,
        target: Option<Target>,
        only: Option<&str>,
        launches: Launches<'_>,
    ) -> Result<(SafeUnit, Refusals)> {
        let name = self.name();
        let Some(target) = target.filter(|_| self.language() != Language::Cuda) else {
            bail!(
                Unsupported,
                "{name} is {}, which polykern does not check: write the kernel in OpenCL C or the \
                 portable dialect, or use `launch`",
                self.language()
            );
        };
        let reading = match self.language() {
            Language::Portable => self.reading(&target, only, Some(launches)),
            _ => (self.read(&target, only, Some(launches)))
                .and_then(|outcome| outcome.translation.map(Reading::Translated)),
        };
        let mut translation = match reading {
            Ok(Reading::Translated(translation)) => translation,
            Ok(Reading::Native(_)) => bail!(
                Unsupported,
                "{name} goes to the driver's compiler as it is written, so polykern cannot check \
                 it: take out its native code and options, or use `launch`"
            ),
            Err(cause) if cause.kind() != ErrorKind::Compile => return Err(cause),
            Err(cause) => {
                let message = format!(
                    "polykern cannot check {name}: keep to standard OpenCL C, or use `launch`\n{cause}"
                );
                return Err(cause.with_kind(ErrorKind::Unsupported).with_message(message));
            }
        };
        let (mut forms, mut refusals) = (Vec::new(), Vec::new());
        for (kernel, form) in std::mem::take(&mut translation.forms) {
            match form {
                Ok(form) => forms.push((kernel, form)),
                Err(refusal) => refusals.push((kernel, refusal)),
            }
        }
        Ok((SafeUnit { unit: self.translated_unit(translation), forms }, refusals))
    }

    /// The safe code of one kernel.
    ///
    /// # Errors
    ///
    /// `Unsupported`, with the reason, if it has none.
    #[doc(hidden)]
    pub fn to_safe_kernel(
        &self,
        target: Option<Target>,
        kernel: &str,
        launches: Launches<'_>,
    ) -> Result<(Unit, SafeForm)> {
        let (SafeUnit { unit, forms }, refusals) =
            self.to_safe_unit(target, Some(kernel), launches)?;
        Ok((unit, form_of(kernel, &forms, &refusals)?.clone()))
    }

    /// The typical form of each of `kernels`, which it has compiled to, or why that has none.
    #[doc(hidden)]
    pub fn safe_forms(
        &self,
        target: Option<Target>,
        kernels: &[KernelInfo],
    ) -> Vec<Result<SafeForm>> {
        let translated = self.to_safe_unit(target, None, Launches::Typical);
        let form = |original: &KernelInfo| {
            let (SafeUnit { unit, forms }, refusals) = translated.as_ref().map_err(Error::clone)?;
            let form = form_of(&original.name, forms, refusals)?;
            let mut safe = unit.interface.iter().flat_map(|interface| &interface.kernels);
            let safe = safe.find(|safe| safe.name == original.name);
            safe.map(|safe| visible_signature(safe, form, original)).transpose()?;
            Ok(form.clone())
        };
        kernels.iter().map(form).collect()
    }
}

fn form_of<'a>(
    kernel: &str,
    forms: &'a [(String, SafeForm)],
    refusals: &Refusals,
) -> Result<&'a SafeForm> {
    if let Some((_, refusal)) = refusals.iter().find(|(name, _)| name == kernel) {
        return Err(refusal.clone());
    }
    let form = forms.iter().find(|(name, _)| name == kernel).map(|(_, form)| form);
    form.ok_or_else(|| {
        error!(Unsupported, "only the driver's compiler finds `{kernel}`: use `launch`")
    })
}

/// The signature of the `safe` code of `form`, without the parameters that it adds to `original`.
///
/// # Errors
///
/// `Unsupported` if that is not the original's, as a driver's compiler may have read other text under
/// its own macros, or if it has a parameter that no launch can be checked against.
pub fn visible_signature(
    safe: &KernelInfo,
    form: &SafeForm,
    original: &KernelInfo,
) -> Result<KernelInfo> {
    use ArgKind::{Image2d, Image3d, Local, Pointer, Sampler, Unknown, Value};

    let (mut safe, added) =
        (safe.clone(), form.hidden.len() + usize::from(!form.checks.is_empty()));
    safe.args.truncate(safe.args.len().saturating_sub(added));
    let agree = |(safe, original): (&ArgInfo, &ArgInfo)| {
        let same_type = match (&safe.element, &original.element) {
            (Type::Struct(_), Type::Struct(_)) | (_, Type::Unknown) => true,
            (safe, original) => safe == original,
        };
        let sizes = safe.element_size.zip(original.element_size);
        (safe.kind == original.kind || original.kind == Unknown)
            && (same_type && sizes.is_none_or(|(safe, original)| safe == original))
    };
    if safe.args.len() != original.args.len() || !safe.args.iter().zip(&original.args).all(agree) {
        bail!(
            Unsupported,
            "polykern reads it as `{safe}`, but the driver as `{original}`: make its parameters \
             independent of the compiler's macros, or use `launch`"
        );
    }
    let is_checked = |kind| matches!(kind, Value | Pointer | Local | Image2d | Image3d | Sampler);
    if let Some(other) = safe.args.iter().find(|arg| !is_checked(arg.kind)) {
        let declared = other.declared_type.as_deref().unwrap_or("unknown");
        bail!(Unsupported, "polykern cannot check a parameter of type `{declared}`: use `launch`");
    }
    Ok(safe)
}
