//! The surface at any (face, u, v).

use polykern::Result;
use polykern_subdiv::Quantity::{Du, Duu, Duv, Dv, Dvv, Normal, Value};
use polykern_subdiv::obj::Model;
use polykern_subdiv::{Channel, Field, Location, Mesh, Quantity, Scheme, Subdivider, Topology};

use crate::compare::Target;
use crate::harness::{Point, Surface, assert_refused, distance, length, mesh, read, subdividers};

pub(crate) fn evaluate<const N: usize>(
    subdivider: &Subdivider,
    model: &Model,
    isolation: usize,
    locations: &[Location],
    quantities: [Quantity; N],
) -> Vec<[Point; N]> {
    evaluate_as(subdivider, model, isolation, locations, |from, to| {
        Channel::vertex(from, to).limit(&quantities)
    })
}

fn evaluate_as<const N: usize>(
    subdivider: &Subdivider,
    model: &Model,
    isolation: usize,
    locations: &[Location],
    channel: impl Fn(Field, Field) -> Channel,
) -> Vec<[Point; N]> {
    let queue = subdivider.device().queue();
    let control = Field::packed(&queue.upload(model.positions.as_flattened()).unwrap(), 3).unwrap();
    let (target, locations) =
        (Target::<N>::new(subdivider, locations.len(), 3), queue.upload(locations).unwrap());
    let surface = subdivider.surface(&model.mesh, isolation).unwrap();
    surface
        .evaluator(&locations, &[channel(control, target.field())])
        .unwrap()
        .run(&queue)
        .unwrap();
    target.points()
}

/// Where a boundary turns round one face, its two tangents are in line.
#[test]
fn a_flat_face_has_its_normal_at_its_corners_too() {
    let points = "v 0.1 0.3 2\nv 1.7 0.2 2\nv 1.9 1.3 2\nv 0.3 1.1 2\n";
    let corners = [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)];
    let locations = corners.map(|(u, v)| Location { face: 0, u, v });
    for (face, scheme) in [("f 1 2 3 4", Scheme::CatmullClark), ("f 1 2 3", Scheme::Loop)] {
        let model = read(&format!("{points}{face}\n"), scheme);
        for (subdivider, isolation) in subdividers().iter().flat_map(|it| [(it, 1), (it, 10)]) {
            for [normal] in evaluate(subdivider, &model, isolation, &locations, [Normal]) {
                assert!(distance(normal, [0.0, 0.0, 1.0]) < 1e-3, "{scheme:?}: {normal:?}");
            }
        }
    }
}

/// That includes the parts of polygons and triangles that are upside down, where OpenSubdiv's are not.
#[test]
fn derivatives_are_those_by_u_and_v() {
    const STEP: f32 = 1.0 / 512.0;
    for (text, scheme, faces) in
        [(mesh!("house"), Scheme::CatmullClark, 0..7), (mesh!("tent"), Scheme::Loop, 0..8)]
    {
        let steps = [[0.0, 0.0], [STEP, 0.0], [-STEP, 0.0], [0.0, STEP], [0.0, -STEP]];
        let around = |face| steps.map(|[u, v]| Location { face, u: 0.40625 + u, v: 0.3046875 + v });
        let locations: Vec<_> = faces.flat_map(around).collect();
        for subdivider in subdividers() {
            let jets = evaluate(
                subdivider,
                &read(text, scheme),
                5,
                &locations,
                [Value, Du, Dv, Duu, Duv, Dvv],
            );
            // A derivative, what it is of, and the first of the two steps.
            for (jets, (own, of, step)) in jets.chunks(5).flat_map(|j| {
                [(1, 0, 1), (2, 0, 3), (3, 1, 1), (4, 1, 3), (5, 2, 3)].map(|case| (j, case))
            }) {
                let slope =
                    [0, 1, 2].map(|c| (jets[step][of][c] - jets[step + 1][of][c]) / (2.0 * STEP));
                assert!(
                    distance(jets[0][own], slope) < 1e-3 * (1.0 + length(slope)),
                    "{scheme:?}: {:?} for {slope:?}",
                    jets[0][own]
                );
            }
        }
    }
}

