//! The control mesh, as the user describes it.

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use polykern::Result;

use crate::topology::{FaceList, INFINITE, MAX_ELEMENTS, count_levels};
use crate::{Edit, FaceVarying, invalid};

/// The rules of subdivision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Scheme {
    /// Splits faces into quads, and moves nothing.
    Bilinear,
    /// Splits faces into quads, towards a smooth surface.
    CatmullClark,
    /// Splits triangles into triangles, towards a smooth surface.
    Loop,
}

impl Scheme {
    /// The sides of every refined face.
    pub(crate) fn sides(self) -> usize {
        if self == Self::Loop { 3 } else { 4 }
    }
}

/// What happens where the mesh is open. Boundary edges are infinitely sharp in every mode.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Boundary {
    /// Faces that touch the boundary become holes, unless it has been given infinite creases.
    None,
    /// The surface reaches the boundary, and its corners are rounded.
    #[default]
    EdgeOnly,
    /// The surface reaches the boundary, and a vertex with only one face stays in place.
    EdgeAndCorner,
}

/// How a crease loses sharpness from one level to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Decay {
    /// By one.
    #[default]
    Uniform,
    /// By one, after averaging with the creases that it meets.
    Chaikin,
}

/// The faces and tags of a control mesh, without its points.
///
/// Faces may have any shape and may meet in any way. A call that is refused changes nothing.
///
/// Sharpness 0 is smooth, `n` is sharp for `n` levels, a fraction blends, and 10 or more is
/// infinite. Less than 0 counts as 0.
#[derive(Clone, Debug)]
pub struct Mesh {
    pub(crate) scheme: Scheme,
    pub(crate) boundary: Boundary,
    pub(crate) decay: Decay,
    pub(crate) smooth_triangles: bool,
    pub(crate) vertex_count: usize,
    pub(crate) faces: FaceList,
    /// For each corner, the end of an edge that its side leaves from.
    pub(crate) sides: Vec<u32>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) corners: HashMap<u32, f32>,
    pub(crate) edits: Vec<Edit>,
    pub(crate) face_varying: Vec<FaceVarying>,
    /// What the first three components are measured from. An edit sets an absolute value.
    pub(crate) origin: [f64; 3],
    /// Pairs of vertices, the lower first, between which each face has an edge of its own.
    pub(crate) cuts: HashSet<[u32; 2]>,
    /// The first edge between two vertices, the lower of them first.
    edge_between: HashMap<[u32; 2], u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Edge {
    pub(crate) vertices: [u32; 2],
    pub(crate) sharpness: f32,
    pub(crate) face_count: u32,
    pub(crate) is_non_manifold: bool,
    last_face: usize,
}

impl Mesh {
    /// A mesh with no faces yet. Vertices count from 0, and need not all be used.
    pub fn new(scheme: Scheme, vertex_count: usize) -> Self {
        Self {
            scheme,
            boundary: Boundary::default(),
            decay: Decay::default(),
            smooth_triangles: false,
            vertex_count,
            faces: FaceList::new(),
            sides: Vec::new(),
            edges: Vec::new(),
            corners: HashMap::default(),
            edits: Vec::new(),
            face_varying: Vec::new(),
            origin: [0.0; 3],
            cuts: HashSet::default(),
            edge_between: HashMap::default(),
        }
    }

    /// The count of vertices.
    pub fn vertex_count(&self) -> usize {
        self.vertex_count
    }

    /// The count of vertices that a level will have. This needs no analysis, and so takes no time.
    ///
    /// # Errors
    ///
    /// `Invalid` if the mesh has no faces or too many vertices, and `OutOfMemory` if 32 bits cannot
    /// number that level's.
    pub fn refined_vertex_count(&self, level: usize) -> Result<usize> {
        Ok(count_levels(self, level)?[level].vertices)
    }

    /// The count of faces, holes included.
    pub fn face_count(&self) -> usize {
        self.faces.len()
    }

    /// For each face, its faces in Ptex's numbering, which a [`Location`](crate::Location) uses.
    ///
    /// A quad has one, as has a triangle in Loop's scheme. Any other face has one for each corner.
    pub fn ptex_faces(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.faces.ptex_faces(self.scheme)
    }

    /// The count of faces in Ptex's numbering, holes included.
    pub fn ptex_face_count(&self) -> usize {
        self.ptex_faces().last().map_or(0, |faces| faces.end)
    }

    /// Sets what happens where the mesh is open.
    pub fn set_boundary(&mut self, boundary: Boundary) {
        self.boundary = boundary;
    }

    /// Sets how creases lose sharpness.
    pub fn set_decay(&mut self, decay: Decay) {
        self.decay = decay;
    }

    /// Sets whether Catmull-Clark weights the edges of triangles so that they pinch less.
    pub fn set_smooth_triangles(&mut self, smooth: bool) {
        self.smooth_triangles = smooth;
    }

