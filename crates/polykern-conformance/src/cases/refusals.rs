//! Wrong arguments are refused by name, before the driver sees them.

use bytemuck::Zeroable;
use polykern::{
    AddressSpace, Argument, Bytes, ErrorKind, Grid, Kernel, Local, Null, Untyped, args,
};

use super::arguments::{ARGUMENTS, Record};
use super::basics::BASICS;
use super::groups::GROUPS;
use crate::check::{Check, equal, refused};
use crate::{Case, Fixture};

pub(super) fn cases() -> Vec<Case> {
    vec![
        Case::new("refusals/count", count),
        Case::new("refusals/kind", kind),
        Case::new("refusals/type", wrong_type),
        Case::new("refusals/type-cold-and-warm", type_cold_and_warm),
        Case::new("refusals/size", size),
        Case::new("refusals/name", name),
        Case::new("refusals/misaligned-view", misaligned_view),
        Case::new("refusals/constant-too-large", constant_too_large),
    ]
}

/// Checks that a launch is refused with `problem`, the kernel's name and its signature.
#[track_caller]
fn check(t: &Fixture, kernel: &Kernel, args: &[&dyn Argument], problem: &str) -> Check {
    let (name, signature) = (format!("kernel `{}`", kernel.name()), kernel.info().to_string());
    refused(
        t.launch(kernel, Grid::cover(1), args),
        ErrorKind::Argument,
        &[&name, problem, &signature],
    )
}

fn count(t: &Fixture) -> Check {
    let (add, values) = (t.kernel(&BASICS, "add")?, t.queue.zeros::<u32>(1)?);
    // A driver would fill the gap with what this launch has bound.
    t.add(&t.queue, &values, 1)?;
    check(t, &add, args![&values, 1u32], "takes 3 arguments, got 2; missing argument 3 `n`")?;
    check(t, &add, args![&values, 1u32, 1u32, 1u32], "takes 3 arguments, got 4")?;
    equal(t.queue.download(&values)?, [1])
}

fn kind(t: &Fixture) -> Check {
    let (add, values) = (t.kernel(&BASICS, "add")?, t.queue.zeros::<u32>(1)?);
    let wants_buffer = "argument 1 `values`: expected a buffer of u32, got";
    check(t, &add, args![64u64, 1u32, 1u32], &format!("{wants_buffer} u64"))?;
    check(t, &add, args![Untyped(64u64), 1u32, 1u32], wants_buffer)?;
    check(
        t,
        &add,
        args![Local::<u32>::new(1), 1u32, 1u32],
        &format!("{wants_buffer} local memory"),
    )?;
    check(
        t,
        &add,
        args![&values, &values, 1u32],
        "argument 2 `amount`: expected u32, got a buffer",
    )?;
    check(t, &add, args![&values, Null, 1u32], "argument 2 `amount`: expected u32, got null")?;
    let args = args![&values, &values, 1u32];
    check(t, &t.kernel(&GROUPS, "crowd")?, args, "argument 2 `words`: expected local memory of u32")
}

fn wrong_type(t: &Fixture) -> Check {
    let (floats, ints) = (t.queue.zeros::<f32>(4)?, t.queue.zeros::<i32>(8)?);
    let saxpy = t.kernel(&BASICS, "saxpy")?;
    check(t, &saxpy, args![&floats, &floats, 2i32, 1u32], "argument 3 `a`: expected f32, got i32")?;
    check(t, &saxpy, args![&floats, &floats, 2f32, 1i32], "argument 4 `n`: expected u32, got i32")?;
    let problem = "argument 2 `x`: expected a buffer of f32, got a buffer of i32";
    check(t, &saxpy, args![&floats, &ints, 2f32, 1u32], problem)?;

    let through_typedef = args![&floats, &floats, 2u32];
    check(t, &t.kernel(&ARGUMENTS, "weigh")?, through_typedef, "`scale`: expected f32, got u32")?;
    let args = args![ints.cast::<[i32; 4]>()?, [0f32; 4], [0u8; 2], [0f32; 2]];
    check(
        t,
        &t.kernel(&ARGUMENTS, "vectors")?,
        args,
        "`whole`: expected i32x4 (16 bytes), got f32x4",
    )?;
    let args = args![ints.cast::<u32>()?, Local::<f32>::new(1), 1u32];
    check(
        t,
        &t.kernel(&GROUPS, "crowd")?,
        args,
        "expected local memory of u32, got local memory of f32",
    )
}

