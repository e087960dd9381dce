//! The cases, one topic a module.

mod arguments;
mod basics;
mod binaries;
mod buffers;
mod cache;
mod checking;
mod compiling;
mod deterministic;
mod device_queue;
mod devices;
mod dialect;
mod faults;
mod futures;
mod graphs;
mod groups;
mod hostile;
mod images;
mod language;
mod native_cuda;
mod native_opencl;
mod ordering;
mod planted;
mod pool;
mod profiles;
mod queues;
mod reflection;
mod refusals;
mod safe;
mod seeded;
mod sharing;
mod structs;
mod transfers;
mod tuning;
mod winners;

use crate::{Case, KernelFile};

/// A topic's cases, and the kernel files that it brings.
type Topic = (fn() -> Vec<Case>, &'static [KernelFile]);

const TOPICS: &[Topic] = &[
    (basics::cases, basics::FILES),
    (devices::cases, &[]),
    (compiling::cases, &[]),
    (binaries::cases, &[]),
    (cache::cases, &[]),
    (reflection::cases, &[]),
    (arguments::cases, arguments::FILES),
    (refusals::cases, &[]),
    (structs::cases, structs::FILES),
    (groups::cases, groups::FILES),
    (native_cuda::cases, native_cuda::FILES),
    (native_opencl::cases, native_opencl::FILES),
    (language::cases, language::FILES),
    (buffers::cases, &[]),
    (transfers::cases, &[]),
    (pool::cases, &[]),
    (queues::cases, &[]),
    (ordering::cases, &[]),
    (futures::cases, &[]),
    (graphs::cases, &[]),
    (profiles::cases, &[]),
    (tuning::cases, tuning::FILES),
    (winners::cases, &[]),
    (seeded::cases, &[]),
    (sharing::cases, sharing::FILES),
    (safe::cases, safe::FILES),
    (checking::cases, &[]),
    (planted::cases, planted::FILES),
    (hostile::cases, &[]),
    (faults::cases, &[]),
    (images::cases, images::FILES),
    (device_queue::cases, &[]),
    (dialect::cases, dialect::FILES),
    (deterministic::cases, deterministic::FILES),
];

pub(crate) fn all() -> impl Iterator<Item = Case> {
    TOPICS.iter().flat_map(|(cases, _)| cases())
}

pub(crate) fn kernel_files() -> impl Iterator<Item = KernelFile> {
    TOPICS.iter().flat_map(|(_, files)| *files).copied()
}
