//! Launches of `levels.pk`.

use polykern::{Buffer, Queue, Recorder, Result};

use super::field::{Field, Pass, max_width};
use super::generated::{KernelId, Kernels};
use super::{Rule, grid_over};
use crate::Scheme;
use crate::topology::{Counts, EdgeMask, FaceList, LevelTable, Nudge, VertexMask};

/// A [`LevelTable`] on a device.
#[derive(Debug)]
pub(super) struct LevelStep {
    parent: Counts,
    face_points: usize,
    face_starts: Buffer<u32>,
    corners: Buffer<u32>,
    edge_masks: Buffer<EdgeMask>,
    vertex_masks: Buffer<VertexMask>,
    spoke_starts: Buffer<u32>,
    spokes: Buffer<[u32; 2]>,
    edits: Edits,
}

impl LevelStep {
    pub(super) fn upload(
        queue: &Queue,
        scheme: Scheme,
        parent: Counts,
        faces: &FaceList,
        table: &LevelTable,
    ) -> Result<Self> {
        let face_points = parent.face_points(scheme);
        let corner_count = faces.starts[face_points] as usize;
        Ok(Self {
            parent,
            face_points,
            face_starts: queue.upload(&faces.starts[..=face_points])?,
            corners: queue.upload(&faces.vertices[..corner_count])?,
            edge_masks: queue.upload(&table.edge_masks)?,
            vertex_masks: queue.upload(&table.vertex_masks)?,
            spoke_starts: queue.upload(&table.spoke_starts)?,
            spokes: queue.upload(&table.spokes)?,
            edits: Edits::upload(queue, &table.nudges)?,
        })
    }

    /// Records the step from one level to the next.
    pub(super) fn record(
        &self,
        kernels: &Kernels,
        recorder: &mut Recorder,
        pass: &Pass,
        rule: Rule,
    ) -> Result<()> {
        let Counts { vertices, edges, .. } = self.parent;
        let first_edge_point = vertices + self.face_points;
        pass.check_holds([vertices, first_edge_point + edges])?;

        let mut widest = usize::MAX;
        for id in [KernelId::FacePoints, KernelId::EdgePoints, KernelId::VertexPoints] {
            widest = widest.min(max_width(kernels.kernel(id)?, 0));
        }
        for Pass { source, target } in pass.slices(widest) {
            let (width, to, from) = (source.length, target.layout, source.layout);
            let (source, target) = (&source.buffer, &target.buffer);
            // SAFETY: the tables index only the points of the two levels, which the fields hold, and
            // the count is that of its table.
            unsafe {
                kernels.face_points(
                    &mut *recorder,
                    grid_over(self.face_points, width),
                    target,
                    to,
                    source,
                    from,
                    &self.face_starts,
                    &self.corners,
                    vertices as u32,
                    self.face_points as u32,
                )
            }?;
            kernels.safe.edge_points(
                &mut *recorder,
                grid_over(edges, width),
                target,
                to,
                source,
                from,
                &self.edge_masks,
                first_edge_point as u32,
                edges as u32,
                rule as u32,
            )?;
            // SAFETY: as for the faces.
            unsafe {
                kernels.vertex_points(
                    &mut *recorder,
                    grid_over(vertices, width),
                    target,
                    to,
                    source,
                    from,
                    &self.vertex_masks,
                    &self.spoke_starts,
                    &self.spokes,
                    vertices as u32,
                    rule as u32,
                )
            }?;
        }
        Ok(())
    }

    /// The edits of the level that the step leads to.
    pub(super) fn edits(&self) -> &Edits {
        &self.edits
    }
}

/// The edits of one level, on a device.
#[derive(Debug)]
pub(super) struct Edits {
    nudges: Buffer<Nudge>,
    /// The components that a field needs for them to fit.
    width: usize,
}

impl Edits {
    pub(super) fn upload(queue: &Queue, nudges: &[Nudge]) -> Result<Self> {
        let width = nudges.iter().map(|nudge| nudge.component as usize + 1).max().unwrap_or(0);
        Ok(Self { nudges: queue.upload(nudges)?, width })
    }

    pub(super) fn record(
        &self,
        kernels: &Kernels,
        recorder: &mut Recorder,
        points: &Field,
    ) -> Result<()> {
        let (edited, length, count) = (self.width, points.length, self.nudges.len());
        ensure!(edited <= length, "the edits need {edited} floats for each point, not {length}");
        if count > 0 {
            let (grid, Field { buffer, layout, .. }) = (grid_over(count, 1), points);
            kernels.safe.edit_points(
                recorder,
                grid,
                buffer,
                *layout,
                &self.nudges,
                count as u32,
            )?;
        }
        Ok(())
    }
}

/// Records a copy of the source's points with these indices.
pub(super) fn record_gather(
    kernels: &Kernels,
    recorder: &mut Recorder,
    pass: &Pass,
    sources: &Buffer<u32>,
) -> Result<()> {
    let count = sources.len();
    for Pass { source, target } in
        pass.slices(max_width(kernels.kernel(KernelId::GatherPoints)?, 0))
    {
        kernels.safe.gather_points(
            &mut *recorder,
            grid_over(count, source.length),
            &target.buffer,
            target.layout,
            &source.buffer,
            source.layout,
            sources,
            count as u32,
        )?;
    }
    Ok(())
}
