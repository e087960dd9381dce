//! A safe launch catches each way out of a memory, and keeps a group together.

use polykern::{ErrorKind, Grid, ImageLayout, Local, Problem, Source, args};

use crate::check::{Check, Stop, ensure, equal, equal_items, refused};
use crate::kernel_file::kernel_file;
use crate::{Case, Fixture, KernelFile};

const PLANTED: KernelFile = kernel_file!("planted.pk");
const EARLY: KernelFile = kernel_file!("early.pk");

pub(super) const FILES: &[KernelFile] = &[PLANTED, EARLY];

pub(super) fn cases() -> Vec<Case> {
    let name = |kernel: &str| format!("planted/{}", kernel.replace('_', "-"));
    let planted = (1..).zip(PLANTED.text().lines()).filter_map(|(line, text)| {
        let (code, comment) = text.split_once(" // ").filter(|it| !it.0.is_empty())?;
        let (kernel, fault) =
            comment.split_once(": ").or(Some((code.split(['(', ')']).nth(1)?, comment)))?;
        Some(Case::new(name(kernel), move |t| planted(&unwatched(t)?, kernel, line, fault)))
    });
    let early = LEAVERS.iter().map(|&(kernel, expected)| {
        Case::new(name(&format!("early-{kernel}")), move |t| {
            probe(&unwatched(t)?, kernel, expected)
        })
    });
    let refusals = REFUSALS.iter().map(|&(kind, body, words)| {
        Case::new(name(&format!("refused-{kind}")), move |t| refusal(&t.separate()?, body, words))
    });
    let others = [
        Case::new("planted/unwritten-memory", |t| unwritten(&unwatched(t)?)),
        Case::new("planted/too-much-local-memory", too_much_local_memory),
        Case::new("planted/large-private-array", |t| large_private_array(&t.separate()?)),
        Case::new("planted/image", |t| image(&t.separate()?)).needs(polykern::Capability::Images),
    ];
    planted.chain(early).chain(refusals).chain(others).collect()
}

/// For kernels that read the zeros of local memory, which the host's checking mode reports.
fn unwatched(t: &Fixture) -> polykern::Result<Fixture> {
    t.separate().inspect(|t| t.device.set_checking(false))
}

fn planted(t: &Fixture, name: &str, line: u32, fault: &str) -> Check {
    const AROUND: i32 = -7;

    let (kernel, numbers) = (t.kernel(&PLANTED, name)?, Vec::from_iter(0..8));
    let (whole, input, wide) =
        (t.queue.filled(12, AROUND)?, t.queue.upload(&numbers)?, t.queue.zeros::<i32>(16)?);
    let run = |k: i32| {
        t.queue.run(
            &kernel,
            Grid::groups(1, 4),
            args![&whole.view(1..9)?, &input, &wide, Local::<i32>::new(8), k],
        )?;
        t.queue.finish()
    };
    run(0)?;
    let error = run(1).err().ok_or_else(|| Stop::fail("the fault went unnoticed"))?;
    let found = error.violation().ok_or_else(|| Stop::fail(&error))?;
    let access =
        found.memory.as_ref().map(|memory| format!(" {memory} {} {}", found.index, found.len));
    equal(format!("{:?}{}", found.problem, access.unwrap_or_default()), fault)?;
    equal(
        (error.kind(), error.kernel(), &*found.file, found.line),
        (ErrorKind::OutOfBounds, Some(name), "planted.pk", line),
    )?;

    let after = t.queue.download(&whole)?;
    equal([after[0], after[9], after[10], after[11]], [AROUND; 4])?;
    equal(t.queue.download(&input)?, numbers)
}

const GROUP: usize = 64;
/// The second group is partial, and the third has no one.
const ITEMS: usize = 100;

/// What a work item writes, from its id and the inputs of those in its group that stay.
type Expected = fn(usize, &[i32]) -> i32;

const LEAVERS: &[(&str, Expected)] = &[
    ("group_sum", |_, group| group.iter().sum()),
    ("group_least", |_, group| group[0]),
    ("group_scan", |id, group| group[..=id % GROUP].iter().sum()),
    ("tree_sum", |_, group| group.iter().sum()),
    ("leaving_in_turns", |id, _| {
        let stayers = |turn: usize| (ITEMS - turn - id / GROUP * GROUP).min(GROUP) as i32;
        (0..3).filter(|turn| id + turn < ITEMS).map(stayers).sum()
    }),
    ("between_branches", |_, _| 1),
    ("whole_group", |_, _| 1),
    ("strided_sum", |id, _| if id == 0 { (1..=ITEMS as i32).sum() } else { 0 }),
    ("shuffled_sum", |id, _| if id == 0 { (1..=ITEMS as i32).sum() } else { 0 }),
    ("counted_votes", |id, _| if id == 0 { (1000 * (ITEMS / 2) + ITEMS) as i32 } else { 0 }),
];

