//! Points as weighted sums of control points, from a table that the user brings.

use std::ops::Range;

use polykern::{Buffer, Grid, Queue, Result};

use super::field::Pass;
use super::generated::Kernels;
use super::{Field, Subdivider};

/// The most components that `apply_stencils` takes.
const MAX_LENGTH: usize = 4;

/// A table of stencils on the host, laid out as OpenSubdiv's `Far::StencilTable` is.
///
/// Point `i` is the sum of `weights[k] * control[indices[k]]`, over the `sizes[i]` entries from
/// `k = offsets[i]` on.
#[derive(Clone, Copy, Debug)]
pub struct Stencils<'a> {
    sizes: &'a [u32],
    offsets: &'a [u32],
    indices: &'a [u32],
    weights: &'a [f32],
}

impl<'a> Stencils<'a> {
    /// Checks that every stencil lies inside the entries.
    ///
    /// # Errors
    ///
    /// `Invalid` if one does not, if the lengths of a pair of slices differ, or if the table is
    /// over the limits.
    pub fn new(
        sizes: &'a [u32],
        offsets: &'a [u32],
        indices: &'a [u32],
        weights: &'a [f32],
    ) -> Result<Self> {
        let (count, entries) = (sizes.len(), indices.len());
        ensure!(count == offsets.len(), "there are {count} sizes and {} offsets", offsets.len());
        ensure!(
            entries == weights.len(),
            "there are {entries} indices and {} weights",
            weights.len()
        );
        ensure!(
            i32::try_from(count).is_ok(),
            "{count} stencils are over the limit of {}",
            i32::MAX
        );
        for (stencil, (&size, &offset)) in sizes.iter().zip(offsets).enumerate() {
            ensure!(
                u64::from(offset) + u64::from(size) <= entries as u64,
                "stencil {stencil} takes {size} entries from {offset}, and there are {entries}"
            );
        }
        Ok(Self { sizes, offsets, indices, weights })
    }
}

/// [`Stencils`] on a device.
///
/// ```
/// use polykern_subdiv::{Field, Stencils, Subdivider};
///
/// let device = polykern::Device::best()?;
/// let first_and_mean = Stencils::new(&[1, 2], &[0, 1], &[0, 0, 1], &[1.0, 0.5, 0.5])?;
/// let table = Subdivider::new(&device)?.stencil_table(first_and_mean)?;
///
/// let queue = device.queue();
/// let (control, points) = (queue.upload(&[2.0, 4.0])?, queue.zeros(2)?);
/// table.apply(&queue, &Field::packed(&control, 1)?, &Field::packed(&points, 1)?, 0..2)?;
/// assert_eq!(queue.download(&points)?, [2.0, 3.0]);
/// # Ok::<(), polykern::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct StencilTable {
    kernels: Kernels,
    control_count: usize,
    sizes: Buffer<u32>,
    offsets: Buffer<u32>,
    indices: Buffer<u32>,
    weights: Buffer<f32>,
}

impl StencilTable {
    pub(super) fn new(subdivider: &Subdivider, stencils: Stencils<'_>) -> Result<Self> {
        let queue = subdivider.device.queue();
        let Stencils { sizes, offsets, indices, weights } = stencils;
        Ok(Self {
            kernels: subdivider.kernels.clone(),
            control_count: indices
                .iter()
                .max()
                .map_or(0, |&last| (last as usize).saturating_add(1)),
            sizes: queue.upload(sizes)?,
            offsets: queue.upload(offsets)?,
            indices: queue.upload(indices)?,
            weights: queue.upload(weights)?,
        })
    }

    /// The count of stencils.
    pub fn len(&self) -> usize {
        self.sizes.len()
    }

    /// Whether it has no stencils.
    pub fn is_empty(&self) -> bool {
        self.sizes.is_empty()
    }

    /// Starts computing the points in `range`, without waiting. Stencil `i` writes point `i` of
    /// `target`, and `control` must hold every point that the table names.
    ///
    /// # Errors
    ///
    /// `Invalid` if the range is not in the table, or the fields are too short or differ in length.
    /// Those of [`Device::compile`](polykern::Device::compile) and [`Queue::launch`] too.
    pub fn apply(
        &self,
        queue: &Queue,
        control: &Field,
        target: &Field,
        range: Range<usize>,
    ) -> Result<()> {
        let (Range { start, end }, len) = (range, self.len());
        ensure!(
            start <= end && end <= len,
            "the range {start}..{end} is not inside {len} stencils"
        );
        let pass = Pass::new(control, target)?;
        if start == end {
            return Ok(());
        }
        pass.check_holds([self.control_count, end])?;

        for Pass { source, target } in pass.slices(MAX_LENGTH) {
            // SAFETY: the stencils lie inside the entries, the source holds every index in those,
            // and the target holds the range.
            unsafe {
                self.kernels.apply_stencils(
                    queue,
                    Grid::cover(end - start),
                    &target.buffer,
                    target.layout,
                    &source.buffer,
                    source.layout,
                    &self.sizes,
                    &self.offsets,
                    &self.indices,
                    &self.weights,
                    start as u32,
                    end as u32,
                    source.length as u32,
                )
            }?;
        }
        queue.flush()
    }
}
