//! The weights that take the ring around a vertex to its limit and its tangents.
//!
//! Where the surface has several normals, at a crease or a corner, they give the one that OpenSubdiv
//! does: that of the vertex's first face.

use std::f64::consts::{PI, TAU};

use bytemuck::{Pod, Zeroable};

use super::rules::{Rule, loop_ring_weight};
use super::{Adjacency, Level};
use crate::Scheme;

/// The `LimitMask` of `limit.pk`: the weights of a spoke's tip, and of the mean of the far corners
/// beside it. Both are measured from the hub.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable, polykern::Struct)]
#[repr(C)]
pub(crate) struct LimitMask {
    value: [f32; 2],
    du: [f32; 2],
    dv: [f32; 2],
}

/// The faces of a vertex that its limit comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    /// So many faces, all the way round.
    Smooth(usize),
    /// So many faces, from one sharp spoke to the other.
    Crease(usize),
    /// One face.
    Corner,
}

impl Shape {
    /// The weights of each spoke, in turning order. Tangents are about as long as a spoke.
    pub(super) fn masks(self, scheme: Scheme) -> Vec<LimitMask> {
        let mask = |[value, du, dv]: [[f64; 2]; 3]| {
            let [value, du, dv] = [value, du, dv].map(|pair| pair.map(|weight| weight as f32));
            LimitMask { value, du, dv }
        };
        match self {
            // Catmull-Clark has no tangent plane at valence 2, which OpenSubdiv takes for a corner.
            Self::Smooth(2) if scheme != Scheme::Loop => Self::Corner.masks(scheme),
            Self::Corner => [[1.0, 0.0], [0.0, 1.0]]
                .map(|[du, dv]| mask([[0.0; 2], [du, 0.0], [dv, 0.0]]))
                .into(),
            Self::Smooth(faces) => {
                let (value, tangent) = (smooth_value(scheme, faces), smooth_tangent(scheme, faces));
                let spoke = |i: usize| {
                    let (sin, cos) = (TAU * i as f64 / faces as f64).sin_cos();
                    mask([value, tangent.map(|w| w * cos), tangent.map(|w| w * sin)])
                };
                (0..faces).map(spoke).collect()
            }
            Self::Crease(faces) => {
                let spoke = |i: usize| {
                    let along = if i == 0 {
                        0.5
                    } else if i == faces {
                        -0.5
                    } else {
                        0.0
                    };
                    mask([[f64::abs(along) / 3.0, 0.0], [along, 0.0], inward(scheme, faces, i)])
                };
                (0..=faces).map(spoke).collect()
            }
        }
    }
}

/// The weights of each spoke in the limit of a smooth vertex.
pub(super) fn smooth_value(scheme: Scheme, valence: usize) -> [f64; 2] {
    let n = valence as f64;
    match scheme {
        Scheme::Loop => [1.0 / (n + 0.375 / loop_ring_weight(valence)), 0.0],
        _ => [4.0, 1.0].map(|weight| weight / (n * (n + 5.0))),
    }
}

/// The weights, in the tangent along a smooth vertex's spoke, of that spoke.
fn smooth_tangent(scheme: Scheme, valence: usize) -> [f64; 2] {
    let n = valence as f64;
    match scheme {
        Scheme::Loop => [2.0 / n, 0.0],
        _ => [4.0, 2.0 / (4.0 * eigenvalue(valence) - 1.0)].map(|weight| weight / (3.0 * n)),
    }
}

/// By how much a level of Catmull-Clark shrinks the ring of a smooth vertex.
pub(super) fn eigenvalue(valence: usize) -> f64 {
    let cos = (TAU / valence as f64).cos();
    (5.0 + cos + ((1.0 + cos) * (9.0 + cos)).sqrt()) / 16.0
}

/// The weights of spoke `i` in the tangent that leads from a crease into its `faces` faces.
pub(super) fn inward(scheme: Scheme, faces: usize, i: usize) -> [f64; 2] {
    let (k, is_crease) = (faces as f64, i == 0 || i == faces);
    let ((sin, cos), own_sin) = ((PI / k).sin_cos(), (PI * i as f64 / k).sin());
    match (scheme, faces, is_crease) {
        (_, 1, _) => [1.0, 0.0],
        (Scheme::Loop, 2, _) => [if is_crease { 0.0 } else { 1.0 }, 0.0],
        (Scheme::Loop, 3, _) => [(if is_crease { -0.5 } else { 1.0 }) / 3f64.sqrt(), 0.0],
        (Scheme::Loop, _, true) => [-sin, 0.0],
        (Scheme::Loop, _, false) => [2.0 * (1.0 - cos) * own_sin, 0.0],
        // Biermann, Levin and Zorin's.
        (_, _, true) => [-(1.0 + cos) * (1.0 + 2.0 * cos) / (sin * k * (3.0 + cos)), 0.0],
        (_, _, false) => [4.0, 2.0].map(|weight| weight * own_sin / (k * (3.0 + cos))),
    }
}

