//! The memory through which the groups of one launch tell each other things: see `board.h`.
//!
//! A board needs no clearing between launches, which saves a command in each call. Each queue has
//! its own, as queues that shared one would wait for each other.

use std::sync::{Mutex, PoisonError};

use polykern::{Buffer, Queue, Result};

/// So many queues keep theirs.
const MOST_QUEUES: usize = 16;
/// A board is replaced long before its tags come round again, after 2^31 launches.
const MOST_CALLS: u32 = 1 << 20;

struct Board {
    queue: u64,
    words: Buffer<u64>,
    calls: u32,
}

/// The one that was used last comes last.
#[derive(Default)]
pub(crate) struct Boards(Mutex<Vec<Board>>);

impl Boards {
    /// One of at least `len` words, for one call on `queue`.
    pub(crate) fn get(&self, queue: &Queue, len: usize) -> Result<Buffer<u64>> {
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut boards = lock();
        let own = boards.iter().rposition(|it| it.queue == queue.id()).map(|at| boards.remove(at));
        let mut board = match own {
            Some(board) if board.words.len() >= len && board.calls < MOST_CALLS => board,
            _ => {
                // An allocation may wait.
                drop(boards);
                let words = queue.zeros(len.next_power_of_two().max(64))?;
                boards = lock();
                Board { queue: queue.id(), words, calls: 0 }
            }
        };
        board.calls += 1;
        let words = board.words.clone();
        boards.push(board);
        if boards.len() > MOST_QUEUES {
            boards.remove(0);
        }
        Ok(words)
    }
}
