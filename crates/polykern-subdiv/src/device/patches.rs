//! Launches of the kernels that `patches.pk` introduces.

use polykern::{Buffer, Grid, Local, Queue, Recorder, Result};

use super::field::{Pass, free_local_memory, max_width};
use super::generated::{KernelId, Kernels, Patches};
use super::quantities::{MAX_LENGTH, Output};
use super::{Field, Rule, grid};
use crate::topology::{Counts, LANES, LimitMask, Numbering, Side, Spoke, VertexMask};
use crate::{Scheme, Topology};

/// The rows that a patch writes at a time: to a field without gaps, and to one with them.
const BAND: usize = 16;
const BAND_WITH_GAPS: usize = 4;

/// The rows of limits that a patch writes at a time: two for each of a lane's three work items.
const LIMIT_BAND: usize = 6;

/// A [`PatchTable`](crate::topology::PatchTable) on a device.
#[derive(Debug)]
pub(super) struct PatchSteps {
    kernels: Kernels,
    scheme: Scheme,
    /// The size of the patches' level, and of each after it.
    counts: Vec<Counts>,
    /// The segments that a control edge has at the last level.
    scale: f32,
    tiles: Buffer<[u32; 4]>,
    poles: Buffer<[u32; 4]>,
    spoke_starts: Buffer<u32>,
    spokes: Buffer<Spoke>,
    masks: Buffer<VertexMask>,
    limit_masks: Buffer<LimitMask>,
    profiles: Buffer<f32>,
    sides: Buffer<Side>,
}

/// What `refine_rings` leaves for the launches after it.
struct Rings {
    ends: Buffer<[f32; 2]>,
    last: Buffer<[f32; 2]>,
}

/// The cells of the levels before `level`: `level_start` in `patch.pk`.
fn level_start(level: usize) -> usize {
    (0..level).map(|level| (1 << level) + 1).map(|side: usize| side * side + 4 * side).sum()
}

impl PatchSteps {
    pub(super) fn upload(kernels: &Kernels, queue: &Queue, topology: &Topology) -> Result<Self> {
        let table = &topology.patches;
        Ok(Self {
            kernels: kernels.clone(),
            scheme: topology.scheme,
            counts: topology.counts[topology.tables.len()..].to_vec(),
            scale: (topology.levels() as f32).exp2(),
            tiles: queue.upload(&table.tiles)?,
            poles: queue.upload(&table.poles)?,
            spoke_starts: queue.upload(&table.spoke_starts)?,
            spokes: queue.upload(&table.spokes)?,
            masks: queue.upload(&table.masks)?,
            limit_masks: queue.upload(&table.limit_masks)?,
            profiles: queue.upload(&table.profiles)?,
            sides: queue.upload(&table.sides)?,
        })
    }

    /// Records the steps from the patches' level to the one `depth` later, which is at least 1.
    pub(super) fn record(
        &self,
        recorder: &mut Recorder,
        pass: &Pass,
        depth: usize,
        rule: Rule,
    ) -> Result<()> {
        pass.check_holds([self.counts[0].vertices, self.counts[depth].vertices])?;
        let (kernels, is_loop) = (&self.kernels, self.scheme == Scheme::Loop);
        let insides = if is_loop { KernelId::RefineTriangles } else { KernelId::RefineQuads };
        let (insides, n) = (kernels.kernel(insides)?, 1 << depth);
        let is_staged = |target: &Field| !self.is_in_turn() && !target.has_gaps();
        let cells = |staged_rows: usize| (LANES >> depth) * (level_start(depth) + staged_rows * n);
        // Slices would have gaps, so a wide field does better with a low band.
        let mut band = BAND.min(n);
        while band > 2 && max_width(insides, 4 * cells(band)) < pass.width() {
            band /= 2;
        }
        let widest = max_width(kernels.kernel(KernelId::RefineRings)?, 16 * LANES)
            .min(max_width(kernels.kernel(KernelId::RefinePoles)?, 0))
            .min(max_width(insides, 4 * cells(if is_staged(&pass.target) { band } else { 0 })))
            .min(pass.width());
        let rings = self.new_rings(depth, widest)?;

        for Pass { source, target } in pass.slices(widest) {
            let patches = self.args(depth, rule, source.length);
            self.record_rings(recorder, &source, &target, patches, &rings)?;
            let grid = self.grid(depth, source.length);
            let (rows, cells) = match is_staged(&target) {
                true => (band as u32, cells(band)),
                false => (BAND_WITH_GAPS.min(n) as u32, cells(0)),
            };
            let refine = if is_loop { Kernels::refine_triangles } else { Kernels::refine_quads };
            // SAFETY: the sides index only the patches' points, which the source holds, and the
            // numbering only those of the level that the target holds. `ends` and the local memory
            // have the sizes that the kernels' comments give, for at least this width.
            unsafe {
                refine(
                    kernels,
                    &mut *recorder,
                    grid,
                    &target.buffer,
                    target.layout,
                    &source.buffer,
                    source.layout,
                    &rings.ends,
                    &self.sides,
                    &self.profiles,
                    patches,
                    rows,
                    Local::new(cells * source.length),
                )
            }?;
        }
        Ok(())
    }

