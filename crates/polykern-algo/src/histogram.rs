//! Histograms.

use std::ops::{Bound, RangeBounds};

use polykern::{Argument, Buffer, Grid, Result};

use crate::call::Call;
use crate::element::{Class, Element};
use crate::recipe::Recipe;
use crate::tuning::HistogramGrid;
use crate::view::View;
use crate::{Algorithms, Commands, Index, Number, Strategy};

/// Bins of one width: see `histogram.pk`.
struct Even<T> {
    first: T,
    last: T,
    whole: u32,
    fraction: u64,
}

#[expect(clippy::missing_errors_doc, reason = "the type tells them for all")]
impl Algorithms {
    /// Cuts `range` into as many even bins as `counts` has elements, and counts the samples in each.
    ///
    /// An integer's bin is exact. A float on an edge is in the bin that starts there, and so may be
    /// one that is a few rounding errors below. Samples outside the range, and NaNs, are in none.
    ///
    /// ```
    /// # use polykern_algo::Algorithms;
    /// # let device = polykern::Device::best()?;
    /// # let (queue, algo) = (device.queue(), Algorithms::new(&device)?);
    /// let (bytes, counts) = (queue.upload(&[0u8, 63, 64, 255])?, queue.zeros::<u32>(4)?);
    /// algo.histogram(&queue, &bytes, 0..=255, &counts)?;
    /// assert_eq!(queue.download(&counts)?, [2, 1, 0, 1]);
    /// # Ok::<(), polykern::Error>(())
    /// ```
    pub fn histogram<'a, T: Number, I: Index>(
        &self,
        to: impl Into<Commands<'a>>,
        samples: &Buffer<T>,
        range: impl RangeBounds<T>,
        counts: &Buffer<I>,
    ) -> Result<()> {
        self.call("histogram", to, |call| {
            let (samples, counts) = (call.view("samples", samples)?, call.view("counts", counts)?);
            let even = Even::new(
                range.start_bound().cloned(),
                range.end_bound().cloned(),
                bin_count(&counts)?,
            )?;
            call.histogram(&samples, None, &even, &counts)
        })
    }

    /// Counts the samples in `edges[k]..edges[k + 1]` into `counts[k]`. The edges ascend.
    pub fn histogram_by_edges<'a, T: Number, I: Index>(
        &self,
        to: impl Into<Commands<'a>>,
        samples: &Buffer<T>,
        edges: &Buffer<T>,
        counts: &Buffer<I>,
    ) -> Result<()> {
        self.call("histogram_by_edges", to, |call| {
            let (samples, counts) = (call.view("samples", samples)?, call.view("counts", counts)?);
            let edges = call.view("edges", edges)?;
            edges.expect_edges_of(&counts)?;
            let unused = Even { first: T::LEAST, last: T::LEAST, whole: 0, fraction: 0 };
            call.histogram(&samples, Some(&edges), &unused, &counts)
        })
    }
}

fn bin_count(counts: &View) -> Result<u32> {
    match i32::try_from(counts.len()) {
        Ok(bins @ 1..) => Ok(bins as u32),
        _ => bail!(Invalid, "`counts` has {} elements, but needs 1 to {}", counts.len(), i32::MAX),
    }
}

impl<T: Number> Even<T> {
    fn new(start: Bound<T>, end: Bound<T>, bins: u32) -> Result<Self> {
        let limits = |bound, limit: T, inward: fn(T) -> Option<T>| match bound {
            Bound::Included(edge) => (edge, Some(edge)),
            Bound::Excluded(edge) => (edge, inward(edge)),
            Bound::Unbounded => (limit, Some(limit)),
        };
        let ((start, first), (end, last)) =
            (limits(start, T::LEAST, T::above), limits(end, T::GREATEST, T::below));
        let Some((first, last)) = first.zip(last).filter(|(first, last)| first <= last) else {
            bail!(Invalid, "the range from {start:?} to {end:?} is empty");
        };
        if T::CLASS == Class::Float {
            let Some(fraction) = first.scale(end, bins) else {
                bail!(
                    Invalid,
                    "the range from {start:?} to {end:?} gives the bins no finite width"
                );
            };
            return Ok(Self { first, last, whole: 0, fraction });
        }
        let scale =
            (u128::from(bins) << 64).div_ceil((last.to_i128() - first.to_i128() + 1) as u128);
        Ok(Self { first, last, whole: (scale >> 64) as u32, fraction: scale as u64 })
    }
}

impl Call<'_> {
    fn histogram<T: Number>(
        &mut self,
        samples: &View,
        edges: Option<&View>,
        even: &Even<T>,
        counts: &View,
    ) -> Result<()> {
        let (bins, len, strategy) = (bin_count(counts)?, samples.len(), self.strategy());
        counts.expect_to_count(samples)?;
        counts.expect_apart([samples].into_iter().chain(edges))?;

        let slots = if size_of::<T>() == 1 { 256 } else { counts.len() };
        let HistogramGrid { groups, items } =
            HistogramGrid::of(strategy, self.device().info(), samples.bytes.len());
        let is_staged = slots <= HistogramGrid::LOCAL_SLOTS;
        let copies = 1u32 << (HistogramGrid::LOCAL_SLOTS / slots).clamp(1, items.min(32)).ilog2();
        // Many bins take one group too long to clear.
        let clears_counts =
            strategy == Strategy::SinglePass && counts.len() <= HistogramGrid::LOCAL_SLOTS;
        let recipe = Recipe::new("histogram.pk")
            .typedef("Sample", samples.element)
            .typedef("Bits", Element::unsigned(size_of::<T>()))
            .typedef("Count", counts.element)
            .constant("HAS_EDGES", edges.is_some())
            .constant("HAS_FLOAT_SAMPLES", T::CLASS == Class::Float)
            .constant("IS_STAGED", is_staged)
            .constant("CLEARS_COUNTS", clears_counts)
            .constant("LOCAL_SLOTS", HistogramGrid::LOCAL_SLOTS)
            .constant("ITEMS", items)
            .constant("PACKS_IN_FLIGHT", HistogramGrid::PACKS_IN_FLIGHT);
        let kernels = self.kernels(recipe)?;

        let board =
            if clears_counts { self.board(1)? } else { self.clear(counts).map(|()| None)? };
        let Even { first, last, whole, fraction } = even;
        let (first, last): (&dyn Argument, &dyn Argument) = (first, last);
        // SAFETY: the kernel counts only bins below `bins`, and reads only the edges of those.
        unsafe {
            self.launch(
                &kernels[0],
                Grid::groups(groups, items),
                &[
                    samples,
                    &(len as u64),
                    &bins,
                    edges.unwrap_or(samples),
                    &first,
                    &last,
                    whole,
                    fraction,
                    &copies,
                    counts,
                    &board,
                ],
            )
        }
    }
}
