//! Face-varying data as a mesh of its own: the control mesh, cut along the seams, with a vertex for
//! each value. Seams are then boundaries, and the modes of interpolation only say which values are
//! sharp, so the same kernels refine it.

use foldhash::HashMap;

use super::control::Control;
use super::rules::{Beyond, is_semi_sharp};
use super::{Adjacency, FaceList, INFINITE, Level};
use crate::{Decay, FaceVarying, LinearInterpolation, Mesh};

/// The faces around a vertex that have one value.
#[derive(Default)]
struct Region {
    value: usize,
    faces: usize,
    /// Whether it is in pieces, or has a seam inside it.
    is_torn: bool,
    has_infinite_edge: bool,
    /// The control mesh's ends for the semi-sharp spokes inside it.
    semi_sharp: Vec<u32>,
}

pub(super) fn cut(mesh: &Mesh, whole: &Control, data: &FaceVarying) -> Control {
    let (values, sources, vertex_of) =
        values_at_corners(&whole.level.faces, data, &set_apart(mesh, whole, data));
    let (mut level, edge_of, is_seam) = cut_edges(whole, values);
    level.vertex_sharpness = (vertex_of.iter())
        .map(|vertex| vertex.map_or(INFINITE, |v| whole.level.vertex_sharpness[v as usize]))
        .collect();
    let mut pinned: Vec<_> =
        vertex_of.iter().map(|vertex| vertex.is_none_or(|v| whole.pinned[v as usize])).collect();
    let adjacency = Adjacency::of(&level);

    let mut face_counts = vec![0; vertex_of.len()];
    level.faces.vertices.iter().for_each(|&value| face_counts[value as usize] += 1);
    let region = |level: &Level, value: usize| {
        let (inner, outer): (Vec<u32>, Vec<u32>) =
            adjacency.spokes_of(value).iter().partition(|&&end| adjacency.wings(end).is_some());
        let sharpness = |end: u32| level.edge_sharpness[end as usize / 2];
        let semi_sharp = inner.iter().filter(|&&end| is_semi_sharp(sharpness(end)));
        Region {
            value,
            faces: face_counts[value],
            is_torn: outer.len() > 2,
            has_infinite_edge: inner.iter().any(|&end| sharpness(end) >= INFINITE),
            semi_sharp: semi_sharp.map(|&end| 2 * edge_of[end as usize / 2] + end % 2).collect(),
        }
    };

    let mut by_vertex: Vec<_> =
        vertex_of.iter().enumerate().filter_map(|(value, &v)| Some((v? as usize, value))).collect();
    by_vertex.sort_unstable();
    for values in by_vertex.chunk_by(|a, b| a.0 == b.0) {
        let vertex = Vertex { mesh, whole, index: values[0].0, linear: data.linear };
        let is_cut = values.len() > 1 || vertex.spokes().any(|end| is_seam[end as usize / 2]);
        if !is_cut && !vertex.is_sharpened_boundary(face_counts[values[0].1]) {
            continue;
        }
        let regions: Vec<_> = values.iter().map(|&(_, value)| region(&level, value)).collect();
        let are_all_sharp = vertex.are_all_sharp(&regions);
        for region in &regions {
            let is_sharp = are_all_sharp || vertex.is_sharp(region);
            let leading = if is_sharp { &[] } else { vertex.leading_creases(region, &regions) };
            if is_sharp {
                (level.vertex_sharpness[region.value], pinned[region.value]) = (INFINITE, true);
            } else if !leading.is_empty() {
                level.vertex_sharpness[region.value] = 1.0;
            }
            if !leading.is_empty()
                || (mesh.decay == Decay::Chaikin && !region.semi_sharp.is_empty())
            {
                level.beyond.insert(region.value as u32, vertex.beyond(region, leading));
            }
        }
    }
    let is_linear = whole.is_linear || data.linear == LinearInterpolation::All;
    Control { level, adjacency, pinned, point_count: data.value_count, sources, is_linear }
}

/// Whether each corner gets a copy of its value, though others at its vertex have that too. Where
/// the values round a vertex start as a, b, a, b, OpenSubdiv takes the second b for a third value.
fn set_apart(mesh: &Mesh, whole: &Control, data: &FaceVarying) -> Vec<bool> {
    let Control { level, adjacency, pinned, .. } = whole;
    let (mut is_apart, mut is_done) = (vec![false; level.sides.len()], pinned.clone());
    for edge in mesh.edges.iter().filter(|edge| edge.is_non_manifold) {
        edge.vertices.iter().for_each(|&vertex| is_done[vertex as usize] = true);
    }
    for (corner, &vertex) in level.faces.vertices.iter().enumerate() {
        if std::mem::replace(&mut is_done[vertex as usize], true) {
            continue;
        }
        let fan = adjacency.fan(level, corner, |_| false);
        let value = |run: &[usize]| data.indices[run[0]];
        let mut runs = fan.corners.chunk_by(|&a, &b| data.indices[a] == data.indices[b]);
        if let [Some(a), Some(b), Some(c), Some(d)] = [(); 4].map(|()| runs.next())
            && (value(a), value(b)) == (value(c), value(d))
        {
            d.iter().for_each(|&corner| is_apart[corner] = true);
        }
    }
    is_apart
}

