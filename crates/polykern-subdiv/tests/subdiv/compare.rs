//! Holds everything that the library makes of a mesh against what `reference.cpp` printed for it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use polykern::Buffer;
use polykern_subdiv::Quantity::{Du, Duu, Duv, Dv, Dvv, Normal, Value};
use polykern_subdiv::obj::Model;
use polykern_subdiv::{
    Channel, FaceVarying, Field, Location, Mesh, Primitive, Scheme, Subdivider, Topology,
};

use crate::harness::{Point, TOLERANCE, cross, diagonal, distance, length, read, unit};
use crate::opensubdiv::Arrays;

const NORMAL_TOLERANCE: f32 = 1e-3;

/// A mesh with its texture coordinates as face-varying data 0.
pub(crate) struct Textured {
    pub(crate) mesh: Mesh,
    pub(crate) positions: Vec<Point>,
    /// Each has a third component of 0.
    pub(crate) uvs: Vec<Point>,
}

impl Textured {
    /// A mesh that has no texture gets the one value 0 everywhere, as it does from the reference.
    pub(crate) fn read(text: &str, scheme: Scheme) -> Self {
        let Model { mut mesh, positions, texture, .. } = read(text, scheme);
        let (uvs, corners) = match texture {
            Some(own) => (
                own.coordinates.chunks(own.length).map(|uv| [uv[0], uv[1], 0.0]).collect(),
                own.corners,
            ),
            None => {
                let faces = text.lines().filter(|line| line.starts_with("f "));
                let corners = faces.map(|line| line.split_whitespace().count() - 1).sum();
                (vec![[0.0; 3]], FaceVarying::new(1, vec![0; corners]).unwrap())
            }
        };
        mesh.add_face_varying(corners).unwrap();
        Self { mesh, positions, uvs }
    }

    /// The positions, and the two components of the UVs.
    pub(crate) fn upload(&self, subdivider: &Subdivider) -> [Field; 2] {
        let upload =
            |points: &[Point]| subdivider.device().queue().upload(points.as_flattened()).unwrap();
        [(&self.positions, 3), (&self.uvs, 2)]
            .map(|(points, length)| Field::new(&upload(points), 0, length, 3).unwrap())
    }
}

/// A buffer for `N` quantities of each point, which starts as NaN.
pub(crate) struct Target<const N: usize> {
    buffer: Buffer<f32>,
    length: usize,
}

impl<const N: usize> Target<N> {
    pub(crate) fn new(subdivider: &Subdivider, count: usize, length: usize) -> Self {
        Self {
            buffer: subdivider.device().queue().filled(count * N * length, f32::NAN).unwrap(),
            length,
        }
    }

    pub(crate) fn field(&self) -> Field {
        Field::packed(&self.buffer, N * self.length).unwrap()
    }

    pub(crate) fn points(&self) -> Vec<[Point; N]> {
        let floats = self.buffer.device().queue().download(&self.buffer).unwrap();
        let padded = |own: &[f32]| [0, 1, 2].map(|c| own.get(c).copied().unwrap_or(0.0));
        let point =
            |all: &[f32]| std::array::from_fn(|i| padded(&all[i * self.length..][..self.length]));
        floats.chunks(N * self.length).map(point).collect()
    }
}

#[track_caller]
fn assert_near(actual: Point, expected: Point, tolerance: f32, what: impl Fn() -> String) {
    assert!(distance(actual, expected) <= tolerance, "{} is {actual:?}, not {expected:?}", what());
}

/// The normal, unless the tangents are so short or so nearly in line that rounding decides it.
fn clear_normal(du: Point, dv: Point, least_length: f32) -> Option<Point> {
    let is_clear =
        length(du).min(length(dv)) > least_length && length(cross(unit(du), unit(dv))) > 0.02;
    is_clear.then(|| unit(cross(du, dv)))
}

/// Pairs our indices with theirs, corner by corner. Corners that share one of theirs share ours.
fn partners(ours: &[u32], theirs: &[u32], label: &str) -> Vec<(usize, usize)> {
    assert_eq!(ours.len(), theirs.len(), "{label}: corners");
    let mut partners = BTreeMap::new();
    for (corner, (&own, &other)) in ours.iter().zip(theirs).enumerate() {
        assert_eq!(*partners.entry(other).or_insert(own), own, "{label}: corner {corner}");
    }
    partners.into_iter().map(|(other, own)| (own as usize, other as usize)).collect()
}

