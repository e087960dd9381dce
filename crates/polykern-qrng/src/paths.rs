//! The launches of `paths.pk`.

use std::sync::{Arc, Mutex, PoisonError};

use polykern::{Buffer, Device, Launcher, Result, Source, args};

use crate::kernels::{Kernels, Value, Variant};
use crate::tiling::Tiling;
use crate::{Bridge, Generator, Layout, Real};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Walk {
    value: Value,
    layout: Layout,
    is_owen: bool,
    is_increments: bool,
    factors: usize,
    depth: usize,
    group_size: usize,
    /// The paths of one work item: a power of two.
    lanes: usize,
    /// The steps from one meeting of a group to the next.
    block: usize,
    /// Whether a group keeps its splits and stacks in local memory.
    is_local: bool,
    /// Whether a block's values collect there too, so that each path's are written together.
    is_staged: bool,
}

impl Walk {
    /// A little under the most that CUDA lets a kernel declare.
    const LOCAL_BYTES: usize = 46 << 10;
    /// No less than a `Split` of `paths.pk` takes, in `f64`.
    const SPLIT_BYTES: usize = 96;

    pub(crate) fn new<T: Real>(
        tiling: &Tiling,
        generator: &Generator,
        bridge: &Bridge,
        count: usize,
    ) -> Self {
        let (layout, factors) = (generator.layout(), bridge.factors());
        // More lanes spread the cost of a split over more paths, and take more registers.
        let lane_bytes = match factors {
            1 => 32,
            2..=4 => 16,
            5..=32 => 8,
            _ => 4,
        };
        let private = Self {
            value: Value::normal::<T>(generator.formula()),
            layout,
            is_owen: generator.sequence().is_owen(),
            is_increments: bridge.is_increments(),
            factors,
            // Bridges of like size share a module.
            depth: bridge.depth().next_multiple_of(8),
            // On a CPU, all the stacks of a group have 2 MiB.
            group_size: tiling.group_size.min(if factors > 128 { 64 } else { 128 }),
            lanes: (lane_bytes / size_of::<T>()).max(1),
            block: 64,
            is_local: false,
            is_staged: false,
        };
        if tiling.is_cpu || factors > 8 || tiling.group_size < 16 {
            return private;
        }
        let (is_staged, depth) = (layout == Layout::PointMajor, bridge.depth());
        // Twice the lanes pay where the stacks are short, and the device stays busy.
        let is_wide = !is_staged
            && factors == 1
            && size_of::<T>() == 4
            && depth <= 6
            && count >= private.lanes * tiling.busy_items;
        let (lanes, group_size, columns) = match (is_staged, is_wide) {
            (true, _) => (private.lanes, tiling.group_size.min(64), 16),
            (_, true) => (2 * private.lanes, tiling.group_size.min(64), 32),
            _ => (private.lanes, tiling.group_size, 64),
        };
        let block = columns / factors;
        let local = Self { depth, group_size, lanes, block, is_local: true, is_staged, ..private };
        let room = tiling.local_memory.min(Self::LOCAL_BYTES);
        let fewer_lanes =
            (0..=local.lanes.ilog2()).map(|by| Self { lanes: local.lanes >> by, ..local });
        fewer_lanes.into_iter().find(|walk| walk.local_bytes::<T>() <= room).unwrap_or(private)
    }

    /// No less than `paths.pk` declares.
    fn local_bytes<T>(&self) -> usize {
        let staged = if self.is_staged { (self.block + 1) * self.factors + 1 } else { 0 };
        let per_path = (self.depth * self.factors + staged) * size_of::<T>();
        let splits = (self.block + self.depth + 1) * self.factors;
        self.group_size * self.lanes * per_path + splits * Self::SPLIT_BYTES
    }
}

impl Variant for Walk {
    fn value(self) -> Value {
        self.value
    }

    fn source(self) -> Source {
        let columns = self.block * self.factors;
        (self.value.source("paths.pk", include_str!("../kernels/paths.pk")))
            .define("IS_POINT_MAJOR", u8::from(self.layout == Layout::PointMajor))
            .define("IS_OWEN", u8::from(self.is_owen))
            .define("IS_INCREMENTS", u8::from(self.is_increments))
            .define("FACTORS", self.factors)
            .define("DEPTH", self.depth)
            .define("GROUP_BITS", self.group_size.ilog2())
            .define("LANE_BITS", self.lanes.ilog2())
            .define("BLOCK", self.block)
            .define("IS_LOCAL", u8::from(self.is_local))
            .define("STAGE", if self.is_staged { columns.next_power_of_two() } else { 0 })
    }
}

/// A bridge's table, in numbers of `size` bytes.
#[derive(Debug)]
struct Uploaded {
    bridge: Bridge,
    size: usize,
    table: Buffer<u8>,
}

#[derive(Clone, Debug)]
pub(crate) struct Walker {
    kernels: Kernels<Walk>,
    tiling: Tiling,
    /// A simulation draws from one bridge again and again.
    latest: Arc<Mutex<Option<Uploaded>>>,
}

impl Walker {
    pub(crate) fn new(device: &Device, tiling: Tiling) -> Self {
        Self { kernels: Kernels::new(device), tiling, latest: Arc::default() }
    }

    /// Fills `out` with whole paths, from `first` on.
    pub(crate) fn launch<L: Launcher, T: Real>(
        &self,
        launcher: L,
        generator: &Generator,
        bridge: &Bridge,
        first: u32,
        out: &Buffer<T>,
    ) -> Result<L::Output> {
        let count = out.len() / bridge.dimensions();
        let walk = Walk::new::<T>(&self.tiling, generator, bridge, count);
        let kernel = self.kernels.get(walk, "paths")?;
        let table = generator.own_table(Layout::DimensionMajor)?;
        let (splits, steps) = (self.table::<T>(bridge)?, bridge.steps() as u32);

        // Enough tiles wherever the paths start, as a graph can change that.
        let tiles = count.div_ceil(walk.group_size * walk.lanes) + usize::from(count > 1);
        let grid = self.tiling.groups([tiles, 1], walk.group_size);
        let last_path = count.saturating_sub(1) as u32;
        launcher.run(&kernel, grid, args![out, table, &splits, steps, first, last_path])
    }

    fn table<T: Real>(&self, bridge: &Bridge) -> Result<Buffer<T>> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let size = size_of::<T>();
        if let Some(known) = latest.as_ref().filter(|it| it.size == size && it.bridge == *bridge) {
            return known.table.cast();
        }
        let table = bridge.table::<T>(&self.kernels.device().queue())?;
        *latest = Some(Uploaded { bridge: bridge.clone(), size, table: table.cast()? });
        Ok(table)
    }
}
