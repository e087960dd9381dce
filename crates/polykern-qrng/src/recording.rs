//! A generator's draws as steps of a graph.

use std::ops::Range;

use polykern::{Buffer, Graph, Node, Recorder, Result, args};

use crate::generator::check_points;
use crate::kernels::Value;
use crate::{Bridge, Generator, Layout, Real, Sequence, invalid};

/// A draw in a graph. Each replay writes the same points, until this changes them.
///
/// ```
/// use polykern_qrng::{Generator, Sequence};
///
/// let device = polykern::Device::best()?;
/// let (queue, mut recorder) = (device.queue(), device.recorder());
/// let values = queue.zeros::<f32>(2)?;
/// let generator = Generator::new(&device, &Sequence::sobol(1)?);
/// let draw = generator.record_uniform(&mut recorder, 0..2, &values)?;
/// let graph = recorder.finish()?;
///
/// draw.set_points(&graph, 2..4)?;
/// queue.replay(&graph)?;
/// assert_eq!(queue.download(&values)?, [0.25, 0.75]);
/// # Ok::<(), polykern::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Recorded {
    node: Node,
    generator: Generator,
    /// That of the table which its kernel reads.
    table_layout: Layout,
    /// The values that it writes.
    len: usize,
}

impl Recorded {
    /// Has later replays draw as many other points.
    ///
    /// # Errors
    ///
    /// `Invalid` if the range has another length or runs past [`Sequence::PERIOD`], and those of
    /// [`Graph::update_args`]. The graph is then unchanged.
    pub fn set_points(&self, graph: &Graph, points: Range<u64>) -> Result<()> {
        check_points(&points, self.generator.sequence().dimensions(), self.len)?;
        graph.update_args(self.node, args![first = points.start as u32])
    }

    /// Has later replays draw from another sequence, such as the next scramble.
    ///
    /// # Errors
    ///
    /// `Invalid` if the two sequences differ in their dimensions, or only one has Owen's scramble,
    /// and those of [`Graph::update_args`]. The graph is then unchanged.
    pub fn set_sequence(&self, graph: &Graph, sequence: &Sequence) -> Result<()> {
        let [recorded, given] =
            [self.generator.sequence(), sequence].map(|it| (it.dimensions(), it.is_owen()));
        if recorded != given {
            let [recorded, given] = [recorded, given].map(|(dimensions, is_owen)| {
                format!(
                    "{dimensions} dimensions {} Owen's scramble",
                    if is_owen { "with" } else { "without" }
                )
            });
            return invalid(format!("the draw was recorded for {recorded}, not {given}"));
        }
        let generator = self.generator.with_sequence(sequence);
        graph.update_args(self.node, args![table = generator.own_table(self.table_layout)?])
    }
}

impl Generator {
    /// Records what [`integers`](Self::integers) enqueues.
    ///
    /// # Errors
    ///
    /// Those of [`integers`](Self::integers).
    pub fn record_integers(
        &self,
        recorder: &mut Recorder,
        points: Range<u64>,
        out: &Buffer<u32>,
    ) -> Result<Recorded> {
        let node = self.fill(recorder, points, out, Value::Integer)?;
        Ok(self.recorded(node, self.layout(), out.len()))
    }

    /// Records what [`uniform`](Self::uniform) enqueues.
    ///
    /// # Errors
    ///
    /// Those of [`uniform`](Self::uniform).
    pub fn record_uniform<T: Real>(
        &self,
        recorder: &mut Recorder,
        points: Range<u64>,
        out: &Buffer<T>,
    ) -> Result<Recorded> {
        let node = self.fill(recorder, points, out, Value::uniform::<T>())?;
        Ok(self.recorded(node, self.layout(), out.len()))
    }

    /// Records what [`normal`](Self::normal) enqueues.
    ///
    /// # Errors
    ///
    /// Those of [`normal`](Self::normal).
    pub fn record_normal<T: Real>(
        &self,
        recorder: &mut Recorder,
        points: Range<u64>,
        out: &Buffer<T>,
    ) -> Result<Recorded> {
        let node = self.fill(recorder, points, out, Value::normal::<T>(self.formula()))?;
        Ok(self.recorded(node, self.layout(), out.len()))
    }

    /// Records what [`paths`](Self::paths) enqueues.
    ///
    /// # Errors
    ///
    /// Those of [`paths`](Self::paths).
    pub fn record_paths<T: Real>(
        &self,
        recorder: &mut Recorder,
        bridge: &Bridge,
        points: Range<u64>,
        out: &Buffer<T>,
    ) -> Result<Recorded> {
        let node = self.walk(recorder, bridge, points, out)?;
        Ok(self.recorded(node, Layout::DimensionMajor, out.len()))
    }

    fn recorded(&self, node: Node, table_layout: Layout, len: usize) -> Recorded {
        Recorded { node, generator: self.clone(), table_layout, len }
    }
}
