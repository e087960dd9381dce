//! A level that the host holds in full.
//!
//! Edge `e` has the *ends* `2e` and `2e + 1`. A corner's *side* runs from it to the next corner of
//! its face, and so leaves from one end of an edge. A vertex's *spokes* are the ends that lie at it.
//! None of these is ever found by its vertices, so faces that repeat a vertex need no special case.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::faces::{FaceList, Origin, children};
use super::rules::Beyond;
use crate::Scheme;

#[derive(Default)]
pub(super) struct Level {
    pub(super) faces: FaceList,
    /// The end that each corner's side leaves from.
    pub(super) sides: Vec<u32>,
    /// The vertex at each end.
    pub(super) ends: Vec<u32>,
    pub(super) edge_sharpness: Vec<f32>,
    pub(super) vertex_sharpness: Vec<f32>,
    /// For some values of face-varying data, the creases on the other side of their seams.
    pub(super) beyond: HashMap<u32, Beyond>,
}

impl Level {
    pub(super) fn vertex_count(&self) -> usize {
        self.vertex_sharpness.len()
    }

    pub(super) fn edge_count(&self) -> usize {
        self.edge_sharpness.len()
    }

    /// The next level, numbered as OpenSubdiv does, given the sharpness that is left to each vertex
    /// and to the half of an edge at each end.
    pub(super) fn split(
        &self,
        scheme: Scheme,
        mut vertex_sharpness: Vec<f32>,
        halves: &[f32],
        beyond: HashMap<u32, Beyond>,
    ) -> Self {
        let corner_count = self.sides.len();
        let first_face_point = self.vertex_count();
        let first_edge_point =
            first_face_point + if scheme == Scheme::Loop { 0 } else { self.faces.len() };
        let edge_point = |end: u32| first_edge_point as u32 + end / 2;
        // A new edge for each corner comes first, and then a half for each end, from the middle out.
        let half = |end: u32| 2 * (corner_count as u32 + end);

        let mut faces = FaceList::new();
        faces.vertices.reserve_exact(4 * corner_count);
        let mut sides = Vec::with_capacity(4 * corner_count);
        let mut ends = vec![0; 2 * (corner_count + self.ends.len())];
        for face in 0..self.faces.len() {
            let corners = self.faces.corners(face);
            let (vertices, old_sides) =
                (&self.faces.vertices[corners.clone()], &self.sides[corners.clone()]);
            let inner = |j: usize| 2 * (corners.start + j) as u32;
            for child in children(scheme, corners.len()) {
                let mut child_vertices = [0; 4];
                for (i, &from) in child.iter().enumerate() {
                    use Origin::{Corner, Face, Side};
                    let end = match (from, child[(i + 1) % child.len()]) {
                        (Corner(j), _) => half(old_sides[j]) + 1,
                        (Side(j), Corner(_)) => half(old_sides[j] ^ 1),
                        (Side(j), Face) => inner(j) + 1,
                        (Face, Side(j)) => inner(j),
                        // Loop's new edge j runs from side j to the side before it.
                        (Side(j), Side(k)) if j == (k + 1) % 3 => inner(j),
                        (Side(_), Side(k)) => inner(k) + 1,
                        (Face, _) => unreachable!("a face point leads to an edge point"),
                    };
                    child_vertices[i] = match from {
                        Corner(j) => vertices[j],
                        Side(j) => edge_point(old_sides[j]),
                        Face => (first_face_point + face) as u32,
                    };
                    // Only the ends that no side leaves from are left to fill in below.
                    ends[end as usize] = child_vertices[i];
                    sides.push(end);
                }
                faces.push(&child_vertices[..child.len()], self.faces.holes[face]);
            }
        }
        for (end, &vertex) in (0..).zip(&self.ends) {
            ends[half(end) as usize..][..2].copy_from_slice(&[edge_point(end), vertex]);
        }

        let mut edge_sharpness = vec![0.0; corner_count];
        edge_sharpness.extend_from_slice(halves);
        vertex_sharpness.resize(first_edge_point + self.edge_count(), 0.0);
        Self { faces, sides, ends, edge_sharpness, vertex_sharpness, beyond }
    }
}

