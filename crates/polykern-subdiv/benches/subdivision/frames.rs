//! The cases: each times an evaluator and its peer, and holds the outputs against each other.

use std::cmp;

use anyhow::{Result, ensure};
use polykern::{Buffer, Queue};
use polykern_subdiv::Quantity::{Du, Dv, Normal, Value};
use polykern_subdiv::obj::Model;
use polykern_subdiv::{
    Channel, Evaluator, Field, Location, Primitive, Stencils, Subdivider, Topology,
};

use crate::baseline::Baseline;
use crate::opensubdiv::Arrays;
use crate::timing::Timing;

pub(crate) const HEADER: &str = "case                             points  polykern  baseline  speed-up     fill   waited  baseline    error";

/// One mesh on one device. Its texture, if it has one, is its face-varying data.
pub(crate) struct Frames<'a> {
    subdivider: &'a Subdivider,
    model: &'a Model,
    queue: Queue,
    baseline: Baseline,
    control: Buffer<f32>,
}

/// What both sides write: points of `stride` floats, which start with those that are checked.
struct Output {
    ours: Buffer<f32>,
    theirs: Buffer<f32>,
    stride: usize,
    /// The floats of a point that are written.
    written: usize,
    /// Our index and theirs, for each point.
    pairs: Vec<[u32; 2]>,
}

impl<'a> Frames<'a> {
    pub(crate) fn new(subdivider: &'a Subdivider, model: &'a Model) -> Result<Self> {
        let (queue, baseline) = (subdivider.device().queue(), Baseline::new(subdivider.device())?);
        let control = queue.upload(model.positions.as_flattened())?;
        Ok(Self { subdivider, model, queue, baseline, control })
    }

    /// Positions, packed and at stride 6. `arrays` are those of the command `stencils`.
    pub(crate) fn positions(&self, topology: &Topology, arrays: &Arrays) -> Result<()> {
        let (queue, level) = (&self.queue, topology.levels());
        let table = self.baseline.table(arrays, 1, self.model.positions.len())?;
        let ([sizes, offsets, indices], [weights]) = (arrays.get(1), arrays.get(4));
        let stencils =
            self.subdivider.stencil_table(Stencils::new(sizes, offsets, indices, weights)?)?;
        for stride in [3, 6] {
            let padded = |point: &[f32; 3]| point.repeat(stride / 3);
            let control =
                queue.upload(&self.model.positions.iter().flat_map(padded).collect::<Vec<_>>())?;
            let output = self.refined_output(topology, arrays, stride, 3)?;
            let (from, to) =
                (Field::new(&control, 0, 3, stride)?, Field::new(&output.ours, 0, 3, stride)?);
            let evaluator = self
                .subdivider
                .refiner(topology)?
                .evaluator(&[Channel::vertex(from.clone(), to)])?;
            let baseline = self.baseline.stencils(&table, [&output.theirs, &control], stride)?;
            self.time(
                &format!("level {level}, stride {stride}"),
                &evaluator,
                baseline,
                &[&output],
            )?;

            if stride == 3 {
                queue.fill(&output.theirs, f32::NAN)?;
                let to = Field::packed(&output.theirs, 3)?;
                let time =
                    Timing::of(queue, || stencils.apply(queue, &from, &to, 0..stencils.len()))?;
                output.error(queue)?;
                println!("{:40}{:9.1}", "  the table as a `StencilTable`", time.in_a_row);
            }
        }
        Ok(())
    }

