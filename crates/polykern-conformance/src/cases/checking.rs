//! The checking mode. It is read from the environment, so each case has a process of its own.

use polykern::{Buffer, DeviceKind, ErrorKind, Grid, args};

use super::basics::{self, BASICS};
use super::safe::SAFE;
use crate::check::{Check, equal, refused};
use crate::{Case, Fixture};

const CHECKING: &[(&str, &str)] = &[("POLYKERN_CHECK", "1")];
const LEN: usize = 100;

pub(super) fn cases() -> Vec<Case> {
    let case = |name, check: fn(&Fixture) -> Check| Case::new(name, check).in_environment(CHECKING);
    vec![
        case("checking/right-kernels-pass", right_kernels_pass),
        case("checking/write-past-the-end", write_past_the_end),
        case("checking/write-before-the-start", write_before_the_start),
        case("checking/in-a-graph", in_a_graph),
        case("checking/fault-names-its-kernel", fault_names_its_kernel)
            .needs(DeviceKind::Gpu)
            .faulting(),
    ]
}

fn right_kernels_pass(t: &Fixture) -> Check {
    basics::saxpy(t)?;
    let start = t.info().view_alignment.div_ceil(size_of::<u32>());
    let values = t.queue.zeros::<u32>(start + LEN)?;
    t.add(&t.queue, &values.view(start..)?, 1)?;
    equal(t.queue.download(&values)?, [vec![0; start], vec![1; LEN]].concat())
}

fn write_past_the_end(t: &Fixture) -> Check {
    let copy = t.kernel(&BASICS, "copy")?;
    let (target, source) = (t.queue.zeros::<u32>(LEN)?, t.queue.filled(LEN + 1, 7u32)?);
    let copy = |n: usize| t.launch(&copy, Grid::cover(n), args![&target, &source, n as u32]);
    let parts = ["kernel `copy` wrote `target[100]`, but `target` has 100 elements", "basics.pk:"];
    refused(copy(LEN + 1), ErrorKind::OutOfBounds, &parts)?;
    // The next launch is not blamed, and the one after it is caught again.
    copy(LEN)?;
    refused(copy(LEN + 1), ErrorKind::OutOfBounds, &parts)?;
    equal(t.queue.download(&target)?, [7; LEN])
}

fn write_before_the_start(t: &Fixture) -> Check {
    let poked = poke(t, &t.queue.zeros(LEN)?, -3)?;
    refused(
        poked,
        ErrorKind::OutOfBounds,
        &["kernel `wild`, argument 1 `y`", "element -3 (byte -12) of a buffer of 100"],
    )
}

fn in_a_graph(t: &Fixture) -> Check {
    let (add, copy) = (t.kernel(&BASICS, "add")?, t.kernel(&BASICS, "copy")?);
    let (short, long) = (t.queue.zeros::<u32>(LEN)?, t.queue.zeros::<u32>(LEN + 1)?);
    let (mut recorder, grid, n) = (t.device.recorder(), Grid::cover(LEN + 1), LEN as u32 + 1);
    recorder.fill(&long, 1)?;
    // SAFETY: the checking mode skips the one element too many.
    unsafe {
        recorder.launch(&add, grid, args![&long, 1u32, n])?;
        recorder.launch(&copy, grid, args![&short, &long, n])?;
        recorder.launch(&add, grid, args![&long, 1u32, n])?;
    }
    let replayed = t.queue.replay(&recorder.finish()?);
    refused(replayed, ErrorKind::OutOfBounds, &["kernel `copy`", "`target[100]`"])?;
    equal(t.queue.download(&long)?, [2; LEN + 1])
}

fn fault_names_its_kernel(t: &Fixture) -> Check {
    let values = t.queue.zeros(LEN)?;
    poke(t, &values, 0)??;
    refused(poke(t, &values, 1 << 44)?, ErrorKind::Fault, &["kernel `wild`"])?;
    refused(t.queue.finish(), ErrorKind::Fault, &["kernel `wild`"])
}

/// The outcome of the launch itself, of a kernel that has no safe form.
fn poke(t: &Fixture, values: &Buffer<u32>, index: i64) -> Check<polykern::Result<()>> {
    Ok(t.launch(&t.kernel(&SAFE, "wild")?, Grid::exact(1), args![values, 0u64, index]))
}
