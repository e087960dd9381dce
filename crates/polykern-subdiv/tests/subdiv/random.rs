//! Seeded random meshes: tangled, creased, holed and edited.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::iter::successors;

use fastrand::Rng;
use polykern_subdiv::obj::Model;
use polykern_subdiv::{Channel, Edit, EditPath, Operation, Topology};

use crate::harness::{Kind, Point, Surface, read, scheme_named, subdividers};

pub(crate) struct Case {
    pub(crate) seed: u64,
    pub(crate) scheme: &'static str,
    pub(crate) levels: usize,
    vertex_count: usize,
    faces: Vec<Vec<usize>>,
    pub(crate) text: String,
}

impl Case {
    /// A sheet, a tube or a torus, which is then damaged. `wild` adds holes, edits and faces that
    /// repeat a vertex.
    pub(crate) fn new(seed: u64, wild: bool) -> Self {
        let rng = &mut Rng::with_seed(seed);
        let scheme = ["catmark", "catmark", "catmark", "loop", "loop", "bilinear"][rng.usize(..6)];
        let levels = if rng.u8(..8) == 0 { rng.usize(5..=6) } else { rng.usize(1..=4) };
        let (vertex_count, faces) = random_faces(rng, scheme == "loop", wild);

        let mut lines: Vec<_> = (0..vertex_count)
            .map(|_| format!("v {} {} {}", rng.f32(), rng.f32(), rng.f32()))
            .collect();
        lines.extend(faces.iter().map(|face| format!("f {}", spaced(face.iter().map(|v| v + 1)))));
        lines.extend(sharpness_tags(rng, vertex_count, &faces));
        lines.push(format!("t interpolateboundary 1/0/0 {}", rng.u8(u8::from(!wild)..3)));
        if wild {
            lines.extend(
                (0..rng.u8(..2)).map(|_| format!("t hole 1/0/0 {}", rng.usize(..faces.len()))),
            );
            let edits = rng.u8(..12).saturating_sub(7);
            lines.extend((0..edits).map(|_| edit_tag(rng, &faces, scheme == "loop")));
        }
        Self { seed, scheme, levels, vertex_count, faces, text: lines.join("\n") }
    }

    /// Adds texture coordinates in a few islands, some of them torn, and a mode to interpolate them.
    pub(crate) fn with_seams(mut self) -> Self {
        let rng = &mut Rng::with_seed(!self.seed);
        let (islands, mut island, mut values) = (rng.u32(1..5), 0, HashMap::new());
        let mut lines: Vec<_> =
            self.text.lines().filter(|line| line.starts_with('v')).map(String::from).collect();
        for face in &self.faces {
            if rng.u8(..3) == 0 {
                island = rng.u32(..islands);
            }
            let mut line = String::from("f");
            for &vertex in face {
                // A corner may have a value of its own, or one that other vertices have too.
                let key = match rng.u8(..40) {
                    0 => (vertex, rng.u32(islands..)),
                    1 => (0, 0),
                    _ => (vertex, island),
                };
                let next = values.len() + 1;
                line += &format!(" {}/{}", vertex + 1, values.entry(key).or_insert(next));
            }
            lines.push(line);
        }
        lines.extend((0..=values.len()).map(|_| format!("vt {} {}", rng.f32(), rng.f32())));
        lines.extend(self.text.lines().filter(|line| line.starts_with('t')).map(String::from));
        lines.push(format!("t facevaryinginterpolateboundary 1/0/0 {}", rng.u8(..6)));
        self.text = lines.join("\n");
        self
    }

