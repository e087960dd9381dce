//! The analysis of a mesh, on the host.
//!
//! The first levels are refined in full, each into a [`LevelTable`], until every face has the
//! scheme's shape and no edit remains. The faces of that level are patches, and one [`PatchTable`]
//! covers all the levels after it.

mod adaptive;
mod control;
mod edits;
mod faces;
mod fans;
mod indices;
mod leftovers;
mod level;
mod level_table;
mod limit;
mod numbering;
mod patch_table;
mod rules;
mod seams;

use std::fmt;

use polykern::{Error, ErrorKind, Result};

pub(crate) use self::adaptive::{AdaptiveTable, MAX_ISOLATION, Stage, Sums, Term};
use self::control::Control;
pub(crate) use self::control::prepare;
pub(crate) use self::edits::Nudge;
pub use self::faces::Face;
pub(crate) use self::faces::FaceList;
pub(crate) use self::indices::{IndexTable, Run};
pub(crate) use self::leftovers::{DeeperEdit, Leftovers};
use self::level::{Adjacency, Level};
pub(crate) use self::level_table::{EdgeMask, LevelTable};
use self::limit::FirstFaces;
pub(crate) use self::limit::LimitMask;
pub(crate) use self::numbering::{Counts, Numbering};
pub(crate) use self::patch_table::{PatchTable, Side, Spoke};
use self::rules::Rules;
pub(crate) use self::rules::{INFINITE, VertexMask};
use crate::face_varying::check_face_varying;
use crate::{Edit, Location, Mesh, Scheme};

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
    /// It is empty for level 0 of a mesh with faces of other shapes.
    pub(crate) patches: PatchTable,
    pub(crate) leftovers: Leftovers,
    /// The points that the control data has.
    pub(crate) point_count: usize,
    /// The point that each vertex of level 0 starts from, unless that is the one with its index.
    pub(crate) sources: Option<Vec<u32>>,
    pub(crate) is_linear: bool,
    pub(crate) face_varying: Vec<Self>,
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

        let control = prepare(mesh);
        let analyse = |control| Self::of_control(mesh, control, patch_level, levels);
        let face_varying = (0..mesh.face_varying.len())
            .map(|index| analyse(control.cut(mesh, index)))
            .collect::<Result<_>>()?;
        Ok(Self { face_varying, ..analyse(control)? })
    }

    fn of_control(
        mesh: &Mesh,
        control: Control,
        patch_level: usize,
        levels: usize,
    ) -> Result<Self> {
        let Control { mut level, mut adjacency, pinned, point_count, sources, is_linear } = control;
        let counts = count_from(Counts::of_level(&level), mesh.scheme, levels)?;
        let rules = Rules { is_linear, ..Rules::of(mesh) };
        let mut first_faces = FirstFaces::of_control(&level);
        let (mut faces, mut tables) = (Vec::new(), Vec::new());
        for _ in 0..patch_level {
            first_faces = first_faces.refined(mesh.scheme, &level);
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
        let patches = match levels > 0 || is_regular(mesh) {
            true => PatchTable::new(&level, adjacency, &first_faces, &rules, depth),
            false => PatchTable::default(),
        };
        faces.push(level.faces);
        Ok(Self {
            scheme: mesh.scheme,
            counts,
            faces,
            tables,
            patches,
            leftovers,
            point_count,
            sources,
            is_linear,
            face_varying: Vec::new(),
        })
    }

    /// How one of the mesh's sets of face-varying data refines. Its vertices are the values, and
    /// its faces are these faces, in the same order and from the same corners.
    ///
    /// The control values keep their indices. One that several vertices share has copies after them.
    ///
    /// # Errors
    ///
    /// `Invalid` if the mesh has no such set.
    pub fn face_varying(&self, index: usize) -> Result<&Self> {
        check_face_varying(index, self.face_varying.len())?;
        Ok(&self.face_varying[index])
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

    /// For each of a level's [faces](Self::faces), the control face that it came from.
    ///
    /// # Errors
    ///
    /// `Invalid` if the level is past the last.
    pub fn parent_faces(&self, level: usize) -> Result<impl Iterator<Item = u32> + '_> {
        check_level(level, self.levels())?;
        Ok(self.parents(level))
    }

    /// For each corner of each of a level's [faces](Self::faces), where on the control mesh it lies.
    ///
    /// # Errors
    ///
    /// `Invalid` if the level is past the last.
    pub fn locations(&self, level: usize) -> Result<impl Iterator<Item = Location> + '_> {
        check_level(level, self.levels())?;
        Ok(self.faces[0].locations(self.scheme, level))
    }

    pub(crate) fn parents(&self, level: usize) -> impl Iterator<Item = u32> + '_ {
        let control = &self.faces[0];
        let parents = (0..control.len()).filter(|&face| !control.holes[face]);
        parents.flat_map(move |face| {
            std::iter::repeat_n(face as u32, control.descendant_count(self.scheme, face, level))
        })
    }

    /// The last level's holes.
    pub(crate) fn holes(&self) -> impl Iterator<Item = Face> + '_ {
        self.descendants(self.levels(), true)
    }

    pub(crate) fn descendants(
        &self,
        level: usize,
        of_holes: bool,
    ) -> impl Iterator<Item = Face> + '_ {
        let (faces, depth) = self.nearest_faces(level);
        let numbering = Numbering::new(self.scheme, self.counts[level - depth], depth);
        faces.descendants(&self.patches.sides, numbering, of_holes)
    }

    /// The stored faces that a level descends from, and by how many levels.
    pub(crate) fn nearest_faces(&self, level: usize) -> (&FaceList, usize) {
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

/// Whether every control face has the shape of the refined ones.
fn is_regular(mesh: &Mesh) -> bool {
    (0..mesh.faces.len()).all(|face| mesh.faces.corners(face).len() == mesh.scheme.sides())
}

/// The first level from which patches reach the last.
fn patch_level(mesh: &Mesh, levels: usize) -> usize {
    let edited = mesh.edits.iter().map(Edit::level).filter(|&level| level <= levels);
    edited
        .fold(usize::from(!is_regular(mesh)), usize::max)
        .clamp(levels.saturating_sub(MAX_DEPTH), levels)
}

pub(crate) fn count_levels(mesh: &Mesh, levels: usize) -> Result<Vec<Counts>> {
    let vertices = mesh.vertex_count;
    ensure!(mesh.face_count() > 0, "the mesh has no faces");
    ensure!(vertices <= MAX_ELEMENTS, "{vertices} vertices are over the limit of {MAX_ELEMENTS}");
    count_from(Counts::of(mesh), mesh.scheme, levels)
}

fn count_from(control: Counts, scheme: Scheme, levels: usize) -> Result<Vec<Counts>> {
    let mut counts = vec![control];
    for level in 0..levels {
        let next = counts[level].refined(scheme).ok_or_else(|| {
            let vertices = counts[level].estimate_vertices(scheme, levels - level);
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
