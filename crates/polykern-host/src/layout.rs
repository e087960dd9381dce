//! How a grid is cut into batches, and where each work item of one has its lane.
//!
//! The first axes of the box run through a group, and the others from group to group. A kernel that
//! cannot tell its groups has groups of one, so its batches are whole rows of the grid.

use polykern_core::GridOrigin;
use polykern_core::machine::Query;

use crate::mask::Mask;
use crate::plan::Plan;
use crate::register::{Affine, BLOCK, BLOCKS, Point};

/// The local memory, and likewise the private memory, up to which groups are batched.
const USUAL_BYTES: usize = 128 << 10;
const USUAL_REGISTER_BYTES: usize = 8 << 20;
pub(crate) const SUB_GROUP: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub(crate) groups: [usize; 3],
    pub(crate) group_size: [usize; 3],
    pub(crate) origin: GridOrigin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// Through the work items along a side of the group.
    Items(usize),
    /// Through all of a group whose rows would not fill their blocks.
    AllItems,
    Groups(usize),
    Unused,
}

#[derive(Debug)]
pub(crate) struct Layout {
    grid: Grid,
    /// The size of the groups that it keeps together.
    unit: [usize; 3],
    roles: [Role; 3],
    /// The work items or groups along each axis of a full batch.
    counts: [usize; 3],
    /// The lanes along the first axis: whole blocks.
    width: usize,
    /// The groups in a batch, and the batches in the grid, along each side.
    tile: [usize; 3],
    tiles: [usize; 3],
    /// The lanes from one group to the next.
    pub(crate) group_lanes: usize,
    /// Each coordinate of the first lane of each block.
    corners: [[i32; BLOCKS]; 3],
}

/// One batch.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Batch {
    first_group: [usize; 3],
    /// Its last work item.
    pub(crate) last: Point,
}

impl Layout {
    /// `is_watched` asks for one group at a time.
    pub(crate) fn new(
        plan: &Plan,
        grid: Grid,
        local_bytes: usize,
        threads: usize,
        is_watched: bool,
    ) -> Self {
        let habits = plan.habits;
        let keeps_groups =
            habits.cooperates || habits.asks_for_group || habits.may_wait || is_watched;
        let unit = if keeps_groups { grid.group_size } else { [1; 3] };
        let units = [0, 1, 2].map(|side| grid.groups[side] * (grid.group_size[side] / unit[side]));

        let mut axes = item_axes(unit, habits.has_sub_groups);
        let padded = |(axis, &(_, count)): (usize, &(Role, usize))| {
            count.next_multiple_of(if axis == 0 { BLOCK } else { 1 })
        };
        let group_lanes: usize = axes.iter().enumerate().map(padded).product();

        let all_lanes = units.into_iter().fold(group_lanes, usize::saturating_mul);
        let shared_out =
            if habits.has_loops { (all_lanes / threads).max(2 * BLOCK) } else { usize::MAX };
        let lanes = (BLOCK * BLOCKS).min(shared_out).min(USUAL_BYTES / plan.private_bytes.max(1));
        let lanes = lanes.min(USUAL_REGISTER_BYTES / (8 * plan.slots as usize));
        let is_single = habits.may_wait
            || is_watched
            || habits.has_sub_groups && !group_lanes.is_multiple_of(SUB_GROUP);
        let mut room =
            if is_single { 1 } else { (lanes / group_lanes).min(USUAL_BYTES / local_bytes.max(1)) };
        let mut tile = [1; 3];
        for side in 0..3 {
            let is_first = axes.is_empty();
            tile[side] = match axes.len() {
                0 if room > BLOCK => units[side].min(room / BLOCK * BLOCK),
                0..3 => units[side].min(room).max(1),
                _ => 1,
            };
            if tile[side] > 1 {
                axes.push((Role::Groups(side), tile[side]));
                room /= if is_first { tile[side].next_multiple_of(BLOCK) } else { tile[side] };
            }
        }
        axes.resize(3, (Role::Unused, 1));

        let (roles, counts) = ([0, 1, 2].map(|it| axes[it].0), [0, 1, 2].map(|it| axes[it].1));
        let width = counts[0].next_multiple_of(BLOCK);
        let corner = |block: usize| {
            let row = BLOCK * block / width;
            [BLOCK * block % width, row % counts[1], row / counts[1]].map(|it| it as i32)
        };
        let corners: [_; BLOCKS] = std::array::from_fn(corner);
        let tiles = [0, 1, 2].map(|side| units[side].div_ceil(tile[side]));
        Self {
            grid,
            unit,
            roles,
            counts,
            width,
            tile,
            tiles,
            group_lanes,
            corners: [0, 1, 2].map(|axis| corners.map(|it| it[axis])),
        }
    }

    pub(crate) fn lanes(&self) -> usize {
        self.width * self.counts[1] * self.counts[2]
    }

    pub(crate) fn groups(&self) -> usize {
        self.tile.iter().product()
    }

    /// A grid with more would never end.
    pub(crate) fn batches(&self) -> usize {
        self.tiles.into_iter().fold(1, usize::saturating_mul).min(usize::MAX / 2)
    }

    pub(crate) fn batch(&self, index: usize) -> Batch {
        let (row, [x, y, _]) = (index / self.tiles[0], self.tiles);
        let place = [index % x, row % y, row / y];
        let first_group = [0, 1, 2].map(|side| place[side] * self.tile[side]);
        let count = |axis: usize| match self.roles[axis] {
            Role::Groups(side) if place[side] + 1 == self.tiles[side] => {
                self.grid.groups[side] * self.grid.group_size[side] / self.unit[side]
                    - first_group[side]
            }
            _ => self.counts[axis],
        };
        Batch { first_group, last: [0, 1, 2].map(|axis| count(axis) as u64 - 1) }
    }

