//! Keeps launches apart that PoCL cannot run at once before version 6.
//!
//! It loads a kernel again for each wider grid, but counts a launch that ends against the newest
//! copy with its group size. A count then falls below zero, and a build with assertions aborts.
//! The copies are shared by the whole process. An event orders the launches of one context, and
//! between two contexts the host has to wait.

use std::ptr::null_mut;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use opencl_sys::cl_event;
use polykern_core::{Event, Launch, Queue, Result};

use crate::api::{Class, Handle, call};
use crate::event::ClEvent;
use crate::kernel::ClKernel;
use crate::queue::ClQueue;

/// A queue's last launch of one kernel over one grid.
struct Turn {
    shape: Shape,
    end: ClEvent,
}

#[derive(PartialEq)]
struct Shape {
    queue: usize,
    symbol: Arc<str>,
    group_size: [usize; 3],
    groups: [usize; 3],
}

impl Shape {
    fn clashes_with(&self, other: &Self) -> bool {
        (&self.symbol, self.group_size) == (&other.symbol, other.group_size)
            && self.groups != other.groups
            && self.queue != other.queue
    }
}

/// The turns that have not ended.
fn running() -> MutexGuard<'static, Vec<Turn>> {
    static TURNS: Mutex<Vec<Turn>> = Mutex::new(Vec::new());
    let mut turns = TURNS.lock().unwrap_or_else(PoisonError::into_inner);
    turns.retain(|turn| matches!(turn.end.has_ended(), Ok(false)));
    turns
}

/// Lets go of the events that have ended, which keep their contexts alive.
pub(crate) fn forget_ended() {
    drop(running());
}

/// Enqueues a launch, behind those that other queues have of its kernel over another grid.
///
/// # Safety
///
/// As for [`ClKernel::enqueue`].
#[cold]
pub(crate) unsafe fn enqueue_in_turn(
    kernel: &ClKernel,
    queue: &ClQueue,
    launch: &Launch<'_>,
    event: *mut cl_event,
) -> Result<()> {
    let Launch { group_size, groups, .. } = *launch;
    let shape = Shape { queue: queue.raw().addr(), symbol: kernel.symbol(), group_size, groups };
    let mut turns = running();
    let is_foreign = |turn: &&Turn| !Arc::ptr_eq(turn.end.context(), queue.context());
    while let Some(rival) = turns.iter().filter(is_foreign).find(|it| it.shape.clashes_with(&shape))
    {
        let end = rival.end.try_clone()?;
        drop(turns);
        // A failure is for its own queue to report.
        _ = end.wait();
        turns = running();
    }
    for rival in turns.iter().filter(|turn| turn.shape.clashes_with(&shape)) {
        // SAFETY: the event is of this queue's context.
        unsafe { queue.wait_for(&rival.end) }?;
    }

    let mut raw = null_mut();
    // SAFETY: the caller vouches for the launch, which hands over a reference to its event.
    let end = unsafe {
        kernel.enqueue(queue.raw(), launch, &raw mut raw)?;
        ClEvent::new(queue.context(), Handle::new(Class::Event, raw))
    };
    turns.retain(|turn| turn.shape != shape);
    turns.push(Turn { shape, end });
    if !event.is_null() {
        // SAFETY: the list keeps the event alive, and the caller's pointer can be written.
        unsafe {
            call!(clRetainEvent(raw))?;
            event.write(raw);
        }
    }
    Ok(())
}
