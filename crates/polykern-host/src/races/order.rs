//! Which accesses come before which, whatever the order in which a device runs its work items.

use std::collections::HashMap;

use super::shadow::{Manner, Trace};
use crate::layout::SUB_GROUP;
use crate::register::{BLOCK, BLOCKS};

/// Groups run one after the other. Each has a clock, which barriers and fences advance.
#[derive(Default)]
pub(super) struct Order {
    group: u32,
    time: u32,
    barrier: u32,
    sub_group_barriers: [u32; BLOCK * BLOCKS / SUB_GROUP],
    fence: u32,
    /// Whether the group has made an atomic read, and so may have seen what another has published.
    has_acquired: bool,
    /// For each group, the time of the last fence that it followed with an atomic write.
    published: HashMap<u32, u32>,
}

impl Order {
    pub(super) fn start(&mut self, group: u32) {
        *self = Self { group, published: std::mem::take(&mut self.published), ..Self::default() };
    }

    pub(super) fn barrier(&mut self) {
        self.time = self.time.saturating_add(1);
        self.barrier = self.time;
    }

    pub(super) fn sub_group_barrier(&mut self, sub_groups: impl Iterator<Item = usize>) {
        self.time = self.time.saturating_add(1);
        sub_groups.for_each(|it| self.sub_group_barriers[it] = self.time);
    }

    pub(super) fn fence(&mut self) {
        self.time = self.time.saturating_add(1);
        self.fence = self.time;
    }

    pub(super) fn atomic(&mut self, reads: bool, writes: bool) {
        self.has_acquired |= reads;
        if writes && self.fence > 0 {
            self.published.insert(self.group, self.fence);
        }
    }

    pub(super) fn now(&self, lane: usize, place: u32, manner: Manner) -> Trace {
        Trace { group: self.group, time: self.time, place, lane: lane as u16, manner }
    }

    pub(super) fn is_before(&self, earlier: &Trace, now: &Trace) -> bool {
        let [sub_group, own] = [earlier, now].map(|it| usize::from(it.lane) / SUB_GROUP);
        let met = self.barrier.max(if sub_group == own { self.sub_group_barriers[own] } else { 0 });
        earlier.group == now.group && (earlier.lane == now.lane || earlier.time < met)
            || self.has_acquired
                && self.published.get(&earlier.group).is_some_and(|&it| earlier.time < it)
    }
}
