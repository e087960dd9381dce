//! How many elements a level has, and where a patch's points lie among them.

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

    /// The index of a point of `patch`, which has these `vertices` and leaves these edges' `ends`.
    pub(super) fn index(
        self,
        patch: usize,
        vertices: &[u32],
        ends: &[u32],
        point: GridPoint,
    ) -> u32 {
        let n = self.segments();
        let index = match self.on_side(point) {
            Some((side, 0)) => return vertices[side],
            Some((side, along)) => {
                let (edge, is_reversed) = (ends[side] as usize / 2, ends[side] % 2 == 1);
                self.edge_point(edge, if is_reversed { n - along } else { along })
            }
            None => {
                let [x, y] = point;
                self.patches.vertices + patch * self.points_below(n) + self.points_below(y) + x - 1
            }
        };
        index as u32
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
