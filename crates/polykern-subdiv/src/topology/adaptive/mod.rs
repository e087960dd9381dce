//! Adaptive refinement, for `sums.pk` and `samples.pk`.
//!
//! A face with no feature at its corners is a polynomial patch, and needs no more work. The others
//! are split, with their neighbours, and their children are looked at in the same way. At the
//! isolation level the creases that have not yet faded count as smooth, and faces beside an irregular
//! vertex become Gregory patches.

mod bezier;
mod spans;
mod split;
mod sums;

use std::ops::Range;

use polykern::Result;

use self::spans::Spans;
pub(crate) use self::sums::{Sums, Term};
use super::control::Control;
use super::{Adjacency, INFINITE, Level, MAX_ELEMENTS, Nudge, Rules, edits, too_large};
use crate::{Edit, Mesh, Scheme};

/// The deepest isolation level. By then every crease has faded, or never will.
pub(crate) const MAX_ISOLATION: usize = 10;

/// The kinds of node in `samples.pk`.
const LEAF: u32 = 1 << 31;
const GREGORY: u32 = 1 << 30;
const HOLE: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct AdaptiveTable {
    /// The points that the data has, and the one that each control vertex starts from.
    pub(crate) point_count: usize,
    pub(crate) sources: Vec<u32>,
    /// The points after the control vertices.
    pub(crate) points: Sums,
    pub(crate) stages: Vec<Stage>,
    /// The control points of the Bezier patches, but for those of `splines`, which follow them.
    pub(crate) coefficients: Sums,
    /// The points of each quad that is a B-spline, and its node.
    pub(crate) splines: Vec<[u32; 16]>,
    spline_nodes: Vec<usize>,
    /// The roots of the faces' trees, and then the other nodes.
    pub(crate) nodes: Vec<u32>,
}

/// Sums that need only those before them, and the edits that follow.
pub(crate) struct Stage {
    pub(crate) sums: Range<usize>,
    pub(crate) nudges: Vec<Nudge>,
}

/// The part of a level that is still being refined.
struct Front {
    level: Level,
    adjacency: Adjacency,
    /// The point at each vertex. Those at the rim may have none.
    points: Vec<u32>,
    /// The faces that are not yet patches, each with its node. The others only shape them.
    open: Vec<(usize, usize)>,
}

impl AdaptiveTable {
    pub(crate) fn new(mesh: &Mesh, control: Control, isolation: usize) -> Result<Self> {
        let Control { level, adjacency, pinned, point_count, sources, is_linear } = control;
        let points: Vec<_> = (0..level.vertex_count() as u32).collect();
        let mut table = Self {
            point_count,
            sources: sources.unwrap_or_else(|| points.clone()),
            points: Sums::after(points.len()),
            nodes: vec![HOLE; mesh.ptex_face_count()],
            ..Self::default()
        };
        let open = mesh.ptex_faces().map(|faces| faces.start).enumerate().collect();
        let mut front = Front { level, adjacency, points, open };

        // With everything sharp, these rules are the linear ones.
        let scheme = if mesh.scheme == Scheme::Loop { Scheme::Loop } else { Scheme::CatmullClark };
        let rules = Rules { scheme, ..Rules::of(mesh) };
        // An edit finds its place by the numbering of whole levels.
        let edited = mesh.edits.iter().map(Edit::level).filter(|&level| level <= isolation).max();
        let mut whole_levels = Vec::new();

        for depth in 0..=isolation {
            if is_linear {
                front.level.edge_sharpness.fill(INFINITE);
                front.level.vertex_sharpness.fill(INFINITE);
            }
            if edited.is_some_and(|edited| depth < edited) {
                table.check_room(&front, depth)?;
                whole_levels.push(front.level.faces.clone());
                front = table.split(front, &rules);
                let Front { level, adjacency, points, .. } = &mut front;
                let mut nudges = edits::apply(mesh, &whole_levels, level, adjacency, &pinned);
                nudges.iter_mut().for_each(|nudge| nudge.point = points[nudge.point as usize]);
                table.stages.push(Stage { sums: table.points.len()..table.points.len(), nudges });
                continue;
            }
            table.check_room(&front, depth)?;
            front.open = table.add_patches(&front, scheme, depth == isolation);
            if front.open.is_empty() {
                break;
            }
            front = table.split(front.trimmed(), &rules);
        }
        table.end_stage();
        let vectors = (table.coefficients.len() as u32 / 4..).step_by(4);
        for (&node, vector) in table.spline_nodes.iter().zip(vectors) {
            table.nodes[node] = LEAF | vector;
        }
        Ok(table)
    }

    /// Refuses a level that could take the tables past what 32 bits can index.
    fn check_room(&self, front: &Front, depth: usize) -> Result<()> {
        let terms =
            self.points.terms.len().max(self.coefficients.terms.len() + 16 * self.splines.len());
        if terms + 32 * front.level.sides.len() > 8 * MAX_ELEMENTS {
            let faces = front.level.faces.len();
            return Err(too_large(format!(
                "adaptive refinement has {faces} faces at level {depth}, and its tables would be over their limit"
            )));
        }
        Ok(())
    }

    /// Makes patches of the open faces that need no more refinement, and gives the rest.
    fn add_patches(&mut self, front: &Front, scheme: Scheme, is_last: bool) -> Vec<(usize, usize)> {
        let mut spans = Spans::new(&front.level, &front.adjacency, &front.points, scheme);
        let mut open = Vec::new();
        for &(face, node) in &front.open {
            if !is_last && spans.has_feature(face) {
                open.push((face, node));
            } else if front.level.faces.holes[face] {
                continue;
            } else if let Some(points) = bezier::spline_points(&spans.corners(face)) {
                self.splines.push(points);
                self.spline_nodes.push(node);
            } else {
                spans.add_frames(face, &mut self.points);
                let corners = spans.corners(face);
                let first_vector = (self.coefficients.len() / 4) as u32;
                let is_gregory = bezier::add_patch(&corners, &mut self.coefficients);
                self.nodes[node] = LEAF | first_vector | if is_gregory { GREGORY } else { 0 };
            }
        }
        open
    }

    /// Ends a stage with the sums that have been added since the last.
    fn end_stage(&mut self) {
        let start = self.stages.last().map_or(0, |stage| stage.sums.end);
        self.stages.push(Stage { sums: start..self.points.len(), nudges: Vec::new() });
    }
}
