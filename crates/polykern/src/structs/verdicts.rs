//! The types that have been found to fit a parameter.

use std::any::TypeId;
use std::sync::OnceLock;

/// A list that only grows, so reading it takes no lock. Most parameters only ever see one type.
#[derive(Default)]
pub(crate) struct Accepted {
    first: OnceLock<TypeId>,
    rest: OnceLock<Box<Self>>,
}

impl Accepted {
    #[inline(always)]
    pub(crate) fn contains(&self, id: TypeId) -> bool {
        self.first.get() == Some(&id) || self.rest_contains(id)
    }

    #[inline(never)]
    fn rest_contains(&self, id: TypeId) -> bool {
        self.rest.get().is_some_and(|rest| rest.contains(id))
    }

    pub(crate) fn insert(&self, id: TypeId) {
        if *self.first.get_or_init(|| id) != id {
            self.rest.get_or_init(Box::default).insert(id);
        }
    }
}
