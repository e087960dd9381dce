//! The analysis of a mesh, on the host.
//!
//! The first levels are refined in full, each into a [`LevelTable`], until every face has the
//! scheme's shape and no edit remains. The faces of that level are patches, and one [`PatchTable`]
//! covers all the levels after it.

mod control;
mod edits;
mod faces;
mod fans;
mod leftovers;
mod level;
mod level_table;
mod numbering;
mod patch_table;
mod rules;

use std::fmt;

use polykern::{Error, ErrorKind, Result};

pub(crate) use self::edits::Nudge;
pub use self::faces::Face;
pub(crate) use self::faces::FaceList;
pub(crate) use self::leftovers::{DeeperEdit, Leftovers};
use self::level::{Adjacency, Level};
pub(crate) use self::level_table::{EdgeMask, LevelTable};
pub(crate) use self::numbering::{Counts, Numbering};
pub(crate) use self::patch_table::{PatchTable, Spoke};
use self::rules::Rules;
pub(crate) use self::rules::{INFINITE, VertexMask};
use crate::{Edit, Mesh, Scheme};

/// The items that a group of any kernel takes at a time: `LANES` in `common.pk`.
pub(crate) const LANES: usize = 64;

/// The most levels that a patch spans. A side then has a segment for each lane.
const MAX_DEPTH: usize = LANES.ilog2() as usize;

/// The most vertices, and the most corners of faces, in a level that the host holds.
pub(crate) const MAX_ELEMENTS: usize = 1 << 28;

/// How a mesh refines, down to a last level. It serves any points, on any device.
///
/// Level 0 is the control mesh, whose vertices keep their indices at every level. The order of the
/// other vertices is not OpenSubdiv's: [`Topology::faces`] says where each belongs.
///
/// ```
/// use polykern_subdiv::{Mesh, Scheme, Topology};
///
/// let mut mesh = Mesh::new(Scheme::Loop, 3);
/// mesh.add_face(&[0, 1, 2])?;
/// let topology = Topology::new(&mesh, 2)?;
/// assert_eq!((topology.vertex_count(2)?, topology.face_count(2)?), (15, 16));
/// assert_eq!(topology.faces(1)?.next().as_deref(), Some(&[0, 3, 5][..]));
/// # Ok::<(), polykern::Error>(())
/// ```
pub struct Topology {
    pub(crate) scheme: Scheme,
    /// The size of each level.
    pub(crate) counts: Vec<Counts>,
    /// The faces of each level, down to the patches.
    pub(crate) faces: Vec<FaceList>,
    /// The step from each of those levels to the next.
    pub(crate) tables: Vec<LevelTable>,
    pub(crate) patches: PatchTable,
    pub(crate) leftovers: Leftovers,
}

impl Topology {
    /// Analyses `levels` levels of a mesh. One with too many vertices to index is refused at once.
    ///
    /// # Errors
    ///
    /// `Invalid` if the mesh has no faces or too many vertices, and `OutOfMemory` if a level is too
    /// large for 32-bit indices.
    pub fn new(mesh: &Mesh, levels: usize) -> Result<Self> {
        let counts = count_levels(mesh, levels)?;
        let patch_level = patch_level(mesh, levels);
        let corners = counts[patch_level].corners;
        if corners > MAX_ELEMENTS {
            return Err(too_large(format!(
                "level {levels} needs tables for the {corners} face corners of level \
                 {patch_level}, and the limit is {MAX_ELEMENTS}"
            )));
        }

        let rules = Rules::of(mesh);
        let control::Control { mut level, mut adjacency, pinned } = control::prepare(mesh);
        let (mut faces, mut tables) = (Vec::new(), Vec::new());
        for _ in 0..patch_level {
            let (mut table, child) = LevelTable::new(&level, &adjacency, &rules);
            faces.push(std::mem::replace(&mut level, child).faces);
            adjacency = Adjacency::of(&level);
            table.nudges = edits::apply(mesh, &faces, &mut level, &adjacency, &pinned);
            tables.push(table);
        }
        let depth = levels - patch_level;
        let numbering = Numbering::new(mesh.scheme, counts[patch_level], depth);
        let control_faces = faces.first().unwrap_or(&level.faces);
        let leftovers = Leftovers::new(mesh, control_faces, levels, &level, &adjacency, numbering);
        let patches = match depth {
            0 => PatchTable::default(),
            _ => PatchTable::new(&level, adjacency, &rules, depth),
        };
        faces.push(level.faces);
        Ok(Self { scheme: mesh.scheme, counts, faces, tables, patches, leftovers })
    }

