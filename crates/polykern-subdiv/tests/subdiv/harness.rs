//! Refines meshes, and compares the results.

use std::sync::LazyLock;

use polykern::Device;
use polykern_subdiv::obj::{self, Model};
use polykern_subdiv::{Channel, Field, Scheme, Subdivider, Topology};

/// The most that a point may be off, as a share of the bounding box's diagonal.
pub(crate) const TOLERANCE: f32 = 1e-5;

pub(crate) type Point = [f32; 3];

/// `Channel::vertex` or one of its kin.
pub(crate) type Kind = fn(Field, Field) -> Channel;

/// One for each device, and at least one.
pub(crate) fn subdividers() -> &'static [Subdivider] {
    static ALL: LazyLock<Vec<Subdivider>> = LazyLock::new(|| {
        Device::all().unwrap().iter().map(|device| Subdivider::new(device).unwrap()).collect()
    });
    &ALL
}

#[track_caller]
pub(crate) fn read(text: &str, scheme: Scheme) -> Model {
    obj::read(text.as_bytes(), scheme).unwrap()
}

pub(crate) fn scheme_named(name: &str) -> Scheme {
    match name {
        "bilinear" => Scheme::Bilinear,
        "catmark" => Scheme::CatmullClark,
        "loop" => Scheme::Loop,
        _ => panic!("no scheme is called {name}"),
    }
}

#[track_caller]
pub(crate) fn assert_refused<T>(result: polykern::Result<T>, expected: &str) {
    let Err(error) = result else { panic!("accepted, but should say: {expected}") };
    assert!(error.to_string().contains(expected), "should say: {expected}\nbut says: {error}");
}

/// A level of a mesh.
#[derive(Clone, Debug, Default)]
pub(crate) struct Surface {
    pub(crate) points: Vec<Point>,
    pub(crate) faces: Vec<Vec<u32>>,
}

impl Surface {
    /// Reads a result, without the reader that is under test.
    pub(crate) fn parse(text: &str) -> Self {
        let mut surface = Self::default();
        for mut words in text.lines().map(str::split_whitespace) {
            let count = surface.points.len() as i32;
            let index = |n: i32| (if n < 0 { count + n } else { n - 1 }) as u32;
            match words.next() {
                Some("v") => {
                    surface.points.push([(); 3].map(|()| words.next().unwrap().parse().unwrap()))
                }
                Some("f") => {
                    let vertex =
                        |word: &str| index(word.split('/').next().unwrap().parse().unwrap());
                    surface.faces.push(words.map(vertex).collect());
                }
                _ => {}
            }
        }
        surface
    }

    /// The last of `levels` levels.
    pub(crate) fn refine(
        subdivider: &Subdivider,
        model: &Model,
        levels: usize,
        kind: Kind,
    ) -> Self {
        let topology = Topology::new(&model.mesh, levels).unwrap();
        Self::level(subdivider, &topology, &model.positions, levels, kind)
    }

    pub(crate) fn level(
        subdivider: &Subdivider,
        topology: &Topology,
        control: &[Point],
        level: usize,
        kind: Kind,
    ) -> Self {
        let queue = subdivider.device().queue();
        let control = queue.upload(control.as_flattened()).unwrap();
        let refined = queue.filled(3 * topology.vertex_count(level).unwrap(), f32::NAN).unwrap();
        let [from, to] = [&control, &refined].map(|buffer| Field::packed(buffer, 3).unwrap());
        let refiner = subdivider.refiner(topology).unwrap();
        refiner.evaluator(&[kind(from, to).level(level)]).unwrap().run(&queue).unwrap();

        let faces: Vec<_> = topology.faces(level).unwrap().map(|face| face.to_vec()).collect();
        assert_eq!(faces.len(), topology.face_count(level).unwrap());
        Self { points: queue.download(&refined.cast().unwrap()).unwrap(), faces }
    }