    /// Limit positions with normals, and then with UVs too. The arrays are those of the commands
    /// `limit-stencils`, `refine` and `uv-stencils`.
    pub(crate) fn limits(
        &self,
        topology: &Topology,
        [arrays, refined]: [&Arrays; 2],
        uv_arrays: Option<&Arrays>,
    ) -> Result<()> {
        let (refiner, level) = (self.subdivider.refiner(topology)?, topology.levels());
        let table = self.baseline.table(arrays, 1, self.model.positions.len())?;
        let output = self.refined_output(topology, arrays, 6, 6)?;
        let limit =
            Channel::vertex(Field::packed(&self.control, 3)?, Field::packed(&output.ours, 6)?)
                .limit(&[Value, Normal]);
        let baseline =
            self.baseline.limit_stencils(&table, arrays.get(5), [&output.theirs, &self.control])?;
        let evaluator = refiner.evaluator(std::slice::from_ref(&limit))?;
        self.time(&format!("level {level}, with normals"), &evaluator, &baseline, &[&output])?;
        output.check_normals(&self.queue, refined.get(7))?;

        let (Some(texture), Some(uv_arrays)) = (&self.model.texture, uv_arrays) else {
            return Ok(());
        };
        let pairs = texture.coordinates.chunks(texture.length).flat_map(|uv| [uv[0], uv[1]]);
        let control = self.queue.upload(&pairs.collect::<Vec<_>>())?;
        let uv_table = self.baseline.table(uv_arrays, 1, control.len() / 2)?;
        let uv_output = self.refined_output(topology.face_varying(0)?, uv_arrays, 2, 2)?;
        let uvs = Channel::face_varying(
            0,
            Field::packed(&control, 2)?,
            Field::packed(&uv_output.ours, 2)?,
        );
        let uv_baseline = self.baseline.uv_stencils(&uv_table, [&uv_output.theirs, &control])?;
        let both = || baseline().and_then(|()| uv_baseline());
        self.time(
            &format!("level {level}, with normals and UVs"),
            &refiner.evaluator(&[limit, uvs])?,
            both,
            &[&output, &uv_output],
        )
    }

    /// Positions at locations, and then with first derivatives. Both sides start each frame from the
    /// control points. `arrays` are those of the command `patches`.
    pub(crate) fn locations(
        &self,
        order: &str,
        isolation: usize,
        locations: &[Location],
        arrays: &Arrays,
    ) -> Result<()> {
        let (queue, count) = (&self.queue, locations.len());
        let (surface, locations) =
            (self.subdivider.surface(&self.model.mesh, isolation)?, queue.upload(locations)?);
        let table = self.baseline.table(arrays, 0, self.model.positions.len())?;
        let points = queue.zeros(3 * table.len())?;
        let stencils = self.baseline.stencils(&table, [&points, &self.control], 3)?;
        let cases = [
            ("", "patch_values", &[Value][..]),
            (", with du and dv", "patch_derivatives", &[Value, Du, Dv]),
        ];
        for (name, kernel, quantities) in cases {
            let size = 3 * quantities.len();
            let output = self.output(
                [count; 2],
                size,
                size,
                (0..count as u32).map(|index| [index; 2]).collect(),
            )?;
            let channel = Channel::vertex(
                Field::packed(&self.control, 3)?,
                Field::packed(&output.ours, size)?,
            );
            let evaluator = surface.evaluator(&locations, &[channel.limit(quantities)])?;
            let patches = self.baseline.patches(kernel, arrays, [&output.theirs, &points])?;
            self.time(
                &format!("{order}{name}"),
                &evaluator,
                || stencils().and_then(|()| patches()),
                &[&output],
            )?;
        }
        Ok(())
    }

    /// The output of the last level, whose corners and stencils are the first of `arrays`.
    fn refined_output(
        &self,
        topology: &Topology,
        arrays: &Arrays,
        stride: usize,
        written: usize,
    ) -> Result<Output> {
        let ([corners, sizes], level) = (arrays.get::<u32, 2>(0), topology.levels());
        let is_quads = corners.len() == 4 * topology.face_count(level)?;
        let primitive = if is_quads { Primitive::Quads } else { Primitive::Triangles };
        let own_corners =
            self.queue.download(&self.subdivider.index_buffer(topology, level, primitive)?)?;
        let mut partners = vec![None; sizes.len()];
        own_corners
            .iter()
            .zip(corners)
            .for_each(|(&ours, &theirs)| partners[theirs as usize] = Some([ours, theirs]));
        self.output(
            [topology.vertex_count(level)?, sizes.len()],
            stride,
            written,
            partners.into_iter().flatten().collect(),
        )
    }

    fn output(
        &self,
        counts: [usize; 2],
        stride: usize,
        written: usize,
        pairs: Vec<[u32; 2]>,
    ) -> Result<Output> {
        let [ours, theirs] = counts.map(|count| self.queue.filled(count * stride, f32::NAN));
        Ok(Output { ours: ours?, theirs: theirs?, stride, written, pairs })
    }

