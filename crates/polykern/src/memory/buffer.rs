use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use polykern_core::bail;

use super::{Region, size_of_elements};
use crate::devices::{Device, Queue};
use crate::pooling::Block;
use crate::{Pod, Result, backend};

/// An array in a device's memory. A clone or a [view](Self::view) is the same memory.
///
/// ```
/// let queue = polykern::Device::best()?.queue();
/// let numbers = queue.upload(&[1u32, 2, 3, 4])?;
/// queue.fill(&numbers.view(1..3)?, 0)?;
/// assert_eq!(queue.download(&numbers)?, [1, 0, 0, 4]);
/// # Ok::<(), polykern::Error>(())
/// ```
pub struct Buffer<T> {
    region: Arc<Region>,
    element: PhantomData<fn() -> T>,
}

impl<T: Pod> Buffer<T> {
    /// Takes memory with undefined content from the pool, to be used on `queue` first.
    pub(super) fn allocate(queue: &Queue, len: usize) -> Result<Self> {
        let (device, size) = (queue.device(), size_of_elements::<T>(len)?);
        let fits = |guard: &usize| (size + 2 * guard) as u64 <= device.info().max_allocation;
        let guard_size = device.guard_size().filter(fits).unwrap_or(0);
        // SAFETY: it is no image.
        let block = unsafe {
            device.pool().take(device.driver(), queue.timeline(), size + 2 * guard_size, None)
        }?;
        let region = Region::pooled(device, block, size, guard_size);
        region.paint_guards()?;
        Ok(Self::over(region))
    }

    /// Wraps `size` bytes that something else frees.
    pub(crate) fn from_backend(
        device: &Device,
        raw: Box<dyn backend::Buffer>,
        size: usize,
    ) -> Self {
        Self::over(Region::borrowed(device, Block { size, ..Block::new(device.driver(), raw, 0) }))
    }

    pub(crate) fn over(region: Arc<Region>) -> Self {
        Self { region, element: PhantomData }
    }

    /// The count of elements.
    pub fn len(&self) -> usize {
        self.size_in_bytes() / size_of::<T>()
    }

    /// Whether it has no elements. A kernel sees such a buffer as a null pointer.
    pub fn is_empty(&self) -> bool {
        self.size_in_bytes() == 0
    }

    /// The count of bytes.
    pub fn size_in_bytes(&self) -> usize {
        self.region.size()
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        self.region.device()
    }

    /// A range of its elements, with no copy.
    ///
    /// Transfers and [`Queue::run`] take any view. One that is passed to [`Queue::launch`] starts at
    /// a multiple of the device's [`view_alignment`](crate::DeviceInfo::view_alignment). Queues order
    /// their work by whole allocations, not by views.
    ///
    /// # Errors
    ///
    /// `Invalid` if the range is not inside the buffer.
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let len = self.len();
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            bail!(Invalid, "the range {start}..{end} is not inside a buffer of {len} elements");
        }
        Ok(Self::over(self.region.part(start * size_of::<T>(), (end - start) * size_of::<T>())))
    }

    /// The same bytes as elements of another type, such as `f32` as `[f32; 4]`.
    ///
    /// # Errors
    ///
    /// `Invalid` if its bytes are no whole number of `U`, or `U` has no size.
    pub fn cast<U: Pod>(&self) -> Result<Buffer<U>> {
        let (size, element_size) = (self.size_in_bytes(), size_of_elements::<U>(1)?);
        if size % element_size != 0 {
            let name = type_name::<U>();
            bail!(
                Invalid,
                "{size} bytes are not a whole number of `{name}`, at {element_size} each"
            );
        }
        Ok(Buffer::over(self.region.clone()))
    }

    /// All of the buffer that this is a view of, and the byte at which the view starts in it.
    ///
    /// [`Queue::launch`] takes these two for a view that starts anywhere.
    ///
    /// ```
    /// let numbers = polykern::Device::best()?.queue().zeros::<u32>(4)?;
    /// let (whole, start) = numbers.view(1..3)?.allocation();
    /// assert_eq!((whole.len(), start), (16, 4));
    /// # Ok::<(), polykern::Error>(())
    /// ```
    pub fn allocation(&self) -> (Buffer<u8>, usize) {
        let (whole, start) = self.region.in_allocation();
        (Buffer::over(whole), start)
    }

    /// Whether the two have a byte in common.
    pub fn overlaps<U: Pod>(&self, other: &Buffer<U>) -> bool {
        !self.is_empty() && !other.is_empty() && self.region.overlaps(&other.region)
    }

    #[inline]
    pub(crate) fn region(&self) -> &Arc<Region> {
        &self.region
    }

    /// Refuses a transfer between this buffer and `len` elements, unless that is its length.
    pub(crate) fn expect_len(&self, len: usize) -> Result<()> {
        if self.len() != len {
            let own = self.len();
            bail!(
                Invalid,
                "a buffer of {own} elements does not match {len}; take a `view` for part of one"
            );
        }
        Ok(())
    }
}

impl<T> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        Self { region: self.region.clone(), element: PhantomData }
    }
}

impl<T: Pod> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer([{}; {}] on {})", type_name::<T>(), self.len(), self.device())
    }
}
