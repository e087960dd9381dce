//! A buffer as the kernels take it, and the checks of its length and place.

use std::borrow::Cow;

use polykern::{Argument, Buffer, Device, Pod, Result};

use crate::call::Pass;
use crate::element::Element;

#[derive(Clone, Debug)]
pub(crate) struct View {
    /// What errors call it.
    pub(crate) name: Cow<'static, str>,
    pub(crate) element: Element,
    pub(crate) bytes: Buffer<u8>,
    allocation: Buffer<u8>,
    /// Its first byte in the allocation.
    start: u64,
}

impl View {
    pub(crate) fn new<T: Pod>(name: impl Into<Cow<'static, str>>, buffer: &Buffer<T>) -> Self {
        let bytes = buffer.cast().expect("any buffer is a whole number of bytes");
        Self::over(name, Element::of::<T>(), bytes)
    }

    pub(crate) fn over(
        name: impl Into<Cow<'static, str>>,
        element: Element,
        bytes: Buffer<u8>,
    ) -> Self {
        let (allocation, start) = bytes.allocation();
        Self { name: name.into(), element, bytes, allocation, start: start as u64 }
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len() / self.element.size
    }

    pub(crate) fn device(&self) -> &Device {
        self.bytes.device()
    }

    /// What a kernel can be given in place of scratch that it does not use.
    pub(crate) fn allocation(&self) -> &Buffer<u8> {
        &self.allocation
    }

    /// The widest unsigned integer that can move its elements.
    pub(crate) fn word_size(&self) -> usize {
        1 << (self.element.size as u64 | self.start | 8).trailing_zeros()
    }

    pub(crate) fn expect_aligned(&self) -> Result<()> {
        let Self { name, start, element: Element { name: ty, align, .. }, .. } = self;
        if start % *align as u64 != 0 {
            bail!(
                Argument,
                "`{name}` starts at byte {start}, but `{ty}` needs a multiple of {align}"
            );
        }
        Ok(())
    }

    pub(crate) fn expect_single(&self) -> Result<()> {
        if self.len() != 1 {
            let (name, len) = (&self.name, self.len());
            bail!(Invalid, "`{name}` has {len} elements, but needs 1; take a `view` of one");
        }
        Ok(())
    }

    pub(crate) fn expect_len_of(&self, other: &Self) -> Result<()> {
        self.expect_len(self.len() == other.len(), other)
    }

    /// For an output that may get all of `other`.
    pub(crate) fn expect_room_for(&self, other: &Self) -> Result<()> {
        self.expect_len(self.len() >= other.len(), other)
    }

    fn expect_len(&self, is_right: bool, other: &Self) -> Result<()> {
        if !is_right {
            let (name, len) = (&self.name, self.len());
            bail!(Invalid, "`{name}` has {len} elements, but `{}` has {}", other.name, other.len());
        }
        Ok(())
    }

    /// For the edges of `parts`, which are one more.
    pub(crate) fn expect_edges_of(&self, parts: &Self) -> Result<()> {
        if self.len() != parts.len() + 1 {
            let (name, len, count) = (&self.name, self.len(), parts.len());
            bail!(
                Invalid,
                "`{name}` has {len} elements, but needs one more than the {count} of `{}`",
                parts.name
            );
        }
        Ok(())
    }

    /// For indices or counts of up to the length of `other`.
    pub(crate) fn expect_to_count(&self, other: &Self) -> Result<()> {
        if self.element.size < 8 && u32::try_from(other.len()).is_err() {
            let (name, len) = (&self.name, other.len());
            bail!(
                Argument,
                "`{name}` is of `u32`, but needs `u64` for the {len} elements of `{}`",
                other.name
            );
        }
        Ok(())
    }

    pub(crate) fn expect_apart<'a>(
        &self,
        others: impl IntoIterator<Item = &'a Self>,
    ) -> Result<()> {
        if let Some(other) = others.into_iter().find(|it| it.bytes.overlaps(&self.bytes)) {
            bail!(Invalid, "`{}` overlaps `{}`", self.name, other.name);
        }
        Ok(())
    }

    /// Whether the two have each element in the same place.
    pub(crate) fn coincides_with(&self, other: &Self) -> bool {
        let extent = |it: &Self| (it.start, it.bytes.len(), it.element.size);
        extent(self) == extent(other) && self.bytes.overlaps(&other.bytes)
    }
}

impl Pass for View {
    fn pass<'a>(&'a self, args: &mut Vec<&'a dyn Argument>) {
        args.extend([&self.allocation as &dyn Argument, &self.start]);
    }
}
