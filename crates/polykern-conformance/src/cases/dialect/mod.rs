//! The portable dialect: every built-in, and every trap.

#![expect(clippy::type_complexity, reason = "the rows of a table read best as tuples")]

mod atomics;
mod conversions;
mod floats;
mod groups;
mod integers;
mod number;
mod probe;
mod traps;
mod vectors;
mod work_items;

use self::probe::Table;
use crate::kernel_file::kernel_file;
use crate::{Case, KernelFile};

const EXACT: Table = Table {
    file: KernelFile::new("exact.pk", probe::KERNEL).configure(|source| EXACT.complete(source)),
    parts: &[integers::probes, vectors::probes, conversions::probes, traps::probes],
};

const MATH: Table = Table {
    file: KernelFile::new("math.pk", probe::KERNEL).configure(|source| MATH.complete(source)),
    parts: &[floats::probes],
};

/// The kernels in which work items meet.
const TOGETHER: KernelFile = kernel_file!("together.pk");
const LANES: KernelFile = kernel_file!("lanes.pk");

pub(super) const FILES: &[KernelFile] = &[EXACT.file, MATH.file, TOGETHER, LANES];

pub(super) fn cases() -> Vec<Case> {
    let others = [work_items::cases(), atomics::cases(), groups::cases(), traps::cases()];
    [EXACT.cases(), MATH.cases()].into_iter().chain(others).flatten().collect()
}
