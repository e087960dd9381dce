use libtest_mimic::{Completion, Trial};
use polykern_conformance::Outcome;

/// A test that shows a skip as ignored, with what is missing.
pub(crate) fn trial(name: String, run: impl FnOnce() -> Outcome + Send + 'static) -> Trial {
    Trial::ignorable_test(name, || match run() {
        Outcome::Passed => Ok(Completion::Completed),
        Outcome::Skipped { needs, .. } => Ok(Completion::ignored_with(format!("needs {needs}"))),
        Outcome::Failed { message, .. } => Err(message.into()),
        other => Err(format!("{other:?}").into()),
    })
}