    /// Adds a face. Faces count from 0, in the order of these calls.
    ///
    /// # Errors
    ///
    /// `Invalid` if a vertex is not there, the scheme takes no face of so many sides, or the mesh
    /// would be over its limits or has face-varying data already.
    pub fn add_face(&mut self, vertices: &[u32]) -> Result<()> {
        let sides = vertices.len();
        ensure!(self.face_varying.is_empty(), "faces come before any face-varying data");
        ensure!(sides >= 3, "a face needs at least 3 vertices, and this one has {sides}");
        ensure!(
            self.scheme != Scheme::Loop || sides == 3,
            "Loop subdivision takes only triangles, and this face has {sides} sides"
        );
        ensure!(
            self.sides.len() + sides <= MAX_ELEMENTS,
            "the faces have more than the limit of {MAX_ELEMENTS} corners"
        );
        vertices.iter().try_for_each(|&vertex| self.check_vertex(vertex))?;

        for (&from, &to) in vertices.iter().zip(vertices.iter().cycle().skip(1)) {
            let end = self.add_side(from, to);
            self.sides.push(end);
        }
        self.faces.push(vertices, false);
        Ok(())
    }

    /// Finds or makes the edge under a side of the next face, and gives its end at `from`.
    fn add_side(&mut self, from: u32, to: u32) -> u32 {
        let (face, new) = (self.faces.len(), self.edges.len() as u32);
        let pair = [from.min(to), from.max(to)];
        let known = match self.cuts.contains(&pair) {
            true => new,
            false => *self.edge_between.entry(pair).or_insert(new),
        };
        if let Some(edge) = self.edges.get_mut(known as usize) {
            if from != to && edge.last_face != face {
                let is_reversed = edge.vertices[0] != from;
                edge.is_non_manifold |= edge.face_count > 1 || !is_reversed;
                edge.face_count += 1;
                edge.last_face = face;
                return 2 * known + u32::from(is_reversed);
            }
            // A face that comes back to an edge gets another one.
            edge.is_non_manifold = true;
        }
        self.edges.push(Edge {
            vertices: [from, to],
            sharpness: 0.0,
            face_count: 1,
            is_non_manifold: from == to || known != new,
            last_face: face,
        });
        2 * new
    }

    /// Sets the sharpness of the edge between two vertices, which a face must have already.
    ///
    /// # Errors
    ///
    /// `Invalid` if there is no such edge, or the sharpness is NaN.
    pub fn set_crease(&mut self, a: u32, b: u32, sharpness: f32) -> Result<()> {
        self.check_vertex(a.max(b))?;
        let edge = self.edge_between.get(&[a.min(b), a.max(b)]).ok_or_else(|| {
            invalid(format!("no edge joins vertices {a} and {b} (counting from 0)"))
        })?;
        self.edges[*edge as usize].sharpness = checked_sharpness(sharpness)?;
        Ok(())
    }

    /// Sets the sharpness of a vertex.
    ///
    /// # Errors
    ///
    /// `Invalid` if there is no such vertex, or the sharpness is NaN.
    pub fn set_corner(&mut self, vertex: u32, sharpness: f32) -> Result<()> {
        self.check_vertex(vertex)?;
        self.corners.insert(vertex, checked_sharpness(sharpness)?);
        Ok(())
    }

    /// Makes a face a hole. It still shapes the surface and has vertices, but gives no faces.
    ///
    /// # Errors
    ///
    /// `Invalid` if there is no such face.
    pub fn set_hole(&mut self, face: u32) -> Result<()> {
        self.check_face(face)?;
        self.faces.holes[face as usize] = true;
        Ok(())
    }

    /// Adds an edit. Those of one level apply in the order of these calls.
    ///
    /// # Errors
    ///
    /// `Invalid` if its path leads to no corner of the mesh, or its amounts are not valid.
    pub fn add_edit(&mut self, edit: Edit) -> Result<()> {
        self.check_face(edit.path.face)?;
        edit.check(self.scheme, self.faces.corners(edit.path.face as usize).len())?;
        self.edits.push(edit);
        Ok(())
    }

    /// Adds face-varying data, after the last face. Gives its index, which counts from 0.
    ///
    /// # Errors
    ///
    /// `Invalid` unless it has an index for each corner of the faces.
    pub fn add_face_varying(&mut self, data: FaceVarying) -> Result<usize> {
        let (count, corners) = (data.indices.len(), self.sides.len());
        ensure!(
            count == corners,
            "the face-varying data has {count} indices, and the faces have {corners} corners"
        );
        self.face_varying.push(data);
        Ok(self.face_varying.len() - 1)
    }

    pub(crate) fn check_vertex(&self, vertex: u32) -> Result<()> {
        let count = self.vertex_count;
        ensure!((vertex as usize) < count, "there is no vertex {vertex}: the {count} count from 0");
        Ok(())
    }

    fn check_face(&self, face: u32) -> Result<()> {
        let count = self.faces.len();
        ensure!((face as usize) < count, "there is no face {face}: the {count} count from 0");
        Ok(())
    }
}

fn checked_sharpness(sharpness: f32) -> Result<f32> {
    ensure!(!sharpness.is_nan(), "the sharpness is not a number");
    Ok(sharpness.clamp(0.0, INFINITE))
}
