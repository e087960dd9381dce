//! A normal for each side of a hard edge.

use anyhow::Result;
use polykern::Buffer;
use polykern_subdiv::obj::Model;
use polykern_subdiv::{Channel, Field, Mesh, Quantity, Subdivider, Topology};

/// The topology of a model's normals, if it is not that of the vertices.
pub(super) fn topology<'a>(model: &Model, vertices: &'a Topology) -> Result<Option<&'a Topology>> {
    let index = usize::from(model.texture.is_some());
    Ok(model.attributes.hard_edges().map(|_| vertices.face_varying(index)).transpose()?)
}

/// The normals of the topology `sides`. A vertex with several gets them from the surface beside it,
/// and the others keep theirs.
pub(super) fn normals(
    subdivider: &Subdivider,
    mesh: &Mesh,
    [vertices, sides]: [&Topology; 2],
    positions: Field,
    vertex_normals: &Buffer<f32>,
) -> Result<Buffer<f32>> {
    let (queue, level) = (subdivider.device().queue(), vertices.levels());
    let corners = |topology| -> Result<_> {
        Ok(Topology::faces(topology, level)?
            .flat_map(|face| (0..face.len()).map(move |i| face[i] as usize)))
    };
    let mut places = vec![None; sides.vertex_count(level)?];
    let mut counts = vec![0u32; vertices.vertex_count(level)?];
    for ((vertex, side), location) in
        corners(vertices)?.zip(corners(sides)?).zip(vertices.locations(level)?)
    {
        if places[side].is_none() {
            places[side] = Some((vertex, location));
            counts[vertex] += 1;
        }
    }

    let shared = places.iter().flatten().filter(|(vertex, _)| counts[*vertex] > 1);
    let locations = queue.upload(&shared.map(|&(_, location)| location).collect::<Vec<_>>())?;
    let evaluated = queue.zeros(3 * locations.len())?;
    let channel =
        Channel::vertex(positions, Field::packed(&evaluated, 3)?).limit(&[Quantity::Normal]);
    subdivider.surface(mesh, level.clamp(1, 10))?.evaluator(&locations, &[channel])?.run(&queue)?;

    let whole = queue.download(&vertex_normals.cast::<[f32; 3]>()?)?;
    let mut evaluated = queue.download(&evaluated.cast::<[f32; 3]>()?)?.into_iter();
    let normal = |place: &Option<(usize, _)>| match *place {
        Some((vertex, _)) if counts[vertex] > 1 => evaluated.next(),
        Some((vertex, _)) => Some(whole[vertex]),
        // Only a hole has it.
        None => None,
    };
    let normals: Vec<_> = places.iter().map(normal).map(Option::unwrap_or_default).collect();
    Ok(queue.upload(normals.as_flattened())?)
}
