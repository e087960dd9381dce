//! What an image is to be, and whether a device can have it.

use polykern_core::{ImageInfo, bail};

use crate::devices::Device;
use crate::{Access, Capability, Pod, Result, Scalar};

/// One, two or four channels of `u8`, `u16`, `u32`, `i8`, `i16`, `i32`, `f16` or `f32`: such as
/// `f32` or `[u8; 4]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is no pixel",
    note = "a pixel is `T`, `[T; 2]` or `[T; 4]`, where `T` is `f32`, `f16` or an integer of at most 32 bits"
)]
pub trait Pixel: Pod + Sealed {}

pub trait Sealed {
    const CHANNEL: Scalar;
}

macro_rules! pixels {
    ($($rust:ty => $scalar:ident),*) => {
        $(pixels!($scalar: $rust, [$rust; 2], [$rust; 4]);)*
    };
    ($scalar:ident: $($pixel:ty),*) => {$(
        impl Pixel for $pixel {}

        impl Sealed for $pixel {
            const CHANNEL: Scalar = Scalar::$scalar;
        }
    )*};
}

pixels!(u8 => U8, u16 => U16, u32 => U32, i8 => I8, i16 => I16, i32 => I32, f32 => F32);
#[cfg(feature = "half")]
pixels!(half::f16 => F16);

/// The size of a new [`Image`](crate::Image), and how kernels see it.
///
/// ```
/// use polykern::{Access, Device, ImageLayout};
///
/// let layout = ImageLayout::new([640, 480]).normalized().access(Access::ReadOnly);
/// let white = Device::best()?.queue().filled_image(layout, [255u8; 4])?;
/// assert_eq!(white.info().to_string(), "640x480 image of normalized u8x4");
/// # Ok::<(), polykern::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct ImageLayout<const N: usize> {
    extent: [usize; N],
    is_normalized: bool,
    access: Access,
}

impl<const N: usize> ImageLayout<N> {
    /// `[width, height]` or `[width, height, depth]`, in pixels.
    pub const fn new(extent: [usize; N]) -> Self {
        const { assert!(N == 2 || N == 3, "an image has two or three sides") };
        Self { extent, is_normalized: false, access: Access::ReadWrite }
    }

    /// Has kernels see 8-bit or 16-bit integers as floats: from 0 to 1, or from -1 if signed.
    pub const fn normalized(self) -> Self {
        Self { is_normalized: true, ..self }
    }

    /// Limits what kernels may do with the image, which each launch checks. Transfers are not limited.
    pub const fn access(self, access: Access) -> Self {
        Self { access, ..self }
    }

    pub(super) fn describe<P: Pixel>(self, device: &Device) -> Result<ImageInfo> {
        let mut info = ImageInfo::new(&self.extent, P::CHANNEL, size_of::<P>() / P::CHANNEL.size());
        (info.is_normalized, info.access) = (self.is_normalized, self.access);
        check(&info, device)?;
        Ok(info)
    }
}

impl<const N: usize> From<[usize; N]> for ImageLayout<N> {
    fn from(extent: [usize; N]) -> Self {
        Self::new(extent)
    }
}

fn check(image: &ImageInfo, device: &Device) -> Result<()> {
    use Scalar::{I8, I16, U8, U16};

    let limits = device.info();
    if !limits.has(Capability::Images) {
        bail!(Unsupported, "{device} has no images");
    }
    if image.is_normalized && !matches!(image.channel, U8 | U16 | I8 | I16) {
        bail!(Invalid, "{image}: only 8-bit and 16-bit integers can be normalized");
    }
    if image.extent.contains(&0) {
        bail!(Invalid, "{image}: each side needs at least one pixel");
    }
    let most: &[usize] =
        if image.dimensions == 2 { &limits.max_image2d } else { &limits.max_image3d };
    if image.extent.iter().zip(most).any(|(side, most)| side > most) {
        bail!(Unsupported, "{image}: the sides of an image on {device} are at most {most:?}");
    }
    Ok(())
}
