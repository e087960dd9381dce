use bytemuck::{Pod, Zeroable};
use polykern::{Buffer, Kernel, Result};

use crate::topology::LANES;

/// The most components that one launch takes. Wider data goes in slices.
const MAX_WIDTH: usize = 8;

/// Data for each point, in a buffer that may hold other data between.
///
/// Point `i` is the `length` floats from `offset + i * stride`. Nothing else is read or written.
#[derive(Clone, Debug)]
pub struct Field {
    pub(super) buffer: Buffer<f32>,
    pub(super) layout: Layout,
    pub(super) length: usize,
}

/// The `Layout` of `common.pk`.
#[derive(Clone, Copy, Debug, Pod, Zeroable, polykern::Struct)]
#[repr(C)]
pub(crate) struct Layout {
    offset: u64,
    stride: u64,
}

impl Field {
    /// Describes a field. All three numbers count floats.
    ///
    /// # Errors
    ///
    /// `Invalid` if `length` is zero or more than `stride`.
    pub fn new(buffer: &Buffer<f32>, offset: usize, length: usize, stride: usize) -> Result<Self> {
        ensure!(length > 0, "a field's length must be at least 1");
        ensure!(length <= stride, "a field's length, {length}, is more than its stride, {stride}");
        let layout = Layout { offset: offset as u64, stride: stride as u64 };
        Ok(Self { buffer: buffer.clone(), layout, length })
    }

    /// A buffer that holds nothing but points of `length` floats.
    ///
    /// # Errors
    ///
    /// `Invalid` if `length` is zero.
    pub fn packed(buffer: &Buffer<f32>, length: usize) -> Result<Self> {
        Self::new(buffer, 0, length, length)
    }

    /// Refuses a field that does not hold `points` points. `name` is for the message.
    pub(super) fn check_holds(&self, name: &str, points: usize) -> Result<()> {
        let Layout { offset, stride } = self.layout;
        let needed = points.checked_sub(1).map_or(0, |last| {
            u128::from(offset) + last as u128 * u128::from(stride) + self.length as u128
        });
        let len = self.buffer.len();
        ensure!(
            needed <= len as u128,
            "the {name} needs {needed} floats for {points} points, and its buffer has {len}"
        );
        Ok(())
    }

    /// Whether there are floats between its points.
    pub(super) fn has_gaps(&self) -> bool {
        self.layout.stride > self.length as u64
    }

    /// A new buffer that holds nothing but `points` points as long as this field's.
    pub(super) fn scratch(&self, points: usize) -> Result<Self> {
        Self::packed(&self.buffer.device().queue().zeros(points * self.length)?, self.length)
    }

    pub(super) fn components(&self, first: usize, length: usize) -> Self {
        let layout =
            Layout { offset: self.layout.offset.saturating_add(first as u64), ..self.layout };
        Self { buffer: self.buffer.clone(), layout, length }
    }
}

/// A field to read, and one of the same length to write.
#[derive(Clone, Debug)]
pub(super) struct Pass {
    pub(super) source: Field,
    pub(super) target: Field,
}

impl Pass {
    pub(super) fn new(source: &Field, target: &Field) -> Result<Self> {
        let (from, to) = (source.length, target.length);
        ensure!(from == to, "the source has {from} floats for each point, and the target {to}");
        Ok(Self { source: source.clone(), target: target.clone() })
    }

    /// Refuses a source or a target that does not hold its count of points.
    pub(super) fn check_holds(&self, points: [usize; 2]) -> Result<()> {
        self.source.check_holds("source", points[0])?;
        self.target.check_holds("target", points[1])
    }

    pub(super) fn width(&self) -> usize {
        self.source.length
    }

    /// Cuts it into the fewest passes of at most `max_width` components, about equally wide.
    pub(super) fn slices(&self, max_width: usize) -> impl Iterator<Item = Self> {
        let width = self.width();
        let step = width.div_ceil(width.div_ceil(max_width));
        (0..width).step_by(step).map(move |first| {
            let [source, target] = [&self.source, &self.target]
                .map(|field| field.components(first, step.min(width - first)));
            Self { source, target }
        })
    }
}

/// The most components that a group of `kernel` can take, if each needs `local_bytes`. On a device
/// too small for even one, the launch says which limit is in the way.
pub(super) fn max_width(kernel: &Kernel, local_bytes: usize) -> usize {
    let fitting = free_local_memory(kernel) / local_bytes.max(1);
    (kernel.limits().max_group_size / LANES).min(fitting).clamp(1, MAX_WIDTH)
}

/// The bytes of local memory that a launch of `kernel` may ask for.
pub(super) fn free_local_memory(kernel: &Kernel) -> usize {
    kernel.device().info().local_memory.saturating_sub(kernel.limits().local_memory)
}
