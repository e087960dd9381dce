//! Every kind of argument arrives intact.

use bytemuck::{Pod, Zeroable};
use polykern::{Argument, Bytes, Capability, Grid, KernelInfo, Null, Untyped, args};

use super::basics::BASICS;
use super::reflection::find;
use crate::check::{Check, equal, equal_items};
use crate::kernel_file::kernel_file;
use crate::{Case, Fixture, KernelFile};

pub(super) const ARGUMENTS: KernelFile = kernel_file!("arguments.pk").details(signatures);

pub(super) const FILES: &[KernelFile] = &[ARGUMENTS];

pub(super) fn cases() -> Vec<Case> {
    vec![
        Case::new("arguments/numbers", numbers),
        Case::new("arguments/double", double).needs(Capability::Fp64),
        Case::new("arguments/vectors", vectors),
        Case::new("arguments/structs", structs),
        Case::new("arguments/enums", enums),
        Case::new("arguments/null", null),
        Case::new("arguments/constant-buffer", constant_buffer),
        Case::new("arguments/views", views),
        Case::new("arguments/views-side-by-side", |t| two_views(t, 1)),
        Case::new("arguments/views-that-overlap", |t| two_views(t, 2))
            .needs(Capability::OverlappingViews),
        Case::new("arguments/one-buffer-twice", one_buffer_twice),
        Case::new("arguments/by-name", by_name),
        Case::new("arguments/reinterpreted", reinterpreted),
        Case::new("arguments/none", none),
        Case::new("arguments/seventy-three", seventy_three),
        Case::new("arguments/changing", changing),
    ]
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Record {
    id: u32,
    mass: f32,
    parts: [u16; 4],
}

fn signatures(kernels: &[KernelInfo]) -> Check {
    for (name, parameters) in [
        (
            "numbers",
            "out: *mut i64, a: i8, b: u64, c: u8, d: i32, e: i16, f: i64, g: u16, h: u32, x: f32",
        ),
        ("vectors", "out: *mut i32x4, whole: i32x4, small: u8x2, parts: f32x2"),
        ("structs", "out: *mut u32, wide: Wide, skew: u8, record: Record, others: *const Record"),
        ("enums", "out: *mut i32, state: i32, side: i32, way: i32, plain: u32"),
        ("weigh", "out: *mut f32, table: *const f32, scale: f32"),
        ("advance", "length: *mut u32, step: u32"),
    ] {
        equal(find(kernels, name)?.to_string(), format!("{name}({parameters})"))?;
    }
    let sizes = find(kernels, "structs")?.args.iter().map(|arg| arg.element_size);
    equal_items(&Vec::from_iter(sizes), [4, 32, 1, 16, 16].map(Some))?;
    equal(find(kernels, "weigh")?.args[2].declared_type.as_deref(), Some("real"))
}

fn numbers(t: &Fixture) -> Check {
    let out = t.queue.zeros::<i64>(9)?;
    let args = args![
        &out,
        -2i8,
        3u64 << 40,
        250u8,
        -5i32,
        -600i16,
        -7i64 << 33,
        65_000u16,
        u32::MAX,
        2.25f32
    ];
    t.launch(&t.kernel(&ARGUMENTS, "numbers")?, Grid::exact(1), args)?;
    equal(t.queue.download(&out)?, [-2, 3 << 40, 250, -5, -600, -7 << 33, 65_000, 0xffff_ffff, 9])
}

fn double(t: &Fixture) -> Check {
    let out = t.queue.zeros::<f64>(1)?;
    t.launch(&t.kernel(&ARGUMENTS, "halve")?, Grid::exact(1), args![&out, 2u8, 0.1f64])?;
    equal(t.queue.download(&out)?, [0.05])
}

fn vectors(t: &Fixture) -> Check {
    let out = t.queue.zeros::<[i32; 4]>(2)?;
    let args = args![&out, [1i32, -2, 3, -4], [5u8, 6], [7.0f32, 8.0]];
    t.launch(&t.kernel(&ARGUMENTS, "vectors")?, Grid::exact(1), args)?;
    equal(t.queue.download(&out)?, [[1, -2, 3, -4], [5, 6, 7, 8]])
}

fn structs(t: &Fixture) -> Check {
    let record = Record { id: 10, mass: 11.0, parts: [0, 0, 0, 12] };
    let others = t.queue.upload(&[record, Record { parts: [13, 0, 0, 0], ..record }])?;
    let out = t.queue.zeros::<u32>(13)?;
    let args = args![&out, [1u32, 2, 3, 4, 5, 6, 7, 8], 9u8, record, &others];
    t.launch(&t.kernel(&ARGUMENTS, "structs")?, Grid::exact(1), args)?;
    equal_items(&t.queue.download(&out)?, 1..=13)
}

fn enums(t: &Fixture) -> Check {
    let out = t.queue.zeros::<i32>(2)?;
    let args = args![&out, 1i32, 1i32, -1i32, 7u32];
    t.launch(&t.kernel(&ARGUMENTS, "enums")?, Grid::exact(1), args)?;
    equal(t.queue.download(&out)?, [1, 1])
}

fn null(t: &Fixture) -> Check {
    let optional = t.kernel(&ARGUMENTS, "optional")?;
    let (out, five) = (t.queue.zeros::<u32>(1)?, t.queue.upload(&[5u32])?);
    let empty = five.view(1..)?;
    let given: [(&dyn Argument, u32); 4] = [(&five, 5), (&Null, 77), (&five, 5), (&empty, 77)];
    for (maybe, expected) in given {
        t.launch(&optional, Grid::exact(1), args![&out, maybe])?;
        equal(t.queue.download(&out)?, [expected])?;
    }
    Ok(())
}

/// The largest that the device allows, as pooled memory may be larger than its buffer.
fn constant_buffer(t: &Fixture) -> Check {
    let out = t.queue.zeros::<f32>(1)?;
    let len = t.info().constant_memory.min(1 << 20) as usize / 4;
    let whole = t.queue.filled(2 * len, 1.5f32)?;
    for table in [t.queue.filled(3, 1.5f32)?, t.queue.filled(len, 1.5f32)?, whole.view(..3)?] {
        t.queue.fill(&out, 0.0)?;
        t.launch(&t.kernel(&ARGUMENTS, "weigh")?, Grid::exact(1), args![&out, &table, 4.0f32])?;
        equal(t.queue.download(&out)?, [6.0])?;
    }
    Ok(())
}

/// One launch reads a buffer's first `parts` halves, and writes to its second half.
fn two_views(t: &Fixture, parts: usize) -> Check {
    let text = "KERNEL void pass(GLOBAL int* to, GLOBAL const int* from) { *to = *from + 1; }";
    let pass = t.device.compile(&polykern::Source::portable("pass.pk", text))?.kernel("pass")?;
    let half = t.info().view_alignment.div_ceil(4);
    let whole = t.queue.filled(2 * half, 5)?;
    t.launch(&pass, Grid::exact(1), args![whole.view(half..)?, whole.view(..parts * half)?])?;
    equal(t.queue.download(&whole.view(half - 1..=half)?)?, [5, 6])
}

fn views(t: &Fixture) -> Check {
    let step = t.info().view_alignment.div_ceil(4);
    let whole = t.queue.zeros::<u32>(4 * step)?;
    let middle = whole.view(step..3 * step)?;
    t.add(&t.queue, &middle, 1)?;
    t.add(&t.queue, &middle.view(step..)?, 10)?;
    t.add(&t.queue, &whole.view(..step)?, 100)?;
    equal_items(&t.queue.download(&whole)?, [100, 1, 11, 0].into_iter().flat_map(|n| vec![n; step]))
}

fn one_buffer_twice(t: &Fixture) -> Check {
    let y = t.queue.upload(&[1.0f32, 2.0])?;
    t.launch(&t.kernel(&BASICS, "saxpy")?, Grid::cover(2), args![&y, &y, 2.0f32, 2u32])?;
    equal(t.queue.download(&y)?, [3.0, 6.0])
}

fn by_name(t: &Fixture) -> Check {
    let saxpy = t.kernel(&BASICS, "saxpy")?;
    let (x, y) = (t.queue.upload(&[1.0f32, 2.0])?, t.queue.zeros::<f32>(2)?);
    t.launch(&saxpy, Grid::cover(2), args![n = 2u32, x = &x, a = 3.0f32, y = &y])?;
    t.launch(&saxpy, Grid::cover(2), args![&y, &x, r#n = 1u32, a = 10.0f32])?;
    equal(t.queue.download(&y)?, [13.0, 6.0])?;

    let length = t.queue.upload(&[1u32])?;
    t.launch(
        &t.kernel(&ARGUMENTS, "advance")?,
        Grid::exact(1),
        args![step = 2u32, length = &length],
    )?;
    equal(t.queue.download(&length)?, [3])
}

fn reinterpreted(t: &Fixture) -> Check {
    let (add, values) = (t.kernel(&BASICS, "add")?, t.queue.zeros::<f32>(2)?);
    let one = 1u32.to_ne_bytes();
    let args = args![Untyped(&values), Untyped(1.5f32), Bytes(&one)];
    t.launch(&add, Grid::cover(2), args)?;
    equal(t.queue.download(&values)?, [1.5, 0.0])
}

fn none(t: &Fixture) -> Check {
    t.launch(&t.kernel(&BASICS, "nothing")?, Grid::exact(1), args![])?;
    Ok(t.queue.finish()?)
}

fn seventy_three(t: &Fixture) -> Check {
    let (out, values) = (t.queue.zeros::<u32>(72)?, Vec::from_iter(100..172u32));
    let mut args: Vec<&dyn Argument> = vec![&out];
    args.extend(values.iter().map(|value| value as &dyn Argument));
    t.launch(&t.kernel(&ARGUMENTS, "many")?, Grid::exact(1), &args)?;
    equal(t.queue.download(&out)?, values)
}

/// A backend may remember arguments between launches, and a driver may reuse a freed handle.
fn changing(t: &Fixture) -> Check {
    let t = t.separate()?;
    t.device.set_pool_limit(0);
    for amount in [1, 1, 2, 1] {
        let values = t.queue.zeros::<u32>(3)?;
        t.add(&t.queue, &values, amount)?;
        t.add(&t.queue, &values.view(..2)?, amount)?;
        equal(t.queue.download(&values)?, [2 * amount, 2 * amount, amount])?;
    }
    Ok(())
}
