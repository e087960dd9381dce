//! What a mesh's tags have left to do below the last level, in that level's numbering.

use super::rules::decayed;
use super::{Adjacency, Counts, FaceList, Level, Numbering, Rules};
use crate::edit::Change;
use crate::{Boundary, Edit, Mesh};

pub(crate) struct Leftovers {
    pub(crate) rules: Rules,
    /// Whether [`Boundary::EdgeAndCorner`] still holds. [`Boundary::None`] has made its holes.
    pub(crate) keeps_boundary_corners: bool,
    /// The sharp vertices that a face uses.
    pub(crate) corners: Vec<(u32, f32)>,
    /// Pairs of vertices that two boundary edges join.
    pub(crate) cuts: Vec<[u32; 2]>,
    pub(crate) edits: Vec<DeeperEdit>,
    /// The patches' sharp edges, but for the boundary, which needs no tag.
    creases: Vec<Segment>,
    numbering: Numbering,
}

/// An edit whose path starts anew at a face of the last level.
pub(crate) struct DeeperEdit {
    /// The holes count after all the other faces.
    pub(crate) face: usize,
    pub(crate) children: Vec<u32>,
    pub(crate) edit: Edit,
}

/// A sharp part of a patch's edge.
#[derive(Clone, Copy)]
struct Segment {
    edge: usize,
    /// How far along the edge it starts and stops, in segments of the last level.
    span: [usize; 2],
    vertices: [u32; 2],
    sharpness: f32,
}

impl Leftovers {
    /// `numbering` leads from `patches` to the last of `levels` levels.
    pub(super) fn new(
        mesh: &Mesh,
        control_faces: &FaceList,
        levels: usize,
        patches: &Level,
        adjacency: &Adjacency,
        numbering: Numbering,
    ) -> Self {
        let corners = ((0..).zip(&patches.vertex_sharpness))
            .map(|(vertex, &s)| (vertex, (0..numbering.depth).fold(s, |s, _| decayed(s))))
            .filter(|&(vertex, s)| s > 0.0 && !adjacency.spokes_of(vertex as usize).is_empty());
        let creases = (patches.edge_sharpness.iter().enumerate())
            .filter(|&(edge, &s)| s > 0.0 && !adjacency.is_boundary(2 * edge as u32))
            .map(|(edge, &sharpness)| {
                let vertices = [patches.ends[2 * edge], patches.ends[2 * edge + 1]];
                Segment { edge, span: [0, numbering.segments()], vertices, sharpness }
            });
        // The mode would undo an edit that has softened such a corner. The rest are in `corners`.
        let may_have_softened = |edit: &Edit| {
            edit.level() <= levels && matches!(edit.change, Change::VertexSharpness(_))
        };
        Self {
            rules: Rules::of(mesh),
            keeps_boundary_corners: mesh.boundary == Boundary::EdgeAndCorner
                && !mesh.edits.iter().any(may_have_softened),
            corners: corners.collect(),
            cuts: cuts(mesh, levels),
            edits: deeper_edits(mesh, control_faces, levels),
            creases: creases.collect(),
            numbering,
        }
    }

    /// The sharp edges by their vertices. They are made on request, as each level doubles them.
    pub(crate) fn creases(&self) -> impl Iterator<Item = ([u32; 2], f32)> {
        let split = |segments: Vec<Segment>, _| self.split(&segments);
        let segments = (0..self.numbering.depth).fold(self.creases.clone(), split);
        segments.into_iter().map(|segment| (segment.vertices, segment.sharpness))
    }

    /// The halves that are still sharp one level on.
    fn split(&self, segments: &[Segment]) -> Vec<Segment> {
        let halve = |&whole: &Segment| {
            let ([start, stop], [first, last]) = (whole.span, whole.vertices);
            let along = start.midpoint(stop);
            let middle = self.numbering.edge_point(whole.edge, along) as u32;
            [
                Segment { span: [start, along], vertices: [first, middle], ..whole },
                Segment { span: [along, stop], vertices: [middle, last], ..whole },
            ]
        };
        let mut halves: Vec<_> = segments.iter().flat_map(halve).collect();

        // Each half lies at one end of its segment, and decays with the others at that vertex.
        let vertex = |end: usize| segments[end / 2].vertices[end % 2];
        let mut ends: Vec<_> = (0..halves.len()).collect();
        ends.sort_by_key(|&end| vertex(end));
        for spokes in ends.chunk_by(|&a, &b| vertex(a) == vertex(b)) {
            let before: Vec<_> = spokes.iter().map(|&end| halves[end].sharpness).collect();
            let mut after = vec![0.0; spokes.len()];
            self.rules.decay_spokes(&before, &mut after);
            spokes.iter().zip(after).for_each(|(&end, left)| halves[end].sharpness = left);
        }
        halves.retain(|half| half.sharpness > 0.0);
        halves
    }
}

fn cuts(mesh: &Mesh, levels: usize) -> Vec<[u32; 2]> {
    let mut cuts = match levels {
        0 => mesh.cuts.iter().copied().collect(),
        // Both halves of an edge from a vertex to itself join that vertex to the edge's point.
        1 => {
            let numbering = Numbering::new(mesh.scheme, Counts::of(mesh), 1);
            let edges = mesh.edges.iter().map(|edge| edge.vertices).enumerate();
            let closed = edges.filter(|(_, [from, to])| from == to);
            closed
                .map(|(edge, [vertex, _])| [vertex, numbering.edge_point(edge, 1) as u32])
                .collect()
        }
        _ => Vec::new(),
    };
    cuts.sort_unstable();
    cuts
}

/// `faces` are the mesh's, with any holes that the boundary makes.
fn deeper_edits(mesh: &Mesh, faces: &FaceList, levels: usize) -> Vec<DeeperEdit> {
    let mut deeper = mesh.edits.iter().filter(|edit| edit.level() > levels).peekable();
    if deeper.peek().is_none() {
        return Vec::new();
    }
    let mut holes_last: Vec<_> = (0..faces.len()).collect();
    holes_last.sort_by_key(|&face| faces.holes[face]);
    let (mut first_descendant, mut count) = (vec![0; faces.len()], 0);
    for face in holes_last {
        first_descendant[face] = count;
        count += faces.descendant_count(mesh.scheme, face, levels);
    }

    let start_anew = |edit: &Edit| {
        let (taken, children) = edit.path.children.split_at(levels);
        let place = taken.iter().fold(0, |place, &child| 4 * place + child as usize);
        let face = first_descendant[edit.path.face as usize] + place;
        DeeperEdit { face, children: children.to_vec(), edit: edit.clone() }
    };
    deeper.map(start_anew).collect()
}
