//! Models that lie too far from the origin for `f32`, as those in map coordinates do.

use std::io::{self, Write};
use std::ops::Deref;

use polykern::Result;

use super::Model;
use super::sets::Sets;
use super::write::write_line;
use crate::edit::Change;
use crate::{Mesh, Operation, Topology};

/// A piece that lies this many times its size from the mesh's centre gets a centre of its own.
/// Nearer ones share it, so that pieces that touch are rounded alike.
const REMOTE: f64 = 100.0;
/// Only map coordinates reach this far. Nearer in, a face that small is a sliver in the file already.
const FAR: f64 = 1e5;
/// Of `f32`, across a face that keeps its shape.
const FEWEST_STEPS: f64 = 4.0;

/// A model whose positions, and edits that set one, are measured from its own centre. Refining it
/// loses digits of its size, and none of its distance from the origin.
///
/// ```
/// use polykern_subdiv::{Scheme, Topology, obj};
///
/// let text = "v 5400000.1 0 0\nv 5400000.6 0 0\nv 5400000.1 1 0\nf 1 2 3\n";
/// let centred = obj::Centred::new(obj::read_f64(text.as_bytes(), Scheme::Loop)?)?;
/// assert_eq!(centred.model().positions[1], [0.25, 0.0, 0.0]);
///
/// let (topology, mut line) = (Topology::new(&centred.model().mesh, 1)?, Vec::new());
/// centred.vertex_writer(&topology).write(&mut line, 3, &[0.0, 0.5, 0.0])?;
/// assert_eq!(line, b"v 5400000.35 0.5 0\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Centred {
    model: Model,
    exact_positions: Vec<[f64; 3]>,
    /// What each control vertex is measured from.
    centres: Vec<[f64; 3]>,
}

impl Centred {
    /// Measures a model from the centre of the box around its faces, along each axis where that
    /// is further from 0 than the box is wide. Along the others `f32` holds as much without it.
    /// A connected piece that is small and far from that centre is measured from its own.
    ///
    /// # Errors
    ///
    /// `Invalid` if there is not one position for each vertex, or the mesh is too small for `f32`.
    /// So is one with a small face at a great distance from the centre of its piece.
    pub fn new(model: Model<f64>) -> Result<Self> {
        let Model {
            mut mesh,
            positions: exact_positions,
            colours,
            polypaint,
            texture,
            attributes,
            dropped,
        } = model;
        let (count, given) = (mesh.vertex_count(), exact_positions.len());
        ensure!(count == given, "the mesh has {count} vertices, and there are {given} positions");

        let whole = Bounds::around(&mesh.faces.vertices, &exact_positions);
        let size = whole.size();
        ensure!(
            size == 0.0 || size >= f32::MIN_POSITIVE.into(),
            "the mesh is {size:e} across, which is too small for 32-bit floats"
        );
        let centres = find_centres(&mut mesh, &exact_positions, whole.centre());

        for (number, face) in (1..).zip(control_faces(&mesh)) {
            let own = Bounds::around(face, &exact_positions);
            let (size, distance) = (own.size(), own.distance_from(centres[face[0] as usize]));
            ensure!(
                distance < FAR
                    || size == 0.0
                    || size >= FEWEST_STEPS * f64::from(f32::EPSILON) * distance,
                "face {number} is {size} across and lies {distance:.0} from the centre of its piece, \
                 where 32-bit floats would flatten it: subdivide the distant parts on their own"
            );
        }

        let positions = (exact_positions.iter().zip(&centres))
            .map(|(point, centre)| [0, 1, 2].map(|axis| (point[axis] - centre[axis]) as f32))
            .collect();
        let model = Model { mesh, positions, colours, polypaint, texture, attributes, dropped };
        Ok(Self { model, exact_positions, centres })
    }

    /// The model to refine.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// What writes the vertices of the last level of the model's topology.
    pub fn vertex_writer(&self, topology: &Topology) -> VertexWriter<'_> {
        if self.centres.iter().all(|&centre| centre == self.model.mesh.origin) {
            return VertexWriter { centred: self, pieces: Vec::new(), centres: Vec::new() };
        }
        let level = topology.levels();
        let count = topology.vertex_count(level).expect("a topology has its last level");
        let faces = topology.descendants(level, false).chain(topology.holes());
        let (pieces, count) = connected_pieces(count, faces).numbered();
        // Control vertices keep their indices, and each piece has some.
        let mut centres = vec![[0.0; 3]; count];
        for (&piece, &centre) in pieces.iter().zip(&self.centres) {
            centres[piece as usize] = centre;
        }
        VertexWriter { centred: self, pieces, centres }
    }
}

/// Writes the refined vertices of a [`Centred`] model, each back in its place.
#[derive(Clone, Debug)]
pub struct VertexWriter<'a> {
    centred: &'a Centred,
    /// The piece of each vertex, unless all have the same centre.
    pieces: Vec<u32>,
    /// That of each piece.
    centres: Vec<[f64; 3]>,
}

