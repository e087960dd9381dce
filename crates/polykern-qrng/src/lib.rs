//! Sobol and Niederreiter points, uniform or normal, and Brownian paths made of them, on any device
//! that polykern reaches.
//!
//! ```
//! use polykern::Device;
//! use polykern_qrng::{Generator, Sequence};
//!
//! let device = Device::best()?;
//! let generator = Generator::new(&device, &Sequence::sobol(2)?);
//!
//! let queue = device.queue();
//! let points = queue.zeros::<f32>(2 * 3)?;
//! generator.uniform(&queue, 1..4, &points)?;
//! assert_eq!(queue.download(&points)?, [0.5, 0.25, 0.75, 0.5, 0.75, 0.25]);
//! # Ok::<(), polykern::Error>(())
//! ```
//!
//! A [`Sequence`] says which points, and needs no device. A [`Generator`] writes any range of them
//! to a buffer, or the paths that a [`Bridge`] makes of them. [`InverseNormal`] maps a buffer that is
//! already there, and [`HEADER`] lets a kernel draw points and paths for itself.

#![forbid(unsafe_code)]

mod bridge;
mod correlation;
mod fill;
mod generator;
mod inverse_normal;
mod kernels;
mod niederreiter;
mod owen;
mod paths;
mod recording;
mod scramble;
mod sequence;
mod sobol;
mod table;
#[cfg(test)]
mod tests;
mod tiling;

pub use self::bridge::Bridge;
pub use self::generator::{Generator, Layout};
pub use self::inverse_normal::{Formula, InverseNormal};
pub use self::kernels::{HEADER, Real};
pub use self::recording::Recorded;
pub use self::sequence::{Order, Sequence};

fn invalid<T>(message: String) -> polykern::Result<T> {
    Err(polykern::Error::new(polykern::ErrorKind::Invalid, message))
}
