//! A source's kernels in the form that `Queue::run` launches.

use polykern_core::safety::SafeForm;
use polykern_core::{Error, ErrorKind, Language, Result, Unit, bail, error};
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
        if let Some((_, form)) = forms.into_iter().find(|(name, _)| name == kernel) {
            return Ok((unit, form));
        }
        let refusal = refusals.into_iter().find(|(name, _)| name == kernel);
        Err(refusal.map(|(_, refusal)| refusal).unwrap_or_else(|| {
            error!(Unsupported, "only the driver's compiler finds `{kernel}`: use `launch`")
        }))
    }
}
