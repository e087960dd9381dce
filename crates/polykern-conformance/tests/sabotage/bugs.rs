//! Bugs that a backend could have, and the cases that catch each.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use polykern::Interface;
use polykern::backend::{ArgValue, Command};
use polykern_conformance::{Fixture, Outcome, Suite};

use crate::wrapper::{Meddler, Wrapper};

/// Defines the bugs, with a test for each.
macro_rules! bugs {
    ($($bug:ident, $test:ident: $cases:expr;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        enum Bug { $($bug),+ }

        $(#[test]
        fn $test() {
            $cases.into_iter().for_each(|case| assert_caught(Bug::$bug, case));
        })+
    };
}

bugs! {
    SwappedArguments, swapped_arguments: ["basics/saxpy"];
    ZeroedScalar, a_zeroed_scalar: ["basics/saxpy"];
    LastGroupDropped, a_dropped_last_group: ["grids/cover"];
    SwappedSides, swapped_sides_of_a_grid: ["grids/groups"];
    WriteAtZero, a_write_that_ignores_its_offset: ["buffers/ranges"];
    ReadAtZero, a_read_that_ignores_its_offset: ["buffers/ranges"];
    CopyFromZero, a_copy_that_ignores_its_sources_offset: ["buffers/copies"];
    ShortFill, a_fill_that_stops_short: ["buffers/fills"];
    OneBytePattern, a_fill_with_only_the_first_byte: ["buffers/fills"];
    ViewAtZero, a_view_that_ignores_its_offset: ["arguments/views"];
    ConstLost, reflection_that_loses_const: ["reflection/basics.pk"];
    SizesLost, reflection_that_loses_sizes: ["reflection/parameter-facts"];
    FastClock, a_clock_in_the_wrong_unit: ["queues/timing"];
    EarlyFinish, a_finish_that_does_not_wait: ["queues/finish"];
    EarlyWait, an_event_that_is_not_waited_for: ["transfers/pinned-is-out-of-reach"];
    AlwaysComplete, an_event_that_is_always_complete: ["queues/polling"];
    QueuesUnordered, queues_that_do_not_wait_for_each_other: [
        "ordering/read-after-write",
        "ordering/download-after-write",
        "ordering/write-after-read",
        "ordering/write-after-write",
        "ordering/through-views",
        "ordering/through-pinned-memory",
        "ordering/replay",
        "ordering/explicit-event",
        "pool/reuse-across-queues",
    ];
}

/// The case passes through a wrapper with no bug, and finds wrong behaviour with this one.
fn assert_caught(bug: Bug, name: &str) {
    /// A busy host can let the wrong side win a race.
    const TRIES: usize = 30;

    let suite = Suite::new();
    let case = suite.cases().iter().find(|case| case.name() == name).expect(name);
    let run = |bug| {
        let wrapper = Wrapper(Arc::new(Planted { bug }));
        case.run(&Fixture::from_backend(Arc::new(wrapper), 0).unwrap())
    };
    assert_eq!(run(None), Outcome::Passed, "{name}");
    let is_caught = (0..TRIES).any(|_| matches!(run(Some(bug)), Outcome::Failed { .. }));
    assert!(is_caught, "{name} passes with {bug:?}");
}

#[derive(Debug)]
struct Planted {
    bug: Option<Bug>,
}

impl Meddler for Planted {
    fn skips(&self, name: &'static str) -> bool {
        matches!(
            (self.bug, name),
            (Some(Bug::EarlyFinish), "finish")
                | (Some(Bug::EarlyWait), "wait")
                | (Some(Bug::AlwaysComplete), "is_complete")
                | (Some(Bug::QueuesUnordered), "wait_for")
        )
    }

    fn allocated(&self, memory: Box<dyn Any + Send + Sync>) {
        // Work that nobody waits for must not outlive its memory.
        std::mem::forget(memory);
    }

    fn command(&self, command: &mut Command<'_>) {
        let Some(bug) = self.bug else { return };
        match (bug, command) {
            (Bug::LastGroupDropped, Command::Launch(launch)) if launch.groups[0] > 1 => {
                launch.groups[0] -= 1;
            }
            (Bug::SwappedSides, Command::Launch(launch)) => launch.groups.swap(0, 1),
            (Bug::WriteAtZero, Command::Write { offset, .. })
            | (Bug::ReadAtZero, Command::Read { offset, .. })
            | (Bug::CopyFromZero, Command::Copy { source_offset: offset, .. }) => *offset = 0,
            (Bug::ShortFill, Command::Fill { size, pattern, .. }) if *size > pattern.len() => {
                *size -= pattern.len();
            }
            (Bug::OneBytePattern, Command::Fill { pattern, .. }) => *pattern = &pattern[..1],
            _ => {}
        }
    }

    fn arguments(&self, args: &mut [ArgValue<'_>]) {
        match (self.bug, args) {
            (Some(Bug::SwappedArguments), [first, second, ..]) => std::mem::swap(first, second),
            (Some(Bug::ZeroedScalar), [_, _, scalar, ..]) => *scalar = ArgValue::Bytes(&[0; 4]),
            _ => {}
        }
    }

    fn interface(&self, interface: &mut Interface) {
        for arg in interface.kernels.iter_mut().flat_map(|kernel| &mut kernel.args) {
            match self.bug {
                Some(Bug::ConstLost) => arg.is_const = false,
                Some(Bug::SizesLost) => arg.size = None,
                _ => {}
            }
        }
    }

    fn view_offset(&self, offset: usize) -> usize {
        if self.bug == Some(Bug::ViewAtZero) { 0 } else { offset }
    }

    fn clock(&self, reading: Duration) -> Duration {
        if self.bug == Some(Bug::FastClock) { reading * 1000 } else { reading }
    }
}