/// Gives the new vertex at each corner; the value that each new vertex starts from, unless all have
/// their own; and the old vertex that each lies at.
///
/// A value keeps its index at the first vertex that has it, and gets a new one at each other.
fn values_at_corners(
    faces: &FaceList,
    data: &FaceVarying,
    is_apart: &[bool],
) -> (Vec<u32>, Option<Vec<u32>>, Vec<Option<u32>>) {
    let mut vertex_of = vec![None; data.value_count];
    let mut sources: Vec<_> = (0..data.value_count as u32).collect();
    let mut copies = HashMap::default();
    let at_corner = |((&vertex, &value), &is_apart): ((&u32, &u32), &bool)| {
        if !is_apart && *vertex_of[value as usize].get_or_insert(vertex) == vertex {
            return value;
        }
        *copies.entry((vertex, value, is_apart)).or_insert_with(|| {
            vertex_of.push(Some(vertex));
            sources.push(value);
            sources.len() as u32 - 1
        })
    };
    let values = faces.vertices.iter().zip(&data.indices).zip(is_apart).map(at_corner).collect();
    (values, (!copies.is_empty()).then_some(sources), vertex_of)
}

/// Gives the level, in which each face along a seam has an edge of its own; the old edge under each
/// new one; and whether each old edge is a seam.
fn cut_edges(whole: &Control, values: Vec<u32>) -> (Level, Vec<u32>, Vec<bool>) {
    let Control { level: old, adjacency, .. } = whole;
    let pair_at = |corner: usize| {
        let mut pair = [values[corner], values[adjacency.turn(old, corner, 1)]];
        pair.rotate_left(old.sides[corner] as usize % 2);
        pair
    };
    let mut first_corners = vec![None; old.edge_count()];
    let mut is_seam = vec![false; old.edge_count()];
    for (corner, &end) in old.sides.iter().enumerate() {
        let first = *first_corners[end as usize / 2].get_or_insert(corner);
        is_seam[end as usize / 2] |= pair_at(first) != pair_at(corner);
    }

    let mut edge_of: Vec<_> = (0..old.edge_count() as u32).collect();
    let (mut sides, mut ends) = (old.sides.clone(), old.ends.clone());
    for (corner, end) in sides.iter_mut().enumerate() {
        let edge = *end as usize / 2;
        if first_corners[edge] == Some(corner) {
            ends[2 * edge..][..2].copy_from_slice(&pair_at(corner));
        } else if is_seam[edge] {
            *end = ends.len() as u32 + *end % 2;
            ends.extend(pair_at(corner));
            edge_of.push(edge as u32);
        }
    }
    let sharpness = |&edge: &u32| match is_seam[edge as usize] {
        true => INFINITE,
        false => old.edge_sharpness[edge as usize],
    };
    let level = Level {
        faces: FaceList { vertices: values, ..old.faces.clone() },
        sides,
        ends,
        edge_sharpness: edge_of.iter().map(sharpness).collect(),
        ..Level::default()
    };
    (level, edge_of, is_seam)
}

/// A vertex of the control mesh, and what a mode makes of the regions around it.
struct Vertex<'a> {
    mesh: &'a Mesh,
    whole: &'a Control,
    index: usize,
    linear: LinearInterpolation,
}

impl Vertex<'_> {
    fn spokes(&self) -> impl Iterator<Item = u32> {
        self.whole.adjacency.spokes_of(self.index).iter().copied()
    }

    fn is_on_boundary(&self) -> bool {
        self.spokes().any(|end| self.whole.adjacency.is_boundary(end))
    }

    /// Whether the mode may sharpen it though it has no seam.
    fn is_sharpened_boundary(&self, faces: usize) -> bool {
        self.is_on_boundary() && (faces == 1 || self.linear >= LinearInterpolation::Boundaries)
    }

    /// Whether the two sides of a seam are sharp together.
    fn ties_regions(&self) -> bool {
        matches!(self.linear, LinearInterpolation::CornersPlus1 | LinearInterpolation::CornersPlus2)
    }

    fn are_all_sharp(&self, regions: &[Region]) -> bool {
        let is_plus_2 = self.linear == LinearInterpolation::CornersPlus2;
        let sharpens_both =
            |r: &Region| r.is_torn || r.has_infinite_edge || (is_plus_2 && r.faces == 1);
        self.linear >= LinearInterpolation::Boundaries
            || self.whole.level.vertex_sharpness[self.index] >= INFINITE
            || self.spokes().any(|end| self.mesh.edges[end as usize / 2].is_non_manifold)
            || match regions {
                [_] => is_plus_2 && !self.is_on_boundary(),
                [_, _] => self.ties_regions() && regions.iter().any(sharpens_both),
                _ => self.ties_regions(),
            }
    }

    fn is_sharp(&self, region: &Region) -> bool {
        region.is_torn
            || region.has_infinite_edge
            || (region.faces == 1 && self.linear != LinearInterpolation::None)
    }

    /// The creases across a seam that keep a smooth region's value a corner while they last.
    fn leading_creases<'a>(&self, region: &Region, regions: &'a [Region]) -> &'a [u32] {
        let is_smooth =
            region.semi_sharp.is_empty() && self.whole.level.vertex_sharpness[self.index] == 0.0;
        let other = regions.iter().find(|other| other.value != region.value);
        other.filter(|_| is_smooth && self.ties_regions()).map_or(&[], |other| &other.semi_sharp)
    }

    /// The creases outside a region, with the `leading` ones first.
    fn beyond(&self, region: &Region, leading: &[u32]) -> Beyond {
        // Both lists are in the order of their ends, as spokes are.
        let is_in = |ends: &[u32], end| ends.binary_search(&end).is_ok();
        let rest =
            self.spokes().filter(|&end| !is_in(leading, end) && !is_in(&region.semi_sharp, end));
        let sharpness = |end: u32| self.whole.level.edge_sharpness[end as usize / 2];
        let spokes = leading.iter().copied().chain(rest).map(sharpness);
        Beyond { spokes: spokes.filter(|&s| is_semi_sharp(s)).collect(), leading: leading.len() }
    }
}
