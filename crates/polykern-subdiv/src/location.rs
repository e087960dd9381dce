//! Places on a surface.

use bytemuck::{Pod, Zeroable};

/// A place on a surface, in one of the mesh's [Ptex faces](crate::Mesh::ptex_faces).
///
/// The face's corner 0 is at (0, 0), its corner 1 at (1, 0) and its last corner at (0, 1). In a part
/// of a polygon, (0, 0) is the polygon's corner and (1, 1) its centre. A place outside the face is
/// moved to its edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable, polykern::Struct)]
#[repr(C)]
pub struct Location {
    /// The face, in Ptex's numbering.
    pub face: u32,
    /// The way from corner 0 to corner 1.
    pub u: f32,
    /// The way from corner 0 to the last corner.
    pub v: f32,
}