    /// Prints a row.
    fn time(
        &self,
        name: &str,
        evaluator: &Evaluator,
        baseline: impl Fn() -> polykern::Result<()>,
        outputs: &[&Output],
    ) -> Result<()> {
        let queue = &self.queue;
        let views =
            outputs.iter().map(|own| own.ours.view(..own.ours.len() / own.stride * own.written));
        let views = views.collect::<Result<Vec<_>, _>>()?;
        let fill =
            Timing::of(queue, || views.iter().try_for_each(|view| queue.fill(view, f32::NAN)))?;
        let (ours, theirs) =
            (Timing::of(queue, || evaluator.start(queue))?, Timing::of(queue, baseline)?);
        let errors =
            outputs.iter().map(|output| output.error(queue)).collect::<Result<Vec<_>>>()?;
        println!(
            "{name:30}{:9} {:9.1} {:9.1} {:8.1}x {:8.1} {:8.1} {:9.1} {:8.0e}",
            outputs[0].ours.len() / outputs[0].stride,
            ours.in_a_row,
            theirs.in_a_row,
            theirs.in_a_row / ours.in_a_row,
            fill.in_a_row,
            ours.waited,
            theirs.waited,
            errors.into_iter().fold(0.0, f32::max),
        );
        Ok(())
    }
}

impl Output {
    /// The furthest that a coordinate is from the peer's, as a share of the bounding box. The peer's
    /// derivatives are sums of large terms that cancel, so they get more room.
    fn error(&self, queue: &Queue) -> Result<f32> {
        let (ours, theirs) = (queue.download(&self.ours)?, queue.download(&self.theirs)?);
        let (length, mut bounds) = (self.written.min(3), [[f32::MAX, f32::MIN]; 3]);
        for point in theirs.chunks(self.stride) {
            for ([low, high], &x) in bounds.iter_mut().zip(&point[..length]) {
                (*low, *high) = (low.min(x), high.max(x));
            }
        }
        let diagonal =
            bounds[..length].iter().fold(0.0, |sum: f32, [low, high]| sum.hypot(high - low));
        let checked = if self.written == 9 { 9 } else { length };
        let mut worst = 0.0f32;
        for pair in &self.pairs {
            let [ours, theirs] = [(&ours, pair[0]), (&theirs, pair[1])]
                .map(|(all, i)| &all[i as usize * self.stride..][..checked]);
            for (index, (a, b)) in ours.iter().zip(theirs).enumerate() {
                let error = (a - b).abs() / diagonal;
                ensure!(
                    error <= if index < 3 { 1e-5 } else { 1e-3 },
                    "float {index} of a point is {a}, and by OpenSubdiv's table {b}"
                );
                worst = if index < 3 { worst.max(error) } else { worst };
            }
        }
        Ok(worst)
    }

    /// Holds the normals of both sides against OpenSubdiv's tangents from `f64`.
    fn check_normals(&self, queue: &Queue, [dus, dvs]: [&[[f32; 3]]; 2]) -> Result<()> {
        let [ours, theirs] =
            [&self.ours, &self.theirs].map(|buffer| queue.download(&buffer.cast::<[f32; 6]>()?));
        let sides = [ours?, theirs?];
        let mut worst = [0.0; 2];
        for pair in &self.pairs {
            let [u, v] = [dus, dvs].map(|all| all[pair[1] as usize].map(f64::from));
            let cross = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| u[i] * v[j] - u[j] * v[i]);
            let length = cross.into_iter().fold(0.0, f64::hypot);
            // Where the tangents span no plane, there is no normal.
            for side in (0..2).filter(|_| length > 0.0) {
                let normal = &sides[side][pair[side] as usize][3..];
                let offsets = normal.iter().zip(cross).map(|(&a, b)| f64::from(a) - b / length);
                worst[side] =
                    cmp::max_by(worst[side], offsets.fold(0.0, f64::hypot).abs(), f64::total_cmp);
            }
        }
        let [ours, theirs] = worst;
        println!(
            "  normals are within {ours:.0e} of OpenSubdiv's, and the baseline's within {theirs:.0e}"
        );
        ensure!(ours <= 1e-3, "that is over 1e-3");
        Ok(())
    }
}
