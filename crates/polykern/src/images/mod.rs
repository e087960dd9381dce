//! Images: memory that kernels read through the device's texture units.
//!
//! An image is a region over a pooled block, so it is ordered, kept alive and replayed like any
//! buffer. Its pixels travel through a buffer, and so take the same fast paths.

mod layout;
mod sampler;

use std::fmt;
use std::sync::Arc;

use polykern_core::{ImageInfo, SamplerInfo, bail};

pub use self::layout::{ImageLayout, Pixel};
pub use self::sampler::Sampler;
use crate::Result;
use crate::devices::{Device, Queue};
use crate::memory::{Buffer, Region};

/// Pixels in two or three dimensions, in a device's memory. A clone is the same memory.
///
/// ```
/// use polykern::{Device, Grid, Sampler, Source, args};
///
/// let source = Source::portable(
///     "between.pk",
///     "KERNEL void between(GLOBAL float* out, read_only image2d_t image, sampler_t sampler) {
///          *out = read_imagef(image, sampler, make_float2(1.0f, 0.5f)).x;
///      }",
/// );
/// let device = Device::best()?;
/// let (between, queue) = (device.compile(&source)?.kernel("between")?, device.queue());
/// let (image, out) = (queue.upload_image([2, 1], &[2.0f32, 4.0])?, queue.zeros::<f32>(1)?);
/// queue.run(&between, Grid::exact(1), args![&out, &image, Sampler::linear()])?;
/// assert_eq!(queue.download(&out)?, [3.0]);
/// # Ok::<(), polykern::Error>(())
/// ```
pub struct Image<P, const N: usize> {
    /// Never handed out, as only a copy of the whole can treat an image as a buffer.
    pub(crate) pixels: Buffer<P>,
    info: Arc<ImageInfo>,
    sampler: Option<SamplerInfo>,
}

/// What an `image2d_t` takes.
pub type Image2d<P> = Image<P, 2>;

/// What an `image3d_t` takes.
pub type Image3d<P> = Image<P, 3>;

impl<P: Pixel, const N: usize> Image<P, N> {
    /// Takes an image with undefined content from the pool, to be used on `queue` first.
    fn allocate(queue: &Queue, layout: ImageLayout<N>) -> Result<Self> {
        let info = Arc::new(layout.describe::<P>(queue.device())?);
        // SAFETY: `describe` has checked it against the device's limits.
        let region = unsafe { Region::for_image(queue, &info) };
        let region = region.map_err(|error| error.context(&info))?;
        Ok(Self { pixels: Buffer::over(region), info, sampler: None })
    }

    /// Its width, height and perhaps depth, in pixels.
    pub fn extent(&self) -> [usize; N] {
        std::array::from_fn(|side| self.info.extent[side])
    }

    /// The facts about it.
    pub fn info(&self) -> &ImageInfo {
        &self.info
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        self.pixels.device()
    }

    /// The same memory, as a `cudaTextureObject_t` reads it through `sampler`. Without this, it
    /// reads through [`Sampler::nearest`].
    #[must_use]
    pub fn with_sampler(&self, sampler: Sampler) -> Self {
        Self { sampler: Some(sampler.0), ..self.clone() }
    }

    pub(crate) fn parts(&self) -> (&Arc<Region>, Option<SamplerInfo>) {
        (self.pixels.region(), self.sampler)
    }

    /// Its pixels, as one side of a copy of `len` of them on `device`.
    pub(crate) fn whole(&self, device: &Device, len: usize) -> Result<&Buffer<P>> {
        device.expect_own("the image", self.device())?;
        if len != self.pixels.len() {
            bail!(Invalid, "a {} has {} pixels, not {len}", self.info, self.pixels.len());
        }
        Ok(&self.pixels)
    }

    /// The same, for a copy from or to `buffer`.
    fn paired(&self, device: &Device, buffer: &Buffer<P>) -> Result<&Buffer<P>> {
        device.expect_own("the buffer", buffer.device())?;
        self.whole(device, buffer.len())
    }
}

/// Pixels are listed row by row, and slice by slice, with no gaps.
impl Queue {
    /// Makes an image that holds a copy of `pixels`. The layout is `[width, height]`,
    /// `[width, height, depth]` or an [`ImageLayout`].
    ///
    /// # Errors
    ///
    /// Those of [`filled_image`](Self::filled_image), and `Invalid` if the count of pixels is not
    /// the layout's.
    pub fn upload_image<P: Pixel, const N: usize>(
        &self,
        layout: impl Into<ImageLayout<N>>,
        pixels: &[P],
    ) -> Result<Image<P, N>> {
        let image = Image::allocate(self, layout.into())?;
        self.write_image(&image, pixels)?;
        Ok(image)
    }

    /// Makes an image with `pixel` everywhere.
    ///
    /// # Errors
    ///
    /// `Unsupported` if the device has no images of this kind or size, and `Invalid` for a layout
    /// that makes no sense. `OutOfMemory`, `Fault` or `Driver` from the device.
    pub fn filled_image<P: Pixel, const N: usize>(
        &self,
        layout: impl Into<ImageLayout<N>>,
        pixel: P,
    ) -> Result<Image<P, N>> {
        let image = Image::allocate(self, layout.into())?;
        self.copy_to_image(&self.filled(image.pixels.len(), pixel)?, &image)?;
        Ok(image)
    }

    /// Sets all of an image's pixels. Like [`write`](Self::write), it returns once it has taken them.
    ///
    /// # Errors
    ///
    /// `Invalid` if the count of pixels is not the image's, and `Argument` if that is on another
    /// device. `OutOfMemory`, `Fault` or `Driver` from the device.
    pub fn write_image<P: Pixel, const N: usize>(
        &self,
        target: &Image<P, N>,
        pixels: &[P],
    ) -> Result<()> {
        let target = target.whole(self.device(), pixels.len())?;
        self.copy(&self.upload(pixels)?, target)
    }

    /// Copies an image's pixels to a new vector, and waits for that.
    ///
    /// # Errors
    ///
    /// `Argument` if the image is on another device, and those of [`download`](Self::download).
    pub fn download_image<P: Pixel, const N: usize>(&self, source: &Image<P, N>) -> Result<Vec<P>> {
        // SAFETY: the copy writes every element.
        let pixels = unsafe { self.uninit(source.pixels.len()) }?;
        self.copy_from_image(source, &pixels)?;
        self.download(&pixels)
    }

    /// Sets an image from a buffer of as many pixels, without waiting.
    ///
    /// # Errors
    ///
    /// `Invalid` if the counts of pixels differ, and `Argument` if either is on another device.
    /// `Fault` or `Driver` from the device.
    pub fn copy_to_image<P: Pixel, const N: usize>(
        &self,
        source: &Buffer<P>,
        target: &Image<P, N>,
    ) -> Result<()> {
        self.copy(source, target.paired(self.device(), source)?)
    }

    /// Copies an image to a buffer of as many pixels, without waiting.
    ///
    /// # Errors
    ///
    /// Those of [`copy_to_image`](Self::copy_to_image).
    pub fn copy_from_image<P: Pixel, const N: usize>(
        &self,
        source: &Image<P, N>,
        target: &Buffer<P>,
    ) -> Result<()> {
        self.copy(source.paired(self.device(), target)?, target)
    }
}

impl<P, const N: usize> Clone for Image<P, N> {
    fn clone(&self) -> Self {
        Self { pixels: self.pixels.clone(), info: self.info.clone(), sampler: self.sampler }
    }
}

impl<P: Pixel, const N: usize> fmt::Debug for Image<P, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({} on {})", self.info, self.device())
    }
}
