//! The limit surface at any (face, u, v): launches of `sums.pk` and `samples.pk`.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use polykern::{Buffer, Grid, Local, Queue, Recorder, Result};

use super::evaluator::Data;
use super::field::{Pass, max_width};
use super::generated::{KernelId, Kernels, Samples};
use super::levels::{Edits, record_gather};
use super::quantities::Output;
use super::{Channel, Evaluator, Field, Quantity, Subdivider};
use crate::face_varying::check_face_varying;
use crate::topology::{self, AdaptiveTable, LANES, MAX_ISOLATION, Stage, Sums, Term};
use crate::{Location, Mesh, Scheme};

/// A mesh's limit surface on a device, to evaluate at any [`Location`]s.
///
/// ```
/// use polykern_subdiv::{Channel, Field, Location, Mesh, Quantity, Scheme, Subdivider};
///
/// let mut mesh = Mesh::new(Scheme::CatmullClark, 4);
/// mesh.add_face(&[0, 1, 2, 3])?;
/// mesh.set_boundary(polykern_subdiv::Boundary::EdgeAndCorner);
///
/// let device = polykern::Device::best()?;
/// let queue = device.queue();
/// let control = queue.upload(&[0., 0., 0., 6., 0., 0., 6., 6., 0., 0., 6., 0.])?;
/// let locations = queue.upload(&[Location { face: 0, u: 0.5, v: 0.25 }])?;
/// let points = queue.zeros::<f32>(6)?;
/// let channel = Channel::vertex(Field::packed(&control, 3)?, Field::packed(&points, 6)?)
///     .limit(&[Quantity::Value, Quantity::Normal]);
/// let surface = Subdivider::new(&device)?.surface(&mesh, 4)?;
/// surface.evaluator(&locations, &[channel])?.run(&queue)?;
///
/// let expected = [3.0, 1.5, 0.0, 0.0, 0.0, 1.0];
/// assert!(queue.download(&points)?.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5));
/// # Ok::<(), polykern::Error>(())
/// ```
pub struct Surface {
    subdivider: Subdivider,
    mesh: Mesh,
    isolation: usize,
    /// Each kind of data has features of its own, and is analysed when a channel first has it.
    tables: Mutex<HashMap<Data, Arc<Tables>>>,
}

impl Surface {
    pub(super) fn new(subdivider: &Subdivider, mesh: &Mesh, isolation: usize) -> Result<Self> {
        ensure!(
            (1..=MAX_ISOLATION).contains(&isolation),
            "the isolation level is from 1 to {MAX_ISOLATION}, not {isolation}"
        );
        mesh.refined_vertex_count(0)?;
        let (subdivider, mesh) = (subdivider.clone(), mesh.clone());
        Ok(Self { subdivider, mesh, isolation, tables: Mutex::default() })
    }

    /// Checks the channels' fields, and records the work that evaluates them, in their order.
    ///
    /// Point `i` of a channel's refined field gets its [quantities](Channel::limit) at location `i`,
    /// or its value if it names none. They are NaN in a hole, in a face that is not there, and where
    /// u or v is NaN. The locations, like the control points, are read at each run.
    ///
    /// # Errors
    ///
    /// `Invalid` if a channel names a level, or face-varying data that is not there, or has fields
    /// that are too short or do not fit each other. `OutOfMemory` if the tables are too large for
    /// 32-bit indices. Those of [`Device::compile`](polykern::Device::compile) and of a [`Recorder`] too.
    pub fn evaluator(
        &self,
        locations: &Buffer<Location>,
        channels: &[Channel],
    ) -> Result<Evaluator> {
        let count = locations.len();
        ensure!(
            i32::try_from(count).is_ok(),
            "{count} locations are over the limit of {}",
            i32::MAX
        );
        Evaluator::new(&self.subdivider.device, channels, |recorder, channel| {
            self.record(recorder, locations, channel)
        })
    }

    fn tables(&self, data: Data) -> Result<Arc<Tables>> {
        let data = if data == Data::Unedited { Data::Edited } else { data };
        let mut known = self.tables.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(tables) = known.get(&data) {
            return Ok(tables.clone());
        }
        let mut control = topology::prepare(&self.mesh);
        control.is_linear |= data == Data::Varying;
        if let Data::FaceVarying(index) = data {
            check_face_varying(index, self.mesh.face_varying.len())?;
            control = control.cut(&self.mesh, index);
        }
        let table = AdaptiveTable::new(&self.mesh, control, self.isolation)?;
        let tables = Tables::upload(&self.subdivider.device.queue(), &table)?;
        Ok(known.entry(data).or_insert(Arc::new(tables)).clone())
    }

