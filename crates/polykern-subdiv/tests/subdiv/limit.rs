//! The limit at refined vertices. Deep levels are held against a `Surface`, which shares no kernel.

use polykern::Result;
use polykern_subdiv::Quantity::{Du, Duu, Dv, Normal, Value};
use polykern_subdiv::obj::Model;
use polykern_subdiv::{Channel, Field, Quantity, Scheme, Subdivider, Topology};

use crate::compare::Target;
use crate::harness::{
    Point, TOLERANCE, assert_refused, diagonal, distance, length, mesh, read, subdividers,
};
use crate::surface::evaluate;

fn limits<const N: usize>(
    subdivider: &Subdivider,
    model: &Model,
    topology: &Topology,
    quantities: [Quantity; N],
) -> Vec<[Point; N]> {
    let queue = subdivider.device().queue();
    let control = Field::packed(&queue.upload(model.positions.as_flattened()).unwrap(), 3).unwrap();
    let target = Target::<N>::new(subdivider, topology.vertex_count(topology.levels()).unwrap(), 3);
    let channel = Channel::vertex(control, target.field()).limit(&quantities);
    subdivider.refiner(topology).unwrap().evaluator(&[channel]).unwrap().run(&queue).unwrap();
    target.points()
}

/// By level 6 every crease of these has faded, so both ways give the true limit at each vertex.
#[test]
fn deep_limits_lie_on_the_surface() -> Result<()> {
    let cases = [
        (mesh!("house"), Scheme::CatmullClark, 6),
        (mesh!("tent"), Scheme::Loop, 6),
        (mesh!("edited"), Scheme::CatmullClark, 5),
    ];
    let triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1 1 1\nf 1 2 3\nf 3 2 4";
    let square = "v 0 0 0\nv 1 0 0\nv 1 1 1\nv 0 1 0\nf 1 2 3 4";
    for (text, scheme, levels) in
        cases.into_iter().chain([(triangle, Scheme::Loop, 7), (square, Scheme::CatmullClark, 7)])
    {
        let model = read(text, scheme);
        let (topology, size) = (Topology::new(&model.mesh, levels)?, diagonal(&model.positions));
        let mut places = vec![None; topology.vertex_count(levels)?];
        for (vertex, location) in
            topology.faces(levels)?.flat_map(|face| face.to_vec()).zip(topology.locations(levels)?)
        {
            places[vertex as usize] = Some(location);
        }
        let locations: Vec<_> = places.iter().flatten().copied().collect();
        for subdivider in subdividers() {
            let all = limits(subdivider, &model, &topology, [Value, Normal]);
            let shown = all.iter().zip(&places).filter(|(_, place)| place.is_some());
            let expected = evaluate(subdivider, &model, levels, &locations, [Value, Normal]);
            for (([value, normal], place), [wanted, wanted_normal]) in shown.zip(expected) {
                let label = || format!("{scheme:?} at {place:?} on {}", subdivider.device());
                assert!(
                    distance(*value, wanted) <= TOLERANCE * size,
                    "{}: {value:?} for {wanted:?}",
                    label()
                );
                // Only at the corner of a Ptex face can a vertex be irregular.
                let place = place.unwrap();
                let is_corner = place.u.fract() == 0.0 && place.v.fract() == 0.0;
                assert!(
                    is_corner || distance(*normal, wanted_normal) <= 1e-3,
                    "{}: {normal:?} for {wanted_normal:?}",
                    label()
                );
            }
        }
    }
    Ok(())
}

#[test]
fn tangents_inside_a_quad_are_its_derivatives() -> Result<()> {
    let model = read("v 0 0 0\nv 2 0 0\nv 2 3 1\nv 0 3 0\nf 1 2 3 4", Scheme::CatmullClark);
    let topology = Topology::new(&model.mesh, 3)?;
    let corners = topology.faces(3)?.flat_map(|face| face.to_vec()).zip(topology.locations(3)?);
    let (vertices, locations): (Vec<_>, Vec<_>) =
        corners.filter(|&(vertex, _)| vertex >= 4).unzip();
    for subdivider in subdividers() {
        let tangents = limits(subdivider, &model, &topology, [Dv, Du]);
        for (&vertex, expected) in
            vertices.iter().zip(evaluate(subdivider, &model, 3, &locations, [Dv, Du]))
        {
            let own = tangents[vertex as usize];
            assert!(
                (0..2).all(|i| distance(own[i], expected[i]) < 1e-4),
                "{own:?} for {expected:?}"
            );
        }
    }
    Ok(())
}

