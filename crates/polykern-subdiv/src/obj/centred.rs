//! Models that lie too far from the origin for `f32`, as those in map coordinates do.

use std::io::{self, Write};

use polykern::Result;

use super::Model;
use super::write::write_line;

/// Only map coordinates reach this far. Nearer in, a face that small is a sliver in the file already.
const FAR: f64 = 1e5;
/// Of `f32`, across a face that keeps its shape.
const FEWEST_STEPS: f64 = 4.0;

/// A model whose positions, and edits that set one, are measured from its own centre. Refining it
/// loses digits of its size, and none of its distance from the origin.
///
/// ```
/// use polykern_subdiv::{Scheme, obj};
///
/// let text = "v 5400000.1 0 0\nv 5400000.6 0 0\nv 5400000.1 1 0\nf 1 2 3\n";
/// let centred = obj::Centred::new(obj::read_f64(text.as_bytes(), Scheme::Loop)?)?;
/// assert_eq!(centred.model().positions[1], [0.25, 0.0, 0.0]);
///
/// let mut line = Vec::new();
/// centred.write_vertex(&mut line, 3, &[0.0, 0.5, 0.0])?;
/// assert_eq!(line, b"v 5400000.35 0.5 0\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Centred {
    model: Model,
    exact_positions: Vec<[f64; 3]>,
}

impl Centred {
    /// Measures a model from the centre of the box around its faces, along each axis where that
    /// is further from 0 than the box is wide. Along the others `f32` holds as much without it.
    ///
    /// # Errors
    ///
    /// `Invalid` if there is not one position for each vertex, or the mesh is too small for `f32`.
    /// So is one with a small face at a great distance from its centre.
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

        let bounds = box_around(&mesh.faces.vertices, &exact_positions);
        let size = longest_side(bounds);
        ensure!(
            size == 0.0 || size >= f32::MIN_POSITIVE.into(),
            "the mesh is {size:e} across, which is too small for 32-bit floats"
        );
        mesh.origin = bounds.map(|[low, high]| {
            let centre = low.midpoint(high);
            if centre.abs() > high - low { centre } else { 0.0 }
        });

        for face in 0..mesh.face_count() {
            let own = box_around(&mesh.faces.vertices[mesh.faces.corners(face)], &exact_positions);
            let distance = (0..3).map(|i| (own[i][0] - mesh.origin[i]).abs()).fold(0.0, f64::max);
            let size = longest_side(own);
            ensure!(
                distance < FAR
                    || size == 0.0
                    || size >= FEWEST_STEPS * f64::from(f32::EPSILON) * distance,
                "face {} is {size} across and lies {distance:.0} from the mesh's centre, where 32-bit \
                 floats would flatten it: subdivide the distant parts on their own",
                face + 1
            );
        }

        let offset = |point: &[f64; 3]| [0, 1, 2].map(|i| (point[i] - mesh.origin[i]) as f32);
        let positions = exact_positions.iter().map(offset).collect();
        let model = Model { mesh, positions, colours, polypaint, texture, attributes, dropped };
        Ok(Self { model, exact_positions })
    }

    /// The model to refine.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// What its positions are measured from.
    pub fn centre(&self) -> [f64; 3] {
        self.model.mesh.origin
    }

    /// Like [`write_vertex`](super::write_vertex), for vertex `index` of any level, which it puts
    /// back in its place. A coordinate that has not moved keeps all its digits.
    ///
    /// # Errors
    ///
    /// Those of `out`.
    pub fn write_vertex(
        &self,
        out: &mut dyn Write,
        index: usize,
        numbers: &[f32],
    ) -> io::Result<()> {
        let (position, colour) = numbers.split_at(numbers.len().min(3));
        out.write_all(b"v")?;
        for (axis, (&offset, centre)) in position.iter().zip(self.centre()).enumerate() {
            if self.model.positions.get(index).is_some_and(|control| control[axis] == offset) {
                write!(out, " {}", self.exact_positions[index][axis])?;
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

/// The least and the greatest coordinate along each axis.
fn box_around(vertices: &[u32], positions: &[[f64; 3]]) -> [[f64; 2]; 3] {
    [0, 1, 2].map(|axis| {
        let used = vertices.iter().map(|&vertex| positions[vertex as usize][axis]);
        used.fold([f64::MAX, f64::MIN], |[low, high], x| [low.min(x), high.max(x)])
    })
}

fn longest_side(bounds: [[f64; 2]; 3]) -> f64 {
    bounds.iter().map(|[low, high]| high - low).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use super::Centred;
    use crate::{Scheme, obj};

    #[test]
    fn a_small_face_far_from_the_others_is_refused() {
        let far = "v 0 5400000 0\nv 0.5 5400000 0\nv 0 5400000.5 0\nf 1 2 3\n";
        let read = |text: &str| Centred::new(obj::read_f64(text.as_bytes(), Scheme::Loop).unwrap());
        assert_eq!(read(far).unwrap().centre(), [0.0, 5_400_000.25, 0.0]);
        let error = read(&format!("{far}v 0 0 0\nv 1 0 0\nv 0 1 0\nf 4 5 6\n")).unwrap_err();
        assert!(error.to_string().contains("face 1 is 0.5 across and lies 5400000"), "{error}");
    }
}
