//! Grids, groups and local memory.

use polykern::{Capability, ErrorKind, Grid, KernelInfo, Local, Source, args};

use super::basics::BASICS;
use super::reflection::find;
use crate::check::{Check, ensure, equal, equal_items, refused};
use crate::kernel_file::kernel_file;
use crate::{Case, Fixture, KernelFile};

pub(super) const GROUPS: KernelFile = kernel_file!("groups.pk")
    .signatures(&[
        "visit(cells: *mut u32, sizes: *mut u32, width: u32, height: u32, depth: u32)",
        "tiled(sizes: *mut u32)",
        "reverse(values: *mut u32, low: local u8, high: local u32)",
        "crowd(sums: *mut u32, words: local u32, count: u32)",
    ])
    .details(required_sizes);

pub(super) const FILES: &[KernelFile] = &[GROUPS];

pub(super) fn cases() -> Vec<Case> {
    vec![
        Case::new("grids/cover", cover),
        Case::new("grids/exact", exact),
        Case::new("grids/groups", groups),
        Case::new("grids/empty", empty),
        Case::new("grids/required-group-size", required_group_size),
        Case::new("grids/largest-group", largest_group),
        Case::new("grids/refusals", refusals),
        Case::new("grids/overflow", overflow),
        Case::new("local-memory/pieces", pieces),
        Case::new("local-memory/per-item", per_item),
        Case::new("local-memory/above-48-kib", above_48_kib),
        Case::new("local-memory/declared", declared).needs(Capability::DeclaredLocalMemory),
        Case::new("local-memory/whole", whole).needs(Capability::DeclaredLocalMemory),
        Case::new("local-memory/refusals", too_much),
    ]
}

/// Local memory follows the group size, in a graph too.
fn per_item(t: &Fixture) -> Check {
    let text = "KERNEL void count(GLOBAL uint* out, LOCAL_ARG(uint) a, LOCAL_ARG(uint) b) {
        uint own = get_local_linear_id();
        a[2 * own] = a[2 * own + 1] = 1;
        uint items = work_group_reduce_add(1u, b);
        if (own == 0) *out = items + a[2 * get_local_linear_size() - 1] - 1;
    }";
    let count = t.device.compile(&Source::portable("count.pk", text))?.kernel("count")?;
    let out = t.queue.zeros::<u32>(1)?;
    let (a, b) = (Local::<u32>::per_item(2), Local::<u32>::per_item(1));
    let mut recorder = t.device.recorder();
    // SAFETY: the kernel stays inside what it is given, over any grid.
    let node = unsafe { recorder.launch(&count, Grid::exact(1), args![&out, a, b]) }?;
    let graph = recorder.finish()?;
    for grid in [Grid::cover(3), Grid::exact(7), Grid::groups(1, [4, 8])] {
        let items = count.group_size_for(grid)?.iter().product::<usize>() as u32;
        t.launch(&count, grid, args![&out, a, b])?;
        equal(t.queue.download(&out)?, [items])?;
        t.queue.fill(&out, 0)?;
        // SAFETY: as above.
        unsafe { graph.set_grid(node, grid) }?;
        t.queue.replay(&graph)?;
        equal(t.queue.download(&out)?, [items])?;
    }
    let much = Local::<u32>::per_item(t.info().local_memory / 16);
    refused(
        t.launch(&count, Grid::groups(1, 8), args![&out, much, b]),
        ErrorKind::Grid,
        &["local memory"],
    )
}

fn required_sizes(kernels: &[KernelInfo]) -> Check {
    equal(find(kernels, "tiled")?.required_group_size, Some([8, 4, 1]))?;
    equal(find(kernels, "visit")?.required_group_size, None)
}

/// Checks that a grid visits each cell of `extent` once, and gives its size and its groups' size.
pub(super) fn visit(t: &Fixture, grid: Grid, extent: [usize; 3]) -> Check<[[usize; 3]; 2]> {
    let count = extent.iter().product();
    let (cells, sizes) = (t.queue.zeros::<u32>(count)?, t.queue.zeros::<u32>(6)?);
    let [width, height, depth] = extent.map(|side| side as u32);
    t.launch(&t.kernel(&GROUPS, "visit")?, grid, args![&cells, &sizes, width, height, depth])?;
    equal_items(&t.queue.download(&cells)?, vec![1; count])?;
    let sizes = t.queue.download(&sizes.cast::<[u32; 3]>()?)?;
    Ok([sizes[0], sizes[1]].map(|sides| sides.map(|side| side as usize)))
}