    /// The last level.
    pub fn levels(&self) -> usize {
        self.counts.len() - 1
    }

    /// The count of a level's vertices, those inside holes included.
    ///
    /// # Errors
    ///
    /// `Invalid` if the level is past the last.
    pub fn vertex_count(&self, level: usize) -> Result<usize> {
        check_level(level, self.levels())?;
        Ok(self.counts[level].vertices)
    }

    /// The count of a level's faces, without the holes.
    ///
    /// # Errors
    ///
    /// `Invalid` if the level is past the last.
    pub fn face_count(&self, level: usize) -> Result<usize> {
        check_level(level, self.levels())?;
        let (faces, depth) = self.nearest_faces(level);
        Ok(faces.holes.iter().filter(|&&is_hole| !is_hole).count() << (2 * depth))
    }

    /// A level's faces, without the holes. They are made as they are asked for.
    ///
    /// They come in OpenSubdiv's order, each from the same corner: the children of a face follow
    /// each other, as [`EditPath::new`](crate::EditPath::new) numbers them.
    ///
    /// # Errors
    ///
    /// `Invalid` if the level is past the last.
    pub fn faces(&self, level: usize) -> Result<impl Iterator<Item = Face> + '_> {
        check_level(level, self.levels())?;
        Ok(self.descendants(level, false))
    }

    /// The last level's holes.
    pub(crate) fn holes(&self) -> impl Iterator<Item = Face> + '_ {
        self.descendants(self.levels(), true)
    }

    fn descendants(&self, level: usize, of_holes: bool) -> impl Iterator<Item = Face> + '_ {
        let (faces, depth) = self.nearest_faces(level);
        let numbering = Numbering::new(self.scheme, self.counts[level - depth], depth);
        faces.descendants(&self.patches.sides, numbering, of_holes)
    }

    /// The stored faces that a level descends from, and by how many levels.
    fn nearest_faces(&self, level: usize) -> (&FaceList, usize) {
        let stored = level.min(self.tables.len());
        (&self.faces[stored], level - stored)
    }
}

impl fmt::Debug for Topology {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (levels, scheme) = (self.levels(), self.scheme);
        write!(
            f,
            "Topology({scheme:?}, {} vertices at level {levels})",
            self.counts[levels].vertices
        )
    }
}

pub(crate) fn check_level(level: usize, last: usize) -> Result<()> {
    ensure!(level <= last, "there is no level {level}: the last is {last}");
    Ok(())
}

/// The first level from which patches reach the last.
fn patch_level(mesh: &Mesh, levels: usize) -> usize {
    let is_regular =
        (0..mesh.faces.len()).all(|face| mesh.faces.corners(face).len() == mesh.scheme.sides());
    let edited = mesh.edits.iter().map(Edit::level).filter(|&level| level <= levels);
    edited
        .fold(usize::from(!is_regular), usize::max)
        .clamp(levels.saturating_sub(MAX_DEPTH), levels)
}

pub(crate) fn count_levels(mesh: &Mesh, levels: usize) -> Result<Vec<Counts>> {
    let vertices = mesh.vertex_count;
    ensure!(mesh.face_count() > 0, "the mesh has no faces");
    ensure!(vertices <= MAX_ELEMENTS, "{vertices} vertices are over the limit of {MAX_ELEMENTS}");

    let mut counts = vec![Counts::of(mesh)];
    for level in 0..levels {
        let next = counts[level].refined(mesh.scheme).ok_or_else(|| {
            let vertices = counts[level].estimate_vertices(mesh.scheme, levels - level);
            too_large(format!(
                "level {levels} needs {vertices:.2e} vertices, or {:.2e} bytes of x, y and z; \
                 level {level} is the last that 32-bit indices can number",
                12.0 * vertices
            ))
        })?;
        counts.push(next);
    }
    Ok(counts)
}

fn too_large(message: String) -> Error {
    Error::new(ErrorKind::OutOfMemory, message)
}
