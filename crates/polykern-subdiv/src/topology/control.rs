//! Level 0: the user's mesh, with its boundaries and non-manifold parts made sharp.

use super::fans::Fans;
use super::{Adjacency, INFINITE, Level, seams};
use crate::mesh::Edge;
use crate::{Boundary, Mesh, Scheme};

pub(crate) struct Control {
    pub(super) level: Level,
    pub(super) adjacency: Adjacency,
    /// Whether each vertex is sharp because no other rule fits the faces around it.
    pub(super) pinned: Vec<bool>,
    /// The points that the user's data has.
    pub(super) point_count: usize,
    /// The point that each vertex starts from, unless that is the one with its index.
    pub(super) sources: Option<Vec<u32>>,
    /// Whether the data is interpolated linearly, whatever the sharpness.
    pub(crate) is_linear: bool,
}

impl Control {
    /// Level 0 of one of the mesh's sets of face-varying data.
    pub(crate) fn cut(&self, mesh: &Mesh, index: usize) -> Self {
        seams::cut(mesh, self, &mesh.face_varying[index])
    }
}

pub(crate) fn prepare(mesh: &Mesh) -> Control {
    let sharpness = |edge: &Edge| {
        if edge.face_count == 1 || edge.is_non_manifold { INFINITE } else { edge.sharpness }
    };
    let mut level = Level {
        faces: mesh.faces.clone(),
        sides: mesh.sides.clone(),
        ends: mesh.edges.iter().flat_map(|edge| edge.vertices).collect(),
        edge_sharpness: mesh.edges.iter().map(sharpness).collect(),
        vertex_sharpness: vec![0.0; mesh.vertex_count],
        ..Level::default()
    };
    let adjacency = Adjacency::of(&level);

    let mut face_counts = vec![0; mesh.vertex_count];
    level.faces.vertices.iter().for_each(|&vertex| face_counts[vertex as usize] += 1);
    let fans = Fans { edges: &mesh.edges, level: &level, adjacency: &adjacency };
    let pinned = fans.pinned_vertices(&face_counts);

    for (&vertex, &sharpness) in &mesh.corners {
        level.vertex_sharpness[vertex as usize] = sharpness;
    }
    for (vertex, sharpness) in level.vertex_sharpness.iter_mut().enumerate() {
        let is_corner = face_counts[vertex] == 1 && adjacency.spokes_of(vertex).len() == 2;
        if pinned[vertex] || (is_corner && mesh.boundary == Boundary::EdgeAndCorner) {
            *sharpness = INFINITE;
        }
    }
    if mesh.boundary == Boundary::None && mesh.scheme != Scheme::Bilinear {
        open_boundary_faces(mesh, &mut level);
    }
    let is_linear = mesh.scheme == Scheme::Bilinear;
    Control { level, adjacency, pinned, point_count: mesh.vertex_count, sources: None, is_linear }
}

/// Makes holes of the faces around each boundary edge that the user has not made infinitely sharp.
fn open_boundary_faces(mesh: &Mesh, level: &mut Level) {
    let mut is_loose = vec![false; mesh.vertex_count];
    for edge in mesh.edges.iter().filter(|edge| edge.face_count == 1 && edge.sharpness < INFINITE) {
        edge.vertices.iter().for_each(|&vertex| is_loose[vertex as usize] = true);
    }
    for (face, is_hole) in level.faces.holes.iter_mut().enumerate() {
        let vertices = &mesh.faces.vertices[mesh.faces.corners(face)];
        *is_hole |= vertices.iter().any(|&vertex| is_loose[vertex as usize]);
    }
}