    fn record(
        &self,
        recorder: &mut Recorder,
        locations: &Buffer<Location>,
        channel: &Channel,
    ) -> Result<()> {
        let (kernels, length, count) =
            (&self.subdivider.kernels, channel.control.length, locations.len());
        ensure!(channel.level.is_none(), "a surface has no levels");
        let quantities = channel.limit.as_deref().unwrap_or(&[Quantity::Value]);
        let outputs = Output::all(quantities, length, &channel.refined)?;
        channel.refined.check_holds("target", count)?;
        let tables = self.tables(channel.data)?;
        let coefficients = tables.record(kernels, recorder, channel)?;

        let order = quantities.iter().map(|quantity| quantity.order()).max().unwrap_or(0);
        let is_loop = self.mesh.scheme == Scheme::Loop;
        let id = if is_loop { KernelId::SampleTriangles } else { KernelId::SampleQuads };
        let group_size = LANES.min(kernels.kernel(id)?.limits().max_group_size);
        let grid = Grid::groups(count.div_ceil(group_size), group_size);
        let tangents = if quantities.contains(&Quantity::Normal) { 6 } else { 0 };
        for Output { first_component, target, quantities } in outputs {
            let samples = Samples {
                face_count: self.mesh.ptex_face_count() as u32,
                length: length as u32,
                first_component: first_component as u32,
                order: order as u32,
            };
            let staged = Local::new(group_size * (target.length + tangents));
            let sample = if is_loop { Kernels::sample_triangles } else { Kernels::sample_quads };
            // SAFETY: the kernel checks each location's face, whose tree leads only to patches that
            // `coefficients` has. The target holds a point for each location, as `staged` does for
            // each work item, with its tangents. The group is not over `LANES`.
            unsafe {
                sample(
                    kernels,
                    &mut *recorder,
                    grid,
                    &target.buffer,
                    target.layout,
                    locations,
                    count as u32,
                    &tables.nodes,
                    &coefficients,
                    samples,
                    quantities,
                    staged,
                )
            }?;
        }
        Ok(())
    }
}

impl fmt::Debug for Surface {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (faces, isolation) = (self.mesh.face_count(), self.isolation);
        write!(f, "Surface({:?}, {faces} faces, isolated to level {isolation})", self.mesh.scheme)
    }
}

/// An [`AdaptiveTable`] on a device.
struct Tables {
    point_count: usize,
    sources: Buffer<u32>,
    points: SumTable,
    stages: Vec<(Range<usize>, Edits)>,
    coefficients: SumTable,
    splines: Buffer<[u32; 4]>,
    nodes: Buffer<u32>,
}

struct SumTable {
    count: usize,
    starts: Buffer<u32>,
    terms: Buffer<Term>,
}

impl Tables {
    fn upload(queue: &Queue, table: &AdaptiveTable) -> Result<Self> {
        let sums = |sums: &Sums| -> Result<_> {
            let (starts, terms) = (queue.upload(&sums.starts)?, queue.upload(&sums.terms)?);
            Ok(SumTable { count: sums.len(), starts, terms })
        };
        let stage = |stage: &Stage| Ok((stage.sums.clone(), Edits::upload(queue, &stage.nudges)?));
        Ok(Self {
            point_count: table.point_count,
            sources: queue.upload(&table.sources)?,
            points: sums(&table.points)?,
            stages: table.stages.iter().map(stage).collect::<Result<_>>()?,
            coefficients: sums(&table.coefficients)?,
            splines: queue.upload(bytemuck::cast_slice(&table.splines))?,
            nodes: queue.upload(&table.nodes)?,
        })
    }

    /// Records the steps from a channel's control points to its patches, and gives those.
    fn record(
        &self,
        kernels: &Kernels,
        recorder: &mut Recorder,
        channel: &Channel,
    ) -> Result<Buffer<[f32; 4]>> {
        let (control, control_count) = (&channel.control, self.sources.len());
        let (queue, length) = (self.nodes.device().queue(), control.length);
        control.check_holds("source", self.point_count)?;
        let points = queue.zeros(2 * length * (control_count + self.points.count))?;
        let leading_floats = Field::new(&points, 0, length, 2 * length)?;
        record_gather(kernels, recorder, &Pass::new(control, &leading_floats)?, &self.sources)?;

        let mut width = length;
        for id in [KernelId::SumPoints, KernelId::SumCoefficients, KernelId::SplineCoefficients] {
            width = width.min(max_width(kernels.kernel(id)?, 0));
        }
        let grid = |sums: usize| {
            Grid::groups([sums.div_ceil(LANES), length.div_ceil(width)], [width, LANES])
        };
        for (sums, edits) in &self.stages {
            let SumTable { starts, terms, .. } = &self.points;
            if !sums.is_empty() {
                let [before, first, count] =
                    [control_count, sums.start, sums.len()].map(|n| n as u32);
                // SAFETY: a sum names only control points and earlier sums, and `points` holds them all.
                unsafe {
                    kernels.sum_points(
                        &mut *recorder,
                        grid(sums.len()),
                        &points,
                        length as u32,
                        starts,
                        terms,
                        before,
                        first,
                        count,
                    )
                }?;
            }
            if channel.data == Data::Edited {
                edits.record(kernels, recorder, &leading_floats)?;
            }
        }
        let SumTable { count, starts, terms } = &self.coefficients;
        let coefficients = queue.zeros((count + 4 * self.splines.len()) * length)?;
        // SAFETY: the sums name only what `points` holds, and `coefficients` has a float for each
        // component of each.
        unsafe {
            kernels.sum_coefficients(
                &mut *recorder,
                grid(*count),
                &coefficients,
                &points,
                length as u32,
                starts,
                terms,
                *count as u32,
            )
        }?;
        let (vectors, splines) = (coefficients.cast()?, self.splines.len() / 4);
        // SAFETY: the same, with sixteen floats for each component of each spline after those.
        unsafe {
            kernels.spline_coefficients(
                recorder,
                grid(splines),
                &vectors,
                &points,
                length as u32,
                &self.splines,
                *count as u32 / 4,
                splines as u32,
            )
        }?;
        Ok(vectors)
    }
}
