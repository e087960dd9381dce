//! Data that belongs to the corners of faces, and so can have seams.

use polykern::Result;

use crate::topology::MAX_ELEMENTS;

/// Where face-varying data is interpolated linearly, and not by the scheme. Each mode adds to the
/// one before. They are OpenSubdiv's `FVarLinearInterpolation`, in its order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum LinearInterpolation {
    /// Nowhere: seams and boundaries are smooth curves.
    None,
    /// At a value that only one face has.
    CornersOnly,
    /// Also where three or more regions meet. This is USD's default.
    #[default]
    CornersPlus1,
    /// Also at the end of a seam, and across from a corner.
    CornersPlus2,
    /// Along all seams and boundaries.
    Boundaries,
    /// Everywhere.
    All,
}

impl LinearInterpolation {
    /// Every mode, in order.
    pub const MODES: [Self; 6] = [
        Self::None,
        Self::CornersOnly,
        Self::CornersPlus1,
        Self::CornersPlus2,
        Self::Boundaries,
        Self::All,
    ];
}

/// Which value each corner of a mesh has, as an OBJ file's `vt` indices say. An edge is a seam if
/// its faces name different values at either end, even equal ones.
///
/// ```
/// use polykern_subdiv::{FaceVarying, Mesh, Scheme, Topology};
///
/// let mut mesh = Mesh::new(Scheme::Loop, 4);
/// mesh.add_face(&[0, 1, 2])?;
/// mesh.add_face(&[2, 1, 3])?;
/// let uvs = mesh.add_face_varying(FaceVarying::new(6, vec![0, 1, 2, 3, 4, 5])?)?;
///
/// let topology = Topology::new(&mesh, 1)?;
/// assert_eq!(topology.vertex_count(1)?, 9);
/// assert_eq!(topology.face_varying(uvs)?.vertex_count(1)?, 12);
/// # Ok::<(), polykern::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FaceVarying {
    pub(crate) value_count: usize,
    pub(crate) indices: Vec<u32>,
    pub(crate) linear: LinearInterpolation,
}

impl FaceVarying {
    /// `indices` has a value for each corner of each face, holes included, in the mesh's order.
    ///
    /// # Errors
    ///
    /// `Invalid` if an index is not below `value_count`, or that is over the limit.
    pub fn new(value_count: usize, indices: Vec<u32>) -> Result<Self> {
        ensure!(
            value_count <= MAX_ELEMENTS,
            "{value_count} values are over the limit of {MAX_ELEMENTS}"
        );
        for (corner, &index) in indices.iter().enumerate() {
            ensure!(
                (index as usize) < value_count,
                "corner {corner} has value {index}: the {value_count} count from 0"
            );
        }
        Ok(Self { value_count, indices, linear: LinearInterpolation::default() })
    }

    /// Sets where the data is interpolated linearly.
    #[must_use]
    pub fn linear(self, linear: LinearInterpolation) -> Self {
        Self { linear, ..self }
    }
}

pub(crate) fn check_face_varying(index: usize, count: usize) -> Result<()> {
    ensure!(index < count, "there is no face-varying data {index}: the {count} count from 0");
    Ok(())
}
