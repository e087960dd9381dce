//! The normal quantile of values that are already in a buffer.

use polykern::{Buffer, Device, Pod, Queue, Result, Source, args};

use crate::kernels::{Kernels, Value, Variant};
use crate::tiling::Tiling;
use crate::{Real, invalid};

/// How a probability becomes a normal value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Formula {
    /// In `f32`, a ratio of polynomials with no branch, within 3e-6 everywhere. In `f64`, Wichura's
    /// AS 241, with a relative error below 1e-14.
    #[default]
    Minimax,
    /// Moro's formula, within 3e-6 in `f32` and 3.1e-9 in `f64` for probabilities from 2^-33 to
    /// 1 - 2^-33. Beyond those it drifts.
    Moro,
}

/// The inverse of the standard normal distribution function, over a buffer.
///
/// ```
/// use polykern_qrng::{Formula, InverseNormal};
///
/// let queue = polykern::Device::best()?.queue();
/// let values = queue.upload(&[0.975f32])?;
/// InverseNormal::new(queue.device(), Formula::default()).apply(&queue, &values, &values)?;
/// assert!((queue.download(&values)?[0] - 1.959964).abs() < 3e-6);
/// # Ok::<(), polykern::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct InverseNormal {
    kernels: Kernels<Map>,
    tiling: Tiling,
    formula: Formula,
}

impl InverseNormal {
    /// The values that a work item reads before it writes any.
    const BATCH: usize = 8;

    /// Kernels compile on first use, and clones share them.
    pub fn new(device: &Device, formula: Formula) -> Self {
        Self { kernels: Kernels::new(device), tiling: Tiling::new(device.info()), formula }
    }

    /// Enqueues the quantiles of `probabilities`. `out` is as long, and may be the same buffer.
    ///
    /// 0 and 1 give infinities, and anything outside them NaN.
    ///
    /// # Errors
    ///
    /// `Invalid` if the lengths differ, `Unsupported` for `f64` on a device without it, and those
    /// of [`Device::compile`] and [`Queue::run`].
    pub fn apply<T: Real>(
        &self,
        queue: &Queue,
        probabilities: &Buffer<T>,
        out: &Buffer<T>,
    ) -> Result<()> {
        self.map(queue, "of_probabilities", probabilities, out)
    }

    /// Enqueues what [`Generator::normal`](crate::Generator::normal) makes of these integers. The
    /// upper tail is then as fine as the lower, and every value is finite.
    ///
    /// # Errors
    ///
    /// Those of [`apply`](Self::apply).
    pub fn apply_to_integers<T: Real>(
        &self,
        queue: &Queue,
        integers: &Buffer<u32>,
        out: &Buffer<T>,
    ) -> Result<()> {
        self.map(queue, "of_integers", integers, out)
    }

    fn map<I: Pod, T: Real>(
        &self,
        queue: &Queue,
        name: &str,
        input: &Buffer<I>,
        out: &Buffer<T>,
    ) -> Result<()> {
        let (count, room) = (input.len(), out.len());
        if count != room {
            return invalid(format!("the input has {count} values, but the output holds {room}"));
        }
        let kernel = self.kernels.get(Map(Value::normal::<T>(self.formula)), name)?;
        let grid = self.tiling.grid(count.div_ceil(Self::BATCH), 1);
        queue.run(&kernel, grid, args![out, input, count as u64])
    }
}

/// The variant of `inverse_normal.pk` that makes a kind of value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Map(pub(crate) Value);

impl Variant for Map {
    fn value(self) -> Value {
        self.0
    }

    fn source(self) -> Source {
        let text = include_str!("../kernels/inverse_normal.pk");
        self.0.source("inverse_normal.pk", text).define("BATCH", InverseNormal::BATCH)
    }
}
