//! Awaiting events and downloads.

use std::pin::Pin;
use std::task::{Context, Waker};

use pollster::block_on;
use polykern::ErrorKind;

use crate::check::{Check, ensure, equal, equal_items, refused};
use crate::{Case, Fixture};

pub(super) fn cases() -> Vec<Case> {
    vec![
        Case::new("futures/event", event),
        Case::new("futures/download", download),
        Case::new("futures/cancelled", cancelled),
        Case::new("futures/ten-thousand", ten_thousand),
    ]
}

/// Polls a future once, as an executor does before it turns to another.
fn is_pending(future: &mut (impl Future + Unpin)) -> bool {
    Pin::new(future).poll(&mut Context::from_waker(Waker::noop())).is_pending()
}

fn event(t: &Fixture) -> Check {
    let queue = t.device.new_queue()?;
    let _stall = t.stall(&queue)?;
    let (event, twin) = (queue.record()?, queue.record()?);
    drop(queue);
    block_on(twin)?;
    ensure(event.is_complete()?, "a future is ready before the work ahead of it")?;
    Ok(block_on(event)?)
}

/// It has what the buffer held when it was made, whatever becomes of the buffer.
fn download(t: &Fixture) -> Check {
    let queue = t.device.new_queue()?;
    for len in [0, 1, 1000, 3_000_000] {
        let values = Vec::from_iter(0..=len);
        let buffer = queue.upload(&values)?;
        let _stall = t.stall(&queue)?;
        let arriving = queue.download_async(&buffer.view(1..)?);
        t.queue.fill(&buffer, 9u32)?;
        drop(buffer);
        equal_items(&block_on(arriving)?, values[1..].iter().copied())?;
    }
    let foreign = t.separate()?.queue.zeros::<u8>(1)?;
    refused(block_on(queue.download_async(&foreign)), ErrorKind::Argument, &["the buffer"])
}

fn cancelled(t: &Fixture) -> Check {
    let queue = t.device.new_queue()?;
    let (values, _stall) = (queue.zeros::<u32>(1000)?, t.stall(&queue)?);
    t.add(&queue, &values, 1)?;
    let (mut event, mut download) = (queue.record()?, queue.download_async(&values));
    let kept = (event.clone(), queue.download_async(&values));
    _ = (is_pending(&mut event), is_pending(&mut download));
    drop((event, download));
    t.add(&queue, &values, 1)?;
    block_on(kept.0)?;
    equal((block_on(kept.1)?, queue.download(&values)?), (vec![1; 1000], vec![2; 1000]))
}

fn ten_thousand(t: &Fixture) -> Check {
    const COUNT: u32 = 5000;

    let queue = t.device.new_queue()?;
    let (values, _stall) = (queue.upload(&Vec::from_iter(0..COUNT))?, t.stall(&queue)?);
    let mut futures = Vec::new();
    for index in 0..COUNT as usize {
        let mut event = queue.record()?;
        _ = is_pending(&mut event);
        futures.push((event, queue.download_async(&values.view(index..=index)?)));
    }
    for (index, (event, download)) in (0..COUNT).zip(futures).rev() {
        block_on(event)?;
        equal(block_on(download)?, [index])?;
    }
    Ok(())
}