    /// Takes out what OpenSubdiv cannot make patches of: edits, and two kinds of vertex on an
    /// infinite crease, which become corners. At one with two edges its patches take the wrong
    /// points. One on a non-manifold seam is a corner already, but its patches miss it.
    pub(crate) fn for_patches(mut self) -> Self {
        let mut lines: Vec<_> =
            self.text.lines().filter(|line| !line.contains("edit")).map(String::from).collect();
        // It does not refine holes, and so its Chaikin creases beside them differ from its own levels'.
        if self.text.contains("chaikin") {
            lines.retain(|line| {
                !line.starts_with("t hole") && line != "t interpolateboundary 1/0/0 0"
            });
        }
        let mut creases = BTreeMap::new();
        for tag in self.text.lines().filter_map(|line| line.strip_prefix("t crease 2/1/0 ")) {
            let words: Vec<_> = tag.split(' ').collect();
            let [a, b] = [0, 1].map(|i| words[i].parse::<usize>().unwrap());
            creases.extend([([a, b], words[2]), ([b, a], words[2])]);
        }
        for ([vertex, other], _) in creases.into_iter().filter(|&(_, sharpness)| sharpness == "10")
        {
            let link = link(vertex, &self.faces);
            let (seam, neighbours) = (seam(&link), link.iter().flatten().collect::<HashSet<_>>());
            if (link.len(), neighbours.len()) == (2, 2)
                || (seam.len() == 2 && !seam.contains(&other))
            {
                lines.push(format!("t corner 1/1/0 {vertex} 10"));
            }
        }
        self.text = lines.join("\n");
        self
    }

    /// Whether its UVs are linear along a non-manifold edge. They are polynomial there, but OpenSubdiv
    /// puts end caps all along the edge.
    pub(crate) fn has_linear_non_manifold_seam(&self) -> bool {
        self.text.contains("facevaryinginterpolateboundary 1/0/0 4")
            && (0..self.vertex_count).any(|vertex| !seam(&link(vertex, &self.faces)).is_empty())
    }

    /// The text, with tags for the corners that OpenSubdiv 3.5 would take for creases.
    pub(crate) fn text_for_opensubdiv(&self) -> String {
        let corners = (0..self.vertex_count).filter(|&vertex| is_false_seam(vertex, &self.faces));
        corners
            .fold(self.text.clone(), |text, vertex| text + &format!("\nt corner 1/1/0 {vertex} 10"))
    }

    pub(crate) fn model(&self) -> Model {
        read(&self.text, scheme_named(self.scheme))
    }

    pub(crate) fn label(&self) -> String {
        format!("seed {}, {} level {}", self.seed, self.scheme, self.levels)
    }
}

fn spaced(numbers: impl IntoIterator<Item = usize>) -> String {
    numbers.into_iter().map(|number| number.to_string()).collect::<Vec<_>>().join(" ")
}

fn random_faces(rng: &mut Rng, only_triangles: bool, may_repeat: bool) -> (usize, Vec<Vec<usize>>) {
    let (columns, rows) = (rng.usize(3..6), rng.usize(3..5));
    let at = |x: usize, y: usize| y % rows * columns + x % columns;
    let only_quads = !only_triangles && rng.bool();
    let (width, height) = (columns - rng.usize(..2), rows - rng.usize(..2));
    let mut faces = Vec::new();
    for (x, y) in (0..width).flat_map(|x| (0..height).map(move |y| (x, y))) {
        let mut quad = vec![at(x, y), at(x + 1, y), at(x + 1, y + 1), at(x, y + 1)];
        quad.rotate_left(rng.usize(..4));
        if only_triangles || (!only_quads && rng.u8(..4) == 0) {
            faces.extend([quad[..3].to_vec(), vec![quad[2], quad[3], quad[0]]]);
        } else {
            faces.push(quad);
        }
    }

    let mut count = columns * rows;
    for _ in 0..rng.u8(..6) {
        let (chosen, vertex) = (rng.usize(..faces.len()), rng.usize(..count));
        let face = faces[chosen].clone();
        let sides = if only_triangles || only_quads { face.len() } else { rng.usize(3..8) };
        match rng.u8(..7) {
            0 if faces.len() > 1 => drop(faces.swap_remove(chosen)),
            1 => faces[chosen].reverse(),
            2 => faces.push(rng.choose_multiple(0..count, sides)),
            3 if may_repeat || !face.contains(&vertex) => faces[chosen][0] = vertex,
            4 if may_repeat => {
                faces.push((0..sides).map(|_| face[rng.usize(..face.len())]).collect())
            }
            // A new vertex inside the face, of valence 2 in a quad.
            _ => {
                let step = if only_quads { 2 } else { 1 };
                let rim = |first| (first..=first + step).map(|corner| face[corner % face.len()]);
                faces.swap_remove(chosen);
                faces.extend(
                    (0..face.len()).step_by(step).map(|first| rim(first).chain([count]).collect()),
                );
                count += 1;
            }
        }
    }
    (count + rng.usize(..2), faces)
}

