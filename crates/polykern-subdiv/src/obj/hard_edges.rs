//! The edges at which a file's normals, and the limit surface's too, differ from side to side.

use super::sets::Sets;
use crate::topology::INFINITE;
use crate::{FaceVarying, LinearInterpolation, Mesh, Scheme};

/// In place of the normal of a corner that has none.
pub(super) const NO_NORMAL: u32 = u32::MAX;

/// Face-varying data with a seam along each hard edge, if there are any. `normals` has the index of
/// each corner's normal, as far as the faces have `f` statements.
pub(super) fn find(mesh: &Mesh, normals: &[u32]) -> Option<FaceVarying> {
    // Each corner, with the next in its face, in the order of their edge's vertices.
    let sides = (0..mesh.faces.len()).flat_map(|face| {
        let corners = mesh.faces.corners(face);
        corners.clone().zip(corners.cycle().skip(1)).map(|(corner, next)| {
            let end = mesh.sides[corner] as usize;
            (end / 2, if end.is_multiple_of(2) { [corner, next] } else { [next, corner] })
        })
    });
    let normals_of =
        |corners: [usize; 2]| corners.map(|c| normals.get(c).copied().unwrap_or(NO_NORMAL));

    let mut regions = Sets::new(mesh.sides.len());
    let (mut first_sides, mut has_hard_edge) = (vec![None; mesh.edges.len()], false);
    for (edge, own) in sides {
        let (first, edge) = (*first_sides[edge].get_or_insert(own), &mesh.edges[edge]);
        let is_sharp =
            mesh.scheme == Scheme::Bilinear || edge.sharpness >= INFINITE || edge.is_non_manifold;
        if is_sharp && normals_of(first) != normals_of(own) {
            has_hard_edge = true;
        } else {
            (0..2).for_each(|end| regions.join(first[end] as u32, own[end] as u32));
        }
    }
    let (indices, value_count) = regions.numbered();
    has_hard_edge.then_some(FaceVarying { value_count, indices, linear: LinearInterpolation::All })
}
