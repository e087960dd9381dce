//! A device that does no work until somebody waits for it, and then only that work.

use std::collections::VecDeque;
use std::fmt;

use crate::threads::thread::{self, ThreadId};
use crate::threads::{Condvar, Mutex, MutexGuard, lock, wait_while};

#[derive(Default)]
pub(super) struct Machine {
    state: Mutex<State>,
    released: Condvar,
}

#[derive(Default)]
pub(super) struct State {
    queues: Vec<Backlog>,
    /// `None` once freed.
    memory: Vec<Option<Vec<u8>>>,
    /// While this thread holds the device, no work ends, and it must never wait.
    holder: Option<ThreadId>,
    pub(super) mistakes: Vec<&'static str>,
    pub(super) most_bytes: usize,
    /// The threads that are in a queue's `finish`.
    pub(super) finishing: usize,
}

#[derive(Default)]
struct Backlog {
    work: VecDeque<Work>,
    done: usize,
}

pub(super) type Work = Box<dyn FnOnce(&mut State) + Send>;

/// A count of pieces of work on a queue.
#[derive(Clone, Copy, Debug)]
pub(super) struct Point {
    queue: usize,
    count: usize,
}

impl Machine {
    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Runs `work` as if behind a kernel that never ends.
    #[cfg(not(polykern_shuttle))]
    pub(super) fn holding<T>(&self, work: impl FnOnce() -> T) -> T {
        self.state().holder = Some(thread::current().id());
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        self.state().holder = None;
        self.released.notify_all();
        assert_eq!(self.state().mistakes, [""; 0]);
        result.unwrap()
    }

    /// What a driver does in a call that blocks.
    pub(super) fn block(&self, call: &'static str) -> MutexGuard<'_, State> {
        let mut state = self.state();
        if state.holder == Some(thread::current().id()) {
            state.mistakes.push(call);
            return state;
        }
        wait_while(&self.released, state, |state| state.holder.is_some())
    }

    /// No mistake has been made, no work is left, and all memory is freed.
    #[track_caller]
    pub(super) fn assert_clean(&self) {
        let state = self.state();
        assert_eq!(state.mistakes, [""; 0]);
        assert!(state.queues.iter().all(|queue| queue.work.is_empty()));
        assert_eq!(state.live_bytes(), 0);
    }
}

impl State {
    pub(super) fn new_queue(&mut self) -> usize {
        self.queues.push(Backlog::default());
        self.queues.len() - 1
    }

    pub(super) fn push(&mut self, queue: usize, work: Work) {
        self.queues[queue].work.push_back(work);
    }

    pub(super) fn end_of(&self, queue: usize) -> Point {
        Point { queue, count: self.queues[queue].done + self.queues[queue].work.len() }
    }

    /// The pieces of work that all queues have been given.
    #[cfg(not(polykern_shuttle))]
    pub(super) fn commands(&self) -> usize {
        self.queues.iter().map(|queue| queue.done + queue.work.len()).sum()
    }

    pub(super) fn has_reached(&self, point: Point) -> bool {
        self.queues[point.queue].done >= point.count
    }

    pub(super) fn run_to(&mut self, point: Point) {
        while !self.has_reached(point) {
            self.queues[point.queue].work.pop_front().unwrap()(self);
            self.queues[point.queue].done += 1;
        }
    }

    pub(super) fn allocate(&mut self, size: usize) -> usize {
        self.memory.push(Some(vec![0xAA; size]));
        self.most_bytes = self.most_bytes.max(self.live_bytes());
        self.memory.len() - 1
    }

    pub(super) fn free(&mut self, block: usize) {
        self.memory[block] = None;
    }

    pub(super) fn live_bytes(&self) -> usize {
        self.memory.iter().flatten().map(Vec::len).sum()
    }

    /// Shows `touch` a block from `offset` on, unless that is a mistake.
    pub(super) fn touch(&mut self, (block, offset): (usize, usize), touch: impl FnOnce(&mut [u8])) {
        match &mut self.memory[block] {
            Some(bytes) => touch(&mut bytes[offset..]),
            None => self.mistakes.push("work on freed memory"),
        }
    }
}

impl fmt::Debug for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Machine")
    }
}
