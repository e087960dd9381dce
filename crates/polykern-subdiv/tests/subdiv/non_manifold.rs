//! Which rule moves a vertex that lies on two non-manifold edges.

use polykern_subdiv::{Channel, Mesh, Scheme, Topology};

use crate::harness::{Point, Surface, distance, subdividers};

/// Vertex 0 is the one under test, and its non-manifold edges lead to 1 and 2.
const POINTS: [Point; 11] = [
    [0.0, 0.0, 0.0],
    [2.0, 0.5, 0.0],
    [-2.0, 0.7, 0.4],
    [1.0, 1.0, 0.3],
    [1.0, 0.2, 1.0],
    [1.0, -1.0, -0.2],
    [1.0, -0.3, -1.0],
    [-1.0, 1.0, 0.3],
    [-1.0, 0.2, 1.0],
    [-1.0, -1.0, -0.2],
    [-1.0, -0.3, -1.0],
];
const AS_A_CORNER: Point = POINTS[0];
/// An eighth of the way to each of 1 and 2.
const AS_A_CREASE: Point = [0.0, 0.15, 0.05];

type Faces = Vec<[u32; 3]>;

fn tetrahedron(b: u32, c: u32, d: u32) -> Faces {
    vec![[0, c, b], [0, b, d], [0, d, c], [b, c, d]]
}

/// A fan from the edge to `from`, by way of `middle`, to the edge to `to`.
fn sheet(from: u32, middle: u32, to: u32) -> Faces {
    vec![[0, from, middle], [0, middle, to]]
}

fn three_sheets() -> Faces {
    [sheet(1, 3, 2), sheet(2, 4, 1), sheet(1, 5, 2)].concat()
}

#[track_caller]
fn check(parts: &[Faces], expected: Point) {
    for scheme in [Scheme::CatmullClark, Scheme::Loop] {
        let mut mesh = Mesh::new(scheme, POINTS.len());
        parts.concat().iter().for_each(|face| mesh.add_face(face).unwrap());
        let topology = Topology::new(&mesh, 1).unwrap();
        for subdivider in subdividers() {
            let surface = Surface::level(subdivider, &topology, &POINTS, 1, Channel::vertex);
            let point = surface.points[0];
            assert!(distance(point, expected) <= surface.tolerance(), "{scheme:?}: {point:?}");
        }
    }
}

#[test]
fn sheets_that_all_run_from_one_edge_to_the_other_make_a_crease() {
    check(&[three_sheets()], AS_A_CREASE);
    check(&[tetrahedron(1, 2, 3), tetrahedron(1, 2, 4)], AS_A_CREASE);
}

#[test]
fn fans_that_come_back_to_their_own_edge_make_a_corner() {
    let pairs = [(1, 3, 4), (1, 5, 6), (2, 7, 8), (2, 9, 10)];
    check(&pairs.map(|(b, c, d)| tetrahedron(b, c, d)), AS_A_CORNER);
}

#[test]
fn edges_with_different_counts_of_faces_make_a_corner() {
    check(&[three_sheets(), tetrahedron(1, 6, 7)], AS_A_CORNER);
}

#[test]
fn a_fan_that_touches_neither_edge_makes_a_corner() {
    check(&[three_sheets(), tetrahedron(6, 7, 8)], AS_A_CORNER);
}
