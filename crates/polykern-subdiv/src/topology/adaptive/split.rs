//! One step of adaptive refinement.

use super::sums::Sum;
use super::{AdaptiveTable, Front};
use crate::Scheme;
use crate::topology::{Adjacency, Level, LevelTable, Rules};

/// In place of a point that the faces at hand do not determine.
const UNKNOWN: u32 = u32::MAX;

impl Front {
    /// Whether each vertex is a corner of an open face.
    fn open_vertices(&self) -> Vec<bool> {
        let faces = &self.level.faces;
        let mut is_open = vec![false; self.level.vertex_count()];
        for corner in self.open.iter().flat_map(|&(face, _)| faces.corners(face)) {
            is_open[faces.vertices[corner] as usize] = true;
        }
        is_open
    }

    /// Keeps the faces that touch an open one, in their order.
    pub(super) fn trimmed(self) -> Self {
        let (old, is_open) = (&self.level, self.open_vertices());
        let (mut level, mut points) = (Level::default(), Vec::new());
        let mut new_faces = vec![0; old.faces.len()];
        let mut new_vertices = vec![None; old.vertex_count()];
        let mut new_edges = vec![None; old.edge_count()];
        let mut vertices = Vec::new();
        for (face, new_face) in new_faces.iter_mut().enumerate() {
            let corners = old.faces.corners(face);
            if !old.faces.vertices[corners.clone()].iter().any(|&vertex| is_open[vertex as usize]) {
                continue;
            }
            vertices.clear();
            for &vertex in &old.faces.vertices[corners.clone()] {
                vertices.push(*new_vertices[vertex as usize].get_or_insert_with(|| {
                    let new = points.len() as u32;
                    points.push(self.points[vertex as usize]);
                    level.vertex_sharpness.push(old.vertex_sharpness[vertex as usize]);
                    level
                        .beyond
                        .extend(old.beyond.get(&vertex).map(|beyond| (new, beyond.clone())));
                    new
                }));
            }
            for &end in &old.sides[corners] {
                let edge = end as usize / 2;
                let new = *new_edges[edge].get_or_insert_with(|| {
                    let ends = old.ends[2 * edge..][..2].iter();
                    level.ends.extend(ends.flat_map(|&vertex| new_vertices[vertex as usize]));
                    level.edge_sharpness.push(old.edge_sharpness[edge]);
                    level.edge_sharpness.len() as u32 - 1
                });
                level.sides.push(2 * new + end % 2);
            }
            *new_face = level.faces.len();
            level.faces.push(&vertices, old.faces.holes[face]);
        }
        let open = self.open.iter().map(|&(face, node)| (new_faces[face], node)).collect();
        Self { adjacency: Adjacency::of(&level), level, points, open }
    }
}

impl AdaptiveTable {
    /// Adds the points and the nodes of the open faces' children, and the points next to those.
    pub(super) fn split(&mut self, front: Front, rules: &Rules) -> Front {
        let (masks, child) = LevelTable::new(&front.level, &front.adjacency, rules);
        let (faces, is_open) = (&front.level.faces, front.open_vertices());
        let old = |vertex: u32| front.points[vertex as usize];
        let is_loop = rules.scheme == Scheme::Loop;

        let mean = |face: usize| -> Sum {
            let vertices = &faces.vertices[faces.corners(face)];
            vertices.iter().map(|&vertex| (old(vertex), 1.0 / vertices.len() as f64)).collect()
        };
        let mut points = vec![UNKNOWN; is_open.len()];
        for face in (0..faces.len()).filter(|_| !is_loop) {
            points.push(
                self.points.add_point(old(faces.vertices[faces.corners(face).start]), mean(face)),
            );
        }
        // A stage is a launch. So the other points repeat a quad's sum, and wait only for a polygon's.
        let is_polygon = |face: usize| faces.corners(face).len() > 4;
        if (0..faces.len()).any(is_polygon) {
            self.end_stage();
        }
        let face_point = |points: &[u32], child: u32| match child as usize - is_open.len() {
            face if is_polygon(face) => Sum::of(points[child as usize]),
            face => mean(face),
        };

        for mask in &masks.edge_masks {
            let ([a, b], weight) = (mask.ends, f64::from(mask.wing_weight));
            if !is_open[a as usize] && !is_open[b as usize] {
                points.push(UNKNOWN);
                continue;
            }
            let wing = |wing| if is_loop { Sum::of(old(wing)) } else { face_point(&points, wing) };
            let wings = mask.wings.iter().filter(|_| weight != 0.0);
            let sum =
                wings.fold(Sum::of(old(b)) * (0.5 - weight), |sum, &own| sum + wing(own) * weight);
            points.push(self.points.add_point(old(a), sum));
        }
        for (vertex, mask) in masks.vertex_masks.iter().enumerate().filter(|&(v, _)| is_open[v]) {
            let [start, end] = [vertex, vertex + 1].map(|v| masks.spoke_starts[v] as usize);
            let spokes = &masks.spokes[start..end];
            let arm = |&[tip, face]: &[u32; 2]| match is_loop {
                true => Sum::of(old(tip)),
                false => Sum::of(old(tip)) + face_point(&points, face),
            };
            let ring = spokes
                .iter()
                .filter(|_| mask.ring != 0.0)
                .fold(Sum::default(), |sum, spoke| sum + arm(spoke));
            let [p, q] = mask.creased.map(|spoke| Sum::of(old(spokes[spoke as usize][0])));
            points[vertex] = self.points.add_point(
                old(vertex as u32),
                ring * mask.ring.into() + (p + q) * mask.crease.into(),
            );
        }
        self.end_stage();

        let mut open = Vec::with_capacity(4 * front.open.len());
        for &(face, node) in &front.open {
            // The children of a polygon are faces of their own to Ptex, and so have roots.
            let mut first = node;
            if faces.corners(face).len() == rules.scheme.sides() {
                first = self.nodes.len();
                self.nodes[node] = first as u32;
                self.nodes.extend([super::HOLE; 4]);
            }
            open.extend(faces.children(rules.scheme, face).zip(first..));
        }
        Front { adjacency: Adjacency::of(&child), level: child, points, open }
    }
}
