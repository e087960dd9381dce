//! Disjoint sets of indices.

/// Each index leads to an earlier one of its set, or to itself.
pub(super) struct Sets(Vec<u32>);

impl Sets {
    /// A set for each index below `count`.
    pub(super) fn new(count: usize) -> Self {
        Self((0..count as u32).collect())
    }

    pub(super) fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.first(a), self.first(b));
        self.0[a.max(b) as usize] = a.min(b);
    }

    fn first(&mut self, mut index: u32) -> u32 {
        while self.0[index as usize] != index {
            self.0[index as usize] = self.0[self.0[index as usize] as usize];
            index = self.0[index as usize];
        }
        index
    }

    /// The set of each index, and the count of sets. They count in the order of their first indices.
    pub(super) fn numbered(self) -> (Vec<u32>, usize) {
        let (mut sets, mut count) = (self.0, 0);
        for index in 0..sets.len() {
            let earlier = sets[index] as usize;
            if earlier < index {
                sets[index] = sets[earlier];
            } else {
                sets[index] = count as u32;
                count += 1;
            }
        }
        (sets, count)
    }
}
