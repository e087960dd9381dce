//! Which kernels suit a device, and the sizes that they work in. Those for NVIDIA's cards were measured on an H200.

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
        let loops_over_items =
            device.kind == DeviceKind::Cpu && !device.has(Capability::MachineCode);
        if is_nvidia {
            Self::SinglePass
        } else if loops_over_items {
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
/// The same for the 48 KiB of NVIDIA's cards.
const LARGE_STAGE_BYTES: usize = 44 << 10;

// The sizes from here to `ScanTile` decide the order of float sums, so they depend on no device.

/// The rows of 1,024 terms that a group of a reduction loads at once.
pub(crate) const REDUCTION_ROWS: usize = 8;

/// The terms in each group of a reduction.
pub(crate) fn reduction_span(len: usize) -> usize {
    len.div_ceil(512).max(1).next_multiple_of(1024 * REDUCTION_ROWS)
}

/// The work items that share a segment.
pub(crate) fn team_size(mean_len: usize) -> usize {
    match mean_len {
        0..8 => 1,
        8..128 => 4,
        128..4096 => 32,
        _ => GROUP,
    }
}

/// The tiles in a band: see `chain.h`.
pub(crate) const BAND: usize = 32;

/// How a scan of totals of one size is cut up: see `scan.h`.
pub(crate) struct ScanTile {
    pub(crate) side: usize,
    pub(crate) run: usize,
    /// The groups that a multiprocessor should hold.
    pub(crate) resident: usize,
}

impl ScanTile {
    /// What a group takes if it stages its tile. Each tile has a fixed cost, so they are large.
    pub(crate) const LOCAL_BYTES: usize = 45 << 10;

    pub(crate) fn of(total_size: usize) -> Self {
        let side = if total_size <= 16 { 16 } else { 8 };
        // The other arrays have a total for each run and two for each row, and those of the chain.
        let totals = Self::LOCAL_BYTES / total_size.max(4) - (side * (side + 2) + 2 * BAND + 2);
        Self {
            side,
            run: (totals / (side * side) - 1) | 1,
            resident: if total_size <= 4 { 5 } else { 3 },
        }
    }

    pub(crate) fn items(&self) -> usize {
        self.side * self.side
    }

    pub(crate) fn len(&self) -> usize {
        self.items() * self.run
    }
}

/// The tiles of a scan that a core keeps in its cache at a time.
pub(crate) const SCAN_BATCH: usize = 3;

/// A group of a selection has `rounds` runs for each of its work items.
pub(crate) struct SelectTile {
    pub(crate) items: usize,
    pub(crate) run: usize,
    pub(crate) rounds: usize,
}

impl SelectTile {
    pub(crate) const RESIDENT: usize = 5;

    pub(crate) fn of(strategy: Strategy, staged_size: usize) -> Self {
        let bytes = if strategy == Strategy::SinglePass { LARGE_STAGE_BYTES } else { STAGE_BYTES };
        let (items, most) = (strategy.items(GROUP), bytes / staged_size.max(4));
        let run = most / GROUP / 2;
        Self { items, run, rounds: most / items / run }
    }

    pub(crate) fn len(&self) -> usize {
        self.items * self.run * self.rounds
    }
}

/// How a histogram's samples are shared out.
pub(crate) struct HistogramGrid {
    pub(crate) groups: usize,
    pub(crate) items: usize,
}

impl HistogramGrid {
    /// The counts that fit into a group's local memory.
    pub(crate) const LOCAL_SLOTS: usize = 8192;
    /// The loads of 16 bytes that a work item makes at once.
    pub(crate) const PACKS_IN_FLIGHT: usize = 4;

    pub(crate) fn of(strategy: Strategy, device: &DeviceInfo, bytes: usize) -> Self {
        let (items, resident) = match strategy {
            Strategy::SinglePass => (1024, 1),
            _ => (strategy.items(GROUP), 4),
        };
        // A group's share is worth its clearing and adding up, and has fewer than 2^32 samples.
        let groups = bytes.div_ceil(32 << 10).min(resident * device.compute_units);
        Self { groups: groups.max(bytes.div_ceil(1 << 30)).max(1), items }
    }
}

/// A group of a sort has `run` keys for each of its work items.
pub(crate) struct SortTile {
    pub(crate) items: usize,
    pub(crate) run: usize,
    /// The groups that a multiprocessor should hold.
    pub(crate) resident: usize,
}

impl SortTile {
    /// The group that counts the digits.
    pub(crate) const COUNTING: Self = Self { items: 512, run: 8, resident: 4 };

    /// `widest` is the size of a key or of a value's word, and `count_size` that of a place among the keys.
    pub(crate) fn of(len: usize, widest: usize, has_values: bool, count_size: usize) -> Self {
        let widest = widest.max(4);
        // Small tiles end sooner, while there are too few to fill the card.
        let small = Self { items: 512, run: if widest > 4 { 6 } else { 8 }, resident: 1 };
        if len <= 64 * small.len() {
            return small;
        }
        // Large ones write longer runs of each digit. They get all that the counters leave of 48 KiB.
        let (items, resident) = if has_values { (384, 2) } else { (256, 3) };
        let bytes = (48 << 10) - items / 32 * 1024 - (256 + 32) * count_size;
        Self { items, run: bytes / widest / items, resident }
    }

    pub(crate) fn len(&self) -> usize {
        self.items * self.run
    }
}

/// The postings that a tile of a sort loads at once.
pub(crate) const SORT_LOOK_BACK: usize = 4;
