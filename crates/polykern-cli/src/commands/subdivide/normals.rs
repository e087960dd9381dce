//! From the limit surface's tangents at each vertex, to normals that every face can be shaded with.

use std::array;
use std::ops::Add;

use anyhow::Result;
use polykern::Buffer;
use polykern_subdiv::{Channel, Field, Mesh, Quantity, Subdivider, Topology, obj};

type Normal = [f32; 3];

/// The floats that a point's two tangents take.
pub(super) const TANGENTS: usize = 6;
/// Tangents whose cross product is less than this, beside the square of the longer, are in line:
/// the digits of a file decide which way it points.
const IN_LINE: f64 = 1e-3;
/// For where there is no surface. Any direction will do, but shaders turn a zero into NaN.
const UP: Normal = [0.0, 0.0, 1.0];

/// The channel that writes each point's tangents.
pub(super) fn tangents(positions: Field, target: &Buffer<f32>) -> Result<Channel> {
    let channel = Channel::vertex(positions, Field::packed(target, TANGENTS)?);
    Ok(channel.limit(&[Quantity::Du, Quantity::Dv]))
}

/// The normal of each pair of tangents, or zero.
pub(super) fn download(tangents: &Buffer<f32>) -> Result<Vec<Normal>> {
    let normal = |pair: &[f32; TANGENTS]| {
        let [du, dv] = [0, 3].map(|first| array::from_fn(|axis| f64::from(pair[first + axis])));
        let (normal, longer) = (cross(du, dv), length(du).max(length(dv)));
        unit(normal).filter(|_| length(normal) > IN_LINE * longer * longer).unwrap_or_default()
    };
    Ok(tangents.device().queue().download(tangents)?.as_chunks().0.iter().map(normal).collect())
}

/// The normals of `sides`, the topology of the hard edges. A vertex with several gets them from the
/// surface beside it, and the others keep theirs.
pub(super) fn split(
    subdivider: &Subdivider,
    mesh: &Mesh,
    [vertices, sides]: [&Topology; 2],
    positions: Field,
    vertex_normals: &[Normal],
) -> Result<Vec<Normal>> {
    let (queue, level) = (subdivider.device().queue(), vertices.levels());
    let corners = || -> Result<_> {
        let faces =
            vertices.faces(level)?.zip(sides.faces(level)?).zip(vertices.parent_faces(level)?);
        Ok(faces.flat_map(|((face, sides), parent)| {
            (0..face.len()).map(move |i| (face[i] as usize, sides[i] as usize, parent as usize))
        }))
    };
    let mut first_sides = vec![None; vertex_normals.len()];
    let mut is_split = vec![false; vertex_normals.len()];
    for (vertex, side, _) in corners()? {
        is_split[vertex] |= *first_sides[vertex].get_or_insert(side as u32) != side as u32;
    }

    let mut normals = vec![[0.0; 3]; sides.vertex_count(level)?];
    let mut is_evaluated = vec![false; mesh.face_count()];
    let (mut targets, mut locations) = (Vec::new(), Vec::new());
    for ((vertex, side, parent), location) in corners()?.zip(vertices.locations(level)?) {
        if is_split[vertex] {
            is_evaluated[parent] = true;
            targets.push(side);
            locations.push(location);
        } else {
            normals[side] = vertex_normals[vertex];
        }
    }
    if locations.is_empty() {
        return Ok(normals);
    }

    let mut mesh = obj::hardened(mesh, level);
    // A hole gets no patches, so one hard edge in a large scan costs little.
    for (face, _) in (0..).zip(is_evaluated).filter(|(_, is_evaluated)| !is_evaluated) {
        mesh.set_hole(face)?;
    }
    let evaluated = queue.zeros(TANGENTS * locations.len())?;
    let channel = tangents(positions, &evaluated)?;
    let surface = subdivider.surface(&mesh, level.clamp(1, 10))?;
    surface.evaluator(&queue.upload(&locations)?, &[channel])?.run(&queue)?;

    // At a corner of the surface, even the faces of one side differ.
    for (&side, normal) in targets.iter().zip(download(&evaluated)?) {
        normals[side] = add(normals[side], normal);
    }
    for side in targets {
        normals[side] = unit(normals[side].map(f64::from)).unwrap_or_default();
    }
    Ok(normals)
}

/// Replaces each normal that is in front of none of its faces by the mean of theirs. The surface
/// has no normal where its tangents are in line, and folds over at a concave corner.
pub(super) fn mend(
    normals: &mut [Normal],
    [vertices, sides]: [&Topology; 2],
    position: impl Fn(u32) -> [f64; 3],
) -> Result<()> {
    let level = vertices.levels();
    let (mut sums, mut is_in_front) = (vec![[0.0; 3]; normals.len()], vec![false; normals.len()]);
    for (face, sides) in vertices.faces(level)?.zip(sides.faces(level)?) {
        let Some(own) = unit(area(&face, &position)) else { continue };
        for side in sides.iter().map(|&side| side as usize) {
            sums[side] = add(sums[side], own);
            is_in_front[side] |= (0..3).map(|i| own[i] * normals[side][i]).sum::<f32>() > 0.0;
        }
    }
    for (index, normal) in normals.iter_mut().enumerate().filter(|(index, _)| !is_in_front[*index])
    {
        let choices = [sums[index], *normal];
        *normal = choices.iter().find_map(|choice| unit(choice.map(f64::from))).unwrap_or(UP);
    }
    Ok(())
}

/// Twice a polygon's area, along its normal.
fn area(face: &[u32], position: impl Fn(u32) -> [f64; 3]) -> [f64; 3] {
    let first = position(face[0]);
    let spoke = |vertex| add(position(vertex), first.map(|x| -x));
    face[1..].windows(2).map(|pair| cross(spoke(pair[0]), spoke(pair[1]))).fold([0.0; 3], add)
}

fn cross(a: [f64; 3], b: [f64; 3]) -> [f64; 3] {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

fn add<T: Copy + Add<Output = T>>(a: [T; 3], b: [T; 3]) -> [T; 3] {
    array::from_fn(|axis| a[axis] + b[axis])
}

fn length(vector: [f64; 3]) -> f64 {
    vector.iter().map(|x| x * x).sum::<f64>().sqrt()
}

fn unit(vector: [f64; 3]) -> Option<Normal> {
    let length = length(vector);
    (length > 0.0).then(|| vector.map(|x| (x / length) as f32))
}
