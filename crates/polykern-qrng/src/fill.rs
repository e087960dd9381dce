//! The launches of `fill.pk`.

use polykern::{Buffer, Device, Launcher, Pod, Result, Source, args};

use crate::kernels::{Kernels, Value, Variant};
use crate::tiling::Tiling;
use crate::{Formula, Generator, Layout};

/// The bytes that a work item writes in one step.
const PACKET: usize = 16;
/// The local memory that `tails.h` takes, and a little more.
const TAILS_BYTES: usize = 15 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Fill {
    value: Value,
    is_owen: bool,
    group_size: usize,
    /// The points from one of a work item's packets to its next: a power of two, from 4.
    span: usize,
    /// The packets that a work item makes at a time.
    batch: usize,
}

impl Fill {
    pub(crate) fn new(tiling: &Tiling, value: Value, is_owen: bool) -> Self {
        let gathers_tails = value == Value::normal::<f64>(Formula::Minimax)
            && !tiling.is_cpu
            && tiling.local_memory >= TAILS_BYTES;
        // Of six values each, the tails nearly fill one turn of the group.
        let batch = if gathers_tails { 3 } else { 1 };
        let span = if tiling.is_cpu { 4 } else { 512 };
        Self { value, is_owen, group_size: tiling.group_size, span, batch }
    }
}

impl Variant for Fill {
    fn value(self) -> Value {
        self.value
    }

    fn source(self) -> Source {
        (self.value.source("fill.pk", include_str!("../kernels/fill.pk")))
            .header("tails.h", include_str!("../kernels/tails.h"))
            .define("IS_OWEN", u8::from(self.is_owen))
            .define("GROUP", self.group_size)
            .define("SPAN", format!("{}u", self.span))
            .define("BATCH", self.batch)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Filler {
    kernels: Kernels<Fill>,
    tiling: Tiling,
}

impl Filler {
    pub(crate) fn new(device: &Device, tiling: Tiling) -> Self {
        Self { kernels: Kernels::new(device), tiling }
    }

    pub(crate) fn device(&self) -> &Device {
        self.kernels.device()
    }

    /// Fills `out` with whole points, from `first` on.
    pub(crate) fn launch<L: Launcher, T: Pod>(
        &self,
        launcher: L,
        generator: &Generator,
        value: Value,
        first: u32,
        out: &Buffer<T>,
    ) -> Result<L::Output> {
        let (sequence, layout) = (generator.sequence(), generator.layout());
        let dimensions = sequence.dimensions();
        let (name, rows, width) = match layout {
            Layout::DimensionMajor => ("dimension_major", dimensions, 1),
            Layout::PointMajor => ("point_major", 1, dimensions),
        };
        let fill = Fill::new(&self.tiling, value, sequence.is_owen());
        let (kernel, table) = (self.kernels.get(fill, name)?, generator.own_table(layout)?);

        let count = out.len() / dimensions;
        let (spans, span_packets) =
            (count.div_ceil(fill.span), width * fill.span * size_of::<T>() / PACKET);
        let steps = (rows * spans * span_packets / self.tiling.busy_items)
            .clamp(4, self.most_steps(value, width))
            .next_multiple_of(fill.batch);
        let items = spans.div_ceil(steps) * span_packets;
        let args =
            args![out, table, dimensions as u32, first, count as u64, items as u64, steps as u32];
        launcher.run(&kernel, self.tiling.grid(items, rows), args)
    }

    /// More steps spread the cost of a work item's first point, and fewer keep writes together.
    fn most_steps(&self, value: Value, width: usize) -> usize {
        match value {
            // The cache must hold a tile until all of its work items have passed.
            _ if self.tiling.is_cpu => (4096 / width).clamp(16, 1024),
            // Arithmetic is the limit.
            Value::Normal { .. } => 64,
            // Memory is, and a packet's first point costs more when each lane has its own table.
            _ if width > 1 => 32,
            _ => 16,
        }
    }
}
