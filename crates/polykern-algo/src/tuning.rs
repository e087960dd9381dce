//! Which kernels suit a device, and the sizes that they work in.

use polykern::{Capability, DeviceInfo, DeviceKind, Language};

/// How the work is shared out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    /// A group has a tile, and waits for groups that started before it. The device must promise
    /// that those go on running, as NVIDIA's cards do.
    SinglePass,
    /// A group has a tile, and never waits for another.
    MultiPass,
    /// A work item has a whole tile, which suits a processor's cores.
    Serial,
}

impl Strategy {
    pub(crate) fn best_for(device: &DeviceInfo) -> Self {
        let is_nvidia = device.language == Language::Cuda || device.has(Capability::InlinePtx);
        if is_nvidia {
            Self::SinglePass
        } else if device.kind == DeviceKind::Cpu || device.max_group_size < GROUP {
            Self::Serial
        } else {
            Self::MultiPass
        }
    }

    /// The work items in a group, where a GPU has `items`.
    pub(crate) fn items(self, items: usize) -> usize {
        if self == Self::Serial { 1 } else { items }
    }
}

/// The size of most groups. Every GPU takes it.
pub(crate) const GROUP: usize = 256;

/// The bytes of a group's main array. With its other ones, that is within the 32 KiB that every device has.
const STAGE_BYTES: usize = 29 << 10;

/// The terms in each group of a reduction. It decides the order, so it depends on nothing else.
pub(crate) fn reduction_span(len: usize) -> usize {
    len.div_ceil(2048).max(1).next_multiple_of(1024 * reduction_rows())
}

/// The rows of 1,024 terms that a group of a reduction loads at once.
pub(crate) fn reduction_rows() -> usize {
    4
}

/// How a scan of totals of one size is cut up: see `scan.h`. It decides the order, so it depends on nothing else.
pub(crate) struct ScanTile {
    pub(crate) side: usize,
    pub(crate) run: usize,
}

impl ScanTile {
    pub(crate) fn of(total_size: usize) -> Self {
        let side = if total_size <= 16 { 16 } else { 8 };
        let bytes = if total_size <= 4 { STAGE_BYTES } else { STAGE_BYTES - 48 * total_size };
        let most =
            (bytes / total_size.max(4) / (side * side)).saturating_sub(usize::from(total_size > 4));
        Self { side, run: (most.max(1) - 1) | 1 }
    }

    pub(crate) fn items(&self) -> usize {
        self.side * self.side
    }

    pub(crate) fn len(&self) -> usize {
        self.items() * self.run
    }
}

/// How many tiles back a group of `items` looks at once.
pub(crate) fn window(items: usize) -> usize {
    items / 2.max(1)
}

/// A group of a selection has `rounds` runs for each of its work items.
pub(crate) struct SelectTile {
    pub(crate) items: usize,
    pub(crate) run: usize,
    pub(crate) rounds: usize,
}

impl SelectTile {
    pub(crate) fn of(strategy: Strategy, staged_size: usize) -> Self {
        let (items, most) = (strategy.items(GROUP), STAGE_BYTES / staged_size.max(4));
        let run = (most / GROUP).min(14);
        Self { items, run, rounds: most / items / run }
    }

    pub(crate) fn len(&self) -> usize {
        self.items * self.run * self.rounds
    }
}

/// A group of a sort has `run` keys for each of its work items.
#[derive(Clone, Copy)]
pub(crate) struct SortTile {
    pub(crate) items: usize,
    pub(crate) run: usize,
    /// The groups that a multiprocessor should hold.
    pub(crate) resident: usize,
}

impl SortTile {
    /// Small tiles end sooner, while there are too few to fill the card.
    pub(crate) fn of(len: usize, widest: usize, has_values: bool) -> Self {
        let small = Self { items: 512, run: if widest > 4 { 6 } else { 8 }, resident: 1 };
        if len <= 64 * small.len() {
            return small;
        }
        let run = if widest > 4 { 11 } else { 23 };
        Self { items: 384, run: run, resident: if has_values { 2 } else { 3 } }
    }

    pub(crate) fn len(&self) -> usize {
        self.items * self.run
    }
}
