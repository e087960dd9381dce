//! Models that lie too far from the origin for `f32`, as those in map coordinates do.

use std::io::{self, Write};

use polykern::Result;

use super::Model;
use super::write::write_line;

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

        let bounds = [0, 1, 2].map(|axis| {
            let used = mesh.faces.vertices.iter().map(|&v| exact_positions[v as usize][axis]);
            used.fold([f64::MAX, f64::MIN], |[low, high], x| [low.min(x), high.max(x)])
        });
        let size = bounds.iter().map(|[low, high]| high - low).fold(0.0, f64::max);
        ensure!(
            size == 0.0 || size >= f32::MIN_POSITIVE.into(),
            "the mesh is {size:e} across, which is too small for 32-bit floats"
        );
        mesh.origin = bounds.map(|[low, high]| {
            let centre = low.midpoint(high);
            if centre.abs() > high - low { centre } else { 0.0 }
        });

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
