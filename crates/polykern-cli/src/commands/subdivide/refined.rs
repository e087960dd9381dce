//! All that a model has, refined on a device and written from there.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use indicatif::ProgressBar;
use polykern::{Buffer, Device, Queue};
use polykern_subdiv::obj::{self, Centred, Corners, Model};
use polykern_subdiv::{Channel, Field, Quantity, Subdivider, Topology};

use super::normals::{self, TANGENTS};

/// The points or faces that are written between two steps of the progress bar.
const BATCH: usize = 1 << 16;

/// The floats of a vertex: a position, and then a colour if there are any.
fn vertex_length(model: &Model) -> usize {
    if model.colours.is_some() { 6 } else { 3 }
}

fn has_normals(model: &Model, is_limit: bool) -> bool {
    is_limit || model.attributes.has_normals()
}

/// The bytes that the longest of a level's vertex data takes.
pub(super) fn largest_buffer(model: &Model, vertices: usize, is_limit: bool) -> u64 {
    let paint = if model.polypaint.is_some() { 4 } else { 0 };
    let tangents = if has_normals(model, is_limit) { TANGENTS } else { 0 };
    4 * vertex_length(model).max(paint).max(tangents) as u64 * vertices as u64
}

pub(super) struct Refined<'a> {
    input: &'a Centred,
    topology: Topology,
    /// The indices of the mesh's face-varying data: the texture, and the hard edges.
    uvs: Option<usize>,
    sides: Option<usize>,
    is_limit: bool,
    vertices: Points,
    polypaint: Option<Points>,
    texture: Option<Points>,
    normals: Option<Points>,
}

/// The first `count` points of a buffer.
struct Points {
    buffer: Buffer<f32>,
    length: usize,
    count: usize,
}

impl<'a> Refined<'a> {
    pub(super) fn new(
        device: &Device,
        input: &'a Centred,
        levels: usize,
        is_limit: bool,
    ) -> Result<Self> {
        let (model, queue) = (input.model(), device.queue());
        let has_normals = has_normals(model, is_limit);
        let mut mesh = model.mesh.clone();
        let mut add = |data: Option<_>| data.map(|data| mesh.add_face_varying(data)).transpose();
        let uvs = add(model.texture.as_ref().map(|texture| texture.corners.clone()))?;
        let sides = add(has_normals.then(|| obj::hard_edges(&model.mesh, levels)).flatten())?;
        let topology = Topology::new(&mesh, levels)?;
        // A polygon's corners have limits only once it is split. They keep their indices then.
        let is_split = levels == 0 && has_normals && mesh.ptex_face_count() > mesh.face_count();
        let split = is_split.then(|| Topology::new(&mesh, 1)).transpose()?;
        drop(mesh);
        let deepest = split.as_ref().unwrap_or(&topology);

        let points = |of: &Topology, length| Points::new(&queue, of, levels, length);
        let control = |floats: &[f32], length| Field::packed(&queue.upload(floats)?, length);
        let surface = |channel: Channel| match is_limit {
            true => channel.limit(&[Quantity::Value]),
            false => channel.level(levels),
        };
        let positions = control(model.positions.as_flattened(), 3)?;
        let vertices = points(deepest, vertex_length(model))?;
        let mut channels = vec![surface(Channel::vertex(positions.clone(), vertices.field(0, 3)?))];
        let [mut polypaint, mut texture, mut tangents] = [None, None, None];
        if let Some(colours) = &model.colours {
            channels
                .push(Channel::varying(control(colours.as_flattened(), 3)?, vertices.field(3, 3)?));
        }
        if let Some(paint) = &model.polypaint {
            let target = polypaint.insert(points(deepest, 4)?).field(0, 4)?;
            channels.push(Channel::varying(control(paint.as_flattened(), 4)?, target));
        }
        if let Some((own, uvs)) = model.texture.as_ref().zip(uvs) {
            let refined = texture.insert(points(deepest.face_varying(uvs)?, own.length)?);
            let (source, target) =
                (control(&own.coordinates, own.length)?, refined.field(0, own.length)?);
            channels.push(surface(Channel::face_varying(uvs, source, target)));
        }
        if has_normals {
            let target = &tangents.insert(points(deepest, TANGENTS)?).buffer;
            channels.push(normals::tangents(positions.clone(), target)?);
        }
        let subdivider = Subdivider::new(device)?;
        subdivider.refiner(deepest)?.evaluator(&channels)?.run(&queue)?;

        let mut refined = Self {
            input,
            topology,
            uvs,
            sides,
            is_limit,
            vertices,
            polypaint,
            texture,
            normals: None,
        };
        if let Some(tangents) = tangents {
            refined.normals = Some(refined.find_normals(&subdivider, positions, &tangents)?);
        }
        Ok(refined)
    }

