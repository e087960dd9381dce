//! Face-varying data, limits and locations, against what OpenSubdiv gave for two small meshes.

use polykern_subdiv::{Channel, FaceVarying, LinearInterpolation, Location, Scheme, Topology};

use crate::compare::{Normals, Target, Textured, compare_level, compare_locations};
use crate::harness::{assert_refused, mesh, read, scheme_named, subdividers};
use crate::opensubdiv::Arrays;

/// A mesh in a mode, its level, and the stored result.
macro_rules! stored {
    ($mesh:tt, $scheme:literal, $level:literal, $mode:literal, $kind:literal) => {{
        let tag = concat!("t facevaryinginterpolateboundary 1/0/0 ", $mode);
        let bytes = include_bytes!(concat!(
            "expected/",
            $mesh,
            ".",
            $scheme,
            ".",
            $level,
            ".mode",
            $mode,
            ".",
            $kind
        ));
        let model = Textured::read(&[mesh!($mesh), tag].concat(), scheme_named($scheme));
        (concat!($mesh, " in mode ", $mode), model, $level, Arrays::read(&bytes[..]).unwrap())
    }};
}

#[test]
fn uvs_in_every_mode_and_limits_are_opensubdivs() {
    let cases = [
        stored!("quilt", "catmark", 2, 0, "refined"),
        stored!("quilt", "catmark", 2, 1, "refined"),
        stored!("quilt", "catmark", 2, 2, "refined"),
        stored!("quilt", "catmark", 2, 3, "refined"),
        stored!("quilt", "catmark", 2, 4, "refined"),
        stored!("quilt", "catmark", 2, 5, "refined"),
        stored!("quilt", "bilinear", 1, 2, "refined"),
        stored!("canopy", "loop", 1, 0, "refined"),
        stored!("canopy", "loop", 3, 2, "refined"),
    ];
    let normals = Normals::default();
    for ((name, model, levels, expected), subdivider) in
        cases.iter().flat_map(|case| subdividers().iter().map(move |s| (case, s)))
    {
        compare_level(
            subdivider,
            model,
            *levels,
            expected,
            &normals,
            &format!("{name} on {}", subdivider.device()),
        );
    }
    normals.assert_most_were_compared();
}

#[test]
fn locations_are_opensubdivs() {
    let cases = [
        (
            stored!("quilt", "catmark", 3, 2, "evaluated"),
            &include_bytes!("expected/quilt.locations")[..],
        ),
        (
            stored!("canopy", "loop", 3, 2, "evaluated"),
            &include_bytes!("expected/canopy.locations")[..],
        ),
    ];
    let normals = Normals::default();
    for ((name, model, isolation, expected), bytes) in &cases {
        let locations: Vec<Location> =
            bytes.chunks(size_of::<Location>()).map(bytemuck::pod_read_unaligned).collect();
        for subdivider in subdividers() {
            let label = format!("{name} on {}", subdivider.device());
            compare_locations(
                subdivider,
                model,
                (*isolation, &locations),
                expected,
                &normals,
                &label,
            );
        }
    }
    normals.assert_most_were_compared();
}

#[test]
fn each_set_of_face_varying_data_has_its_own_mode_and_the_default_is_usds() -> polykern::Result<()>
{
    let mut model = Textured::read(mesh!("quilt"), Scheme::CatmullClark);
    let corners = read(mesh!("quilt"), Scheme::CatmullClark).texture.unwrap().corners;
    model.mesh.add_face_varying(corners.clone().linear(LinearInterpolation::None))?;
    model.mesh.add_face_varying(corners.linear(LinearInterpolation::All))?;
    let expected = [
        stored!("quilt", "catmark", 2, 2, "refined").3,
        stored!("quilt", "catmark", 2, 0, "refined").3,
        stored!("quilt", "catmark", 2, 5, "refined").3,
    ];
    // Level 2 is on the way to the last.
    let topology = Topology::new(&model.mesh, 4)?;
    for subdivider in subdividers() {
        let ([_, control], count) =
            (model.upload(subdivider), topology.face_varying(0)?.vertex_count(2)?);
        let targets = [(); 3].map(|()| Target::<1>::new(subdivider, count, 2));
        let channels = [0, 1, 2]
            .map(|i| Channel::face_varying(i, control.clone(), targets[i].field()).level(2));
        subdivider.refiner(&topology)?.evaluator(&channels)?.run(&subdivider.device().queue())?;
        for (index, (target, expected)) in targets.iter().zip(&expected).enumerate() {
            let ([corners], [uvs], points) =
                (expected.get::<u32, 1>(1), expected.get::<[f32; 3], 1>(9), target.points());
            let faces = topology.face_varying(index)?.faces(2)?.flat_map(|face| face.to_vec());
            for (ours, &theirs) in faces.zip(corners) {
                let (ours, theirs) = (points[ours as usize][0], uvs[theirs as usize]);
                assert!(
                    crate::harness::distance(ours, theirs) < 1e-6,
                    "set {index}: {ours:?} for {theirs:?}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn face_varying_data_that_does_not_fit_is_refused() -> polykern::Result<()> {
    assert_refused(FaceVarying::new(2, vec![0, 1, 2]), "corner 2 has value 2: the 2 count from 0");
    assert_refused(FaceVarying::new(usize::MAX, Vec::new()), "over the limit");
    let mut model = Textured::read(mesh!("canopy"), Scheme::Loop);
    assert_refused(
        model.mesh.add_face_varying(FaceVarying::new(1, vec![0; 3])?),
        "has 3 indices, and the faces have 24 corners",
    );
    assert_refused(model.mesh.add_face(&[0, 1, 2]), "faces come before any face-varying data");
    let topology = Topology::new(&model.mesh, 1)?;
    assert_refused(topology.face_varying(1), "there is no face-varying data 1");

    let subdivider = &subdividers()[0];
    let ([positions, _], target) = (model.upload(subdivider), Target::<1>::new(subdivider, 100, 3));
    let refine = |index| {
        subdivider.refiner(&topology)?.evaluator(&[Channel::face_varying(
            index,
            positions.clone(),
            target.field(),
        )])
    };
    assert_refused(refine(1), "channel 0: there is no face-varying data 1");
    assert_refused(refine(0), "the source needs 33 floats for 11 points");
    Ok(())
}
