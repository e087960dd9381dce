//! The places where the limit surface has more than one normal.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use super::sets::Sets;
use crate::mesh::Edge;
use crate::topology::INFINITE;
use crate::{FaceVarying, LinearInterpolation, Mesh, Scheme};

/// Face-varying data with a value for each normal that a level needs, unless each vertex has just one.
///
/// It has a seam along each *hard edge*: one that is non-manifold, is the rim of a two-sided sheet, is
/// still sharp at that level, or ends at a corner that is. In the bilinear scheme all edges are hard.
/// Fans of faces that share only a vertex get a value each, too.
pub fn hard_edges(mesh: &Mesh, level: usize) -> Option<FaceVarying> {
    let lasts = |&sharpness: &f32| outlasts(sharpness, level);
    let is_sharp = |edge: &Edge| {
        mesh.scheme == Scheme::Bilinear
            || edge.is_non_manifold
            || lasts(&edge.sharpness)
            || edge.vertices.iter().any(|vertex| mesh.corners.get(vertex).is_some_and(lasts))
    };
    let is_hard: Vec<_> = (mesh.edges.iter().zip(rims(mesh)))
        .map(|(edge, is_rim)| edge.face_count > 1 && (is_rim || is_sharp(edge)))
        .collect();

    // Corners share a normal across each of the other edges.
    let mut regions = Sets::new(mesh.sides.len());
    let mut first_corners = vec![None; 2 * mesh.edges.len()];
    for corners in (0..mesh.face_count()).map(|face| mesh.faces.corners(face)) {
        for (corner, next) in corners.clone().zip(corners.cycle().skip(1)) {
            let end = mesh.sides[corner] as usize;
            if !is_hard[end / 2] {
                for (end, corner) in [(end, corner as u32), (end ^ 1, next as u32)] {
                    regions.join(*first_corners[end].get_or_insert(corner), corner);
                }
            }
        }
    }
    let (indices, value_count) = regions.numbered();

    let mut values = vec![None; mesh.vertex_count];
    let mut corners = mesh.faces.vertices.iter().zip(&indices);
    let is_split =
        corners.any(|(&vertex, &value)| *values[vertex as usize].get_or_insert(value) != value);
    let linear = LinearInterpolation::All;
    (is_split || is_hard.contains(&true)).then_some(FaceVarying { value_count, indices, linear })
}

/// The mesh with infinite creases and corners in place of those that are still sharp at a level,
/// as that level's limit takes them. Its [`Surface`](crate::Surface) has each side's normals.
pub fn hardened(mesh: &Mesh, level: usize) -> Mesh {
    let mut mesh = mesh.clone();
    let creases = mesh.edges.iter_mut().map(|edge| &mut edge.sharpness);
    for sharpness in creases.chain(mesh.corners.values_mut()) {
        if outlasts(*sharpness, level) {
            *sharpness = INFINITE;
        }
    }
    mesh
}

fn outlasts(sharpness: f32, level: usize) -> bool {
    sharpness >= INFINITE || sharpness > level as f32
}

/// Whether each edge joins two faces on the same vertices, as on a leaf with a front and a back.
fn rims(mesh: &Mesh) -> Vec<bool> {
    let (mut last_faces, mut is_rim) =
        (vec![None; mesh.edges.len()], vec![false; mesh.edges.len()]);
    for corners in (0..mesh.face_count()).map(|face| mesh.faces.corners(face)) {
        // A sum is the same in any order.
        let hashes = mesh.faces.vertices[corners.clone()]
            .iter()
            .map(|vertex| FixedState::default().hash_one(vertex));
        let face = hashes.fold(0, u64::wrapping_add);
        for edge in mesh.sides[corners].iter().map(|&end| end as usize / 2) {
            is_rim[edge] |= last_faces[edge].replace(face) == Some(face);
        }
    }
    is_rim
}
