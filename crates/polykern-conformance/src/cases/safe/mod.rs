//! `Queue::run`. Any wait on a device can get its violations, so each case has a device of its own.

mod arguments;
mod forms;
mod graphs;
mod waits;

use polykern::{Buffer, ErrorKind, Grid, Queue, Result, args};

use crate::check::{Check, refused};
use crate::kernel_file::kernel_file;
use crate::{Case, Fixture, KernelFile};

const AXPY: KernelFile = kernel_file!("axpy.cl");
pub(super) const SAFE: KernelFile = kernel_file!("safe.cl");

pub(super) const FILES: &[KernelFile] = &[AXPY, SAFE];

type Cases = &'static [(&'static str, fn(&Fixture) -> Check)];

pub(super) fn cases() -> Vec<Case> {
    let all = [arguments::CASES, forms::CASES, graphs::CASES, waits::CASES].concat();
    let case = |(name, check): (_, fn(&Fixture) -> Check)| {
        Case::new(format!("safe/{name}"), move |t| {
            let own = t.separate()?;
            own.device.set_checking(false);
            check(&own)
        })
    };
    all.into_iter().map(case).collect()
}

/// Adds 1 to the first `n` elements, which it may not have.
fn add(t: &Fixture, queue: &Queue, x: &Buffer<u32>, n: u32) -> Result<()> {
    queue.run(&t.kernel(&SAFE, "add")?, Grid::cover(n as usize), args![x, 1u32, n])
}

/// Checks that a wait has reported a violation in these words, and that the next does not.
#[track_caller]
fn caught<T>(t: &Fixture, waited: Result<T>, parts: &[&str]) -> Check {
    refused(waited, ErrorKind::OutOfBounds, parts)?;
    Ok(t.device.synchronize()?)
}
