//! The fans of faces around the control vertices, which tell the vertices that no rule can move.

use std::iter::successors;

use foldhash::HashMap;

use super::{Adjacency, Level};
use crate::mesh::Edge;

pub(super) struct Fans<'a> {
    pub(super) edges: &'a [Edge],
    pub(super) level: &'a Level,
    pub(super) adjacency: &'a Adjacency,
}

impl Fans<'_> {
    /// Whether each vertex is non-manifold, other than by lying on a seam: a crease where several
    /// sheets meet.
    pub(super) fn pinned_vertices(&self, face_counts: &[usize]) -> Vec<bool> {
        let faces_across = self.faces_across_seams();
        let is_pinned = |(vertex, &faces): (usize, &usize)| {
            let spokes = self.adjacency.spokes_of(vertex);
            let edges = || spokes.iter().map(|&end| self.edge(end));
            match edges().filter(|edge| edge.is_non_manifold).count() {
                0 => faces == 0 || self.faces_in_first_fan(spokes) != faces,
                // Once every fan runs across, the two edges have the same count of faces.
                2 => {
                    edges().any(|edge| edge.face_count == 1)
                        || faces <= spokes.len()
                        || faces_across.get(&vertex) != Some(&faces)
                }
                _ => true,
            }
        };
        face_counts.iter().enumerate().map(is_pinned).collect()
    }

    /// Counts the faces that a walk round a vertex reaches, from the boundary if it has one.
    fn faces_in_first_fan(&self, spokes: &[u32]) -> usize {
        let opens_fan = |&&end: &&u32| self.adjacency.leaving(end ^ 1).is_none();
        let first = self.adjacency.leaving(*spokes.iter().find(opens_fan).unwrap_or(&spokes[0]));
        first.map_or(0, |corner| self.walk(corner).count())
    }

    /// For each vertex, counts the faces in fans that run from one non-manifold edge to another.
    fn faces_across_seams(&self) -> HashMap<usize, usize> {
        let mut counts = HashMap::default();
        let sides = self.level.sides.iter().enumerate();
        for (corner, &start) in sides.filter(|&(_, &end)| self.edge(end).is_non_manifold) {
            let (faces, stop) = self.walk(corner).fold((0, start), |(n, _), spoke| (n + 1, spoke));
            if stop != start && self.edge(stop).is_non_manifold {
                *counts.entry(self.level.faces.vertices[corner] as usize).or_default() += faces;
            }
        }
        counts
    }

    /// The spoke on the far side of each face in the fan that starts at a corner. The fan ends at
    /// the boundary, at a non-manifold edge, or where it began.
    fn walk(&self, first: usize) -> impl Iterator<Item = u32> {
        let far_spoke = |corner| self.adjacency.far_spoke(self.level, corner);
        successors(Some(far_spoke(first)), move |&spoke| {
            let next = self.adjacency.leaving(spoke)?;
            (next != first && !self.edge(spoke).is_non_manifold).then(|| far_spoke(next))
        })
    }

    fn edge(&self, end: u32) -> &Edge {
        &self.edges[end as usize / 2]
    }
}