fn probe(t: &Fixture, name: &str, expected: Expected) -> Check {
    let (kernel, numbers) = (t.kernel(&EARLY, name)?, Vec::from_iter(1..=ITEMS as i32));
    for kernel in [kernel.with_all_checks(), kernel] {
        let (out, input) = (t.queue.zeros::<i32>(ITEMS)?, t.queue.upload(&numbers)?);
        t.queue.run(
            &kernel,
            Grid::groups(3, GROUP),
            args![&out, &input, Local::<i32>::per_item(1), ITEMS as u32],
        )?;
        let groups = Vec::from_iter(numbers.chunks(GROUP));
        equal_items(
            &t.queue.download(&out)?,
            (0..ITEMS).map(|id| expected(id, groups[id / GROUP])),
        )?;
    }
    Ok(())
}

fn unwritten(t: &Fixture) -> Check {
    const GROUPS: usize = 512;

    let (out, input) = (t.queue.zeros::<i32>(GROUPS * GROUP)?, t.queue.zeros::<i32>(1)?);
    let (litter, reader) = (t.kernel(&EARLY, "litter")?, t.kernel(&EARLY, "unwritten")?);
    for kernel in [&litter, &reader, &litter, &reader] {
        t.queue.run(
            kernel,
            Grid::groups(GROUPS, GROUP),
            args![&out, &input, Local::<i32>::per_item(1), 0u32],
        )?;
    }
    equal_items(
        &t.queue.download(&out)?,
        (0..GROUPS * GROUP).map(|id| if id % GROUP < 62 { 1 } else { 5 }),
    )
}

/// A GPU's compiler refuses it, where a CPU's driver would crash.
fn too_much_local_memory(t: &Fixture) -> Check {
    let text = "KERNEL void k(GLOBAL int* x) { LOCAL int tile[1 << 26]; tile[x[0]] = 1; x[0] = tile[x[1]]; }";
    let x = t.queue.zeros::<i32>(2)?;
    let kernel =
        t.device.compile(&Source::portable("large.pk", text)).and_then(|it| it.kernel("k"));
    let refusal =
        kernel.and_then(|it| t.queue.run(&it, Grid::exact(1), args![&x])).err().map(|it| it.kind());
    ensure(
        matches!(refusal, Some(ErrorKind::Grid | ErrorKind::Compile)),
        format_args!("{refusal:?}"),
    )
}

/// PoCL has a group's arrays on one stack.
fn large_private_array(t: &Fixture) -> Check {
    let text = "KERNEL void k(GLOBAL int* x) { int own[10000], i = get_global_id(0); own[x[i]] = i; x[i] = own[x[i] / 2]; }";
    let kernel = t.device.compile(&Source::portable("own.pk", text))?.kernel("k")?;
    // A simulator takes minutes to zero that many.
    let items = if t.device.info().has(polykern::Capability::BoundsChecks) { 2 } else { 1024 };
    let x = t.queue.zeros::<i32>(items)?;
    t.queue.run(&kernel, Grid::exact(items), args![&x])?;
    equal_items(&t.queue.download(&x)?, 0..items as i32)
}

fn image(t: &Fixture) -> Check {
    let text = "kernel void shift(write_only image2d_t to, read_only image2d_t from, int2 by) {
                    write_imagef(to, (int2)(by.x, 0), read_imagef(from, (int2)(0, by.y)));
                }";
    let shift = t.device.compile(&Source::opencl("shift.cl", text))?.kernel("shift")?;
    let image = || t.queue.filled_image(ImageLayout::new([3, 2]), 0.0f32);
    let (to, from) = (image()?, image()?);
    let fault = |by: [i32; 2]| {
        let outcome = t
            .queue
            .run(&shift, Grid::exact(1), args![&to, &from, by])
            .and_then(|()| t.queue.finish());
        outcome.err().map(|error| {
            error.violation().map(|it| (it.problem, error.argument_index(), it.index, it.len))
        })
    };
    equal(fault([2, 1]), None)?;
    equal(fault([3, 1]), Some(Some((Problem::Write, Some(0), 3, 3))))?;
    equal(fault([2, -1]), Some(Some((Problem::Read, Some(1), -1, 2))))
}

/// The second line of a kernel, and what its refusal says.
const REFUSALS: &[(&str, &str, &str)] = &[
    ("loaded-pointer", "**(GLOBAL int* GLOBAL*)x = 1;", "loaded from memory"),
    ("made-pointer", "*(GLOBAL int*)(ulong)x[0] = 1;", "made from an integer"),
    (
        "partial-barrier",
        "if (get_local_id(0) < 2) barrier(CLK_LOCAL_MEM_FENCE);",
        "only some work items",
    ),
    (
        "uneven-loop",
        "for (uint i = get_local_id(0); i < 9; i += 4) barrier(CLK_LOCAL_MEM_FENCE); *x = 1;",
        "only some work items",
    ),
    ("huge-array", "int own[1 << 17]; own[x[0]] = 1; x[0] = own[0];", "over the limit of 256 KiB"),
];

fn refusal(t: &Fixture, body: &str, words: &str) -> Check {
    let text = format!("KERNEL void k(GLOBAL int* x) {{\n{body}\n}}");
    let (kernel, x) = (
        t.device.compile(&Source::portable("no.pk", text))?.kernel("k")?,
        t.queue.zeros::<i32>(2)?,
    );
    refused(
        t.queue.run(&kernel, Grid::exact(1), args![&x]),
        ErrorKind::Unsupported,
        &[words, "no.pk:2:", "help:", "`launch`"],
    )
}
