//! What decides how a device shares the output out among work items.

use polykern::{Capability, DeviceInfo, DeviceKind, Grid};

/// On a GPU, neighbouring work items write neighbouring bytes. On a CPU, each writes a run of its own.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiling {
    pub(crate) is_cpu: bool,
    /// A power of two.
    pub(crate) group_size: usize,
    /// The work items that keep the device busy.
    pub(crate) busy_items: usize,
    pub(crate) local_memory: usize,
    max_groups: [usize; 2],
}

impl Tiling {
    pub(crate) fn new(device: &DeviceInfo) -> Self {
        // The host device runs a group in lockstep, as a GPU does.
        let is_cpu = device.kind == DeviceKind::Cpu && !device.has(Capability::MachineCode);
        let (group_size, items_per_unit) = if is_cpu { (4, 64) } else { (128, 1024) };
        Self {
            is_cpu,
            group_size: 1 << device.max_group_size.clamp(1, group_size).ilog2(),
            busy_items: items_per_unit * device.compute_units.max(1),
            local_memory: device.local_memory,
            // The kernels loop over what a grid cannot cover. Group numbers have 32 bits.
            max_groups: [0, 1].map(|axis| device.max_groups[axis].min(i32::MAX as usize)),
        }
    }

    /// A grid of `items` by `rows`, or as much of that as the device takes.
    pub(crate) fn grid(&self, items: usize, rows: usize) -> Grid {
        self.groups([items.div_ceil(self.group_size), rows], self.group_size)
    }

    /// As many of these groups as the device takes.
    pub(crate) fn groups(&self, counts: [usize; 2], size: usize) -> Grid {
        Grid::groups([0, 1].map(|axis| counts[axis].min(self.max_groups[axis])), size)
    }
}
