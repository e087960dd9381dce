//! Compiling ahead, on several threads.

use std::collections::BTreeMap;

use super::{Registry, all_of};
use crate::threads::parallel;
use crate::{Error, Result};

/// How far [`Registry::compile_all`] has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The units that are done, whether or not they compiled.
    pub done: usize,
    /// The units in all.
    pub total: usize,
    /// The name of the latest.
    pub unit: &'a str,
}

impl Registry {
    /// Loads every kernel that has a source for this device, compiling on all cores. `progress` is
    /// called on this thread after each unit. The error lists every fault, and the other kernels
    /// are usable in spite of it.
    ///
    /// # Errors
    ///
    /// Those of [`get`](Self::get). Several become one, of the first's kind and with all their
    /// diagnostics.
    pub fn compile_all(&self, progress: impl FnMut(Progress<'_>)) -> Result<()> {
        self.compile_all_on(parallel::all_cores(), progress)
    }

    /// The same, on at most this many threads.
    ///
    /// # Errors
    ///
    /// Those of [`compile_all`](Self::compile_all).
    pub fn compile_all_on(
        &self,
        threads: usize,
        mut progress: impl FnMut(Progress<'_>),
    ) -> Result<()> {
        let ids: Vec<_> = (0..self.names().len()).filter(|&id| self.supports(id)).collect();
        all_of(self.load_in_parallel(&ids, threads, &mut progress))
    }

    /// Returns the errors, in the order of `ids`.
    #[inline] // Only programs with a manifest pay to compile it.
    pub(super) fn load_in_parallel(
        &self,
        ids: &[usize],
        threads: usize,
        progress: &mut dyn FnMut(Progress<'_>),
    ) -> Vec<Error> {
        if let Some(units) = &self.0.units {
            let mut jobs = BTreeMap::<_, Vec<_>>::new();
            for &id in ids.iter().filter(|&&id| !self.is_loaded(id)) {
                if let Some(unit) = units.unit_of(id) {
                    jobs.entry(unit).or_default().push(id);
                }
            }
            let (mut done, total) = (0, jobs.len());
            let load = |(unit, ids): (usize, Vec<usize>)| {
                // A failure is kept with its unit, and is collected below.
                drop(units.module(unit));
                (unit, ids)
            };
            parallel::for_each(jobs.into_iter(), threads, load, |(unit, ids)| {
                // These are many short driver calls, in which threads only queue for its lock.
                ids.into_iter().for_each(|id| drop(self.get(id)));
                done += 1;
                progress(Progress { done, total, unit: units.name(unit) });
            });
        }
        ids.iter().filter_map(|&id| self.get(id).err()).collect()
    }
}
