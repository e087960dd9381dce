//! What a safe launch takes, and what it refuses.

use bytemuck::{Pod, Zeroable};
use polykern::{Bytes, DeviceKind, ErrorKind, Grid, Local, Null, Problem, Untyped, args};

use super::{AXPY, Cases, SAFE, add, caught};
use crate::Fixture;
use crate::check::{Check, Stop, equal, refused};

pub(super) const CASES: Cases = &[
    ("axpy", axpy),
    ("structs", structs),
    ("views", views),
    ("restrict", restrict),
    ("constant-memory", constant_memory),
    ("local-memory", local_memory),
    ("grids", grids),
];

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable, polykern::Struct)]
struct Line {
    slope: f32,
    count: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Plain(f32, u32);

fn axpy(t: &Fixture) -> Check {
    let (axpy, queue) = (t.kernel(&AXPY, "axpy")?, &t.queue);
    let (x, y) = (queue.upload(&[1.0f32, 2.0, 3.0])?, queue.zeros::<f32>(3)?);
    queue.run(&axpy, Grid::cover(3), args![&y, &x, Line { slope: 2.0, count: 3 }])?;
    equal(queue.download(&y)?, [2.0, 4.0, 6.0])?;

    queue.run(&axpy, Grid::cover(4), args![&y, &x, Line { slope: 2.0, count: 4 }])?;
    let error = queue.finish().err().ok_or_else(|| Stop::fail("the overrun is not reported"))?;
    let message =
        "kernel `axpy` read `x[3]`, but `x` has 3 elements\n --> axpy.cl:5:46, work item 3";
    equal((error.kind(), &*error.to_string()), (ErrorKind::OutOfBounds, message))?;
    equal(
        (error.kernel(), error.argument_index(), error.argument_name()),
        (Some("axpy"), Some(1), Some("x")),
    )?;
    let facts = error.violation().map(|it| (it.problem, it.line, it.index, it.len, it.work_item));
    equal(facts, Some((Problem::Read, 5, 3, 3, [3, 0, 0])))?;
    equal(queue.download(&x)?, [1.0, 2.0, 3.0])?;
    equal(queue.download(&y)?, [4.0, 8.0, 12.0])
}

fn structs(t: &Fixture) -> Check {
    let (axpy, one, plain) = (t.kernel(&AXPY, "axpy")?, Grid::exact(1), Plain(2.0, 1));
    let (x, y) = (t.queue.upload(&[1.0f32])?, t.queue.zeros::<f32>(1)?);
    let parts = ["argument 3 `line`", "`#[derive(polykern::Struct)]`"];
    // The second time, the parameter knows the type.
    for args in [args![&y, &x, plain], args![&y, &x, plain], args![&y, &x, [0u32; 2]]] {
        refused(t.queue.run(&axpy, one, args), ErrorKind::Argument, &parts)?;
    }
    t.queue.run(&axpy, one, args![&y, &x, Untyped(plain)])?;
    t.queue.run(&axpy, one, args![&y, &x, Bytes(bytemuck::bytes_of(&plain))])?;
    equal(t.queue.download(&y)?, [4.0])
}

fn views(t: &Fixture) -> Check {
    let whole = t.queue.zeros::<u32>(8)?;
    add(t, &t.queue, &whole.view(1..3)?, 2)?;
    t.queue.finish()?;
    add(t, &t.queue, &whole.view(5..7)?, 3)?;
    caught(t, t.queue.finish(), &["`x[2]`, but `x` has 2 elements"])?;
    equal(t.queue.download(&whole)?, [0, 1, 1, 0, 0, 1, 1, 0])?;

    let askew = whole.cast::<u8>()?.view(2..6)?.cast()?;
    refused(add(t, &t.queue, &askew, 1), ErrorKind::Argument, &["`x`", "a multiple of 4"])?;
    for args in [args![Null, 1u32, 1u32], args![whole.view(3..3)?, 1u32, 1u32]] {
        t.queue.run(&t.kernel(&SAFE, "add")?, Grid::exact(1), args)?;
        caught(t, t.queue.finish(), &["`x` has 0 elements"])?;
    }
    Ok(())
}

fn restrict(t: &Fixture) -> Check {
    let (apart, whole) = (t.kernel(&SAFE, "apart")?, t.queue.upload(&[0u32, 0, 3, 4])?);
    let (low, middle, high) = (whole.view(..2)?, whole.view(1..3)?, whole.view(2..)?);
    t.queue.run(&apart, Grid::exact(2), args![&low, &high, &high])?;
    for other in [&low, &middle] {
        let overlapping = t.queue.run(&apart, Grid::exact(2), args![&low, &high, other]);
        refused(overlapping, ErrorKind::Argument, &["`b`", "overlaps argument 1 `y`", "restrict"])?;
    }
    equal(t.queue.download(&whole)?, [6, 8, 3, 4])
}

/// A short view does, wherever it lies in however large a buffer.
fn constant_memory(t: &Fixture) -> Check {
    let (look_up, y) = (t.kernel(&SAFE, "look_up")?, t.queue.zeros::<u32>(2)?);
    let most = u32::try_from(t.info().constant_memory.min(64 << 20))? / 4;
    for len in [4, most + 1] {
        let table = t.queue.upload(&Vec::from_iter(1..=len))?;
        for start in [0, 1] {
            let view = table.view(start as usize..start as usize + 2)?;
            t.queue.run(&look_up, Grid::exact(2), args![&y, &view])?;
            equal(t.queue.download(&y)?, [start + 1, start + 2])?;
        }
    }
    Ok(())
}

fn local_memory(t: &Fixture) -> Check {
    let (reverse, x) = (t.kernel(&SAFE, "reverse")?, t.queue.upload(&[1u32, 2, 3])?);
    t.queue.run(&reverse, Grid::groups(1, 3), args![&x, Local::<u32>::per_item(1)])?;
    equal(t.queue.download(&x)?, [3, 2, 1])?;
    // Its padding does not count.
    t.queue.run(&reverse, Grid::groups(1, 3), args![&x, Local::<u32>::new(2)])?;
    caught(t, t.queue.finish(), &["`scratch[2]`, but `scratch` has 2 elements"])?;
    let huge = t.queue.run(&reverse, Grid::groups(1, 3), args![&x, Local::<u32>::new(usize::MAX)]);
    refused(huge, ErrorKind::Grid, &["local memory"])
}

fn grids(t: &Fixture) -> Check {
    let (add, x) = (t.kernel(&SAFE, "add")?, t.queue.zeros::<u32>(3)?);
    t.queue.run(&add, Grid::cover(0), args![&x, 1u32, 9u32])?;
    t.queue.run(&add, Grid::exact(2).offset(1), args![&x, 1u32, 3u32])?;
    equal(t.queue.download(&x)?, [0, 1, 1])?;
    let far = t.queue.run(&add, Grid::exact(2).offset(1 << 48), args![&x, 1u32, 3u32]);
    refused(far, ErrorKind::Grid, &["past the largest id"])?;

    // Each work item keeps 16 KiB, which a CPU has on a stack.
    let (hoard, x) = (t.kernel(&SAFE, "hoard")?, t.queue.zeros::<u32>(257)?);
    t.queue.run(&hoard, Grid::exact(256), args![&x, 5u32])?;
    equal(t.queue.download(&x.view(1..)?)?, [5; 256])?;
    if t.info().kind == DeviceKind::Gpu || hoard.limits().max_group_size < 256 {
        return Ok(());
    }
    let wide = t.queue.run(&hoard, Grid::groups(1, 256), args![&x, 5u32]);
    refused(wide, ErrorKind::Grid, &["private arrays"])
}
