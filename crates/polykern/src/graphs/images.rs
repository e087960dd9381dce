//! Images in graphs.

use polykern_core::bail;

use super::{Graph, Recorder};
use crate::Result;
use crate::images::{Image, Pixel};
use crate::launching::Mode;
use crate::memory::Buffer;

impl Recorder {
    /// Records a [`Queue::copy_to_image`](crate::Queue::copy_to_image).
    ///
    /// # Errors
    ///
    /// `Invalid` if the counts of pixels differ, and `Argument` if either is on another device.
    pub fn copy_to_image<P: Pixel, const N: usize>(
        &mut self,
        source: &Buffer<P>,
        target: &Image<P, N>,
    ) -> Result<()> {
        self.copy(source, target.whole(target.device(), source.len())?)
    }

    /// Records a [`Queue::copy_from_image`](crate::Queue::copy_from_image).
    ///
    /// # Errors
    ///
    /// Those of [`copy_to_image`](Self::copy_to_image).
    pub fn copy_from_image<P: Pixel, const N: usize>(
        &mut self,
        source: &Image<P, N>,
        target: &Buffer<P>,
    ) -> Result<()> {
        self.copy(source.whole(source.device(), target.len())?, target)
    }
}

impl Graph {
    /// As [`exchange_buffers`](Self::exchange_buffers), for two images with the same layout.
    ///
    /// # Errors
    ///
    /// `Invalid` if the layouts differ, and those of [`exchange_buffers`](Self::exchange_buffers).
    pub fn exchange_images<P: Pixel, const N: usize>(
        &self,
        first: &Image<P, N>,
        second: &Image<P, N>,
    ) -> Result<()> {
        self.swap_pixels(Mode::Safe, first, second)
    }

    /// As [`swap_buffers`](Self::swap_buffers), for two images with the same layout.
    ///
    /// # Errors
    ///
    /// `Invalid` if the layouts differ, and those of [`swap_buffers`](Self::swap_buffers).
    ///
    /// # Safety
    ///
    /// As for [`Recorder::launch`], with what the images now hold.
    pub unsafe fn swap_images<P: Pixel, const N: usize>(
        &self,
        first: &Image<P, N>,
        second: &Image<P, N>,
    ) -> Result<()> {
        self.swap_pixels(Mode::Unchecked, first, second)
    }

    fn swap_pixels<P: Pixel, const N: usize>(
        &self,
        mode: Mode,
        first: &Image<P, N>,
        second: &Image<P, N>,
    ) -> Result<()> {
        let (one, other) = (first.info(), second.info());
        if one != other {
            bail!(Invalid, "cannot swap a {} {one} for a {} {other}", one.access, other.access);
        }
        self.swap(mode, &first.pixels, &second.pixels)
            .map_err(|error| error.context("swapping two images"))
    }
}