fn type_cold_and_warm(t: &Fixture) -> Check {
    let floats = t.queue.zeros::<f32>(4)?;
    for module in [t.module(&ARGUMENTS)?, t.device.compile(&ARGUMENTS.source())?] {
        let problem = "argument 3 `scale`: expected f32, got f64";
        check(t, &module.kernel("weigh")?, args![&floats, &floats, 0.5f64], problem)?;
    }
    Ok(())
}

fn size(t: &Fixture) -> Check {
    let (structs, out) = (t.kernel(&ARGUMENTS, "structs")?, t.queue.zeros::<u32>(13)?);
    let (record, others) = (Record::zeroed(), t.queue.zeros::<Record>(2)?);
    check(
        t,
        &structs,
        args![&out, record, 0u8, record, &others],
        "`wide`: expected Wide (32 bytes)",
    )?;
    let args = args![&out, [0u32; 8], 0u8, record, others.cast::<[u32; 2]>()?];
    check(t, &structs, args, "`others`: expected a buffer of Record (16 bytes)")?;

    let add = t.kernel(&BASICS, "add")?;
    check(t, &add, args![&out, Untyped(1u64), 1u32], "`amount`: expected u32, got 8 bytes")?;
    check(t, &add, args![&out, Bytes(&[]), 1u32], "`amount`: expected u32, got 0 bytes")
}

fn name(t: &Fixture) -> Check {
    let (add, values) = (t.kernel(&BASICS, "add")?, t.queue.zeros::<u32>(1)?);
    check(t, &add, args![&values, amuont = 1u32, n = 1u32], "did you mean `amount`?")?;
    check(t, &add, args![&values, n = 1u32, n = 1u32], "argument 3 `n`: given twice")?;
    check(t, &add, args![&values, 1u32, amount = 1u32], "argument 2 `amount`: given twice")?;
    check(t, &add, args![&values, n = 1u32], "missing argument 2 `amount`")
}

fn misaligned_view(t: &Fixture) -> Check {
    let (add, bytes) = (t.kernel(&BASICS, "add")?, t.queue.zeros::<u8>(12)?);
    let alignment = t.info().view_alignment.max(4);
    for start in [2, 4].into_iter().filter(|start| start % alignment != 0) {
        let view = bytes.view(start..start + 4)?.cast::<u32>()?;
        let problem =
            format!("starts at byte {start}, but {} needs a multiple of {alignment}", t.device);
        check(t, &add, args![&view, 1u32, 1u32], &problem)?;
    }
    Ok(())
}

fn constant_too_large(t: &Fixture) -> Check {
    const FAR_OVER_A_GPUS: u64 = 16 << 20;

    let (weigh, most) = (t.kernel(&ARGUMENTS, "weigh")?, t.info().constant_memory);
    let out = t.queue.zeros::<f32>(1)?;
    let table = t.queue.filled(most.min(FAR_OVER_A_GPUS) as usize / 4 + 1, 3f32)?;
    if weigh.info().args[1].address_space == AddressSpace::Constant && most <= FAR_OVER_A_GPUS {
        return check(t, &weigh, args![&out, &table, 2f32], &format!("holds {most}"));
    }
    // A device with no such limit refuses nothing.
    t.launch(&weigh, Grid::exact(1), args![&out, &table, 2f32])?;
    equal(t.queue.download(&out)?, [6.0])
}
