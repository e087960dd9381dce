//! What must return while the device is busy. A wait is seen as such, with no clock.

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use pollster::block_on;

use super::backend::MEMORY;
use super::{add, load_add, open};
use crate::{DeviceKind, Grid, Tuner, args};

const KINDS: [DeviceKind; 2] = [DeviceKind::Gpu, DeviceKind::Cpu];

fn poll_once<F: Future + Unpin>(future: &mut F) -> Poll<F::Output> {
    Pin::new(future).poll(&mut Context::from_waker(Waker::noop()))
}

#[test]
fn no_drop_waits_and_the_work_goes_on() {
    for kind in KINDS {
        let (device, machine) = open(kind);
        device.set_pool_limit(0);
        let (queue, kernel) = (device.new_queue().unwrap(), load_add(&device));
        let [result, scratch] = [(); 2].map(|()| queue.zeros::<u8>(1).unwrap());
        let host = device.host_buffer::<u8>(1).unwrap();
        let schedule = device.schedule().clone();
        machine.holding(|| {
            queue.write_async(&scratch, &host).unwrap();
            let mut recorder = device.recorder();
            // SAFETY: it keeps to its buffer's first element.
            unsafe { recorder.launch(&kernel, Grid::exact(1), args![&scratch, 3u8]) }.unwrap();
            let graph = recorder.finish().unwrap();
            queue.replay(&graph).unwrap();
            queue.copy(&scratch, &result).unwrap();
            drop((graph, scratch, host, kernel, queue));
        });
        assert_eq!(device.queue().download(&result).unwrap(), [3]);
        machine.holding(|| {
            device.queue().fill(&result, 1).unwrap();
            drop((result, device));
        });
        schedule.flush_drops();
        machine.assert_clean();
    }
}

#[test]
fn a_wait_is_noticed() {
    let (device, machine) = open(DeviceKind::Gpu);
    let zero = device.queue().zeros::<u8>(1).unwrap();
    let waits = || machine.holding(|| device.queue().download(&zero));
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(waits)).is_err());
}

#[test]
fn uploads_wait_for_no_earlier_work() {
    for kind in KINDS {
        let (device, machine) = open(kind);
        let (queue, kernel) = (device.queue(), load_add(&device));
        let values = [1, 256 << 10, 1 << 20, 8 << 20].map(|len| vec![len as u8 + 1; len]);
        let buffers = machine.holding(|| {
            add(&queue, &kernel, &queue.zeros(1).unwrap(), 1);
            values.each_ref().map(|values| queue.upload(values).unwrap())
        });
        assert!(buffers.map(|buffer| queue.download(&buffer).unwrap()) == values);
    }
}

#[test]
fn a_future_is_pending_until_its_work_ends_and_cancels_only_itself() {
    for kind in KINDS {
        let (device, machine) = open(kind);
        let (queue, kernel) = (device.queue(), load_add(&device));
        let value = queue.zeros::<u8>(1).unwrap();
        let (event, download) = machine.holding(|| {
            add(&queue, &kernel, &value, 1);
            let (mut event, mut download) = (queue.record().unwrap(), queue.download_async(&value));
            let (mut twin, mut cancelled) = (event.clone(), queue.download_async(&value));
            assert!(poll_once(&mut event).is_pending() && poll_once(&mut twin).is_pending());
            assert!(
                poll_once(&mut download).is_pending() && poll_once(&mut cancelled).is_pending()
            );
            add(&queue, &kernel, &value, 10);
            (event, download)
        });
        block_on(event).unwrap();
        assert_eq!(block_on(download).unwrap(), [1]);
        assert_eq!(queue.download(&value).unwrap(), [11]);
    }
}

#[test]
fn memory_that_waits_to_be_freed_is_bounded() {
    let (device, machine) = open(DeviceKind::Gpu);
    device.set_pool_limit(0);
    (0..256).for_each(|_| drop(device.queue().zeros::<u8>(1 << 20).unwrap()));
    assert!(machine.state().most_bytes <= MEMORY / 3, "{}", machine.state().most_bytes);
}

#[test]
fn futures_and_the_tuner_go_to_other_threads() {
    fn spawn<F: Future + Send + 'static>() {}
    fn send<T: Send>() {}
    spawn::<crate::Event>();
    spawn::<crate::Download<f32>>();
    send::<Tuner<'_>>();
}
