//! Local memory that is sized at launch.

use std::marker::PhantomData;

use polykern_core::ArgValue;

use super::{Argument, Given, Payload};
use crate::Pod;
use crate::compiling::Element;

/// Local memory for each group, sized at launch: the argument for a `LOCAL_ARG(T)` or `__local T*`.
#[derive(Clone, Copy, Debug)]
pub struct Local<T> {
    size: LocalSize,
    element: PhantomData<fn() -> T>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LocalSize {
    bytes: usize,
    is_per_item: bool,
}

impl<T: Pod> Local<T> {
    /// Room for `count` elements.
    pub fn new(count: usize) -> Self {
        let bytes = count.saturating_mul(size_of::<T>());
        Self { size: LocalSize { bytes, is_per_item: false }, element: PhantomData }
    }

    /// Room for `count` elements for each work item, at whatever size the groups have. The scratch
    /// of a `work_group_` function is `per_item(1)`.
    pub fn per_item(count: usize) -> Self {
        let mut local = Self::new(count);
        local.size.is_per_item = true;
        local
    }
}

impl<T: Pod> Argument for Local<T> {
    #[inline]
    fn given(&self) -> Given<'_> {
        Given::new(Payload::Local(self.size), Element::of::<T>())
    }
}

impl LocalSize {
    /// The bytes in a group of this size, padding included.
    #[inline]
    pub(crate) fn in_group(self, group_size: [usize; 3]) -> usize {
        let bytes = self.unpadded(group_size).max(1);
        bytes.checked_next_multiple_of(ArgValue::LOCAL_ALIGNMENT).unwrap_or(usize::MAX)
    }

    #[inline]
    pub(super) fn unpadded(self, [x, y, z]: [usize; 3]) -> usize {
        self.bytes.saturating_mul(if self.is_per_item { x * y * z } else { 1 })
    }
}