/// How many normals were compared, and how many there were.
#[derive(Default)]
pub(crate) struct Normals {
    compared: AtomicUsize,
    all: AtomicUsize,
}

impl Normals {
    fn check(&self, actual: Point, expected: Option<Point>, what: impl Fn() -> String) {
        self.all.fetch_add(1, Relaxed);
        if let Some(expected) = expected {
            self.compared.fetch_add(1, Relaxed);
            assert_near(actual, expected, NORMAL_TOLERANCE, what);
        }
    }

    #[track_caller]
    pub(crate) fn assert_most_were_compared(self) {
        let (compared, all) = (self.compared.into_inner(), self.all.into_inner());
        eprintln!("{compared} of {all} normals were compared");
        assert!(10 * compared > 9 * all);
    }
}

/// Compares the last of `levels` levels with the output of `refine`.
pub(crate) fn compare_level(
    subdivider: &Subdivider,
    model: &Textured,
    levels: usize,
    expected: &Arrays,
    normals: &Normals,
    label: &str,
) {
    let [corners, uv_corners, parents, is_manifold] = expected.get::<u32, 4>(0);
    let [positions, varying, limits, dus, dvs, uvs, limit_uvs] = expected.get::<Point, 7>(4);
    let (queue, topology) =
        (subdivider.device().queue(), Topology::new(&model.mesh, levels).unwrap());
    let uv_topology = topology.face_varying(0).unwrap();
    let [count, uv_count] = [&topology, uv_topology].map(|own| own.vertex_count(levels).unwrap());
    assert_eq!(count, positions.len(), "{label}: vertices");

    let [control, control_uvs] = model.upload(subdivider);
    let [own_positions, own_varying] = [(); 2].map(|()| Target::<1>::new(subdivider, count, 3));
    let [own_uvs, own_limit_uvs] = [(); 2].map(|()| Target::<1>::new(subdivider, uv_count, 2));
    let frames = Target::<4>::new(subdivider, count, 3);
    let channels = [
        Channel::vertex(control.clone(), own_positions.field()),
        Channel::varying(control.clone(), own_varying.field()),
        Channel::vertex(control, frames.field()).limit(&[Value, Normal, Du, Dv]),
        Channel::face_varying(0, control_uvs.clone(), own_uvs.field()),
        Channel::face_varying(0, control_uvs, own_limit_uvs.field()).limit(&[Value]),
    ];
    subdivider.refiner(&topology).unwrap().evaluator(&channels).unwrap().run(&queue).unwrap();

    let is_loop = corners.len() == 3 * parents.len() && !parents.is_empty();
    let primitive =
        if is_loop || parents.is_empty() { Primitive::Triangles } else { Primitive::Quads };
    let indices = |topology| {
        queue.download(&subdivider.index_buffer(topology, levels, primitive).unwrap()).unwrap()
    };
    let own_parents = subdivider.parent_buffer(&topology, levels, primitive).unwrap();
    assert_eq!(queue.download(&own_parents).unwrap(), parents, "{label}: parents");

    let size = diagonal(positions);
    let (own_positions, own_varying, frames) =
        (own_positions.points(), own_varying.points(), frames.points());
    for (ours, theirs) in partners(&indices(&topology), corners, label) {
        let what = |name: &'static str| move || format!("{label}: the {name} of vertex {ours}");
        let [limit, normal, du, dv] = frames[ours];
        assert_near(own_positions[ours][0], positions[theirs], TOLERANCE * size, what("position"));
        assert_near(own_varying[ours][0], varying[theirs], TOLERANCE * size, what("varying value"));
        assert_near(limit, limits[theirs], TOLERANCE * size, what("limit"));
        // At a non-manifold vertex, OpenSubdiv takes whichever edges it lists first.
        let least = 1e-4 * size / (1 << levels) as f32;
        let wanted =
            clear_normal(dus[theirs], dvs[theirs], least).filter(|_| is_manifold[theirs] == 1);
        normals.check(normal, wanted, what("normal"));
        if let Some(wanted) = wanted {
            assert_near(unit(cross(du, dv)), wanted, NORMAL_TOLERANCE, what("tangents' normal"));
        }
    }

    let (own_uvs, own_limit_uvs, tolerance) =
        (own_uvs.points(), own_limit_uvs.points(), TOLERANCE * diagonal(&model.uvs));
    for (ours, theirs) in partners(&indices(uv_topology), uv_corners, &format!("{label}, UVs")) {
        assert_near(own_uvs[ours][0], uvs[theirs], tolerance, || format!("{label}: UV {ours}"));
        assert_near(own_limit_uvs[ours][0], limit_uvs[theirs], tolerance, || {
            format!("{label}: the limit of UV {ours}")
        });
    }
}