impl VertexWriter<'_> {
    /// Like [`write_vertex`](super::write_vertex), for vertex `index`. A coordinate that has not
    /// moved keeps all its digits.
    ///
    /// # Errors
    ///
    /// Those of `out`.
    pub fn write(&self, out: &mut dyn Write, index: usize, numbers: &[f32]) -> io::Result<()> {
        let Centred { model, exact_positions, .. } = self.centred;
        let centre =
            self.pieces.get(index).map_or(model.mesh.origin, |&piece| self.centres[piece as usize]);
        let (position, colour) = numbers.split_at(numbers.len().min(3));
        out.write_all(b"v")?;
        for (axis, (&offset, centre)) in position.iter().zip(centre).enumerate() {
            if model.positions.get(index).is_some_and(|control| control[axis] == offset) {
                write!(out, " {}", exact_positions[index][axis])?;
            } else if centre == 0.0 {
                // As an `f64` it would get twice the digits, and they would say nothing.
                write!(out, " {offset}")?;
            } else {
                write!(out, " {}", centre + f64::from(offset))?;
            }
        }
        write_line(out, "", colour)
    }
}

/// The centre of each vertex: `shared`, or that of its piece. Sets the one for the mesh's edits.
fn find_centres(mesh: &mut Mesh, positions: &[[f64; 3]], shared: [f64; 3]) -> Vec<[f64; 3]> {
    let mut pieces = connected_pieces(positions.len(), control_faces(mesh));
    // All edits that set a position measure it from one origin, so their pieces count as one.
    let edited: Vec<_> = (mesh.edits.iter())
        .filter(|edit| edit.operation == Operation::Set)
        .filter(|edit| matches!(edit.change, Change::Value { .. }))
        .map(|edit| mesh.faces.vertices[mesh.faces.corners(edit.path.face as usize).start])
        .collect();
    edited.iter().for_each(|&vertex| pieces.join(edited[0], vertex));
    let (pieces, count) = pieces.numbered();

    let mut bounds = vec![Bounds::EMPTY; count];
    for &vertex in &mesh.faces.vertices {
        bounds[pieces[vertex as usize] as usize].include(positions[vertex as usize]);
    }
    let centre = |&piece: &u32| match bounds[piece as usize] {
        own if own != Bounds::EMPTY && own.distance_from(shared) > REMOTE * own.size() => {
            own.centre()
        }
        _ => shared,
    };
    let centres: Vec<_> = pieces.iter().map(centre).collect();
    mesh.origin = edited.first().map_or(shared, |&vertex| centres[vertex as usize]);
    centres
}

fn control_faces(mesh: &Mesh) -> impl Iterator<Item = &[u32]> {
    (0..mesh.face_count()).map(|face| &mesh.faces.vertices[mesh.faces.corners(face)])
}

fn connected_pieces(
    vertex_count: usize,
    faces: impl Iterator<Item: Deref<Target = [u32]>>,
) -> Sets {
    let mut pieces = Sets::new(vertex_count);
    for face in faces {
        face.iter().for_each(|&vertex| pieces.join(face[0], vertex));
    }
    pieces
}

/// The least and the greatest coordinate along each axis.
#[derive(Clone, Copy, PartialEq)]
struct Bounds([[f64; 2]; 3]);

impl Bounds {
    const EMPTY: Self = Self([[f64::MAX, f64::MIN]; 3]);

    fn around(vertices: &[u32], positions: &[[f64; 3]]) -> Self {
        let mut bounds = Self::EMPTY;
        vertices.iter().for_each(|&vertex| bounds.include(positions[vertex as usize]));
        bounds
    }

    fn include(&mut self, point: [f64; 3]) {
        for ([low, high], x) in self.0.iter_mut().zip(point) {
            (*low, *high) = (low.min(x), high.max(x));
        }
    }

    /// The longest side.
    fn size(self) -> f64 {
        self.0.iter().map(|[low, high]| high - low).fold(0.0, f64::max)
    }

    /// From a point to the least corner, along the axis where they differ most.
    fn distance_from(self, point: [f64; 3]) -> f64 {
        self.0.iter().zip(point).map(|([low, _], x)| (low - x).abs()).fold(0.0, f64::max)
    }

    /// The middle, or 0 along an axis where that is as good.
    fn centre(self) -> [f64; 3] {
        self.0.map(|[low, high]| {
            let middle = low.midpoint(high);
            if middle.abs() > high - low { middle } else { 0.0 }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Centred;
    use crate::{Scheme, obj};

    #[test]
    fn a_small_face_far_from_the_rest_of_its_piece_is_refused() {
        let apart = "v 0 5400000 0\nv 0.5 5400000 0\nv 0 5400000.5 0\nf 1 2 3\n\
                     v 0 0 0\nv 1 0 0\nv 0 1 0\nf 4 5 6\n";
        let read = |text: &str| Centred::new(obj::read_f64(text.as_bytes(), Scheme::Loop).unwrap());
        let positions = read(apart).unwrap().model.positions;
        assert_eq!(positions[2..5], [[0.0, 0.25, 0.0], [0.0; 3], [1.0, 0.0, 0.0]]);
        let error = read(&format!("{apart}f 1 5 6\n")).unwrap_err();
        assert!(error.to_string().contains("face 1 is 0.5 across and lies 5400000"), "{error}");
    }
}
