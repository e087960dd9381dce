//! Buffers that say, on the device, what a level's faces are.

use polykern::{Buffer, Grid, Result};

use super::Subdivider;
use crate::topology::{IndexTable, check_level};
use crate::{Topology, invalid};

/// What an index buffer lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Primitive {
    /// Four indices for each face.
    Quads,
    /// Three indices for each triangle. A face is a fan of them, from its first corner.
    Triangles,
}

impl Primitive {
    /// The corners of each primitive in a face.
    fn corners<T: Copy>(self, face: &[T]) -> Result<Vec<T>> {
        match (self, face.len()) {
            (Self::Quads, 4) => Ok(face.to_vec()),
            (Self::Quads, sides) => Err(no_quads(sides)),
            (Self::Triangles, _) => {
                Ok(face[1..].windows(2).flat_map(|side| [face[0], side[0], side[1]]).collect())
            }
        }
    }

    /// How many there are in a face.
    fn count(self, sides: usize) -> Result<usize> {
        match (self, sides) {
            (Self::Quads, 4) => Ok(1),
            (Self::Quads, _) => Err(no_quads(sides)),
            (Self::Triangles, _) => Ok(sides - 2),
        }
    }
}

fn no_quads(sides: usize) -> polykern::Error {
    invalid(format!("the level has a face of {sides} sides, and so cannot be listed as quads"))
}

impl Subdivider {
    /// Lists a level's [faces](Topology::faces) on the device, ready to draw. It does not wait.
    ///
    /// That of a [face-varying](Topology::face_varying) topology lists the values at the same corners.
    ///
    /// # Errors
    ///
    /// `Invalid` if the level is past the last, or quads are asked of one with other faces. Those of
    /// [`Queue::upload`](polykern::Queue::upload) and [`Queue::run`](polykern::Queue::run) too.
    pub fn index_buffer(
        &self,
        topology: &Topology,
        level: usize,
        primitive: Primitive,
    ) -> Result<Buffer<u32>> {
        check_level(level, topology.levels())?;
        let queue = self.device.queue();
        let Some(table) = IndexTable::new(topology, level) else {
            let mut indices = Vec::new();
            for face in topology.faces(level)? {
                indices.extend(primitive.corners(&face)?);
            }
            return queue.upload(&indices);
        };
        let faces = table.faces.iter().map(|face| primitive.corners(face));
        let pattern = faces.collect::<Result<Vec<_>>>()?.concat();
        let (size, count) = (pattern.len(), pattern.len() * table.runs.len());
        let (pattern, runs) = (queue.upload(&pattern)?, queue.upload(table.runs.as_flattened())?);
        let indices = queue.zeros(count)?;
        self.kernels.safe.list_indices(
            &queue,
            Grid::cover(count),
            &indices,
            &pattern,
            size as u32,
            &runs,
            count as u64,
        )?;
        Ok(indices)
    }

    /// For each primitive of that [index buffer](Self::index_buffer), the control face that it came
    /// from. It does not wait.
    ///
    /// # Errors
    ///
    /// Those of [`Subdivider::index_buffer`].
    pub fn parent_buffer(
        &self,
        topology: &Topology,
        level: usize,
        primitive: Primitive,
    ) -> Result<Buffer<u32>> {
        check_level(level, topology.levels())?;
        // Each face below level 1 has four children of its own shape.
        let listed = level.min(1);
        let mut parents = Vec::new();
        for (face, parent) in topology.faces(listed)?.zip(topology.parent_faces(listed)?) {
            parents.extend(std::iter::repeat_n(parent, primitive.count(face.len())?));
        }
        let (queue, shift) = (self.device.queue(), 2 * (level - listed));
        let count = parents.len() << shift;
        let (parents, buffer) = (queue.upload(&parents)?, queue.zeros(count)?);
        self.kernels.safe.repeat_values(
            &queue,
            Grid::cover(count),
            &buffer,
            &parents,
            shift as u32,
            count as u64,
        )?;
        Ok(buffer)
    }
}
