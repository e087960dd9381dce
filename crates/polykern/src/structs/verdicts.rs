//! The types that have been found to fit a parameter.

use std::any::TypeId;
use std::sync::OnceLock;

/// On what grounds a type is accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// It derives [`Struct`](trait@crate::Struct), and differs from no field that is known.
    Derived,
    /// It is a plain `Pod`, which has only a size to check.
    Plain,
}

/// A list that only grows, so reading it takes no lock. Most parameters only ever see one type.
#[derive(Default)]
pub(crate) struct Accepted {
    first: OnceLock<(TypeId, Verdict)>,
    rest: OnceLock<Box<Self>>,
}

impl Accepted {
    #[inline(always)]
    pub(crate) fn get(&self, id: TypeId) -> Option<Verdict> {
        let &(first, verdict) = self.first.get()?;
        if first == id { Some(verdict) } else { self.get_from_rest(id) }
    }

    #[inline(never)]
    fn get_from_rest(&self, id: TypeId) -> Option<Verdict> {
        self.rest.get()?.get(id)
    }

    pub(crate) fn insert(&self, id: TypeId, verdict: Verdict) {
        if self.first.get_or_init(|| (id, verdict)).0 != id {
            self.rest.get_or_init(Box::default).insert(id, verdict);
        }
    }
}