#[test]
fn linear_data_is_what_refinement_gives() -> Result<()> {
    let cases = [
        (mesh!("house"), Scheme::CatmullClark),
        (mesh!("tent"), Scheme::Loop),
        (mesh!("edited"), Scheme::Bilinear),
    ];
    for ((text, scheme), subdivider) in
        cases.iter().flat_map(|case| subdividers().iter().map(move |s| (case, s)))
    {
        let model = read(text, *scheme);
        let kind = if *scheme == Scheme::Bilinear { Channel::vertex } else { Channel::varying };
        let level = Surface::refine(subdivider, &model, 3, kind);
        let locations: Vec<_> = Topology::new(&model.mesh, 3)?.locations(3)?.collect();
        let points = evaluate_as::<1>(subdivider, &model, 3, &locations, kind);
        assert_eq!(points.len(), level.faces.iter().flatten().count());
        for ([point], &vertex) in points.iter().zip(level.faces.iter().flatten()) {
            assert!(
                distance(*point, level.points[vertex as usize]) <= level.tolerance(),
                "{scheme:?}: {point:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_location_off_the_surface_gives_nan_and_one_off_its_face_the_edge() {
    let model = read(mesh!("house"), Scheme::CatmullClark);
    let parts: Vec<_> = model.mesh.ptex_faces().collect();
    assert_eq!((&parts[..4], model.mesh.ptex_face_count()), (&[0..5, 5..6, 6..7, 7..8][..], 16));
    let at = |face, u, v| Location { face, u, v };
    let nowhere = [
        at(7, 0.5, 0.5),
        at(16, 0.5, 0.5),
        at(u32::MAX, 0.0, 0.0),
        at(5, f32::NAN, 0.5),
        at(5, 0.5, f32::NAN),
    ];
    let outside = [at(5, 1.0, 0.0), at(5, f32::INFINITY, -3.0)];
    for subdivider in subdividers() {
        let points =
            evaluate(subdivider, &model, 2, &[&outside[..], &nowhere].concat(), [Value, Du]);
        assert!(
            points[0] == points[1]
                && points[2..].as_flattened().as_flattened().iter().all(|x| x.is_nan()),
            "{points:?}"
        );
        assert!(evaluate(subdivider, &model, 2, &[], [Value]).is_empty());
    }
}

#[test]
fn each_run_reads_the_control_points_and_the_locations_again() -> Result<()> {
    let mut mesh = Mesh::new(Scheme::Bilinear, 4);
    mesh.add_face(&[0, 1, 2, 3])?;
    for subdivider in subdividers() {
        let queue = subdivider.device().queue();
        let (control, locations, point) = (queue.zeros(4)?, queue.zeros(1)?, queue.zeros(1)?);
        let channel = Channel::vertex(Field::packed(&control, 1)?, Field::packed(&point, 1)?);
        let evaluator = subdivider.surface(&mesh, 1)?.evaluator(&locations, &[channel])?;
        for (height, u) in [(8.0, 0.5), (-4.0, 0.25)] {
            queue.write(&control, &[0.0, height, height, 0.0])?;
            queue.write(&locations, &[Location { face: 0, u, v: 0.5 }])?;
            evaluator.start(&queue)?;
            assert!((queue.download(&point)?[0] - height * u).abs() < 1e-5);
        }
    }
    Ok(())
}

#[test]
fn a_surface_refuses_what_does_not_fit() -> Result<()> {
    let (model, subdivider) = (read(mesh!("tent"), Scheme::Loop), &subdividers()[0]);
    for isolation in [0, 11] {
        assert_refused(
            subdivider.surface(&model.mesh, isolation),
            "the isolation level is from 1 to 10",
        );
    }
    assert_refused(subdivider.surface(&Mesh::new(Scheme::Loop, 3), 2), "the mesh has no faces");
    let (queue, surface) = (subdivider.device().queue(), subdivider.surface(&model.mesh, 2)?);
    let field = |points: usize| Field::packed(&queue.zeros(3 * points).unwrap(), 3).unwrap();
    let evaluate = |channel| surface.evaluator(&queue.zeros(5)?, &[channel]);
    assert_refused(evaluate(Channel::vertex(field(7), field(5))), "the source needs 24 floats");
    assert_refused(evaluate(Channel::vertex(field(8), field(4))), "the target needs 15 floats");
    assert_refused(
        evaluate(Channel::vertex(field(8), field(5)).level(1)),
        "a surface has no levels",
    );
    assert_refused(
        evaluate(Channel::face_varying(0, field(8), field(5))),
        "there is no face-varying data 0",
    );
    Ok(())
}