fn sharpness_tags(rng: &mut Rng, vertex_count: usize, faces: &[Vec<usize>]) -> Vec<String> {
    let sharpness = |rng: &mut Rng| match rng.u8(..6) {
        0 => 10.0,
        1 => f32::from(rng.u8(..8)),
        2 => 9.9 * rng.f32(),
        _ => 3.0 * rng.f32(),
    };
    let mut tags = Vec::new();
    for _ in 0..rng.usize(..2 * faces.len()) {
        let face = &faces[rng.usize(..faces.len())];
        let side = rng.usize(..face.len());
        let (a, b) = (face[side], face[(side + 1) % face.len()]);
        tags.push(format!("t crease 2/1/0 {a} {b} {}", sharpness(rng)));
    }
    for _ in 0..rng.u8(..4) {
        tags.push(format!("t corner 1/1/0 {} {}", rng.usize(..vertex_count), sharpness(rng)));
    }
    tags.extend(rng.bool().then(|| "t creasemethod 0/0/1 chaikin".into()));
    tags.extend(rng.bool().then(|| "t smoothtriangles 0/0/1 smooth".into()));
    tags
}

fn edit_tag(rng: &mut Rng, faces: &[Vec<usize>], is_loop: bool) -> String {
    let face = rng.usize(..faces.len());
    let mut path = vec![face, rng.usize(..if is_loop { 4 } else { faces[face].len() })];
    path.extend((0..rng.u8(..3)).map(|_| rng.usize(..4)));
    path.push(rng.usize(..if is_loop { 3 } else { 4 }));
    let (length, operation) = (path.len(), ["add", "subtract", "set"][rng.usize(..3)]);
    let amounts = format!("{} {} {}", rng.f32(), rng.f32(), rng.f32());
    format!(
        "t vertexedit {}/3/3 {length} {} {amounts} {operation} P value",
        length + 1,
        spaced(path)
    )
}

#[test]
fn refining_commutes_with_affine_maps() {
    for case in (0..40).map(|seed| Case::new(seed, false)) {
        let rng = &mut Rng::with_seed(case.seed);
        let matrix = [(); 3].map(|()| [(); 4].map(|()| 4.0 * rng.f32() - 2.0));
        let map = |[x, y, z]: Point| matrix.map(|[a, b, c, d]| a * x + b * y + c * z + d);
        let (model, mut mapped) = (case.model(), case.model());
        mapped.positions.iter_mut().for_each(|point| *point = map(*point));
        for subdivider in subdividers() {
            let mut expected = Surface::refine(subdivider, &model, case.levels, Channel::vertex);
            expected.points.iter_mut().for_each(|point| *point = map(*point));
            Surface::refine(subdivider, &mapped, case.levels, Channel::vertex)
                .assert_matches(&expected, &case.label());
        }
    }
}

#[test]
fn each_level_has_a_vertex_for_each_vertex_edge_and_face_before_it() {
    for case in (100..140).map(|seed| Case::new(seed, false)) {
        let topology = Topology::new(&case.model().mesh, case.levels.min(4)).unwrap();
        let (mut vertex_count, mut faces) = (case.vertex_count, case.faces.clone());
        let unused = |count: usize, faces: &[Vec<usize>]| {
            count - faces.iter().flatten().collect::<HashSet<_>>().len()
        };
        let unused_at_first = unused(vertex_count, &faces);
        for level in 1..=topology.levels() {
            let sides = faces.iter().flat_map(|face| face.iter().zip(face.iter().cycle().skip(1)));
            let edges: HashSet<_> = sides.clone().map(|(a, b)| (a.min(b), a.max(b))).collect();
            // Two triangles on the same three vertices have distinct inner edges with the same ends.
            let is_loop = case.scheme == "loop";
            if is_loop && level > 1 && has_twins(&case.faces) {
                break;
            }
            vertex_count += edges.len() + if is_loop { 0 } else { faces.len() };
            let face_count = if is_loop { 4 * faces.len() } else { sides.count() };

            let widen = |face: &[u32]| face.iter().map(|&vertex| vertex as usize).collect();
            faces = topology.faces(level).unwrap().map(|face| widen(&face)).collect();
            let counts = (topology.vertex_count(level).unwrap(), faces.len());
            assert_eq!(counts, (vertex_count, face_count), "{}", case.label());
            assert_eq!(case.model().mesh.refined_vertex_count(level).unwrap(), vertex_count);
            assert_eq!(unused(vertex_count, &faces), unused_at_first, "{}", case.label());
        }
    }
}

