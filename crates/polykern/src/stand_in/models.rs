//! The stamps, the pool and the deferred frees under many orders of their threads.

use shuttle::future::block_on;

use super::{Machine, add, checked_launch, load_add, open};
use crate::ordering::Timeline;
use crate::threads::thread;
use crate::{Device, DeviceKind};

/// After `model`, no thread may be left waiting, no work undone and no memory allocated.
fn check(model: fn(&Device, &Machine)) {
    const ORDERS: usize = 2000;

    // The kinds differ in how they transfer. A GPU's wait for a lull needs a clock.
    for kind in [DeviceKind::Cpu, DeviceKind::Other] {
        let run = move || {
            let (device, machine) = open(kind);
            model(&device, &machine);
            let schedule = device.schedule().clone();
            drop(device);
            schedule.flush_drops();
            machine.assert_clean();
        };
        let mut config = shuttle::Config::new();
        (config.stack_size, config.silence_warnings) = (1 << 20, true);
        let random = shuttle::scheduler::RandomScheduler::new_from_seed(1, ORDERS);
        shuttle::Runner::new(random, config.clone()).run(run);
        let prioritised = shuttle::scheduler::PctScheduler::new_from_seed(1, 3, ORDERS);
        shuttle::Runner::new(prioritised, config).run(run);
    }
}

fn in_threads(count: u8, work: impl Fn(u8) + Clone + Send + 'static) {
    let start = |index| {
        let work = work.clone();
        thread::spawn(move || work(index))
    };
    Vec::from_iter((0..count).map(start)).into_iter().for_each(|it| it.join().unwrap());
}

#[test]
fn queues_that_share_buffers_lose_no_write() {
    check(|device, _| {
        let (kernel, queue) = (load_add(device), device.queue());
        let values = [(); 2].map(|()| queue.zeros::<u8>(1).unwrap());
        let shared = values.clone();
        in_threads(3, move |index| {
            let queue = kernel.device().new_queue().unwrap();
            let [first, second] = [index, index + 1].map(|at| &shared[usize::from(at % 2)]);
            add(&queue, &kernel, first, 1 << index);
            add(&queue, &kernel, second, 1 << index);
            assert_ne!(queue.download(first).unwrap()[0] & 1 << index, 0);
        });
        assert_eq!(values.map(|it| queue.download(&it).unwrap()), [[7]; 2]);
    });
}

#[test]
fn a_block_from_the_pool_keeps_its_last_owners_work_out() {
    check(|device, _| {
        let kernel = load_add(device);
        in_threads(2, move |index| {
            let queue = kernel.device().new_queue().unwrap();
            let copies = [1, 2, 3].map(|round| {
                let (value, copy) = (queue.upload(&[index]).unwrap(), queue.zeros(1).unwrap());
                add(&queue, &kernel, &value, 10 * round);
                queue.copy(&value, &copy).unwrap();
                copy
            });
            let copies = copies.map(|copy| queue.download(&copy).unwrap()[0]);
            assert_eq!(copies, [10 + index, 20 + index, 30 + index]);
        });
    });
}

#[test]
fn nothing_is_freed_under_its_work() {
    check(|device, _| {
        device.set_pool_limit(0);
        let result = device.queue().zeros::<u8>(1).unwrap();
        let shared = result.clone();
        in_threads(2, move |index| {
            let device = shared.device();
            let (queue, kernel) = (device.new_queue().unwrap(), load_add(device));
            add(&queue, &kernel, &queue.zeros(1).unwrap(), 1);
            add(&queue, &kernel, &shared, 1 + index);
        });
        assert_eq!(device.queue().download(&result).unwrap(), [3]);
    });
}

#[test]
fn every_future_wakes_though_its_queue_is_dropped() {
    check(|device, _| {
        let (queue, kernel) = (device.new_queue().unwrap(), load_add(device));
        let value = queue.zeros::<u8>(1).unwrap();
        let tasks = [1, 2].map(|count| {
            add(&queue, &kernel, &value, 1);
            drop(queue.download_async(&value));
            let (event, download) = (queue.record().unwrap(), queue.download_async(&value));
            thread::spawn(move || {
                block_on(event).unwrap();
                assert_eq!(block_on(download).unwrap(), [count]);
            })
        });
        drop((queue, kernel, value));
        tasks.into_iter().for_each(|task| task.join().unwrap());
    });
}

#[test]
fn a_fault_is_reported_once_and_before_what_it_touched_is_read() {
    check(|device, _| {
        let value = device.queue().zeros::<u8>(1).unwrap();
        let queue = device.new_queue().unwrap();
        checked_launch(&queue, &value, true);
        let shared = value.clone();
        let other = thread::spawn(move || {
            checked_launch(&queue, &shared, false);
            queue.finish().is_err()
        });
        let downloaded = device.queue().download(&value).is_err();
        assert_ne!(downloaded, other.join().unwrap());
        device.synchronize().unwrap();
    });
}

/// The owner of an imported queue may destroy it as soon as it is closed.
#[test]
fn no_thread_is_in_the_drivers_queue_once_it_is_closed() {
    check(|device, machine| {
        let timeline =
            Timeline::new(device.schedule(), device.call(|it| it.new_queue()).unwrap(), false);
        let shared = timeline.clone();
        let other = thread::spawn(move || shared.finish().unwrap());
        timeline.close();
        assert_eq!(machine.state().finishing, 0);
        other.join().unwrap();
    });
}
