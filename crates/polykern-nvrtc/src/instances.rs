//! Several instances of NVRTC in one process.
//!
//! NVRTC parses under one lock, and for small kernels that is two fifths of a compile: threads alone
//! gain little more than twofold. The lock is the library's own variable, so a copy of the library
//! has another. A copy takes a hundred megabytes and as long as one compile, so it is made only
//! when builds crowd.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::{env, thread};

use polykern_core::Result;

use crate::nvrtc::{Input, Nvrtc, Output};

/// With this many builds under way, an instance's lock is never free.
const CROWD: usize = 4;
const MOST_COPIES: usize = 5;

/// The instances of one library. They stay open: NVRTC does not survive being unloaded.
#[derive(Debug)]
pub(crate) struct Instances {
    path: PathBuf,
    pub(crate) original: &'static Nvrtc,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug)]
struct State {
    /// Each instance, and the builds under way in it.
    open: Vec<(&'static Nvrtc, usize)>,
    /// The copies that are being made, and those that may yet be.
    coming: usize,
    allowed: usize,
    /// The builds that are under way or waiting.
    demand: usize,
}

impl Instances {
    /// Opens a library, once.
    pub(crate) fn of(path: &Path) -> Result<&'static Self> {
        static OPEN: Mutex<BTreeMap<PathBuf, &'static Instances>> = Mutex::new(BTreeMap::new());
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(instances) = open.get(path) {
            return Ok(instances);
        }
        let instances = Self::new(path, Nvrtc::open(path)?, allowed_copies());
        Ok(open.entry(path.to_owned()).or_insert(Box::leak(Box::new(instances))))
    }

    fn new(path: &Path, original: &'static Nvrtc, allowed: usize) -> Self {
        let state = Mutex::new(State { open: vec![(original, 0)], coming: 0, allowed, demand: 0 });
        Self { path: path.to_owned(), original, state, changed: Condvar::new() }
    }

    /// Builds in the instance that has least to do.
    pub(crate) fn build(&self, input: &Input<'_>) -> Result<Output> {
        let (index, nvrtc) = self.enter();
        let output = nvrtc.build(input);
        let mut state = self.state();
        state.open[index].1 -= 1;
        state.demand -= 1;
        self.changed.notify_all();
        output
    }

    fn enter(&self) -> (usize, &'static Nvrtc) {
        let mut state = self.state();
        state.demand += 1;
        loop {
            let index = (0..state.open.len()).min_by_key(|&index| state.open[index].1).unwrap_or(0);
            let (nvrtc, builds) = state.open[index];
            if state.allowed > 0 && state.demand > (state.open.len() + state.coming) * CROWD {
                state = self.add_copy(state);
            } else if builds >= CROWD && state.coming > 0 {
                state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            } else {
                state.open[index].1 += 1;
                return (index, nvrtc);
            }
        }
    }

    fn add_copy<'a>(&'a self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        state.allowed -= 1;
        state.coming += 1;
        drop(state);
        let copy = open_copy(&self.path);
        let mut state = self.state();
        state.coming -= 1;
        match copy {
            Ok(copy) => state.open.push((copy, 0)),
            Err(error) => {
                tracing::info!("compiling with fewer instances of NVRTC: {error}");
                state.allowed = 0;
            }
        }
        self.changed.notify_all();
        state
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One instance keeps about three cores busy.
fn allowed_copies() -> usize {
    let chosen = env::var("POLYKERN_NVRTC_COPIES").ok().and_then(|text| text.parse().ok());
    let cores = || thread::available_parallelism().map_or(1, NonZeroUsize::get);
    chosen.unwrap_or_else(|| (cores().div_ceil(3) - 1).min(MOST_COPIES))
}

/// The copy is a file with no name, so it goes when the process does, however that ends.
#[cfg(target_os = "linux")]
fn open_copy(path: &Path) -> Result<&'static Nvrtc> {
    use std::os::fd::AsRawFd;
    use std::{fs::File, io};

    let copy = tempfile::tempfile()
        .and_then(|mut copy| io::copy(&mut File::open(path)?, &mut copy).map(|_| copy))
        .map_err(|cause| {
            polykern_core::error!(Io, "cannot copy {}", path.display()).caused_by(cause)
        })?;
    let nvrtc = Nvrtc::open(format!("/proc/self/fd/{}", copy.as_raw_fd()).as_ref())?;
    // The loader knows a library by its path, so no other file may get this number.
    std::mem::forget(copy);
    Ok(nvrtc)
}

#[cfg(not(target_os = "linux"))]
fn open_copy(_: &Path) -> Result<&'static Nvrtc> {
    polykern_core::bail!(Unsupported, "copies are made only on Linux")
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use crate::Target;
    use crate::locate::Installation;

    /// Runs a crowd of builds, and tells how many instances there are afterwards.
    fn instances_after(builds: usize, allowed: usize, copy_from: Option<&str>) -> usize {
        let library = Installation::find(Target::parse("sm_90").unwrap()).unwrap().library;
        let path = copy_from.map_or(&*library, Path::new);
        let instances = Instances::new(path, Nvrtc::open(&library).unwrap(), allowed);
        // Each enters before any leaves.
        let entered: Vec<_> = thread::scope(|scope| {
            let threads = Vec::from_iter((0..builds).map(|_| scope.spawn(|| instances.enter().1)));
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        thread::scope(|scope| {
            for (number, nvrtc) in entered.into_iter().enumerate() {
                scope.spawn(move || {
                    let text = &format!("extern \"C\" __global__ void k{number}() {{}}");
                    let options = vec!["-arch=compute_90".into()];
                    let input =
                        Input { name: "k", text, headers: &[], instantiations: &[], options };
                    assert!(nvrtc.build(&input).unwrap().ptx.contains(&format!("k{number}(")));
                });
            }
        });
        instances.state().open.len()
    }

    #[test]
    fn a_crowd_gets_copies_up_to_the_limit() {
        assert_eq!(instances_after(CROWD, 1, None), 1);
        assert_eq!(instances_after(2 * CROWD + 1, 1, None), 2);
    }

    #[test]
    fn a_copy_that_fails_costs_only_time() {
        assert_eq!(instances_after(2 * CROWD + 1, 2, Some("/no/such/library")), 1);
    }
}
