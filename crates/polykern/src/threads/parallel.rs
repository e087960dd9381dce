//! Running compiles side by side.

use std::num::NonZeroUsize;
use std::sync::mpsc;
use std::thread;

use super::{Mutex, lock};

/// Compilers recurse deeply, and expect as much stack as a main thread has.
const COMPILER_STACK: usize = 8 << 20;

pub(crate) fn all_cores() -> usize {
    thread::available_parallelism().map_or(1, NonZeroUsize::get)
}

/// Does `work` on each job, on at most this many threads. `finished` gets the results on this
/// thread, as they come.
pub(crate) fn for_each<Job, Done: Send>(
    jobs: impl ExactSizeIterator<Item = Job> + Send,
    threads: usize,
    work: impl Fn(Job) -> Done + Sync,
    mut finished: impl FnMut(Done),
) {
    let threads = threads.max(1).min(jobs.len());
    let jobs = Mutex::new(jobs);
    let results = || std::iter::from_fn(|| lock(&jobs).next()).map(&work);
    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        for sender in vec![sender; threads] {
            let worker = move || results().all(|result| sender.send(result).is_ok());
            let _ = thread::Builder::new().stack_size(COMPILER_STACK).spawn_scoped(scope, worker);
        }
        receiver.into_iter().for_each(&mut finished);
    });
    // Jobs are left only if no thread could start.
    results().for_each(finished);
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn jobs_run_at_the_same_time_and_once_each() {
        // A job ends only when three are under way.
        let together = Barrier::new(3);
        let mut done = Vec::new();
        for_each(0..9, 3, |job| (job, together.wait()), |(job, _)| done.push(job));
        done.sort_unstable();
        assert_eq!(done, [0, 1, 2, 3, 4, 5, 6, 7, 8]);
    }
}