/// Places in each Ptex face: anywhere, close to each corner, and on the edge.
pub(crate) fn locations(mesh: &Mesh, scheme: Scheme) -> Vec<Location> {
    let (rng, is_loop) = (&mut fastrand::Rng::with_seed(1), scheme == Scheme::Loop);
    let mut locations = Vec::new();
    for face in (0..mesh.ptex_face_count() as u32).flat_map(|face| std::iter::repeat_n(face, 40)) {
        let near = |rng: &mut fastrand::Rng, scale: f32| scale * rng.u16(..1024) as f32 / 1024.0;
        let scale = if rng.u8(..8) == 0 { 0.0 } else { 0.5f32.powi(rng.i32(0..9)) };
        let height = [scale, scale, 1.0, 0.0][rng.usize(..4)];
        let (mut u, mut v) = (near(rng, scale), near(rng, height));
        if is_loop && u + v > 1.0 {
            (u, v) = (1.0 - u, 1.0 - v);
        }
        for _ in 0..rng.u8(..12) {
            (u, v) = if is_loop { (1.0 - u - v, u) } else { (1.0 - v, u) };
        }
        locations.push(Location { face, u, v });
    }
    locations
}

/// Compares the surface with the output of `evaluate`.
pub(crate) fn compare_locations(
    subdivider: &Subdivider,
    model: &Textured,
    (isolation, locations): (usize, &[Location]),
    expected: &Arrays,
    normals: &Normals,
    label: &str,
) {
    let queue = subdivider.device().queue();
    let [control, control_uvs] = model.upload(subdivider);
    let [jets, uv_jets] =
        [3, 2].map(|length| Target::<6>::new(subdivider, locations.len(), length));
    let own_normals = Target::<1>::new(subdivider, locations.len(), 3);
    let quantities = [Value, Du, Dv, Duu, Duv, Dvv];
    let channels = [
        Channel::vertex(control.clone(), jets.field()).limit(&quantities),
        Channel::vertex(control, own_normals.field()).limit(&[Normal]),
        Channel::face_varying(0, control_uvs, uv_jets.field()).limit(&quantities),
    ];
    let surface = subdivider.surface(&model.mesh, isolation).unwrap();
    surface.evaluator(&queue.upload(locations).unwrap(), &channels).unwrap().run(&queue).unwrap();

    let [wanted_jets, wanted_uv_jets] = expected.get::<[Point; 6], 2>(0);
    let sets = [
        ("position", jets, wanted_jets, &model.positions),
        ("UV", uv_jets, wanted_uv_jets, &model.uvs),
    ];
    for (name, ours, theirs, control) in sets {
        let size = diagonal(control);
        assert_eq!(theirs.len(), locations.len());
        for ((ours, theirs), location) in ours.points().iter().zip(theirs).zip(locations) {
            if theirs[0][0].is_nan() {
                assert!(
                    ours.iter().all(|point| point[0].is_nan()),
                    "{label}: {location:?} is in a hole"
                );
                continue;
            }
            for (i, quantity) in quantities.iter().enumerate() {
                // Each level of isolation doubles what rounding does to a second derivative.
                let scale = if i < 3 { size } else { size * (1 << isolation) as f32 };
                let tolerance = TOLERANCE * scale.max(length(theirs[i]));
                assert_near(ours[i], theirs[i], tolerance, || {
                    format!("{label}: {quantity:?} of the {name} at {location:?}")
                });
            }
        }
    }
    let least = 1e-3 * diagonal(&model.positions);
    for ((normal, jet), location) in own_normals.points().iter().zip(wanted_jets).zip(locations) {
        if !jet[0][0].is_nan() {
            normals.check(normal[0], clear_normal(jet[1], jet[2], least), || {
                format!("{label}: the normal at {location:?}")
            });
        }
    }
}
