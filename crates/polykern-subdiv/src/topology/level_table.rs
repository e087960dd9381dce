//! What the kernels of `levels.pk` need to take one level to the next.

use bytemuck::{Pod, Zeroable};

use super::rules::edge_smoothness;
use super::{Adjacency, Level, Nudge, Rules, VertexMask};
use crate::Scheme;

/// The `EdgeMask` of `levels.pk`.
#[derive(Clone, Copy, Debug, Pod, Zeroable, polykern::Struct)]
#[repr(C)]
pub(crate) struct EdgeMask {
    pub(super) ends: [u32; 2],
    pub(super) wings: [u32; 2],
    pub(super) wing_weight: f32,
}

pub(crate) struct LevelTable {
    pub(crate) edge_masks: Vec<EdgeMask>,
    pub(crate) vertex_masks: Vec<VertexMask>,
    pub(crate) spoke_starts: Vec<u32>,
    /// For each spoke, its other vertex and the point of the face beside it.
    pub(crate) spokes: Vec<[u32; 2]>,
    /// The edits of the next level.
    pub(crate) nudges: Vec<Nudge>,
}

impl LevelTable {
    /// The table, and the level that it leads to.
    pub(super) fn new(level: &Level, adjacency: &Adjacency, rules: &Rules) -> (Self, Level) {
        let face_point = |corner| (level.vertex_count() + adjacency.face_of(corner)) as u32;

        let mut vertex_sharpness = level.vertex_sharpness.clone();
        let mut beyond = level.beyond.clone();
        let mut halves = vec![0.0; level.ends.len()];
        let (mut before, mut after) = (Vec::new(), Vec::new());
        let vertex_mask = |(vertex, sharpness): (usize, _)| {
            let ends = adjacency.spokes_of(vertex);
            before.clear();
            before.extend(ends.iter().map(|&end| level.edge_sharpness[end as usize / 2]));
            after.resize(ends.len(), 0.0);
            let blend =
                rules.step_beside(beyond.get_mut(&(vertex as u32)), sharpness, &before, &mut after);
            ends.iter().zip(&after).for_each(|(&end, &half)| halves[end as usize] = half);
            rules.vertex_mask(blend, ends.len())
        };
        let vertex_masks = vertex_sharpness.iter_mut().enumerate().map(vertex_mask).collect();

        let edge_mask = |edge: usize| {
            let ends = [level.ends[2 * edge], level.ends[2 * edge + 1]];
            let Some(corners) = adjacency.wings(2 * edge as u32) else {
                return EdgeMask { ends, wings: ends, wing_weight: 0.0 };
            };
            let wings = corners.map(|corner| match rules.scheme {
                Scheme::Loop => level.faces.vertices[adjacency.turn(level, corner, -1)],
                _ => face_point(corner),
            });
            let face_sides = corners.map(|c| level.faces.corners(adjacency.face_of(c)).len());
            let smooth = edge_smoothness(level.edge_sharpness[edge], &halves[2 * edge..][..2]);
            EdgeMask { ends, wings, wing_weight: smooth * rules.wing_weight(face_sides) }
        };
        let edge_masks = (0..level.edge_count()).map(edge_mask).collect();

        // Only a smooth vertex reads the face points, and each of its spokes has a face.
        let spoke = |&end: &u32| {
            [level.ends[end as usize ^ 1], adjacency.leaving(end).map_or(0, face_point)]
        };
        let spokes = adjacency.spokes.iter().map(spoke).collect();

        let spoke_starts = adjacency.spoke_starts.clone();
        let table = Self { edge_masks, vertex_masks, spoke_starts, spokes, nudges: Vec::new() };
        (table, level.split(rules.scheme, vertex_sharpness, &halves, beyond))
    }
}