    /// The lanes that have a work item.
    pub(crate) fn mask(&self, last: Point) -> Mask {
        let mut mask = Mask::EMPTY;
        for block in 0..self.lanes() / BLOCK {
            let [x, y, z] = self.point(BLOCK * block);
            if x <= last[0] && y <= last[1] && z <= last[2] {
                mask.add(block, u16::MAX >> (x + BLOCK as u64 - 1).saturating_sub(last[0]));
            }
        }
        mask
    }

    #[inline(always)]
    pub(crate) fn point(&self, lane: usize) -> Point {
        let along = |axis: usize| self.corners[axis][lane / BLOCK] as u64;
        [along(0) + (lane % BLOCK) as u64, along(1), along(2)]
    }

    /// Whether a value stays within 31 bits of its base.
    #[inline(always)]
    pub(crate) fn is_near(&self, value: &Affine) -> bool {
        let reach = |axis: usize| {
            (value.steps[axis] as i64).unsigned_abs().min(1 << 31) * self.counts[axis] as u64
        };
        reach(0) + reach(1) + reach(2) < 1 << 31
    }

    /// The low 32 bits of a value at the first lane of some blocks, and of others near them.
    #[inline(always)]
    pub(crate) fn at_corners(&self, value: Affine, blocks: u64, out: &mut [i32; BLOCKS]) {
        let (base, [a, b, c], [x, y, z]) = (value.base as i32, value.steps, &self.corners);
        for first in (0..BLOCKS).step_by(16).take_while(|first| blocks >> first != 0) {
            for block in first..first + 16 {
                let term =
                    |step: u64, along: &[i32; BLOCKS]| (step as i32).wrapping_mul(along[block]);
                out[block] =
                    base.wrapping_add(term(a, x)).wrapping_add(term(b, y)).wrapping_add(term(c, z));
            }
        }
    }

    /// The answer, but for what [`scattered_id`](Self::scattered_id) adds to it.
    pub(crate) fn answer(&self, query: Query, side: usize, batch: &Batch) -> Affine {
        let Grid { groups, group_size, origin } = &self.grid;
        let (first, size) = (batch.first_group[side] * self.unit[side], group_size[side]);
        let (base, per_item, per_group) = match query {
            Query::GlobalId => (origin.offset[side] + first, 1, self.unit[side]),
            Query::LocalId => (first % size, 1, 0),
            Query::GroupId => (first / size, 0, 1),
            Query::GlobalSize => (groups[side] * size, 0, 0),
            Query::GlobalOffset => (origin.offset[side], 0, 0),
            Query::LocalSize => (size, 0, 0),
            Query::NumGroups => (groups[side], 0, 0),
            Query::WorkDim => (origin.dimensions as usize, 0, 0),
        };
        let step = |axis: usize| match self.roles[axis] {
            _ if batch.last[axis] == 0 => 0,
            Role::Items(own) if own == side => per_item,
            Role::Groups(own) if own == side => per_group as u64,
            _ => 0,
        };
        Affine { base: base as u64, steps: [0, 1, 2].map(step) }
    }

    /// Whether the local ids along a side are not affine.
    pub(crate) fn is_scattered(&self, side: usize) -> bool {
        self.roles[0] == Role::AllItems && self.unit[side] > 1
    }

    /// A lane's local id, along a side where that is not affine.
    pub(crate) fn scattered_id(&self, lane: usize, side: usize) -> u64 {
        let before: usize = self.unit[..side].iter().product();
        if self.is_scattered(side) {
            (lane % self.width / before % self.unit[side]) as u64
        } else {
            0
        }
    }

    pub(crate) fn global_id(&self, batch: &Batch, lane: usize) -> [u64; 3] {
        let along = |side| {
            self.answer(Query::GlobalId, side, batch).at(self.point(lane))
                + self.scattered_id(lane, side)
        };
        [0, 1, 2].map(along)
    }

    /// The index of a lane's group in its batch.
    pub(crate) fn group_index(&self) -> Affine {
        let (mut steps, mut groups) = ([0; 3], 1);
        for axis in (0..3).filter(|&axis| matches!(self.roles[axis], Role::Groups(_))) {
            steps[axis] = groups;
            groups *= self.counts[axis] as u64;
        }
        Affine { base: 0, steps }
    }

    /// The index of a work item in its batch, and the count of them.
    pub(crate) fn item_index(&self) -> (Affine, usize) {
        let [x, y, z] = self.counts;
        let steps = [(x, 1), (y, x), (z, x * y)]
            .map(|(count, step)| if count > 1 { step as u64 } else { 0 });
        (Affine { base: 0, steps }, x * y * z)
    }
}

/// The axes through a group of this size, with their counts.
fn item_axes(size: [usize; 3], has_sub_groups: bool) -> Vec<(Role, usize)> {
    let axes = Vec::from_iter(
        (0..3).filter(|&side| size[side] > 1).map(|side| (Role::Items(side), size[side])),
    );
    let items: usize = size.iter().product();
    let fits = match axes[..] {
        [] | [_] => true,
        // A sub-group's lanes have no gaps.
        [(_, row), ..] if has_sub_groups => row.is_multiple_of(BLOCK),
        [(_, row), ..] => 2 * row >= BLOCK && row.div_ceil(BLOCK) * (items / row) <= BLOCKS,
    };
    if fits { axes } else { vec![(Role::AllItems, items)] }
}
