//! What the kernels of `patches.pk` need to take the patches through several levels.

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;

use super::limit::{FirstFaces, Limits};
use super::rules::{Rule, edge_smoothness};
use super::{Adjacency, LANES, Level, LimitMask, MAX_DEPTH, Rules, VertexMask};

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

/// The `Side` of `patch.pk`.
#[derive(Clone, Copy, Debug, Pod, Zeroable, polykern::Struct)]
#[repr(C)]
pub(crate) struct Side {
    pub(super) vertex: u32,
    pub(super) end: u32,
    profile: u32,
    is_owned: u32,
}

#[derive(Default)]
pub(crate) struct PatchTable {
    /// The first vertex and spoke of each group of `refine_rings`, and the counts of both.
    pub(crate) tiles: Vec<[u32; 4]>,
    /// The same for the vertices with more spokes than those take.
    pub(crate) poles: Vec<[u32; 4]>,
    pub(crate) spoke_starts: Vec<u32>,
    pub(crate) spokes: Vec<Spoke>,
    /// For each vertex, a mask for each level.
    pub(crate) masks: Vec<VertexMask>,
    /// For each spoke, its weights in its hub's limit at the last level.
    pub(crate) limit_masks: Vec<LimitMask>,
    /// A profile has the smooth rule's share in point `i` of an edge's level `l` at `2^l + i`, and
    /// then in the limits of the last level. Edges whose sharpness decays alike share one.
    pub(crate) profiles: Vec<f32>,
    pub(crate) sides: Vec<Side>,
}

/// The sharpness of the segment at one end of an edge, at each level.
type History = [f32; MAX_DEPTH + 1];

impl PatchTable {
    pub(super) fn new(
        level: &Level,
        adjacency: Adjacency,
        first_faces: &FirstFaces,
        rules: &Rules,
        depth: usize,
    ) -> Self {
        let (masks, last_rules, histories) = follow_vertices(level, &adjacency, rules, depth);

        let mut profiles = profile(rules, [History::default(); 2], depth);
        let mut known = HashMap::default();
        let profile_of = |edge: u32| {
            let Some(&first) = histories.get(&(2 * edge)) else { return 0 };
            let ends = [first, histories[&(2 * edge + 1)]];
            *known.entry(ends.map(|history| history.map(f32::to_bits))).or_insert_with(|| {
                let index = profiles.len() / (3 << depth);
                profiles.extend(profile(rules, ends, depth));
                index as u32
            })
        };
        let edge_profiles: Vec<_> = (0..level.edge_count() as u32).map(profile_of).collect();

        let mut spoke_at = vec![0; level.ends.len()];
        (0..).zip(&adjacency.spokes).for_each(|(spoke, &end)| spoke_at[end as usize] = spoke);
        let limits = Limits::new(level, &adjacency, first_faces);
        let side = |(corner, &end): (usize, &u32)| Side {
            vertex: level.faces.vertices[corner],
            end,
            profile: edge_profiles[end as usize / 2],
            is_owned: limits.owns_side(corner).into(),
        };
        let fits = |tile: &[u32; 4]| (tile[2] + tile[3]) as usize <= LANES;
        let (tiles, poles) = tiles(&adjacency.spoke_starts).into_iter().partition(fits);
        Self {
            sides: level.sides.iter().enumerate().map(side).collect(),
            limit_masks: limit_masks(&limits, rules, &last_rules, &spoke_at),
            tiles,
            poles,
            spokes: spokes(level, &adjacency, &spoke_at, &edge_profiles),
            spoke_starts: adjacency.spoke_starts,
            masks,
            profiles,
        }
    }
}

/// Gives the vertices' masks, the rule at the last level of each that has spokes, and the history of
/// each end of a sharp edge.
fn follow_vertices(
    level: &Level,
    adjacency: &Adjacency,
    rules: &Rules,
    depth: usize,
) -> (Vec<VertexMask>, Vec<Option<Rule>>, HashMap<u32, History>) {
    let mut last_rules = Vec::with_capacity(level.vertex_count());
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
        let mut beyond = level.beyond.get(&(vertex as u32)).cloned();
        for step in 0..depth {
            let (spokes, later) = rows[step * valence..].split_at_mut(valence);
            let blend =
                rules.step_beside(beyond.as_mut(), &mut sharpness, spokes, &mut later[..valence]);
            masks.push(rules.vertex_mask(blend, valence));
        }
        let rule = match rules.is_linear {
            true => Rule::Corner,
            false => Rule::of(sharpness, &rows[depth * valence..][..valence]),
        };
        last_rules.push((valence > 0).then_some(rule));
        for (spoke, &end) in ends.iter().enumerate().filter(|&(spoke, _)| rows[spoke] > 0.0) {
            histories.insert(end, std::array::from_fn(|step| rows[step * valence + spoke]));
        }
    }
    (masks, last_rules, histories)
}

fn limit_masks(
    limits: &Limits<'_>,
    rules: &Rules,
    last_rules: &[Option<Rule>],
    spoke_at: &[u32],
) -> Vec<LimitMask> {
    let mut masks = vec![LimitMask::default(); spoke_at.len()];
    let (mut known, mut ends) = (HashMap::default(), Vec::new());
    for (vertex, rule) in last_rules.iter().enumerate() {
        let Some(rule) = *rule else { continue };
        let shape = limits.shape(vertex, rule, &mut ends);
        let own = known.entry(shape).or_insert_with(|| shape.masks(rules.scheme));
        for (&end, &mask) in ends.iter().zip(&*own) {
            masks[spoke_at[end as usize] as usize] = mask;
        }
    }
    masks
}

/// Follows the sharpness along an edge from the histories of its ends.
fn profile(rules: &Rules, ends: [History; 2], depth: usize) -> Vec<f32> {
    let mut profile = vec![0.0; 3 << depth];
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
    for (limit, pair) in profile[(2 << depth) + 1..].iter_mut().zip(segments.windows(2)) {
        *limit = f32::from(Rule::of(0.0, pair) == Rule::Smooth);
    }
    profile
}

fn spokes(
    level: &Level,
    adjacency: &Adjacency,
    spoke_at: &[u32],
    edge_profiles: &[u32],
) -> Vec<Spoke> {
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
fn tiles(spoke_starts: &[u32]) -> Vec<[u32; 4]> {
    let mut tiles: Vec<[u32; 4]> = Vec::new();
    for (vertex, ends) in (0..).zip(spoke_starts.windows(2)) {
        let valence = ends[1] - ends[0];
        match tiles.last_mut() {
            Some([_, _, vertices, spokes])
                if ((*vertices + *spokes + valence) as usize) < LANES =>
            {
                (*vertices, *spokes) = (*vertices + 1, *spokes + valence);
            }
            _ => tiles.push([vertex, ends[0], 1, valence]),
        }
    }
    tiles
}