/// For each vertex and each edge of a level, the end that its first face leaves from.
pub(super) struct FirstFaces {
    vertices: Vec<u32>,
    edges: Vec<u32>,
}

impl FirstFaces {
    pub(super) fn of_control(level: &Level) -> Self {
        let (mut vertices, mut edges) =
            (vec![0; level.vertex_count()], vec![0; level.edge_count()]);
        for (&vertex, &end) in level.faces.vertices.iter().zip(&level.sides).rev() {
            (vertices[vertex as usize], edges[end as usize / 2]) = (end, end);
        }
        Self { vertices, edges }
    }

    /// Those of the level after `level`, in the numbering of [`Level::split`].
    pub(super) fn refined(&self, scheme: Scheme, level: &Level) -> Self {
        let corners = level.sides.len() as u32;
        let half = |end: u32| 2 * (corners + end);
        let face_starts = &level.faces.starts[1..];
        let face_points = face_starts.iter().filter(|_| scheme != Scheme::Loop);
        let vertices = (self.vertices.iter().map(|&end| half(end) + 1))
            .chain(face_points.map(|&end| 2 * (end - 1)))
            .chain(self.edges.iter().map(|&end| half(end ^ 1)));
        let inner = (0..corners).map(|corner| 2 * corner + u32::from(scheme != Scheme::Loop));
        let halves = (0..level.ends.len() as u32)
            .map(|end| half(end) + u32::from(self.edges[end as usize / 2] == end));
        Self { vertices: vertices.collect(), edges: inner.chain(halves).collect() }
    }
}

/// Finds the faces that limits come from.
pub(super) struct Limits<'a> {
    level: &'a Level,
    adjacency: &'a Adjacency,
    first_faces: &'a FirstFaces,
    /// The first corner that leaves from each end.
    leaving: Vec<u32>,
}

impl<'a> Limits<'a> {
    pub(super) fn new(
        level: &'a Level,
        adjacency: &'a Adjacency,
        first_faces: &'a FirstFaces,
    ) -> Self {
        let mut leaving = vec![0; level.ends.len()];
        for (corner, &end) in level.sides.iter().enumerate().rev() {
            leaving[end as usize] = corner as u32;
        }
        Self { level, adjacency, first_faces, leaving }
    }

    /// Whether a corner's face is the first of the edge that leaves from it.
    pub(super) fn owns_side(&self, corner: usize) -> bool {
        let first = self.first_faces.edges[self.level.sides[corner] as usize / 2];
        self.leaving[first as usize] as usize == corner
    }

    /// The shape of a vertex that some face has, and its spokes in turning order.
    pub(super) fn shape(&self, vertex: usize, rule: Rule, spokes: &mut Vec<u32>) -> Shape {
        let Self { level, adjacency, .. } = *self;
        let first = self.leaving[self.first_faces.vertices[vertex] as usize] as usize;
        let fan = adjacency.fan(level, first, |_| false);
        spokes.clear();
        spokes.extend(fan.corners.iter().map(|&corner| level.sides[corner]));
        spokes.push(adjacency.far_spoke(level, fan.corners[fan.corners.len() - 1]));
        match rule {
            Rule::Smooth if fan.is_closed => Shape::Smooth(fan.corners.len()),
            Rule::Crease(creased) if fan.is_closed => {
                let creased = creased.map(|spoke| adjacency.spokes_of(vertex)[spoke as usize]);
                let mut places = (0..spokes.len()).filter(|&i| creased.contains(&spokes[i]));
                let (Some(start), Some(stop)) = (places.next(), places.next()) else {
                    return Shape::Corner;
                };
                spokes.drain(..start);
                Shape::Crease(stop - start)
            }
            Rule::Crease(_) => Shape::Crease(fan.corners.len()),
            _ => Shape::Corner,
        }
    }
}
