//! The faces of a level, and how a face splits.

use std::ops::{Deref, Range};

use smallvec::SmallVec;

use super::numbering::{GridPoint, Numbering};
use crate::Scheme;

/// The vertices of a face, in order. It dereferences to a slice.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Face(SmallVec<[u32; 4]>);

impl Deref for Face {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        &self.0
    }
}

/// Faces, as runs of corners.
#[derive(Clone, Debug)]
pub(crate) struct FaceList {
    /// Each face's first corner, and then the count of corners.
    pub(crate) starts: Vec<u32>,
    /// The vertex at each corner.
    pub(crate) vertices: Vec<u32>,
    pub(crate) holes: Vec<bool>,
}

impl FaceList {
    pub(crate) fn new() -> Self {
        Self { starts: vec![0], vertices: Vec::new(), holes: Vec::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.holes.len()
    }

    pub(crate) fn corners(&self, face: usize) -> Range<usize> {
        self.starts[face] as usize..self.starts[face + 1] as usize
    }

    /// The faces of the next level that come from a face.
    pub(super) fn children(&self, scheme: Scheme, face: usize) -> Range<usize> {
        if scheme == Scheme::Loop { 4 * face..4 * face + 4 } else { self.corners(face) }
    }

    pub(crate) fn push(&mut self, vertices: &[u32], is_hole: bool) {
        self.vertices.extend_from_slice(vertices);
        self.starts.push(self.vertices.len() as u32);
        self.holes.push(is_hole);
    }

    /// Either the holes or the other faces, some levels down. `sides` is read only below these faces.
    pub(super) fn descendants<'a>(
        &'a self,
        sides: &'a [u32],
        numbering: Numbering,
        of_holes: bool,
    ) -> impl Iterator<Item = Face> + 'a {
        let cells = grid_cells(numbering);
        let cell_count = cells.len();
        let chosen = (0..self.len()).filter(move |&face| self.holes[face] == of_holes);
        chosen.flat_map(move |face| (0..cell_count).map(move |cell| (face, cell))).map(
            move |(face, cell)| {
                let vertices = &self.vertices[self.corners(face)];
                if numbering.depth == 0 {
                    return Face(vertices.into());
                }
                let ends = &sides[self.corners(face)];
                let index = |&point| numbering.index(face, vertices, ends, point);
                Face(cells[cell].iter().map(index).collect())
            },
        )
    }
}

/// A corner of a child face, by the part of the parent that it comes from.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    Corner(usize),
    /// The side from this corner to the next.
    Side(usize),
    Face,
}

/// The corners of each child of a face with this many sides.
pub(super) fn children(
    scheme: Scheme,
    sides: usize,
) -> impl Iterator<Item = SmallVec<[Origin; 4]>> {
    use Origin::{Corner, Face, Side};
    let at_corners = (0..sides).map(move |j| {
        let before = (j + sides - 1) % sides;
        let mut child = match scheme {
            Scheme::Loop => SmallVec::from_slice(&[Corner(j), Side(j), Side(before)]),
            _ => SmallVec::from_buf([Corner(j), Side(j), Face, Side(before)]),
        };
        // A child with its parent's shape keeps its parent's orientation.
        if sides == child.len() {
            child.rotate_right(j);
        }
        child
    });
    let middle =
        (scheme == Scheme::Loop).then(|| SmallVec::from_slice(&[Side(1), Side(2), Side(0)]));
    at_corners.chain(middle)
}

/// The corners of each face in a patch's grid.
fn grid_cells(numbering: Numbering) -> Vec<SmallVec<[GridPoint; 4]>> {
    let (n, sides) = (numbering.segments(), numbering.scheme.sides());
    let whole: &[GridPoint] =
        if sides == 3 { &[[0, 0], [n, 0], [0, n]] } else { &[[0, 0], [n, 0], [n, n], [0, n]] };
    let between = |a: GridPoint, b: GridPoint| [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
    let split = |cell: SmallVec<[GridPoint; 4]>| {
        children(numbering.scheme, sides).map(move |child| {
            let place = |origin| match origin {
                Origin::Corner(j) => cell[j],
                Origin::Side(j) => between(cell[j], cell[(j + 1) % sides]),
                Origin::Face => between(cell[0], cell[2]),
            };
            child.into_iter().map(place).collect()
        })
    };
    (0..numbering.depth)
        .fold(vec![whole.into()], |cells, _| cells.into_iter().flat_map(split).collect())
}
