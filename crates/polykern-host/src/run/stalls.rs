//! Work items that spin until another of their batch has done something, such as giving up a lock.
//!
//! That other one waits further on, so in lockstep it would never get its turn. A loop that seems to be
//! spinning therefore stalls its work items, and they go on when all the rest have ended or stalled too.
//! Meanwhile each write spares their lanes, and their group or sub-group stalls where it has to meet.

use std::collections::VecDeque;

use super::Machine;
use crate::layout::SUB_GROUP;
use crate::mask::Mask;
use crate::plan::Team;
use crate::register::{BLOCK, BLOCKS};

/// A loop is taken to be spinning after so many turns in which nobody leaves it. A wrong guess costs
/// only time.
const PATIENCE: u32 = 128;

#[derive(Default)]
pub(super) struct Stalls {
    /// Each with the step to go on with, in the order of their turns. Two at one step stay apart, as
    /// they may be in different turns of a loop around it.
    queue: VecDeque<(u32, Mask)>,
    loops: Vec<PollingLoop>,
}

struct PollingLoop {
    last_step: u32,
    /// Those that took its last turn.
    lanes: Mask,
    idle_turns: u32,
    patience: u32,
}

impl Stalls {
    #[inline(always)]
    pub(super) fn has_any(&self) -> bool {
        !self.queue.is_empty()
    }

    pub(super) fn forget_loops(&mut self) {
        self.loops.clear();
    }

    /// Counts a turn of a loop.
    fn is_spinning(&mut self, last_step: u32, lanes: &Mask) -> bool {
        let Some(own) = self.loops.iter_mut().find(|it| it.last_step == last_step) else {
            let (lanes, patience) = (*lanes, PATIENCE);
            self.loops.push(PollingLoop { last_step, lanes, idle_turns: 0, patience });
            return false;
        };
        if own.lanes != *lanes {
            (own.lanes, own.idle_turns) = (*lanes, 0);
            return false;
        }
        own.idle_turns += 1;
        if own.idle_turns < own.patience {
            return false;
        }
        // The next one to get the lock need not wait so long.
        (own.idle_turns, own.patience) = (0, 1);
        true
    }
}

impl Machine<'_> {
    /// Ends a turn of a loop that polls, and gives the step to go on with.
    pub(super) fn poll(&mut self, at: u32, start: u32) -> u32 {
        let end = self.launch.kernel.plan.steps.len() as u32;
        let has_others = self.next_wait < end || self.stalls.has_any();
        if !has_others || !self.stalls.is_spinning(at, &self.active) {
            return start;
        }
        self.stalls.queue.push_back((start, std::mem::replace(&mut self.active, Mask::EMPTY)));
        self.regroup();
        self.next_wait
    }

    /// At a step where teams meet, those that have come earlier join in. A team stalls if it still has
    /// somebody on the way. Tells whether any work item is left active.
    #[cold]
    pub(super) fn gather(&mut self, at: u32) -> bool {
        let (steps, queue) = (&self.launch.kernel.plan.steps, &mut self.stalls.queue);
        let rank = |at: u32| (steps[at as usize].action.team(), at);
        let team_blocks = match rank(at).0 {
            Team::WorkItem => 0,
            Team::SubGroup => SUB_GROUP / BLOCK,
            Team::Group => self.layout.group_lanes / BLOCK,
        };
        if team_blocks == 0 {
            return true;
        }
        let here = whole_teams(self.active.blocks, team_blocks);
        for (_, lanes) in queue.iter_mut().filter(|it| it.0 == at) {
            let [companions, others] = lanes.split(&here, true);
            self.active.join(&companions);
            *lanes = others;
        }
        queue.retain(|it| it.1.blocks != 0);
        let on_the_way = queue.iter().filter(|it| rank(it.0) < rank(at));
        let late = whole_teams(on_the_way.fold(0, |blocks, it| blocks | it.1.blocks), team_blocks);
        let [early, complete] = self.active.split(&late, true);
        queue.extend((early.blocks != 0).then_some((at, early)));
        self.active = complete;
        self.regroup();
        complete.blocks != 0
    }

    /// Makes those active whose turn it is, and gives their step. All that had not stalled have ended.
    pub(super) fn resume(&mut self) -> Option<u32> {
        let (at, lanes) = self.stalls.queue.pop_front()?;
        self.go_on_with(lanes);
        Some(at)
    }
}

/// All the lanes of the teams that have any of some blocks.
fn whole_teams(blocks: u64, team_blocks: usize) -> [u16; BLOCKS] {
    let mut lanes = [0; BLOCKS];
    for (team, lanes) in lanes.chunks_mut(team_blocks).enumerate() {
        if blocks >> (team * team_blocks) << (BLOCKS - lanes.len()) != 0 {
            lanes.fill(u16::MAX);
        }
    }
    lanes
}