    /// What numbers the normals.
    fn normal_topology(&self) -> polykern::Result<&Topology> {
        self.sides.map_or(Ok(&self.topology), |sides| self.topology.face_varying(sides))
    }

    fn find_normals(
        &self,
        subdivider: &Subdivider,
        positions: Field,
        tangents: &Points,
    ) -> Result<Points> {
        let (queue, mesh) = (subdivider.device().queue(), &self.input.model().mesh);
        let topologies = [&self.topology, self.normal_topology()?];
        let mut normals = normals::download(&tangents.buffer)?;
        normals.truncate(tangents.count);
        if self.sides.is_some() {
            normals = normals::split(subdivider, mesh, topologies, positions, &normals)?;
        }
        let (floats, stride) = (queue.download(&self.vertices.buffer)?, self.vertices.length);
        normals::mend(&mut normals, topologies, |vertex| {
            [0, 1, 2].map(|axis| floats[vertex as usize * stride + axis].into())
        })?;
        Ok(Points {
            buffer: queue.upload(normals.as_flattened())?,
            length: 3,
            count: normals.len(),
        })
    }

    pub(super) fn write(&self, file: &mut dyn Write, progress: &ProgressBar) -> Result<()> {
        let Self { input, topology, vertices, polypaint, texture, normals, .. } = self;
        let (model, faces) = (input.model(), topology.face_count(topology.levels())?);
        let others = [polypaint, texture, normals].into_iter().flatten().map(|points| points.count);
        progress.inc_length((others.sum::<usize>() + faces) as u64);

        model.attributes.write_libraries(file)?;
        let writer = input.vertex_writer(topology);
        vertices.for_each(progress, |index, vertex| writer.write(file, index, vertex))?;
        if let Some(paint) = polypaint {
            paint.for_each_batch(progress, |_, floats| {
                obj::write_polypaint(file, floats.as_chunks().0)
            })?;
        }
        if let Some(texture) = texture {
            texture
                .for_each(progress, |_, numbers| obj::write_texture_coordinate(file, numbers))?;
        }
        if let Some(normals) = normals {
            normals.for_each(progress, |_, normal| obj::write_normal(file, normal))?;
        }

        let texture = self.uvs.map(|uvs| topology.face_varying(uvs)).transpose()?;
        let normals = self.normal_topology()?;
        let (corners, mut written) =
            (Corners { vertices: topology, texture, normals, all_normals: self.is_limit }, 0);
        model.attributes.write_faces(file, corners, || {
            written += 1;
            if written % BATCH == 0 {
                progress.inc(BATCH as u64);
            }
        })?;
        // The limit surface is no control mesh, so no tag applies to it.
        if !self.is_limit {
            obj::write_tags(file, topology)?;
            if let Some((own, topology)) = model.texture.as_ref().zip(texture) {
                own.write_tags(file, topology)?;
            }
        }
        Ok(())
    }
}

impl Points {
    /// Room for a topology's last level, of which the points of `level` are to be written.
    fn new(queue: &Queue, topology: &Topology, level: usize, length: usize) -> Result<Self> {
        let buffer = queue.zeros(length * topology.vertex_count(topology.levels())?)?;
        Ok(Self { buffer, length, count: topology.vertex_count(level)? })
    }

    fn field(&self, offset: usize, length: usize) -> polykern::Result<Field> {
        Field::new(&self.buffer, offset, length, self.length)
    }

    /// Calls `write` with the index of each batch's first point, and its floats.
    fn for_each_batch(
        &self,
        progress: &ProgressBar,
        mut write: impl FnMut(usize, &[f32]) -> io::Result<()>,
    ) -> Result<()> {
        let queue = self.buffer.device().queue();
        for first in (0..self.count).step_by(BATCH) {
            let end = self.count.min(first + BATCH);
            let floats =
                queue.download(&self.buffer.view(first * self.length..end * self.length)?)?;
            ensure!(floats.iter().all(|x| x.is_finite()), "the coordinates overflow 32-bit floats");
            write(first, &floats)?;
            progress.inc((end - first) as u64);
        }
        Ok(())
    }

    fn for_each(
        &self,
        progress: &ProgressBar,
        mut write: impl FnMut(usize, &[f32]) -> io::Result<()>,
    ) -> Result<()> {
        self.for_each_batch(progress, |first, floats| {
            (first..)
                .zip(floats.chunks(self.length))
                .try_for_each(|(index, point)| write(index, point))
        })
    }
}
