//! The slow tests: every type, every tile's edge, and large inputs.

use polykern::Result;

use crate::harness::{Line, Sample, Target, thoroughly};
use crate::{elementwise, expressions, graphs, histograms, reductions, scans, selections, sorts};

macro_rules! slow_tests {
    ($($name:ident: $check:expr,)*) => {$(
        #[test]
        #[ignore = "slow"]
        fn $name() {
            thoroughly($check);
        }
    )*};
}

/// Each type of key comes with another type of value.
macro_rules! for_each_type {
    ($($module:ident: $number:ty, $value:ty, $even_bins:expr;)*) => {$(
        mod $module {
            use super::*;

            slow_tests! {
                sort_keys: sorts::keys::<$number>,
                sort_pairs: sorts::pairs::<$number, $value>,
                scan: scans::sums::<$number>,
                sum: reductions::sums::<$number>,
                dot: reductions::dots::<$number>,
                extremes: reductions::extremes::<$number>,
                places_of_extremes: reductions::places_of_extremes::<$number>,
                by_key: reductions::by_key::<$number, $number>,
                select: selections::filters::<$number>,
                partition: selections::partitions::<$value>,
                unique: selections::uniques::<$number>,
                even_bins: $even_bins,
                edges: histograms::by_edges::<$number>,
                lower_bound: elementwise::lower_bounds::<$number>,
                permute: elementwise::permutations::<$value>,
            }
        }
    )*};
}

for_each_type! {
    of_u8: u8, u64, histograms::integers::<u8>;
    of_i8: i8, [u8; 3], histograms::integers::<i8>;
    of_u16: u16, u8, histograms::integers::<u16>;
    of_i16: i16, [f32; 4], histograms::integers::<i16>;
    of_u32: u32, u32, histograms::integers::<u32>;
    of_i32: i32, [u32; 5], histograms::integers::<i32>;
    of_u64: u64, u16, histograms::integers::<u64>;
    of_i64: i64, Line, histograms::integers::<i64>;
    of_f32: f32, [u32; 3], histograms::floats;
    of_f64: f64, [u64; 8], doubles;
}

slow_tests! {
    bit_ranges: sorts::bit_ranges,
    argsort: sorts::argsort,
    lines: scans::lines,
    segments: |t| reductions::segments(t, &[1, 20, 500, 10_000]),
    rises: selections::rises,
    maps: elementwise::maps,
    other_types: expressions::other_types,
    replays: graphs::replays,
    threads: graphs::threads,
    large_every_edge: every_edge,
    large_sorts: many_tiles_sort,
    large_scans: many_tiles_scan,
}

fn doubles(t: &Target) -> Result<()> {
    let (samples, counts) =
        (t.upload(&[0.0, 0.25f64.next_down(), 0.25, 1.0, f64::NAN, -1e-300])?, t.output::<u32>(4)?);
    t.algo.histogram(&t.queue, &samples, 0.0..1.0, &counts)?;
    t.expect(&counts, &[2, 1, 0, 0]);
    Ok(())
}

/// Every tile of these types is a multiple of 128 elements, and has under 12,288.
fn every_edge(t: &Target) -> Result<()> {
    for len in (128..12_288).step_by(128).flat_map(|edge| [edge - 1, edge, edge + 1]) {
        sorts::sort_pairs::<u32, u32>(t, &u32::any(len), false)?;
        scans::float_bits(t, len)?;
        reductions::sum::<u32>(t, len)?;
        selections::select::<u32>(t, len)?;
    }
    Ok(())
}

/// Around the ends of large tiles, and with several launches in a pass.
fn many_tiles_sort(t: &Target) -> Result<()> {
    for len in [8832, 9728]
        .into_iter()
        .flat_map(|tile| [40 * tile - 1, 40 * tile, 40 * tile + 1])
        .chain([2_500_001])
    {
        sorts::sort_keys(t, u32::any(len))?;
        sorts::sort_keys(t, u8::any(len))?;
        sorts::sort_pairs::<u16, u8>(t, &u16::runs(len), true)?;
    }
    Ok(())
}

/// More tiles than a group looks back over, and more rows than a group of a reduction takes at once.
fn many_tiles_scan(t: &Target) -> Result<()> {
    let len = 12_000_001;
    scans::float_bits(t, len)?;
    scans::sum::<u64>(t, len / 2)?;
    reductions::float_bits(t, len)?;
    selections::select::<u32>(t, len / 4)?;
    histograms::even::<u32>(t, len / 4, 256)
}
