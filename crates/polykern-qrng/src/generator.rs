//! Points in device buffers.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use polykern::{Buffer, Device, Launcher, Pod, Queue, Result};

use crate::fill::Filler;
use crate::kernels::Value;
use crate::paths::Walker;
use crate::tiling::Tiling;
use crate::{Bridge, Formula, Real, Sequence, invalid, table};

/// Where coordinate d of the i-th of N points in D dimensions goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// At `d * N + i`, as in cuRAND.
    #[default]
    DimensionMajor,
    /// At `i * D + d`, as in SciPy.
    PointMajor,
}

/// Writes any range of a sequence's points to a buffer.
///
/// It has no position: a point depends only on its index, so threads, devices and processes can
/// each take a range. Kernels compile on first use, and generators made from this one share them.
///
/// ```
/// use polykern_qrng::{Generator, Layout, Sequence};
///
/// let queue = polykern::Device::best()?.queue();
/// let sequence = Sequence::sobol(16)?;
/// let generator = Generator::new(queue.device(), &sequence).with_layout(Layout::PointMajor);
/// let paths = queue.zeros::<f32>(1000 * 16)?;
/// for seed in 0..4 {
///     generator.with_sequence(&sequence.scrambled(seed)).normal(&queue, 0..1000, &paths)?;
/// }
/// # Ok::<(), polykern::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Generator {
    filler: Filler,
    walker: Walker,
    sequence: Sequence,
    /// The sequence's table for each layout, uploaded on first use.
    tables: Arc<[OnceLock<Buffer<u32>>; 2]>,
    layout: Layout,
    formula: Formula,
}

impl Generator {
    /// A generator with the default layout and formula.
    pub fn new(device: &Device, sequence: &Sequence) -> Self {
        Self::with_tiling(device, sequence, Tiling::new(device.info()))
    }

    pub(crate) fn with_tiling(device: &Device, sequence: &Sequence, tiling: Tiling) -> Self {
        Self {
            filler: Filler::new(device, tiling),
            walker: Walker::new(device, tiling),
            sequence: sequence.clone(),
            tables: Arc::default(),
            layout: Layout::default(),
            formula: Formula::default(),
        }
    }

    /// One like this that draws from another sequence.
    #[must_use]
    pub fn with_sequence(&self, sequence: &Sequence) -> Self {
        Self { sequence: sequence.clone(), tables: Arc::default(), ..self.clone() }
    }

    /// One like this that writes another layout.
    #[must_use]
    pub fn with_layout(&self, layout: Layout) -> Self {
        Self { layout, ..self.clone() }
    }

    /// One like this that makes normal values by another formula.
    #[must_use]
    pub fn with_formula(&self, formula: Formula) -> Self {
        Self { formula, ..self.clone() }
    }

    /// The sequence that it draws from.
    pub fn sequence(&self) -> &Sequence {
        &self.sequence
    }

    /// Where it puts each coordinate.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// How it makes normal values.
    pub fn formula(&self) -> Formula {
        self.formula
    }

    /// Enqueues the coordinates of `points`, times 2^32.
    ///
    /// The range ends at or before [`Sequence::PERIOD`], and `out` holds exactly its coordinates.
    ///
    /// # Errors
    ///
    /// `Invalid` if the range or the length of `out` is otherwise, and those of [`Device::compile`]
    /// and [`Queue::run`].
    pub fn integers(&self, queue: &Queue, points: Range<u64>, out: &Buffer<u32>) -> Result<()> {
        self.fill(queue, points, out, Value::Integer)
    }

    /// Like [`integers`](Self::integers), but values strictly inside (0, 1): the integer over 2^32,
    /// rounded down, with 2^-32 in place of 0.
    ///
    /// # Errors
    ///
    /// Those of [`integers`](Self::integers), and `Unsupported` for `f64` on a device without it.
    pub fn uniform<T: Real>(
        &self,
        queue: &Queue,
        points: Range<u64>,
        out: &Buffer<T>,
    ) -> Result<()> {
        self.fill(queue, points, out, Value::uniform::<T>())
    }

    /// Like [`uniform`](Self::uniform), but the standard normal quantiles of those values, taken
    /// before they are rounded. All lie within ±6.24.
    ///
    /// # Errors
    ///
    /// Those of [`uniform`](Self::uniform).
    pub fn normal<T: Real>(
        &self,
        queue: &Queue,
        points: Range<u64>,
        out: &Buffer<T>,
    ) -> Result<()> {
        self.fill(queue, points, out, Value::normal::<T>(self.formula))
    }

    /// Enqueues a Brownian path for each of `points`, made of the values that
    /// [`normal`](Self::normal) gives.
    ///
    /// The sequence has the bridge's [`dimensions`](Bridge::dimensions). Factor f of F at step s
    /// goes where the layout puts coordinate `s * F + f`.
    ///
    /// # Errors
    ///
    /// Those of [`uniform`](Self::uniform), and `Invalid` if the dimensions differ.
    pub fn paths<T: Real>(
        &self,
        queue: &Queue,
        bridge: &Bridge,
        points: Range<u64>,
        out: &Buffer<T>,
    ) -> Result<()> {
        self.walk(queue, bridge, points, out)
    }

    /// The sequence as the functions of [`HEADER`](crate::HEADER) take it. Each call uploads a copy.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::upload`].
    pub fn table(&self) -> Result<Buffer<u32>> {
        self.upload_table(Layout::DimensionMajor)
    }

    fn upload_table(&self, layout: Layout) -> Result<Buffer<u32>> {
        self.filler.device().queue().upload(&table::build(&self.sequence, layout))
    }

    pub(crate) fn own_table(&self, layout: Layout) -> Result<&Buffer<u32>> {
        let slot = &self.tables[layout as usize];
        match slot.get() {
            Some(table) => Ok(table),
            None => self.upload_table(layout).map(|table| slot.get_or_init(|| table)),
        }
    }

    pub(crate) fn fill<L: Launcher, T: Pod>(
        &self,
        launcher: L,
        points: Range<u64>,
        out: &Buffer<T>,
        value: Value,
    ) -> Result<L::Output> {
        check_points(&points, self.sequence.dimensions(), out.len())?;
        self.filler.launch(launcher, self, value, points.start as u32, out)
    }

    pub(crate) fn walk<L: Launcher, T: Real>(
        &self,
        launcher: L,
        bridge: &Bridge,
        points: Range<u64>,
        out: &Buffer<T>,
    ) -> Result<L::Output> {
        let (needed, dimensions) = (bridge.dimensions(), self.sequence.dimensions());
        if needed != dimensions {
            return invalid(format!(
                "the bridge takes {needed} dimensions, one for each step and factor, \
                 but the sequence has {dimensions}"
            ));
        }
        check_points(&points, dimensions, out.len())?;
        self.walker.launch(launcher, self, bridge, points.start as u32, out)
    }
}

/// That the points exist, and fill a buffer of `len` values.
pub(crate) fn check_points(points: &Range<u64>, dimensions: usize, len: usize) -> Result<()> {
    let Some(count) = points.end.checked_sub(points.start) else {
        return invalid(format!("the range of points {points:?} ends before it starts"));
    };
    if points.end > Sequence::PERIOD {
        return invalid(format!(
            "the points {points:?} run past the period of {}",
            Sequence::PERIOD
        ));
    }
    let values = count * dimensions as u64;
    if values != len as u64 {
        return invalid(format!(
            "{count} points in {dimensions} dimensions are {values} values, but the buffer holds {len}"
        ));
    }
    Ok(())
}