    /// Records the steps from the patches' level to the limit of the last.
    pub(super) fn record_limit(
        &self,
        recorder: &mut Recorder,
        points: &Field,
        outputs: &[Output],
        rule: Rule,
    ) -> Result<()> {
        ensure!(
            !self.sides.is_empty(),
            "the mesh has faces that are not quads, so its limit needs at least one level"
        );
        let depth = self.counts.len() - 1;
        points.check_holds("source", self.counts[0].vertices)?;
        let rings = self.new_rings(depth + 1, points.length.min(MAX_LENGTH))?;
        for slice in outputs.chunk_by(|a, b| a.first_component == b.first_component) {
            let source =
                points.components(slice[0].first_component, slice[0].quantities.length as usize);
            let patches = Patches { is_limit: 1, ..self.args(depth, rule, source.length) };
            self.record_rings(recorder, &source, &slice[0].target, patches, &rings)?;
            for output in slice {
                output.target.check_holds("target", self.counts[depth].vertices)?;
                self.record_output(recorder, &source, output, patches, &rings)?;
            }
        }
        Ok(())
    }

    fn record_output(
        &self,
        recorder: &mut Recorder,
        source: &Field,
        output: &Output,
        patches: Patches,
        rings: &Rings,
    ) -> Result<()> {
        let (Self { kernels, sides, profiles, scale, .. }, depth) = (self, patches.depth as usize);
        let Output { target, quantities, .. } = output;
        if depth == 0 {
            return kernels
                .safe
                .limit_vertices(
                    &mut *recorder,
                    Grid::cover(self.counts[0].vertices),
                    &target.buffer,
                    target.layout,
                    &source.buffer,
                    source.layout,
                    &rings.last,
                    &self.spoke_starts,
                    &self.limit_masks,
                    patches,
                    *quantities,
                    *scale,
                )
                .map(drop);
        }

        let is_loop = self.scheme == Scheme::Loop;
        let id = if is_loop { KernelId::LimitTriangles } else { KernelId::LimitQuads };
        let floats = |rows: usize| {
            let n = 1 << depth;
            let cells = level_start(depth) + (8 + if is_loop { rows + 2 } else { 0 }) * (n + 1);
            (LANES >> depth) * (MAX_LENGTH * cells + rows * n * target.length)
        };
        // Quads can go straight to the output. Triangles need at least two rows.
        let fits =
            !self.is_in_turn() && 4 * floats(LIMIT_BAND) <= free_local_memory(kernels.kernel(id)?);
        let rows = if fits {
            LIMIT_BAND
        } else if is_loop {
            2
        } else {
            0
        };
        let (grid, scratch) = (self.grid(depth, MAX_LENGTH), Local::new(floats(rows)));
        let limit = if is_loop { Kernels::limit_triangles } else { Kernels::limit_quads };
        // SAFETY: as for the patches in `record`, and for the rings. The target's length is the size of the quantities.
        unsafe {
            limit(
                kernels,
                recorder,
                grid,
                &target.buffer,
                target.layout,
                &source.buffer,
                source.layout,
                &rings.last,
                &self.spoke_starts,
                &self.limit_masks,
                &rings.ends,
                sides,
                profiles,
                patches,
                *quantities,
                *scale,
                rows as u32,
                scratch,
            )
        }?;
        Ok(())
    }

    fn args(&self, depth: usize, rule: Rule, length: usize) -> Patches {
        let Counts { vertices, edges, faces, .. } = self.counts[0];
        let numbering = Numbering::new(self.scheme, self.counts[0], depth);
        Patches {
            vertex_count: vertices as u32,
            edge_count: edges as u32,
            face_count: faces as u32,
            first_edge_point: numbering.first_edge_point() as u32,
            depth: depth as u32,
            table_depth: self.counts.len() as u32 - 1,
            rule: rule as u32,
            length: length as u32,
            is_limit: 0,
        }
    }

    fn is_in_turn(&self) -> bool {
        self.kernels.params().in_turn != 0
    }

    /// The grid of the kernels that take whole patches, as `patch.pk` shares them out.
    fn grid(&self, depth: usize, width: usize) -> Grid {
        let patches = LANES >> depth;
        let lanes = if self.is_in_turn() { patches } else { LANES };
        Grid::groups([self.counts[0].faces.div_ceil(patches), 1], [width, lanes])
    }

    /// Memory for the ends of `levels` levels, of up to `width` components.
    fn new_rings(&self, levels: usize, width: usize) -> Result<Rings> {
        let (Counts { vertices, edges, .. }, queue) = (self.counts[0], self.sides.device().queue());
        let ends = queue.zeros(2 * edges * levels * width)?;
        Ok(Rings { ends, last: queue.zeros(2 * (vertices + 2 * edges) * width)? })
    }

    fn record_rings(
        &self,
        recorder: &mut Recorder,
        source: &Field,
        target: &Field,
        patches: Patches,
        rings: &Rings,
    ) -> Result<()> {
        let kernels = &self.kernels;
        let Self { tiles, poles, spoke_starts, spokes, masks, profiles, .. } = self;
        let (width, to, from) = (source.length, target.layout, source.layout);
        let (source, target, Rings { ends, last }) = (&source.buffer, &target.buffer, rings);
        let arms = Local::new(2 * LANES * width);
        // SAFETY: the tables index only the patches' points, which both fields hold, and the rings
        // were made for at least these levels and this width.
        unsafe {
            kernels.refine_rings(
                &mut *recorder,
                grid(tiles.len(), width),
                target,
                to,
                source,
                from,
                ends,
                last,
                tiles,
                spoke_starts,
                spokes,
                masks,
                profiles,
                patches,
                arms,
            )
        }?;
        if !poles.is_empty() {
            // SAFETY: the same.
            unsafe {
                kernels.refine_poles(
                    recorder,
                    grid(poles.len(), width),
                    target,
                    to,
                    source,
                    from,
                    ends,
                    last,
                    poles,
                    spoke_starts,
                    spokes,
                    masks,
                    profiles,
                    patches,
                )
            }?;
        }
        Ok(())
    }
}
