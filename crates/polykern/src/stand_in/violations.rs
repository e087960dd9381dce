//! How what a checked launch finds gets to the program.

use pollster::block_on;

use super::{add, checked_launch, load_add, open};
use crate::{Buffer, DeviceKind, ErrorKind, Queue, Result};

const KINDS: [DeviceKind; 2] = [DeviceKind::Gpu, DeviceKind::Cpu];

#[track_caller]
fn assert_reported_once(outcome: Result<()>, queue: &Queue) {
    assert_eq!(outcome.map_err(|error| error.kind()), Err(ErrorKind::OutOfBounds));
    queue.device().synchronize().unwrap();
}

#[test]
fn only_a_wait_after_a_checked_launch_costs_commands() {
    let (device, machine) = open(DeviceKind::Gpu);
    let (queue, kernel) = (device.queue(), load_add(&device));
    let value = queue.zeros::<u8>(1).unwrap();
    let commands = |work: &dyn Fn()| {
        let before = machine.state().commands();
        work();
        machine.state().commands() - before
    };
    let finish = || queue.finish().unwrap();
    checked_launch(&queue, &value, false);
    assert_eq!(commands(&|| (0..10).for_each(|_| checked_launch(&queue, &value, false))), 10);
    assert_eq!(commands(&finish), 2);
    add(&queue, &kernel, &value, 1);
    assert_eq!(commands(&finish), 0);
}

#[test]
fn each_kind_of_wait_reports_the_fault_of_the_work_that_it_follows() {
    type Wait = fn(&Queue, &Buffer<u8>) -> Result<()>;

    let waits: [Wait; 8] = [
        |queue, value| queue.download(value).map(drop),
        |queue, value| queue.read(value, &mut [0]),
        |queue, value| block_on(queue.download_async(value)).map(drop),
        |queue, value| queue.fill(value, 1).and_then(|()| queue.finish()),
        |queue, value| queue.fill(value, 1).and_then(|()| queue.record()?.wait()),
        |queue, value| queue.fill(value, 1).and_then(|()| block_on(queue.record()?)),
        |queue, _| queue.device().synchronize(),
        |queue, value| {
            let mut host = queue.device().host_buffer(1)?;
            queue.read_async(value, &mut host)?;
            host.slice().map(drop)
        },
    ];
    for kind in KINDS {
        let (device, _) = open(kind);
        let (own, other) = (device.queue(), device.new_queue().unwrap());
        let value = own.zeros::<u8>(1).unwrap();
        for (wait, queue) in waits.iter().flat_map(|wait| [(wait, &own), (wait, &other)]) {
            checked_launch(&own, &value, true);
            assert_reported_once(wait(queue, &value), queue);
        }
    }
}

#[test]
fn no_wait_of_our_own_and_no_dropped_future_swallows_a_fault() {
    for kind in KINDS {
        let (device, machine) = open(kind);
        let (queue, value) = (device.new_queue().unwrap(), device.queue().zeros::<u8>(1).unwrap());
        machine.holding(|| checked_launch(&queue, &value, true));
        drop(queue.download_async(&value));
        queue.write(&queue.zeros(9 << 20).unwrap(), &vec![1u8; 9 << 20]).unwrap();
        checked_launch(&queue, &value, false);
        machine.holding(|| drop(queue));
        device.trim_pool();
        assert_reported_once(device.queue().download(&value).map(drop), &device.queue());

        let schedule = device.schedule().clone();
        checked_launch(&device.queue(), &value, true);
        machine.holding(|| drop((value, device)));
        schedule.flush_drops();
        machine.assert_clean();
    }
}

#[test]
fn a_host_far_ahead_of_the_device_neither_waits_nor_loses_a_fault() {
    let (device, machine) = open(DeviceKind::Gpu);
    let (queue, value) = (device.queue(), device.queue().zeros::<u8>(1).unwrap());
    let round = |round| {
        checked_launch(&queue, &value, round == 200);
        queue.record().unwrap()
    };
    let events = machine.holding(|| Vec::from_iter((0..300).map(round)));
    events[199].wait().unwrap();
    assert!(!events[200].is_complete().unwrap());
    queue.timeline().finish().unwrap();
    assert_reported_once(events[200].is_complete().map(drop), &queue);
}
