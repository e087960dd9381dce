//! The faces of a level, and how a face splits.

use std::iter::from_fn;
use std::ops::{Deref, Range};

use smallvec::SmallVec;

use super::Side;
use super::numbering::{GridPoint, Numbering};
use crate::{Location, Scheme};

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

impl Default for FaceList {
    fn default() -> Self {
        Self::new()
    }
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

    /// For each face, its faces in Ptex's numbering.
    pub(crate) fn ptex_faces(&self, scheme: Scheme) -> impl Iterator<Item = Range<usize>> + '_ {
        (0..self.len()).scan(0, move |next, face| {
            let (first, sides) = (*next, self.corners(face).len());
            *next += if sides == scheme.sides() { 1 } else { sides };
            Some(first..*next)
        })
    }

    /// Where each corner of a level's faces lies, if these are the control faces. It skips the holes.
    pub(super) fn locations(
        &self,
        scheme: Scheme,
        level: usize,
    ) -> impl Iterator<Item = Location> + '_ {
        let shown = self.ptex_faces(scheme).zip(&self.holes).filter(|(_, is_hole)| !**is_hole);
        shown.flat_map(move |(parts, _)| {
            // A polygon's parts are the faces of level 1, and each starts at one of its corners.
            let (depth, corners) = match (parts.len(), level) {
                (1, _) => (level, usize::MAX),
                (_, 0) => (0, 1),
                _ => (level - 1, usize::MAX),
            };
            parts.flat_map(move |part| corner_locations(scheme, part, depth).take(corners))
        })
    }

    /// How many faces come from a face, `depth` levels on.
    pub(super) fn descendant_count(&self, scheme: Scheme, face: usize, depth: usize) -> usize {
        depth.checked_sub(1).map_or(1, |rest| self.children(scheme, face).len() << (2 * rest))
    }

    pub(crate) fn push(&mut self, vertices: &[u32], is_hole: bool) {
        self.vertices.extend_from_slice(vertices);
        self.starts.push(self.vertices.len() as u32);
        self.holes.push(is_hole);
    }

    /// Either the holes or the other faces, some levels down. `sides` is read only below these faces.
    pub(super) fn descendants<'a>(
        &'a self,
        sides: &'a [Side],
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
                let index = |&point| numbering.index(face, &sides[self.corners(face)], point);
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

/// The corners of a face in a grid.
type Cell = SmallVec<[GridPoint; 4]>;

/// The corners of each face in a patch's grid.
pub(super) fn grid_cells(numbering: Numbering) -> Vec<Cell> {
    let Numbering { scheme, depth, .. } = numbering;
    (0..depth).fold(vec![whole_cell(scheme, depth)], |cells, _| {
        cells.into_iter().flat_map(|cell| split_cell(scheme, cell)).collect()
    })
}

/// A face, in the grid that lies `depth` levels below it.
fn whole_cell(scheme: Scheme, depth: usize) -> Cell {
    let n = 1 << depth;
    match scheme.sides() {
        3 => SmallVec::from_slice(&[[0, 0], [n, 0], [0, n]]),
        _ => SmallVec::from_buf([[0, 0], [n, 0], [n, n], [0, n]]),
    }
}

fn split_cell(scheme: Scheme, cell: Cell) -> impl Iterator<Item = Cell> {
    let between = |a: GridPoint, b: GridPoint| [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];
    children(scheme, cell.len()).map(move |child| {
        let place = |origin| match origin {
            Origin::Corner(j) => cell[j],
            Origin::Side(j) => between(cell[j], cell[(j + 1) % cell.len()]),
            Origin::Face => between(cell[0], cell[2]),
        };
        child.into_iter().map(place).collect()
    })
}

/// The corners of the faces that lie `depth` levels below a Ptex face.
fn corner_locations(scheme: Scheme, face: usize, depth: usize) -> impl Iterator<Item = Location> {
    let mut waiting = vec![(whole_cell(scheme, depth), depth)];
    let next_cell = move || loop {
        let (cell, left) = waiting.pop()?;
        if left == 0 {
            return Some(cell);
        }
        let first = waiting.len();
        waiting.extend(split_cell(scheme, cell).map(|child| (child, left - 1)));
        waiting[first..].reverse();
    };
    let share = move |steps: usize| steps as f32 / (1u64 << depth) as f32;
    from_fn(next_cell).flatten().map(move |[x, y]| Location {
        face: face as u32,
        u: share(x),
        v: share(y),
    })
}
