//! Small meshes, against results that OpenSubdiv gave for them.

use polykern_subdiv::{Channel, Scheme, Topology};

use crate::harness::{Kind, Surface, distance, expected, mesh, read, scheme_named, subdividers};

macro_rules! cases {
    ($($test:ident: $mesh:tt, $scheme:literal, $level:literal, $kind:ident $(, $suffix:literal)?;)+) => {$(
        #[test]
        fn $test() {
            let expected = expected!($mesh, ".", $scheme, ".", $level $(, $suffix)?);
            check(mesh!($mesh), $scheme, $level, Channel::$kind, &expected);
        }
    )+};
}

cases! {
    chaikin_creases: "box", "catmark", 3, vertex;
    polygons_at_one_level: "house", "catmark", 1, vertex;
    polygons_creases_and_holes: "house", "catmark", 3, vertex;
    non_manifold_faces: "fins", "catmark", 2, vertex;
    no_boundary_interpolation: "sheet", "catmark", 2, vertex;
    bilinear: "house", "bilinear", 2, vertex;
    varying_polygons: "house", "catmark", 2, varying, ".varying";
    loop_at_one_level: "tent", "loop", 1, vertex;
    loop_with_creases: "tent", "loop", 3, vertex;
    varying_triangles: "tent", "loop", 2, varying, ".varying";
    several_edits_at_one_level_each_get_their_own_value: "edited", "catmark", 2, vertex;
    later_levels_follow_edits: "edited", "catmark", 3, vertex;
    varying_data_is_not_edited: "edited", "catmark", 2, varying, ".varying";
    sharpness_edits: "sharpened", "catmark", 3, vertex;
}

/// Checks a level as the last, and as one on the way to later ones.
fn check(mesh: &str, scheme: &str, level: usize, kind: Kind, expected: &Surface) {
    let model = read(mesh, scheme_named(scheme));
    for levels in [level, level + 2, level + 6] {
        let topology = Topology::new(&model.mesh, levels).unwrap();
        for subdivider in subdividers() {
            let label = format!("{}, of {levels} levels", subdivider.device());
            Surface::level(subdivider, &topology, &model.positions, level, kind)
                .assert_matches(expected, &label);
        }
    }
}

#[test]
fn a_saved_level_refines_as_its_control_mesh_would_have() {
    let cases = [
        (mesh!("box"), Scheme::CatmullClark, 3, expected!("box.catmark.3")),
        (mesh!("house"), Scheme::CatmullClark, 3, expected!("house.catmark.3")),
        (mesh!("house"), Scheme::Bilinear, 2, expected!("house.bilinear.2")),
        (mesh!("fins"), Scheme::CatmullClark, 2, expected!("fins.catmark.2")),
        (mesh!("sheet"), Scheme::CatmullClark, 2, expected!("sheet.catmark.2")),
        (mesh!("edited"), Scheme::CatmullClark, 3, expected!("edited.catmark.3")),
        (mesh!("sharpened"), Scheme::CatmullClark, 3, expected!("sharpened.catmark.3")),
        (mesh!("tent"), Scheme::Loop, 3, expected!("tent.loop.3")),
    ];
    for (mesh, scheme, levels, expected) in cases {
        for (first, subdivider) in
            (0..levels).flat_map(|n| subdividers().iter().map(move |s| (n, s)))
        {
            let saved = Surface::saved(subdivider, &read(mesh, scheme), scheme, first);
            Surface::refine(subdivider, &saved, levels - first, Channel::vertex)
                .assert_matches(&expected, &format!("{mesh}saved at level {first}"));
        }
    }
}

#[test]
fn deep_levels() {
    let cases = [
        (mesh!("box"), Scheme::CatmullClark, 6, expected!("box.catmark.6.sample")),
        (mesh!("box"), Scheme::CatmullClark, 7, expected!("box.catmark.7.sample")),
        (mesh!("tent"), Scheme::Loop, 7, expected!("tent.loop.7.sample")),
    ];
    for (mesh, scheme, levels, sample) in cases {
        for subdivider in subdividers() {
            let surface = Surface::refine(subdivider, &read(mesh, scheme), levels, Channel::vertex);
            let corners: Vec<_> = surface.faces.iter().step_by(997).flatten().collect();
            assert_eq!(corners.len(), sample.points.len());
            let label = format!("{}, {scheme:?} level {levels}", subdivider.device());
            for (&corner, &wanted) in corners.into_iter().zip(&sample.points) {
                let point = surface.points[corner as usize];
                assert!(distance(point, wanted) <= sample.tolerance(), "{label}: {point:?}");
            }
        }
    }
}

#[test]
fn level_zero_is_the_control_mesh() {
    let model = read(mesh!("fins"), Scheme::CatmullClark);
    let expected = Surface::parse(mesh!("fins"));
    for subdivider in subdividers() {
        let surface = Surface::refine(subdivider, &model, 0, Channel::vertex);
        assert_eq!((&surface.points, &surface.faces), (&expected.points, &expected.faces));
    }
}

#[test]
fn the_first_level_is_in_opensubdivs_order() {
    let cases = [
        (mesh!("house"), Scheme::CatmullClark, expected!("house.catmark.1")),
        (mesh!("tent"), Scheme::Loop, expected!("tent.loop.1")),
    ];
    for (mesh, scheme, expected) in cases {
        let topology = Topology::new(&read(mesh, scheme).mesh, 4).unwrap();
        let faces: Vec<_> = topology.faces(1).unwrap().map(|face| face.to_vec()).collect();
        assert_eq!(faces, expected.faces);
    }
}