/// The points of level 6 are less than a float's step apart there.
#[test]
fn normals_keep_their_digits_far_from_the_origin_and_at_any_size() -> Result<()> {
    let near = read(mesh!("box"), Scheme::CatmullClark);
    let topology = Topology::new(&near.mesh, 6)?;
    for subdivider in subdividers() {
        let expected = limits(subdivider, &near, &topology, [Normal]);
        for (scale, shift) in [(1.0, 1e6), (1e-12, 0.0), (1e12, 0.0)] {
            let mut moved = near.clone();
            moved.positions.iter_mut().for_each(|point| *point = point.map(|x| x * scale + shift));
            for ([normal], [wanted]) in
                limits(subdivider, &moved, &topology, [Normal]).iter().zip(&expected)
            {
                assert!(
                    distance(*normal, *wanted) < 1e-3 && length(*normal) > 0.999,
                    "{normal:?} for {wanted:?}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn the_limit_of_a_cone_of_many_sides_faces_up() -> Result<()> {
    let rim = (0..200).map(|i| (i as f32 * std::f32::consts::TAU / 200.0).sin_cos());
    let mut text: String = rim.map(|(sin, cos)| format!("v {cos} {sin} 0\n")).collect();
    text += "v 0 0 1\n";
    text.extend((1..=200).map(|i| format!("f 201 {i} {}\n", i % 200 + 1)));
    let model = read(&text, Scheme::Loop);
    // The weight of the whole rim in Loop's limit.
    let beta = 0.625 - (0.375 + (std::f32::consts::TAU / 200.0).cos() / 4.0).powi(2);
    for (subdivider, levels) in subdividers().iter().flat_map(|s| [(s, 0), (s, 2)]) {
        let [value, normal] =
            limits(subdivider, &model, &Topology::new(&model.mesh, levels)?, [Value, Normal])[200];
        assert!(distance(value, [0.0, 0.0, 0.375 / (0.375 + beta)]) < 1e-5, "{value:?}");
        assert!(distance(normal, [0.0, 0.0, 1.0]) < 1e-4, "{normal:?}");
    }
    Ok(())
}

#[test]
fn wide_limits_leave_their_neighbours_alone() -> Result<()> {
    let model = read(mesh!("house"), Scheme::CatmullClark);
    let topology = Topology::new(&model.mesh, 3)?;
    let locations: Vec<_> = topology.locations(3)?.take(topology.vertex_count(3)?).collect();
    for subdivider in subdividers() {
        // Component c is axis c % 3.
        let queue = subdivider.device().queue();
        let control: Vec<_> =
            model.positions.iter().flat_map(|&[x, y, z]| [x, y, z, x, y]).collect();
        let control = Field::packed(&queue.upload(&control)?, 5)?;
        for is_surface in [false, true] {
            let buffer = queue.filled(12 * locations.len(), -77.0f32)?;
            let channels = [Channel::unedited(control.clone(), Field::new(&buffer, 1, 10, 12)?)
                .limit(&[Du, Value])];
            let (evaluator, expected) = if is_surface {
                let evaluator = subdivider
                    .surface(&model.mesh, 3)?
                    .evaluator(&queue.upload(&locations)?, &channels)?;
                (evaluator, evaluate(subdivider, &model, 3, &locations, [Du, Value]))
            } else {
                (
                    subdivider.refiner(&topology)?.evaluator(&channels)?,
                    limits(subdivider, &model, &topology, [Du, Value]),
                )
            };
            evaluator.run(&queue)?;
            for (point, [du, value]) in queue.download(&buffer)?.chunks(12).zip(expected) {
                let wanted = [&[-77.0], &du[..], &du[..2], &value, &value[..2], &[-77.0]].concat();
                assert!(
                    point.iter().zip(&wanted).all(|(a, b)| (a - b).abs() < 1e-5),
                    "{point:?} for {wanted:?}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn a_limit_that_cannot_be_had_is_refused() -> Result<()> {
    let (model, subdivider) = (read(mesh!("house"), Scheme::CatmullClark), &subdividers()[0]);
    let field = |length, points: usize| {
        Field::packed(&subdivider.device().queue().zeros(length * points).unwrap(), length).unwrap()
    };
    let channel = |from, to| Channel::vertex(field(from, 11), field(to, 1000));
    let refine = |levels, channel| {
        subdivider.refiner(&Topology::new(&model.mesh, levels)?)?.evaluator(&[channel])
    };
    assert_refused(refine(2, channel(3, 3).limit(&[])), "no quantity");
    assert_refused(refine(2, channel(3, 6).limit(&[Du, Du])), "Du is asked for twice");
    assert_refused(refine(2, channel(2, 2).limit(&[Normal])), "a normal needs 3 floats");
    assert_refused(
        refine(2, channel(3, 3).limit(&[Value, Normal])),
        "has 3 floats for each point, not 3 for each of 2",
    );
    assert_refused(refine(2, channel(3, 3).limit(&[Duu])), "no second derivatives");
    assert_refused(
        refine(2, channel(3, 3).limit(&[Value]).level(1)),
        "only the last level has a limit",
    );
    assert_refused(refine(0, channel(3, 3).limit(&[Value])), "needs at least one level");
    assert_refused(refine(4, channel(3, 3).limit(&[Value])), "the target needs");
    assert_refused(
        refine(2, Channel::varying(field(3, 11), field(3, 1000)).limit(&[Du])),
        "varying data has no tangents",
    );
    Ok(())
}