fn has_twins(faces: &[Vec<usize>]) -> bool {
    let vertices =
        |face: &Vec<usize>| face.iter().copied().collect::<std::collections::BTreeSet<_>>();
    faces.iter().map(vertices).collect::<HashSet<_>>().len() < faces.len()
}

/// An edit at the last level, even an empty one, makes every level run from tables.
#[test]
fn patches_and_tables_agree() {
    for case in (200..240).map(|seed| Case::new(seed, true)) {
        let (model, mut tabled) = (case.model(), case.model());
        let path = EditPath::new(0, &vec![0; case.levels], 0);
        tabled.mesh.add_edit(Edit::value(path, Operation::Add, 0, &[])).unwrap();
        let kind: Kind = if case.seed % 4 == 0 { Channel::varying } else { Channel::vertex };
        for subdivider in subdividers() {
            let [patches, tables] = [&model, &tabled]
                .map(|model| Surface::refine(subdivider, model, case.levels, kind));
            patches.assert_matches(&tables, &case.label());
        }
    }
}

#[test]
fn refining_in_two_steps_is_refining_at_once() {
    let can_be_saved = |case: &Case| {
        let edits_a_flip = case.text.contains("vertexedit") && has_flipped_edge(&case.faces);
        !(edits_a_flip || case.scheme == "loop" && has_twins(&case.faces))
    };
    for case in (300..).map(|seed| Case::new(seed, true)).filter(can_be_saved).take(60) {
        let (model, scheme) = (case.model(), scheme_named(case.scheme));
        let first = case.seed as usize % 3;
        for subdivider in subdividers() {
            let saved = Surface::saved(subdivider, &model, scheme, first);
            let [in_steps, at_once] = [(&saved, 3 - first), (&model, 3)]
                .map(|(model, levels)| Surface::refine(subdivider, model, levels, Channel::vertex));
            in_steps.assert_matches(&at_once, &format!("seed {}", case.seed));
        }
    }
}

/// Whether two faces run the same way along an edge.
fn has_flipped_edge(faces: &[Vec<usize>]) -> bool {
    let mut seen = HashSet::new();
    let mut sides = faces.iter().flat_map(|face| face.iter().zip(face.iter().cycle().skip(1)));
    sides.any(|side| !seen.insert(side))
}

/// For each corner at a vertex, the neighbours after and before it.
fn link(vertex: usize, faces: &[Vec<usize>]) -> Vec<[usize; 2]> {
    let mut link = Vec::new();
    for face in faces {
        let (sides, at_vertex) = (face.len(), |&corner: &usize| face[corner] == vertex);
        let neighbours = |corner| [1, sides - 1].map(|step| face[(corner + step) % sides]);
        link.extend((0..sides).filter(at_vertex).map(neighbours));
    }
    link
}

/// The neighbours along non-manifold edges.
fn seam(link: &[[usize; 2]]) -> HashSet<usize> {
    let is_repeated = |n| (0..2).any(|i| link.iter().filter(|arc| arc[i] == n).count() > 1);
    link.iter().flatten().copied().filter(|&n| is_repeated(n)).collect()
}

/// Whether a vertex has two non-manifold edges, and a face that is in no fan between them.
/// OpenSubdiv 3.5 has to be told that it is a corner.
fn is_false_seam(vertex: usize, faces: &[Vec<usize>]) -> bool {
    let link = link(vertex, faces);
    let seam = seam(&link);
    let faces_across = |first: &[usize; 2]| {
        let next =
            |arc: &&[usize; 2]| link.iter().find(|it| it[0] == arc[1] && !seam.contains(&it[0]));
        let fan: Vec<_> = successors(Some(first), next).collect();
        let last = fan[fan.len() - 1][1];
        if last != first[0] && seam.contains(&last) { fan.len() } else { 0 }
    };
    let starts = link.iter().filter(|arc| seam.contains(&arc[0]));
    seam.len() == 2 && starts.map(faces_across).sum::<usize>() != link.len()
}