    /// Refines a model, and reads that level back from an OBJ file with its tags.
    pub(crate) fn saved(
        subdivider: &Subdivider,
        model: &Model,
        scheme: Scheme,
        levels: usize,
    ) -> Model {
        let topology = Topology::new(&model.mesh, levels).unwrap();
        let level = Self::level(subdivider, &topology, &model.positions, levels, Channel::vertex);
        let mut file = Vec::new();
        level.points.iter().for_each(|point| obj::write_vertex(&mut file, point).unwrap());
        level.faces.iter().for_each(|face| obj::write_face(&mut file, face).unwrap());
        obj::write_tags(&mut file, &topology).unwrap();
        obj::read(&file[..], scheme).unwrap()
    }

    /// How far a point may be off.
    pub(crate) fn tolerance(&self) -> f32 {
        TOLERANCE * diagonal(&self.points)
    }

    /// Checks for the same faces in the same order, and the same vertices in any.
    #[track_caller]
    pub(crate) fn assert_matches(&self, expected: &Self, label: &str) {
        let counts = |surface: &Self| (surface.points.len(), surface.faces.len());
        assert_eq!(counts(self), counts(expected), "{label}: vertices and faces");
        let tolerance = expected.tolerance();

        let mut partners = vec![None; self.points.len()];
        let mut is_taken = vec![false; self.points.len()];
        for (index, (own, theirs)) in self.faces.iter().zip(&expected.faces).enumerate() {
            assert_eq!(own.len(), theirs.len(), "{label}: the sides of face {index}");
            for (&own, &theirs) in own.iter().zip(theirs) {
                let (own, theirs) = (own as usize, theirs as usize);
                let is_paired = partners[own].map_or(!is_taken[theirs], |known| known == theirs);
                assert!(is_paired, "{label}: face {index} has other neighbours");
                (partners[own], is_taken[theirs]) = (Some(theirs), true);
                let (point, wanted) = (self.points[own], expected.points[theirs]);
                assert!(
                    distance(point, wanted) <= tolerance,
                    "{label}: face {index} has {point:?} for {wanted:?}"
                );
            }
        }

        // The rest lie in holes or in no face, and can be paired only by where they are.
        let mut rest: Vec<_> =
            expected.points.iter().zip(is_taken).filter(|(_, taken)| !taken).collect();
        rest.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
        for (&point, _) in self.points.iter().zip(partners).filter(|(_, partner)| partner.is_none())
        {
            let first = rest.partition_point(|(other, _)| other[0] < point[0] - tolerance);
            let nearest = (rest[first..].iter_mut())
                .take_while(|(other, _)| other[0] <= point[0] + tolerance)
                .filter(|(other, taken)| !taken && distance(point, **other) <= tolerance)
                .min_by(|a, b| distance(point, *a.0).total_cmp(&distance(point, *b.0)));
            nearest.unwrap_or_else(|| panic!("{label}: no vertex belongs at {point:?}")).1 = true;
        }
    }
}

pub(crate) fn distance(a: Point, b: Point) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1]).hypot(a[2] - b[2])
}

pub(crate) fn length(vector: Point) -> f32 {
    distance(vector, [0.0; 3])
}

pub(crate) fn unit(vector: Point) -> Point {
    vector.map(|x| x / length(vector))
}

pub(crate) fn cross(a: Point, b: Point) -> Point {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

/// That of the box around some points.
pub(crate) fn diagonal(points: &[Point]) -> f32 {
    let extreme = |pick: fn(f32, f32) -> f32| {
        [0, 1, 2].map(|axis| points.iter().map(|point| point[axis]).reduce(pick).unwrap())
    };
    distance(extreme(f32::min), extreme(f32::max))
}

/// The text of one of the test meshes.
macro_rules! mesh {
    ($name:literal) => {
        include_str!(concat!("meshes/", $name, ".obj"))
    };
}

/// One of OpenSubdiv's results.
macro_rules! expected {
    ($($name:expr),+) => {
        $crate::harness::Surface::parse(include_str!(concat!("expected/", $($name),+, ".obj")))
    };
}

pub(crate) use {expected, mesh};
