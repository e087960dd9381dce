//! What the kernels of `patches.pk` need to take the patches through several levels.

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;

use super::rules::edge_smoothness;
use super::{Adjacency, LANES, Level, MAX_DEPTH, Rules, VertexMask};

/// The `Spoke` of `rings.pk`.
#[derive(Clone, Copy, Debug, Pod, Zeroable, polykern::Struct)]
#[repr(C)]
pub(crate) struct Spoke {
    hub: u32,
    tip: u32,
    flanks: [u32; 2],
    diagonals: [u32; 2],
    end: u32,
    profile: u32,
}

#[derive(Default)]
pub(crate) struct PatchTable {
    /// The first vertex and spoke of each group of `refine_rings`, and then the counts of both.
    pub(crate) tiles: Vec<[u32; 2]>,
    pub(crate) spoke_starts: Vec<u32>,
    pub(crate) spokes: Vec<Spoke>,
    /// For each vertex, a mask for each level.
    pub(crate) masks: Vec<VertexMask>,
    /// The profile of each edge. Edges whose sharpness decays alike share one.
    pub(crate) edge_profiles: Vec<u32>,
    /// A profile has the smooth rule's share in point `i` of an edge's level `l` at `2^l + i`.
    pub(crate) profiles: Vec<f32>,
    /// The end that each side of each patch leaves from.
    pub(crate) sides: Vec<u32>,
}

/// The sharpness of the segment at one end of an edge, at each level.
type History = [f32; MAX_DEPTH + 1];

impl PatchTable {
    pub(super) fn new(level: &Level, adjacency: Adjacency, rules: &Rules, depth: usize) -> Self {
        let (masks, histories) = follow_vertices(level, &adjacency, rules, depth);

        let mut profiles = profile(rules, [History::default(); 2], depth);
        let mut known = HashMap::default();
        let profile_of = |edge: u32| {
            let Some(&first) = histories.get(&(2 * edge)) else { return 0 };
            let ends = [first, histories[&(2 * edge + 1)]];
            *known.entry(ends.map(|history| history.map(f32::to_bits))).or_insert_with(|| {
                let index = profiles.len() >> (depth + 1);
                profiles.extend(profile(rules, ends, depth));
                index as u32
            })
        };
        let edge_profiles: Vec<_> = (0..level.edge_count() as u32).map(profile_of).collect();

        Self {
            tiles: tiles(&adjacency.spoke_starts),
            spokes: spokes(level, &adjacency, &edge_profiles),
            spoke_starts: adjacency.spoke_starts,
            masks,
            edge_profiles,
            profiles,
            sides: level.sides.clone(),
        }
    }
}

/// Gives the vertices' masks, and the history of each end of a sharp edge.
fn follow_vertices(
    level: &Level,
    adjacency: &Adjacency,
    rules: &Rules,
    depth: usize,
) -> (Vec<VertexMask>, HashMap<u32, History>) {
    let mut masks = Vec::with_capacity(level.vertex_count() * depth);
    let mut histories = HashMap::default();
    // One row for each level, with the sharpness of every spoke.
    let mut rows = Vec::new();
    for (vertex, mut sharpness) in level.vertex_sharpness.iter().copied().enumerate() {
        let ends = adjacency.spokes_of(vertex);
        let valence = ends.len();
        rows.clear();
        rows.extend(ends.iter().map(|&end| level.edge_sharpness[end as usize / 2]));
        rows.resize((MAX_DEPTH + 1) * valence, 0.0);
        for step in 0..depth {
            let (spokes, later) = rows[step * valence..].split_at_mut(valence);
            let blend = rules.step(&mut sharpness, spokes, &mut later[..valence]);
            masks.push(rules.vertex_mask(blend, valence));
        }
        for (spoke, &end) in ends.iter().enumerate().filter(|&(spoke, _)| rows[spoke] > 0.0) {
            histories.insert(end, std::array::from_fn(|step| rows[step * valence + spoke]));
        }
    }
    (masks, histories)
}

/// Follows the sharpness along an edge from the histories of its ends.
fn profile(rules: &Rules, ends: [History; 2], depth: usize) -> Vec<f32> {
    let mut profile = vec![0.0; 2 << depth];
    let mut segments = vec![ends[0][0]];
    for step in 1..=depth {
        let points = &mut profile[1 << step..2 << step];
        let mut halves = vec![0.0; 1 << step];
        halves[0] = ends[0][step];
        halves[(1 << step) - 1] = ends[1][step];
        for (i, pair) in segments.windows(2).enumerate() {
            points[2 * i + 2] = rules.step(&mut 0.0, pair, &mut halves[2 * i + 1..][..2]).smooth;
        }
        for (i, &sharpness) in segments.iter().enumerate() {
            points[2 * i + 1] = edge_smoothness(sharpness, &halves[2 * i..][..2]);
        }
        segments = halves;
    }
    profile
}

fn spokes(level: &Level, adjacency: &Adjacency, edge_profiles: &[u32]) -> Vec<Spoke> {
    let mut spoke_at = vec![0; level.ends.len()];
    (0..).zip(&adjacency.spokes).for_each(|(spoke, &end)| spoke_at[end as usize] = spoke);

    let spoke = |&end: &u32| {
        let (hub, tip) = (level.ends[end as usize], level.ends[end as usize ^ 1]);
        let side = |corner, steps| level.sides[adjacency.turn(level, corner, steps)];
        let vertex = |corner, steps| level.faces.vertices[adjacency.turn(level, corner, steps)];
        // An edge without two wings is infinitely sharp, and gives no weight to what is beside it.
        let (flanks, diagonals) =
            adjacency.wings(end).map_or(([end; 2], [tip; 2]), |[out, back]| {
                ([side(out, -1) ^ 1, side(back, 1)], [vertex(out, 2), vertex(back, -1)])
            });
        let flanks = flanks.map(|end| spoke_at[end as usize]);
        Spoke { hub, tip, flanks, diagonals, end, profile: edge_profiles[end as usize / 2] }
    };
    adjacency.spokes.iter().map(spoke).collect()
}

/// Packs whole vertices into tiles, with a lane for each vertex and each spoke where they fit.
fn tiles(spoke_starts: &[u32]) -> Vec<[u32; 2]> {
    let start = |vertex: usize| [vertex as u32, spoke_starts[vertex]];
    let slots_before = |vertex: usize| vertex + spoke_starts[vertex] as usize;
    let (mut tiles, mut first) = (vec![start(0)], 0);
    let vertex_count = spoke_starts.len() - 1;
    for vertex in 1..vertex_count {
        if slots_before(vertex + 1) - slots_before(first) > LANES {
            tiles.push(start(vertex));
            first = vertex;
        }
    }
    tiles.push(start(vertex_count));
    tiles
}
