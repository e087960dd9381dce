//! Buffers that a kernel reaches through pointers inside its arguments.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use polykern_core::error;

use super::{Argument, Grid, Launcher};
use crate::compiling::Kernel;
use crate::devices::{Device, Queue};
use crate::memory::{Buffer, Region};
use crate::structs::derived::Describe;
use crate::{FieldInfo, Pod, Result, Zeroable};

/// The address of a buffer, for a field of a struct that a kernel takes.
///
/// It keeps nothing alive and orders nothing: each launch that follows it names the buffer in
/// [`Queue::reaching`].
#[repr(transparent)]
pub struct DevicePointer<T> {
    address: u64,
    element: PhantomData<fn() -> T>,
}

/// A buffer that a launch reaches without taking it as an argument.
#[derive(Clone, Copy)]
pub struct Reach<'a> {
    pub(crate) region: &'a Arc<Region>,
    pub(crate) writes: bool,
}

/// A [`Launcher`] whose launch reaches further buffers.
#[derive(Debug)]
#[must_use]
pub struct Reaching<'a, L> {
    pub(crate) launcher: L,
    pub(crate) reached: &'a [Reach<'a>],
}

impl<T: Pod> Buffer<T> {
    /// Its address, on a device with [`DevicePointers`](crate::Capability::DevicePointers).
    ///
    /// # Errors
    ///
    /// `Unsupported` on any other device.
    pub fn device_pointer(&self) -> Result<DevicePointer<T>> {
        let region = self.region();
        let block = region.raw_block().address().ok_or_else(|| {
            let device = self.device();
            error!(Unsupported, "buffers on {device} have no address: pass each as an argument")
        })?;
        let address = if self.is_empty() { 0 } else { block + region.offset() as u64 };
        Ok(DevicePointer { address, element: PhantomData })
    }
}

impl<T: 'static> Describe for DevicePointer<T> {
    fn describe() -> FieldInfo {
        u64::describe()
    }
}

impl<'a> Reach<'a> {
    /// A buffer that the launch reads through a [`DevicePointer`].
    pub fn read<T: Pod>(buffer: &'a Buffer<T>) -> Self {
        Self { region: buffer.region(), writes: false }
    }

    /// A buffer that the launch writes, and perhaps reads, through a [`DevicePointer`].
    pub fn write<T: Pod>(buffer: &'a Buffer<T>) -> Self {
        Self { region: buffer.region(), writes: true }
    }
}

impl Queue {
    /// Launches with further buffers, which are ordered and kept alive like arguments.
    ///
    /// ```no_run
    /// use polykern::{Device, Grid, Launcher, Reach, Source, args};
    ///
    /// let source = Source::cuda(
    ///     "span.cu",
    ///     "struct Span { float* start; };
    ///      __global__ void set(Span span) { *span.start = 1; }",
    /// );
    /// let device = Device::open("cuda")?;
    /// let (set, queue) = (device.compile(&source)?.kernel("set")?, device.queue());
    /// let x = queue.zeros::<f32>(1)?;
    /// let span = [x.device_pointer()?];
    /// // SAFETY: the kernel writes the one element of `x`, which is declared.
    /// unsafe { queue.reaching(&[Reach::write(&x)]).launch(&set, Grid::exact(1), args![span]) }?;
    /// # Ok::<(), polykern::Error>(())
    /// ```
    pub fn reaching<'a>(&self, reached: &'a [Reach<'a>]) -> Reaching<'a, &Self> {
        Reaching { launcher: self, reached }
    }
}

impl Launcher for Reaching<'_, &Queue> {
    type Output = ();

    unsafe fn launch(self, kernel: &Kernel, grid: Grid, args: &[&dyn Argument]) -> Result<()> {
        self.expect_on(kernel.device())?;
        // SAFETY: passed on to the caller.
        unsafe { self.launcher.launch_reaching(kernel, grid, args, self.reached) }
    }
}

impl<T> Clone for DevicePointer<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for DevicePointer<T> {}

// SAFETY: it is a `u64`, and zero is the null pointer.
unsafe impl<T> Zeroable for DevicePointer<T> {}
// SAFETY: it is a `u64`, which only a kernel follows.
unsafe impl<T: 'static> Pod for DevicePointer<T> {}

impl<T> fmt::Debug for DevicePointer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DevicePointer({:#x})", self.address)
    }
}

impl fmt::Debug for Reach<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let access = if self.writes { "written" } else { "read" };
        write!(f, "Reach({} bytes {access})", self.region.size())
    }
}

impl<L> Reaching<'_, L> {
    pub(crate) fn expect_on(&self, device: &Device) -> Result<()> {
        let is_own =
            |reach: &Reach<'_>| device.expect_own("a reached buffer", reach.region.device());
        self.reached.iter().try_for_each(is_own)
    }
}
