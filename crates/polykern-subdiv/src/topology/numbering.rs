//! How many elements a level has, and where a patch's points lie among them.

use super::{Level, Side};
use crate::{Mesh, Scheme};

/// The size of a level.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Counts {
    pub(crate) vertices: usize,
    pub(crate) edges: usize,
    pub(crate) faces: usize,
    pub(crate) corners: usize,
}

impl Counts {
    pub(super) fn of(mesh: &Mesh) -> Self {
        let (edges, faces, corners) = (mesh.edges.len(), mesh.faces.len(), mesh.sides.len());
        Self { vertices: mesh.vertex_count, edges, faces, corners }
    }

    pub(super) fn of_level(level: &Level) -> Self {
        let (faces, corners) = (level.faces.len(), level.sides.len());
        Self { vertices: level.vertex_count(), edges: level.edge_count(), faces, corners }
    }

    /// How many vertices of the next level come from faces.
    pub(crate) fn face_points(self, scheme: Scheme) -> usize {
        if scheme == Scheme::Loop { 0 } else { self.faces }
    }

    /// The next level, if 32 bits can index its vertices.
    pub(super) fn refined(self, scheme: Scheme) -> Option<Self> {
        let vertices =
            self.vertices.checked_add(self.face_points(scheme))?.checked_add(self.edges)?;
        u32::try_from(vertices).ok()?;
        let corners = self.corners.checked_mul(4)?;
        let edges = 2 * self.edges + self.corners;
        Some(Self { vertices, edges, faces: corners / scheme.sides(), corners })
    }

    /// About how many vertices there are `depth` levels on, however many that is.
    pub(super) fn estimate_vertices(self, scheme: Scheme, depth: usize) -> f64 {
        let row = (depth as f64).exp2() - 1.0;
        let inside = if scheme == Scheme::Loop { row * (row - 1.0) / 2.0 } else { row * row };
        self.vertices as f64 + self.faces as f64 * inside + self.edges as f64 * row
    }
}

/// A point of a patch's grid. Corner 0 is the origin, corner 1 lies along x and the last along y.
pub(super) type GridPoint = [usize; 2];

/// The part of a patch that a point lies in.
pub(super) enum Place {
    Corner(usize),
    /// A side, and the segments from its first corner.
    Side(usize, usize),
    /// Its index among the points inside.
    Inside(usize),
}

/// The order of the vertices `depth` levels below the patches: the patches' own vertices, then the
/// inside of each patch row by row, then the inside of each edge from its first vertex.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Numbering {
    pub(super) scheme: Scheme,
    pub(super) depth: usize,
    patches: Counts,
}

impl Numbering {
    pub(crate) fn new(scheme: Scheme, patches: Counts, depth: usize) -> Self {
        Self { scheme, depth, patches }
    }

    pub(crate) fn first_edge_point(self) -> usize {
        self.patches.vertices + self.patches.faces * self.points_below(self.segments())
    }

    /// The index of the point that lies `along` segments from an edge's first vertex, inside it.
    pub(super) fn edge_point(self, edge: usize, along: usize) -> usize {
        self.first_edge_point() + edge * (self.segments() - 1) + along - 1
    }

    pub(super) fn segments(self) -> usize {
        1 << self.depth
    }

    /// The points inside a patch in the rows below `y`, which is at least 1.
    fn points_below(self, y: usize) -> usize {
        let full_rows = (y - 1) * (self.segments() - 1);
        if self.scheme == Scheme::Loop { full_rows - y * (y - 1) / 2 } else { full_rows }
    }

    /// The index of the point that lies `along` segments up the side that leaves from `end`.
    pub(super) fn side_point(self, end: u32, along: usize) -> usize {
        let along = if end.is_multiple_of(2) { along } else { self.segments() - along };
        self.edge_point(end as usize / 2, along)
    }

    pub(super) fn inside_point(self, patch: usize, index: usize) -> usize {
        self.patches.vertices + patch * self.points_below(self.segments()) + index
    }

    pub(super) fn place(self, point: GridPoint) -> Place {
        match self.on_side(point) {
            Some((side, 0)) => Place::Corner(side),
            Some((side, along)) => Place::Side(side, along),
            None => Place::Inside(self.points_below(point[1]) + point[0] - 1),
        }
    }

    /// The index of a point of `patch`, which has these `sides`.
    pub(super) fn index(self, patch: usize, sides: &[Side], point: GridPoint) -> u32 {
        match self.place(point) {
            Place::Corner(corner) => sides[corner].vertex,
            Place::Side(side, along) => self.side_point(sides[side].end, along) as u32,
            Place::Inside(index) => self.inside_point(patch, index) as u32,
        }
    }

    /// The side that a point lies on, and how far along. A side has its first corner, not its last.
    fn on_side(self, [x, y]: GridPoint) -> Option<(usize, usize)> {
        let n = self.segments();
        match self.scheme.sides() {
            _ if y == 0 && x < n => Some((0, x)),
            3 if x + y == n && y < n => Some((1, y)),
            4 if x == n && y < n => Some((1, y)),
            4 if y == n && x > 0 => Some((2, n - x)),
            sides if x == 0 => Some((sides - 1, n - y)),
            _ => None,
        }
    }
}