fn cover(t: &Fixture) -> Check {
    for extent in [[1000, 1, 1], [37, 21, 1], [5, 6, 7]] {
        let [items, group] = visit(t, Grid::cover(extent), extent)?;
        equal(items, [0, 1, 2].map(|side| extent[side].next_multiple_of(group[side].max(1))))?;
    }
    equal(visit(t, Grid::cover(10).group_size(4), [10, 1, 1])?, [[12, 1, 1], [4, 1, 1]])
}

fn exact(t: &Fixture) -> Check {
    for extent in [[257, 1, 1], [30, 7, 3]] {
        equal(visit(t, Grid::exact(extent), extent)?[0], extent)?;
    }
    Ok(())
}

fn groups(t: &Fixture) -> Check {
    equal(visit(t, Grid::groups([2, 3, 4], [4, 3, 2]), [8, 9, 8])?, [[8, 9, 8], [4, 3, 2]])
}

fn empty(t: &Fixture) -> Check {
    let (add, values) = (t.kernel(&BASICS, "add")?, t.queue.zeros::<u32>(1)?);
    for grid in [Grid::cover(0), Grid::exact(0), Grid::cover([4, 0]), Grid::groups([1, 1, 0], 8)] {
        t.launch(&add, grid, args![&values, 1u32, 1u32])?;
    }
    refused(t.launch(&add, Grid::cover(0), args![&values]), ErrorKind::Argument, &["got 1"])?;
    equal(t.queue.download(&values)?, [0])
}

fn required_group_size(t: &Fixture) -> Check {
    let (tiled, sizes) = (t.kernel(&GROUPS, "tiled")?, t.queue.zeros::<u32>(2)?);
    t.launch(&tiled, Grid::cover([20, 5]), args![&sizes])?;
    equal(t.queue.download(&sizes)?, [8, 4])?;
    let transposed = t.launch(&tiled, Grid::groups(1, [4, 8]), args![&sizes]);
    refused(transposed, ErrorKind::Grid, &["kernel `tiled`", "it requires 8 x 4"])
}

fn largest_group(t: &Fixture) -> Check {
    let limit = t.kernel(&GROUPS, "visit")?.limits().max_group_size;
    let most = limit.min(t.info().max_group_extent[0]);
    equal(visit(t, Grid::groups(1, most), [most, 1, 1])?[1], [most, 1, 1])
}

fn refusals(t: &Fixture) -> Check {
    let nothing = t.kernel(&BASICS, "nothing")?;
    let (items, groups) = (nothing.limits().max_group_size, t.info().max_groups[1]);
    for (grid, problem) in [
        (Grid::groups(1, items + 1), format!("at most {items} work items")),
        (Grid::groups(1, [usize::MAX; 3]), format!("at most {items} work items")),
        (Grid::groups(1, 0), "cannot be empty".into()),
        (Grid::exact(10).group_size(4), "do not divide".into()),
        (Grid::groups([1, groups + 1], 1), format!("along y exceed the limit of {groups}")),
        (Grid::cover(usize::MAX), "along x exceed the limit".into()),
    ] {
        refused(
            t.launch(&nothing, grid, args![]),
            ErrorKind::Grid,
            &["kernel `nothing`", &problem],
        )?;
    }
    Ok(())
}

