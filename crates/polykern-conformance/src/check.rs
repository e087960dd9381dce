//! Assertions that return their failure, so that the suite also runs where a panic aborts.

use std::fmt::{Debug, Display};
use std::panic::Location;

use polykern::ErrorKind;

/// What a case returns.
pub(crate) type Check<T = ()> = Result<T, Stop>;

/// Why a case ended early.
#[derive(Clone, Debug)]
pub enum Stop {
    Skip { needs: String },
    Fail { message: String },
}

impl Stop {
    pub(crate) fn skip(needs: impl Display) -> Self {
        Self::Skip { needs: needs.to_string() }
    }

    #[track_caller]
    pub(crate) fn fail(message: impl Display) -> Self {
        let place = Location::caller();
        let file = place.file().rsplit(['/', '\\']).next().unwrap_or_default();
        Self::Fail { message: format!("{file}:{}: {message}", place.line()) }
    }
}

impl<E: std::error::Error> From<E> for Stop {
    #[track_caller]
    fn from(error: E) -> Self {
        Self::fail(error)
    }
}

/// Fails with `problem` unless `condition` holds.
#[track_caller]
pub(crate) fn ensure(condition: bool, problem: impl Display) -> Check {
    if condition { Ok(()) } else { Err(Stop::fail(problem)) }
}

#[track_caller]
pub(crate) fn equal<A: PartialEq<B> + Debug, B: Debug>(actual: A, expected: B) -> Check {
    ensure(actual == expected, format_args!("expected {expected:?}, got {actual:?}"))
}

/// As [`equal`], for lists too long to print: it names the first difference.
#[track_caller]
pub(crate) fn equal_items<T: PartialEq + Debug>(
    actual: &[T],
    expected: impl IntoIterator<Item = T>,
) -> Check {
    let mut expected = expected.into_iter();
    for index in 0..=actual.len() {
        let (got, wanted) = (actual.get(index), expected.next());
        if got != wanted.as_ref() {
            return Err(Stop::fail(format!("item {index}: expected {wanted:?}, got {got:?}")));
        }
    }
    Ok(())
}

/// Checks that `text` holds each of `parts`.
#[track_caller]
pub(crate) fn mentions(text: &str, parts: &[&str]) -> Check {
    match parts.iter().find(|part| !text.contains(**part)) {
        Some(part) => Err(Stop::fail(format!("expected {part:?} in {text:?}"))),
        None => Ok(()),
    }
}

/// Checks for an error of this kind, whose message holds each of `parts`.
#[track_caller]
pub(crate) fn refused<T>(result: polykern::Result<T>, kind: ErrorKind, parts: &[&str]) -> Check {
    let Err(error) = result else {
        return Err(Stop::fail(format!("expected an error of kind {kind:?}, got success")));
    };
    let found = error.kind();
    ensure(found == kind, format_args!("expected kind {kind:?}, got {found:?}: {error}"))?;
    mentions(&error.to_string(), parts)?;
    has_fields_for_its_words(&error)
}

/// Checks that a kernel and an argument which a message starts with are in the error's fields too.
#[track_caller]
fn has_fields_for_its_words(error: &polykern::Error) -> Check {
    let message = error.to_string();
    let Some(rest) = message.strip_prefix("kernel `") else { return Ok(()) };
    let (kernel, rest) = rest.split_once('`').unwrap_or_default();
    equal(error.kernel(), Some(kernel))?;

    let Some(rest) = rest.strip_prefix(", argument ") else { return Ok(()) };
    let (label, _) = rest.split_once(": ").unwrap_or_default();
    let (position, name) = label.split_once(' ').map_or((label, None), |(a, b)| (a, Some(b)));
    equal(error.argument_index().map(|index| index + 1), position.parse().ok())?;
    equal(error.argument_name(), name.map(|name| name.trim_matches('`')))
}

#[cfg(test)]
mod tests {
    use polykern::Error;

    use super::*;

    #[test]
    fn each_assertion_can_fail() {
        let error = || Err::<(), _>(Error::new(ErrorKind::Grid, "too wide"));
        let worded = || Error::new(ErrorKind::Argument, "kernel `k`, argument 2 `x`: wrong");
        let has_fields = |error| refused(Err::<(), _>(error), ErrorKind::Argument, &[]);
        for (check, holds) in [
            (has_fields(worded().with_kernel("k").with_argument(1, Some("x"))), true),
            (has_fields(worded().with_kernel("k").with_argument(2, Some("x"))), false),
            (has_fields(worded().with_kernel("k").with_argument(1, None)), false),
            (has_fields(worded().with_argument(1, Some("x"))), false),
            (equal(1, 1), true),
            (equal(1, 2), false),
            (equal_items(&[1, 2], 1..3), true),
            (equal_items(&[1, 3], 1..3), false),
            (equal_items(&[1], 1..3), false),
            (equal_items(&[1, 2, 3], 1..3), false),
            (refused(error(), ErrorKind::Grid, &["too", "wide"]), true),
            (refused(error(), ErrorKind::Grid, &["too", "tall"]), false),
            (refused(error(), ErrorKind::Fault, &[]), false),
            (refused(Ok(()), ErrorKind::Grid, &[]), false),
        ] {
            assert_eq!(check.is_ok(), holds, "{check:?}");
        }
    }
}
