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
    /// The values of each path that collect in local memory before they are written, if any do.
    stage: usize,
}

impl Walk {
    pub(crate) fn new<T: Real>(tiling: &Tiling, generator: &Generator, bridge: &Bridge) -> Self {
        let (layout, factors) = (generator.layout(), bridge.factors());
        let is_staged = layout == Layout::PointMajor && !tiling.is_cpu;
        // More lanes share a look-up among more paths, and take more registers and local memory.
        let lane_bytes = match factors {
            9.. => 4,
            3.. => 8,
            _ if is_staged => 8,
            2 => 16,
            _ => 32,
        };
        let lanes = (lane_bytes / size_of::<T>()).max(1);
        let columns_that_fit = tiling.local_memory / (tiling.group_size * lanes * size_of::<T>());
        let columns = (bridge.dimensions().next_power_of_two())
            .min(1 << columns_that_fit.saturating_sub(1).clamp(1, 32).ilog2())
            .min(tiling.group_size);
        Self {
            value: Value::normal::<T>(generator.formula()),
            layout,
            is_owen: generator.sequence().is_owen(),
            is_increments: bridge.is_increments(),
            factors,
            // Bridges of like size share a module.
            depth: bridge.depth().next_multiple_of(4),
            group_size: tiling.group_size,
            lanes,
            stage: if is_staged && columns > 1 { columns } else { 0 },
        }
    }
}

impl Variant for Walk {
    fn value(self) -> Value {
        self.value
    }

    fn source(self) -> Source {
        (self.value.source("paths.pk", include_str!("../kernels/paths.pk")))
            .define("IS_POINT_MAJOR", u8::from(self.layout == Layout::PointMajor))
            .define("IS_OWEN", u8::from(self.is_owen))
            .define("IS_INCREMENTS", u8::from(self.is_increments))
            .define("FACTORS", self.factors)
            .define("DEPTH", self.depth)
            .define("GROUP", self.group_size)
            .define("LANES", self.lanes)
            .define("STAGE", self.stage)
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
        let walk = Walk::new::<T>(&self.tiling, generator, bridge);
        let kernel = self.kernels.get(walk, "paths")?;
        let table = generator.own_table(Layout::DimensionMajor)?;
        let (splits, steps) = (self.table::<T>(bridge)?, bridge.steps() as u32);

        // Enough tiles wherever the paths start, as a graph can change that.
        let count = out.len() / bridge.dimensions();
        let tiles = count.div_ceil(walk.group_size * walk.lanes) + usize::from(count > 1);
        let grid = self.tiling.grid(tiles * walk.group_size, 1);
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
