//! Launches of the kernels that `patches.pk` introduces.

use bytemuck::{Pod, Zeroable};
use polykern::{Buffer, Local, Queue, Recorder, Result};

use super::field::{Pass, max_width};
use super::generated::{KernelId, Kernels};
use super::{Rule, grid};
use crate::topology::{Counts, LANES, Numbering, Spoke, VertexMask};
use crate::{Scheme, Topology};

/// The `Patches` of `patches.pk`.
#[derive(Clone, Copy, Debug, Pod, Zeroable, polykern::Struct)]
#[repr(C)]
pub(crate) struct PatchArgs {
    vertex_count: u32,
    edge_count: u32,
    face_count: u32,
    first_edge_point: u32,
    depth: u32,
    table_depth: u32,
    rule: u32,
}

/// A [`PatchTable`](crate::topology::PatchTable) on a device.
#[derive(Debug)]
pub(super) struct PatchSteps {
    scheme: Scheme,
    /// The size of the patches' level, and of each after it.
    counts: Vec<Counts>,
    tiles: Buffer<[u32; 2]>,
    spoke_starts: Buffer<u32>,
    spokes: Buffer<Spoke>,
    masks: Buffer<VertexMask>,
    edge_profiles: Buffer<u32>,
    profiles: Buffer<f32>,
    sides: Buffer<u32>,
}

/// How the kernels share out their work at one depth. Sizes are in points.
struct Shape {
    rail_size: usize,
    edges_per_group: usize,
    faces_per_group: usize,
    /// The local memory of a group of `refine_strips`.
    strips_size: usize,
    /// The local memory of a group that refines insides.
    grids_size: usize,
}

impl Shape {
    fn new(depth: usize) -> Self {
        let sides = (0..depth).map(|level| (1 << level) + 1);
        let (rail_size, grids): (usize, usize) = (sides.clone().sum(), sides.map(|n| n * n).sum());
        // Enough edges that most lanes are busy for most of the time.
        let edges_per_group = ((8 * LANES) >> depth).min(LANES);
        let faces_per_group = LANES >> depth;
        Self {
            rail_size,
            edges_per_group,
            faces_per_group,
            strips_size: edges_per_group * rail_size,
            grids_size: faces_per_group * grids,
        }
    }
}

impl PatchSteps {
    pub(super) fn upload(queue: &Queue, topology: &Topology) -> Result<Self> {
        let table = &topology.patches;
        Ok(Self {
            scheme: topology.scheme,
            counts: topology.counts[topology.tables.len()..].to_vec(),
            tiles: queue.upload(&table.tiles)?,
            spoke_starts: queue.upload(&table.spoke_starts)?,
            spokes: queue.upload(&table.spokes)?,
            masks: queue.upload(&table.masks)?,
            edge_profiles: queue.upload(&table.edge_profiles)?,
            profiles: queue.upload(&table.profiles)?,
            sides: queue.upload(&table.sides)?,
        })
    }

    /// Records the steps from the patches' level to the one `depth` later, which is at least 1.
    pub(super) fn record(
        &self,
        kernels: &Kernels,
        recorder: &mut Recorder,
        pass: &Pass,
        depth: usize,
        rule: Rule,
    ) -> Result<()> {
        let Counts { vertices, edges, faces, .. } = self.counts[0];
        pass.check_holds([vertices, self.counts[depth].vertices])?;
        let numbering = Numbering::new(self.scheme, self.counts[0], depth);
        let args = PatchArgs {
            vertex_count: vertices as u32,
            edge_count: edges as u32,
            face_count: faces as u32,
            first_edge_point: numbering.first_edge_point() as u32,
            depth: depth as u32,
            table_depth: self.counts.len() as u32 - 1,
            rule: rule as u32,
        };
        let is_loop = self.scheme == Scheme::Loop;
        let insides = if is_loop { KernelId::RefineTriangles } else { KernelId::RefineQuads };

        let shape = Shape::new(depth);
        let widest = max_width(kernels.kernel(KernelId::RefineRings)?, 0)
            .min(max_width(kernels.kernel(KernelId::RefineStrips)?, 8 * shape.strips_size))
            .min(max_width(kernels.kernel(insides)?, 4 * shape.grids_size))
            .min(pass.width());
        let queue = self.sides.device().queue();
        let rings = queue.zeros(2 * (vertices + 2 * edges) * widest)?;
        let ends = queue.zeros(2 * edges * depth * widest)?;
        let rails = queue.zeros(edges * shape.rail_size * widest)?;

        for Pass { source, target } in pass.slices(widest) {
            let (width, to, target) = (target.length, target.layout, &target.buffer);
            // SAFETY: the tables index only the patches' points, which the source holds, and the
            // numbering only those of the level that the target holds. The scratch buffers and the
            // local memory have the sizes that the kernels' comments give, for at least this width.
            unsafe {
                kernels.refine_rings(
                    &mut *recorder,
                    grid(self.tiles.len() - 1, width),
                    target,
                    to,
                    &source.buffer,
                    source.layout,
                    &ends,
                    &rings,
                    &self.tiles,
                    &self.spoke_starts,
                    &self.spokes,
                    &self.masks,
                    &self.profiles,
                    args,
                )?;
                kernels.refine_strips(
                    &mut *recorder,
                    grid(edges.div_ceil(shape.edges_per_group), width),
                    target,
                    to,
                    &rails,
                    &ends,
                    &self.edge_profiles,
                    &self.profiles,
                    args,
                    shape.edges_per_group as u32,
                    Local::new(shape.strips_size * width),
                )?;
                let refine_insides =
                    if is_loop { Kernels::refine_triangles } else { Kernels::refine_quads };
                let groups = grid(faces.div_ceil(shape.faces_per_group), width);
                let scratch = Local::new(shape.grids_size * width);
                let (recorder, sides) = (&mut *recorder, &self.sides);
                refine_insides(
                    kernels, recorder, groups, target, to, &rails, sides, args, scratch,
                )?;
            }
        }
        Ok(())
    }
}
