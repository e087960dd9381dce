use std::error::Error as StdError;
use std::fmt;
use std::iter::successors;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use crate::{Diagnostic, Violation};

/// The result of a polykern call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong: a message for people, and for programs an [`ErrorKind`] and the facts behind it.
///
/// The message is whole, and so holds that of the [`source`](StdError::source), which is an
/// [`io::Error`](std::io::Error), a [`DriverStatus`] or the like.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    source: Option<Arc<dyn StdError + Send + Sync>>,
    kernel: Option<String>,
    /// Its index and its name.
    argument: Option<(usize, Option<String>)>,
    diagnostics: Vec<Diagnostic>,
    violation: Option<Violation>,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A driver, a compiler or a matching device is not on this machine.
    Unavailable,
    /// The device cannot do this.
    Unsupported,
    /// The compiler rejected the source. The message holds its log, as do the
    /// [`diagnostics`](Error::diagnostics).
    Compile,
    /// No kernel, global or parameter has this name.
    NotFound,
    /// Several things have this name.
    Ambiguous,
    /// A launch's arguments do not fit the kernel's signature.
    Argument,
    /// A launch's grid, group size or local memory does not fit the kernel or the device.
    Grid,
    /// A size, range, name or file content is not valid.
    Invalid,
    /// Memory ran out. The device stays usable.
    OutOfMemory,
    /// Work failed on the device. Every later call on that device returns the same error.
    Fault,
    /// A safe launch has caught a [`violation`](Error::violation), or the checking mode a write
    /// outside a buffer. The device stays usable.
    OutOfBounds,
    /// A file could not be read or written.
    Io,
    /// A driver call failed for another reason.
    Driver,
}

/// The driver call that failed, and what it returned.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{call} failed with {name} ({code})")]
#[non_exhaustive]
pub struct DriverStatus {
    /// The function, such as `cuLaunchKernel`.
    pub call: &'static str,
    /// The status code that it returned.
    pub code: i32,
    /// The driver's name for that code.
    pub name: String,
}

impl Error {
    /// An error with nothing but its message.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            source: None,
            kernel: None,
            argument: None,
            diagnostics: Vec::new(),
            violation: None,
        }))
    }

    /// The failure of the driver function `call`, which returned `code`, known as `name`.
    #[cold]
    pub fn from_driver(
        kind: ErrorKind,
        call: &'static str,
        code: i32,
        name: impl Into<String>,
    ) -> Self {
        let status = DriverStatus { call, code, name: name.into() };
        Self::new(kind, status.to_string()).with_source(status)
    }

    /// Puts what was being done in front of the message.
    #[cold]
    #[must_use]
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Makes `cause` the source, and puts its message after this one's.
    #[cold]
    #[must_use]
    pub fn caused_by(mut self, cause: impl StdError + Send + Sync + 'static) -> Self {
        self.0.message += &format!(": {cause}");
        self.with_source(cause)
    }

    /// Makes `cause` the source of an error whose message already tells of it.
    #[must_use]
    pub fn with_source(mut self, cause: impl StdError + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(cause));
        self
    }

    /// Words the error anew, keeping all else.
    #[must_use]
    pub fn with_message(mut self, message: impl Into<String>) -> Self {
        self.0.message = message.into();
        self
    }

    /// Notes the kernel that it is about.
    #[must_use]
    pub fn with_kernel(mut self, name: impl Into<String>) -> Self {
        self.0.kernel = Some(name.into());
        self
    }

    /// Notes the argument that it is about, by its parameter's index from 0 and name.
    #[must_use]
    pub fn with_argument(mut self, index: usize, name: Option<&str>) -> Self {
        self.0.argument = Some((index, name.map(String::from)));
        self
    }

    /// Adds a compiler's messages.
    #[must_use]
    pub fn with_diagnostics(mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) -> Self {
        self.0.diagnostics.extend(diagnostics);
        self
    }

    /// Moves the error to another class, keeping all else.
    #[must_use]
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// The error's class.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The driver call behind the error, if there was one.
    pub fn driver_status(&self) -> Option<&DriverStatus> {
        successors(self.source(), |&cause| cause.source()).find_map(<dyn StdError>::downcast_ref)
    }

    /// The name of the kernel that it is about.
    pub fn kernel(&self) -> Option<&str> {
        self.0.kernel.as_deref()
    }

    /// The index of the argument that it is about, in [`KernelInfo::args`](crate::KernelInfo::args).
    /// The message counts from 1 instead.
    pub fn argument_index(&self) -> Option<usize> {
        self.0.argument.as_ref().map(|&(index, _)| index)
    }

    /// The name of that argument's parameter, where it has one.
    pub fn argument_name(&self) -> Option<&str> {
        self.0.argument.as_ref()?.1.as_deref()
    }

    /// The compiler's messages, in its order.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }

    /// Adds what a safe launch has caught.
    #[must_use]
    pub fn with_violation(mut self, violation: Violation) -> Self {
        self.0.violation = Some(violation);
        self
    }

    /// What a safe launch has caught, where, and in which work item.
    pub fn violation(&self) -> Option<&Violation> {
        self.0.violation.as_ref()
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

// A source is only ever read.
impl UnwindSafe for Error {}
impl RefUnwindSafe for Error {}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

// `main` and `unwrap` print errors with `Debug`, and a compiler log is unreadable once escaped.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Builds an [`Error`] from the name of an [`ErrorKind`] and a format string.
#[macro_export]
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, ::std::format!($($message)+))
    };
}

/// Returns early with an [`error!`].
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => {
        return ::std::result::Result::Err($crate::error!($($error)+))
    };
}

#[cfg(test)]
mod tests {
    use std::io;

    use super::*;

    #[test]
    fn context_keeps_the_driver_status() {
        let error = Error::from_driver(ErrorKind::Driver, "clFinish", -5, "CL_OUT_OF_RESOURCES")
            .context("kernel `step`");
        assert_eq!(
            error.to_string(),
            "kernel `step`: clFinish failed with CL_OUT_OF_RESOURCES (-5)"
        );
        let status = error.driver_status().unwrap();
        assert_eq!((status.call, status.code), ("clFinish", -5));
        assert_eq!(error.source().unwrap().downcast_ref(), Some(status));
    }

    #[test]
    fn the_data_outlasts_clones_and_new_words() {
        let diagnostic = Diagnostic::new(crate::Severity::Error, "no");
        let error = error!(Io, "cannot read a.h").caused_by(io::Error::other("it is gone"));
        assert_eq!(error.to_string(), "cannot read a.h: it is gone");

        let error = error.with_kernel("k").with_argument(2, Some("x"));
        let error = error.with_diagnostics([diagnostic.clone()]).clone();
        let error = error.with_kind(ErrorKind::Invalid).with_message("other").context("now");
        assert_eq!(error.to_string(), "now: other");
        assert!(error.source().unwrap().is::<io::Error>() && error.driver_status().is_none());
        assert_eq!(error.kernel(), Some("k"));
        assert_eq!((error.argument_index(), error.argument_name()), (Some(2), Some("x")));
        assert_eq!(error.diagnostics(), [diagnostic]);
    }
}
