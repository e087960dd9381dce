//! The branches at which work items went two ways, so as to name the one that kept some from a barrier.

use crate::mask::Mask;

/// Each with its place and its two sides, the latest last.
#[derive(Default)]
pub(super) struct Partings(Vec<(u32, [Mask; 2])>);

impl Partings {
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    pub(super) fn add(&mut self, place: u32, sides: [Mask; 2]) {
        let [mut all, other] = sides;
        all.join(&other);
        // Those whose work items are all here again are over.
        while self.0.pop_if(|it| it.1.iter().all(|side| all.common(side) == *side)).is_some() {}
        self.0.push((place, sides));
    }

    /// The place of the last one that parted a lane from any of `others`, or else the kernel's own.
    pub(super) fn between(&self, lane: usize, others: &Mask) -> u32 {
        let parts = |own: &Mask, far: &Mask| own.has(lane) && far.common(others).blocks != 0;
        self.0.iter().rfind(|(_, [a, b])| parts(a, b) || parts(b, a)).map_or(0, |it| it.0)
    }
}
