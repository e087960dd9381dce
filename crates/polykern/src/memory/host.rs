//! Page-locked host memory.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;

use polykern_core::bail;

use super::size_of_elements;
use crate::devices::Device;
use crate::pooling::Pinned;
use crate::{Pod, Result};

/// An array in page-locked host memory, which a device transfers at full speed while the program
/// goes on.
///
/// Its elements are out of reach during a transfer: asking for them waits.
///
/// ```
/// let device = polykern::Device::best()?;
/// let queue = device.queue();
/// let sevens = queue.filled(1000, 7u32)?;
///
/// let mut host = device.host_buffer::<u32>(1000)?;
/// queue.read_async(&sevens, &mut host)?;
/// assert_eq!(host.slice()?, [7; 1000]);
/// # Ok::<(), polykern::Error>(())
/// ```
pub struct HostBuffer<T> {
    pub(super) pinned: Pinned,
    device: Device,
    element: PhantomData<fn() -> T>,
}

impl Device {
    /// Allocates `len` zeroed elements of page-locked host memory. That is slow: keep and reuse it.
    ///
    /// # Errors
    ///
    /// `OutOfMemory` if the driver cannot pin so much, `Invalid` if `T` has no size, and
    /// `Unsupported` if it needs more alignment than the driver gives. `Fault` or `Driver` from the
    /// device.
    pub fn host_buffer<T: Pod>(&self, len: usize) -> Result<HostBuffer<T>> {
        let pinned = Pinned::new(self.driver(), size_of_elements::<T>(len)?)?;
        let start = pinned.bytes(0..0).cast::<u8>();
        if !start.cast::<T>().is_aligned() {
            bail!(Unsupported, "host memory of {self} is not aligned for `{}`", type_name::<T>());
        }
        // SAFETY: the memory is new, and has this size.
        unsafe { start.write_bytes(0, pinned.size) };
        Ok(HostBuffer { pinned, device: self.clone(), element: PhantomData })
    }
}

impl<T: Pod> HostBuffer<T> {
    /// The count of elements.
    pub fn len(&self) -> usize {
        self.pinned.size / size_of::<T>()
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.pinned.size == 0
    }

    /// The device that it was made for.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits for the transfers into it, and gives its elements.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::finish`](crate::Queue::finish).
    pub fn slice(&self) -> Result<&[T]> {
        self.pinned.usage.wait(false)?;
        self.pinned.usage.take_violation()?;
        // SAFETY: the bytes are initialised, no transfer is writing them, and starting one takes
        // `&mut self`.
        Ok(bytemuck::cast_slice(unsafe { self.bytes().as_ref() }))
    }

    /// Waits for all its transfers, and gives its elements to change.
    ///
    /// # Errors
    ///
    /// Those of [`slice`](Self::slice).
    pub fn slice_mut(&mut self) -> Result<&mut [T]> {
        self.pinned.usage.wait(true)?;
        self.pinned.usage.take_violation()?;
        // SAFETY: the bytes are initialised, no transfer is using them, and none can start while
        // `self` is borrowed.
        Ok(bytemuck::cast_slice_mut(unsafe { self.bytes().as_mut() }))
    }

    pub(super) fn bytes(&self) -> NonNull<[u8]> {
        self.pinned.bytes(0..self.pinned.size)
    }
}

impl<T: Pod> fmt::Debug for HostBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HostBuffer([{}; {}] for {})", type_name::<T>(), self.len(), self.device)
    }
}