/// What lies next to what in a [`Level`].
pub(super) struct Adjacency {
    /// Each vertex's first spoke, and then the count of spokes.
    pub(super) spoke_starts: Vec<u32>,
    /// The ends, sorted by vertex.
    pub(super) spokes: Vec<u32>,
    /// For each end, the corner whose side leaves from it, or `NONE` or `SEVERAL`.
    leaving: Vec<u32>,
    face_of: Vec<u32>,
}

/// Faces that follow each other round a vertex.
pub(super) struct Fan {
    /// Each one's far spoke is the one that the next leaves along.
    pub(super) corners: SmallVec<[usize; 6]>,
    /// Whether the first follows the last.
    pub(super) is_closed: bool,
}

const NONE: u32 = u32::MAX;
const SEVERAL: u32 = u32::MAX - 1;

impl Adjacency {
    pub(super) fn of(level: &Level) -> Self {
        // A counting sort, which fills each vertex's run from its end.
        let mut spoke_starts = vec![0; level.vertex_count() + 1];
        level.ends.iter().for_each(|&vertex| spoke_starts[vertex as usize] += 1);
        for vertex in 1..spoke_starts.len() {
            spoke_starts[vertex] += spoke_starts[vertex - 1];
        }
        let mut spokes = vec![0; level.ends.len()];
        for (end, &vertex) in level.ends.iter().enumerate().rev() {
            spoke_starts[vertex as usize] -= 1;
            spokes[spoke_starts[vertex as usize] as usize] = end as u32;
        }

        let mut leaving = vec![NONE; level.ends.len()];
        for (corner, &end) in (0..).zip(&level.sides) {
            let slot = &mut leaving[end as usize];
            *slot = if *slot == NONE { corner } else { SEVERAL };
        }
        let mut face_of = vec![0; level.sides.len()];
        for face in 0..level.faces.len() {
            face_of[level.faces.corners(face)].fill(face as u32);
        }
        Self { spoke_starts, spokes, leaving, face_of }
    }

    pub(super) fn spokes_of(&self, vertex: usize) -> &[u32] {
        &self.spokes[self.spoke_starts[vertex] as usize..self.spoke_starts[vertex + 1] as usize]
    }

    /// The corner whose side leaves from `end`, if there is exactly one.
    pub(super) fn leaving(&self, end: u32) -> Option<usize> {
        Some(self.leaving[end as usize]).filter(|&corner| corner < SEVERAL).map(|c| c as usize)
    }

    /// The corners that leave from `end` and from the other end, if the edge has one face on each
    /// side. Any other edge is infinitely sharp.
    pub(super) fn wings(&self, end: u32) -> Option<[usize; 2]> {
        Some([self.leaving(end)?, self.leaving(end ^ 1)?])
    }

    /// Whether the edge with this end has only one face.
    pub(super) fn is_boundary(&self, end: u32) -> bool {
        let [out, back] = [end, end ^ 1].map(|end| self.leaving[end as usize]);
        out.min(back) < SEVERAL && out.max(back) == NONE
    }

    pub(super) fn face_of(&self, corner: usize) -> usize {
        self.face_of[corner] as usize
    }

    /// The spoke that a corner's face comes to its vertex along.
    pub(super) fn far_spoke(&self, level: &Level, corner: usize) -> u32 {
        level.sides[self.turn(level, corner, -1)] ^ 1
    }

    /// The fan with a corner in it. It ends at spokes without two wings, and at those that `parts`
    /// names. If it is closed, it starts at that corner.
    pub(super) fn fan(&self, level: &Level, corner: usize, parts: impl Fn(u32) -> bool) -> Fan {
        let across = |spoke: u32| self.wings(spoke).filter(|_| !parts(spoke));
        let (mut corners, mut last) = (SmallVec::from_elem(corner, 1), corner);
        while let Some([next, _]) = across(self.far_spoke(level, last)) {
            if next == corner {
                return Fan { corners, is_closed: true };
            }
            corners.push(next);
            last = next;
        }
        corners.reverse();
        last = corner;
        while let Some([_, back]) = across(level.sides[last]) {
            last = self.turn(level, back, 1);
            corners.push(last);
        }
        corners.reverse();
        Fan { corners, is_closed: false }
    }

    /// The corner that lies `steps` further round the same face. Negative steps go back.
    pub(super) fn turn(&self, level: &Level, corner: usize, steps: isize) -> usize {
        let corners = level.faces.corners(self.face_of(corner));
        let place = (corner - corners.start) as isize + steps;
        corners.start + place.rem_euclid(corners.len() as isize) as usize
    }
}