/// Products and sums that would be small again if they wrapped around.
fn overflow(t: &Fixture) -> Check {
    const HALF: usize = usize::MAX / 2 + 1;
    const ROOT: usize = 1 << (usize::BITS / 2);

    let nothing = t.kernel(&BASICS, "nothing")?;
    for grid in [
        Grid::groups(HALF + 1, 2),
        Grid::groups(1, [ROOT, ROOT]),
        Grid::groups([ROOT, ROOT], 1),
        Grid::cover(usize::MAX).group_size(2),
        Grid::cover([usize::MAX; 3]),
        Grid::exact([ROOT << 10, ROOT << 10]),
    ] {
        refused(t.launch(&nothing, grid, args![]), ErrorKind::Grid, &["kernel `nothing`"])?;
    }
    let (reverse, values) = (t.kernel(&GROUPS, "reverse")?, t.queue.zeros::<u32>(1)?);
    for (bytes, words) in [(HALF, HALF / 4), (1, HALF + 1), (usize::MAX - 2, 1)] {
        let args = args![&values, Local::<u8>::new(bytes), Local::<u32>::new(words)];
        refused(t.launch(&reverse, Grid::groups(1, 1), args), ErrorKind::Grid, &["limit of"])?;
    }
    Ok(())
}

fn pieces(t: &Fixture) -> Check {
    let value = |index: u32| 0x0102_0304 * (index + 1);
    let values = t.queue.upload(&Vec::from_iter((0..26).map(value)))?;
    let args = args![&values, Local::<u8>::new(13), Local::<u32>::new(13)];
    t.launch(&t.kernel(&GROUPS, "reverse")?, Grid::groups(2, 13), args)?;
    equal_items(&t.queue.download(&values)?, (0..13).rev().chain((13..26).rev()).map(value))
}

/// Launches `crowd` with `bytes` at launch, and tells whether its sums are right.
fn crowd(t: &Fixture, bytes: usize) -> polykern::Result<bool> {
    let (sums, count) = (t.queue.zeros::<u32>(16)?, (bytes / 4) as u32);
    let args = args![&sums, Local::<u32>::new(bytes / 4), count];
    t.launch(&t.kernel(&GROUPS, "crowd")?, Grid::exact(16), args)?;
    let sum = |first: u32| (first..count).step_by(16).fold(first, u32::wrapping_add);
    Ok(t.queue.download(&sums)?.into_iter().eq((0..16).rev().map(sum)))
}

/// CUDA has to be asked for more than 48 KiB, and counts the declared bytes towards them.
fn above_48_kib(t: &Fixture) -> Check {
    let most = t.info().local_memory;
    for bytes in [48 << 10, 0, 60 << 10] {
        if bytes + 64 <= most {
            ensure(crowd(t, bytes)?, format_args!("wrong sums with {bytes} bytes"))?;
        } else {
            refused(crowd(t, bytes), ErrorKind::Grid, &[&format!("limit of {most}")])?;
        }
    }
    Ok(())
}

fn declared(t: &Fixture) -> Check {
    let (declared, most) =
        (t.kernel(&GROUPS, "crowd")?.limits().local_memory, t.info().local_memory);
    ensure((64..1024).contains(&declared), format_args!("64 declared bytes count as {declared}"))?;
    refused(crowd(t, most), ErrorKind::Grid, &["kernel `crowd`", &format!("limit of {most}")])
}

fn whole(t: &Fixture) -> Check {
    let declared = t.kernel(&GROUPS, "crowd")?.limits().local_memory;
    let bytes = t.info().local_memory.saturating_sub(declared) / 16 * 16;
    ensure(crowd(t, bytes)?, format_args!("wrong sums with {bytes} bytes"))
}

fn too_much(t: &Fixture) -> Check {
    let (most, sums) = (t.info().local_memory, t.queue.zeros::<u32>(16)?);
    let limit = ["kernel `crowd`", &format!("limit of {most}")];
    refused(crowd(t, most + 4), ErrorKind::Grid, &limit)?;
    let args = args![&sums, Local::<u32>::new(usize::MAX), 0u32];
    refused(
        t.launch(&t.kernel(&GROUPS, "crowd")?, Grid::exact(16), args),
        ErrorKind::Grid,
        &limit,
    )?;

    let kind = match t.info().has(Capability::UnnamedLocalMemory) {
        true => ErrorKind::Grid,
        false => ErrorKind::Unsupported,
    };
    let unnamed = Grid::exact(1).local_memory(most + 1);
    refused(t.launch(&t.kernel(&BASICS, "nothing")?, unnamed, args![]), kind, &["`nothing`"])
}
