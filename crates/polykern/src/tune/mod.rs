//! Finds the fastest group size and defines for a kernel, and remembers them.
//!
//! ```
//! use polykern::{Device, Grid, Source, Tuner, args};
//!
//! let source = Source::portable(
//!     "twice.pk",
//!     "KERNEL void twice(GLOBAL float* x, uint n) {
//!          for (uint i = get_global_id(0) * WORK, k = 0; k < WORK && i + k < n; k++) x[i + k] *= 2;
//!      }",
//! );
//! let device = Device::best()?;
//! let (queue, n) = (device.queue(), 1000);
//! let x = queue.filled(n, 1.0f32)?;
//! let grid = |work| Grid::cover(n.div_ceil(work));
//!
//! # let folder = tempfile::tempdir().unwrap();
//! let tuned = Tuner::new(&device, &source, "twice")
//!     .define("WORK", [1, 4])
//!     .group_sizes([32, 64])
//!     .problem_size([n])
//!     .expect(&x, &vec![2.0; n])
//!     .on_trial(|progress| eprintln!("{progress}"))
//! #   .store(&folder)
//!     .tune(|candidate, config| candidate.run(grid(config["WORK"]), args![&x, n as u32]))?;
//!
//! // The tuned kernel brings its group size with it.
//! queue.run(tuned.kernel(), grid(tuned.config()["WORK"]), args![&x, n as u32])?;
//! assert_eq!(queue.download(&x)?, vec![2.0; n]);
//! # Ok::<(), polykern::Error>(())
//! ```

// What is slow to compile here is `#[inline]`, so that only a program that tunes compiles it.

mod candidate;
mod copies;
mod model;
mod reference;
mod report;
mod search;
mod session;
mod space;
mod store;
mod subject;

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use polykern_formats::tuning::Key;

pub use self::candidate::{Candidate, Timing};
use self::reference::Reference;
pub use self::report::{Progress, Trial, Tuned};
pub use self::space::Config;
use self::space::{Axis, Constraint, Role, Space};
use self::store::Slot;
use self::subject::Subject;
use crate::devices::Device;
use crate::launching::Extent;
use crate::memory::Buffer;
use crate::registry::Registry;
use crate::{Pod, Result, Source};

/// Describes a search for a kernel's fastest [`Config`]. [`tune`](Self::tune) runs it.
///
/// The builder methods cannot fail: a mistake is reported when the search starts.
#[must_use]
pub struct Tuner<'a> {
    device: Device,
    subject: Subject,
    axes: Vec<Axis>,
    constraints: Vec<Constraint<'a>>,
    reference: Reference<'a>,
    size_class: Vec<usize>,
    budget: Option<usize>,
    time_limit: Duration,
    /// Where winners are kept, if anywhere.
    folder: Option<PathBuf>,
    reuses_winner: bool,
    on_trial: Box<dyn FnMut(Progress<'_>) + Send + 'a>,
}

impl Registry {
    /// A tuner for one of a project's kernels. Its [defines](Tuner::define) are the manifest's
    /// parameters, and those that it leaves alone keep the values that they have here.
    ///
    /// # Errors
    ///
    /// Those of [`id`](Self::id), and `Unsupported` for a registry that was made from modules.
    pub fn tuner<'a>(&self, kernel: &str) -> Result<Tuner<'a>> {
        let (device, subject) = Subject::declared_in(self, kernel)?;
        Ok(Tuner::of(device, subject))
    }
}

impl<'a> Tuner<'a> {
    /// A tuner for the kernel of this name in `source`.
    pub fn new(device: &Device, source: &Source, kernel: &str) -> Self {
        Self::of(device, Subject::InSource { source: source.clone(), name: kernel.to_owned() })
    }

    fn of(device: &Device, subject: Subject) -> Self {
        Self {
            device: device.clone(),
            subject,
            axes: Vec::new(),
            constraints: Vec::new(),
            reference: Reference::default(),
            size_class: Vec::new(),
            budget: None,
            time_limit: Duration::MAX,
            folder: (device.cache().filter(|cache| cache.limit() > 0))
                .map(|cache| cache.path().join("tuning")),
            reuses_winner: true,
            on_trial: Box::new(|_| {}),
        }
    }

    /// Tries these values for a macro.
    pub fn define(mut self, name: &str, values: impl IntoIterator<Item = usize>) -> Self {
        self.axes.push(Axis::numbers(name, Role::Define, values));
        self
    }

    /// Tries these values for a number that only the launch uses, in its grid or its arguments.
    pub fn vary(mut self, name: &str, values: impl IntoIterator<Item = usize>) -> Self {
        self.axes.push(Axis::numbers(name, Role::Setting, values));
        self
    }

    /// Tries these group sizes, such as `[64, 128]` or `[[16, 16], [32, 8]]`. Each candidate, and
    /// the tuned kernel, launches with its own, so the grid need not give one.
    pub fn group_sizes(mut self, sizes: impl IntoIterator<Item = impl Extent>) -> Self {
        self.axes.push(Axis::group_sizes(sizes));
        self
    }

    /// Leaves out the configurations for which `constraint` is false.
    pub fn require(mut self, constraint: impl Fn(&Config) -> bool + Send + 'a) -> Self {
        self.constraints.push(Box::new(constraint));
        self
    }

    /// Gives the sizes of the problem. Problems whose sizes round up to the same powers of two
    /// share a winner.
    pub fn problem_size(mut self, sizes: impl IntoIterator<Item = usize>) -> Self {
        let class = |size: usize| size.checked_next_power_of_two().unwrap_or(usize::MAX);
        self.size_class = sizes.into_iter().map(class).collect();
        self
    }

    /// Skips a candidate unless its launch would leave `values` in `buffer`.
    ///
    /// With no call of this or of [`check`](Self::check), each buffer that the kernel may write is
    /// held against what the first candidate to run left there.
    pub fn expect<T: Pod>(mut self, buffer: &Buffer<T>, values: &[T]) -> Self {
        self.reference.expect(buffer, values);
        self
    }

    /// Skips a candidate unless `accepts` is true of what its launch would leave in `buffer`.
    pub fn check<T: Pod>(
        mut self,
        buffer: &Buffer<T>,
        accepts: impl Fn(&[T]) -> bool + Send + 'a,
    ) -> Self {
        self.reference.check(buffer, accepts);
        self
    }

    /// Lets a floating-point result miss the expected one by `absolute + relative * |expected|`.
    /// Both are zero at first. Integers and structs must always match.
    pub fn tolerance(mut self, relative: f64, absolute: f64) -> Self {
        self.reference.tolerance = reference::Tolerance { relative, absolute };
        self
    }

    /// Tries at most this many candidates. The default is a quarter of them, from 16 to 200.
    pub fn budget(mut self, trials: usize) -> Self {
        self.budget = Some(trials);
        self
    }

    /// Tries every candidate.
    pub fn exhaustive(self) -> Self {
        self.budget(usize::MAX)
    }

    /// Starts no more trials after this long, once a candidate has passed.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.time_limit = limit;
        self
    }

    /// Keeps winners in this folder, in place of `tuning` in the device's [cache](Device::cache).
    pub fn store(mut self, folder: impl AsRef<Path>) -> Self {
        self.folder = Some(folder.as_ref().to_owned());
        self
    }

    /// Neither looks for a stored winner nor stores one.
    pub fn no_store(mut self) -> Self {
        self.folder = None;
        self
    }

    /// Searches even if a winner is stored, and replaces it.
    pub fn retune(mut self) -> Self {
        self.reuses_winner = false;
        self
    }

    /// Calls `report` after each trial.
    pub fn on_trial(mut self, report: impl FnMut(Progress<'_>) + Send + 'a) -> Self {
        self.on_trial = Box::new(report);
        self
    }

    /// The winner of an earlier search with the same source, candidates, kind of device and class of
    /// size, if one is stored. Nothing is launched.
    ///
    /// # Errors
    ///
    /// `Invalid` if the candidates make no sense or are none, and `NotFound` for a define that is
    /// no parameter of the project. Those of [`Source::to_unit`], and a `Fault` of the device. A
    /// file that is damaged counts as none.
    #[inline]
    pub fn stored(&self) -> Result<Option<Tuned>> {
        let (space, slot) = self.prepare()?;
        slot.map_or(Ok(None), |slot| self.revive(&space, &slot))
    }

    /// Gives the [`stored`](Self::stored) winner, or else searches for one and stores it.
    ///
    /// `launch` says how to launch a candidate that has a given configuration. A candidate that
    /// does not compile, does not fit the device, leaves its memory or gives a wrong result is
    /// skipped.
    ///
    /// # Errors
    ///
    /// Those of [`stored`](Self::stored). `Argument` for a launch with the wrong arguments, and the
    /// first candidate's error if all are skipped.
    pub fn tune(
        mut self,
        mut launch: impl FnMut(Candidate<'_>, &Config) -> Result<Timing>,
    ) -> Result<Tuned> {
        let _span = tracing::info_span!("tune", kernel = self.subject.name()).entered();
        let (space, slot) = self.prepare()?;
        if let Some(slot) = slot.as_ref().filter(|_| self.reuses_winner)
            && let Some(tuned) = self.revive(&space, slot)?
        {
            return Ok(tuned);
        }
        let mut tuned = self
            .search(&space, &mut launch)
            .map_err(|error| error.with_kernel(self.subject.name()))?;
        tuned.file = slot.and_then(|slot| slot.save(&tuned));
        Ok(tuned)
    }

    #[inline]
    fn prepare(&self) -> Result<(Space, Option<Slot>)> {
        let prepared = Space::new(&self.axes, &self.constraints).and_then(|space| {
            let source = self.subject.source(&self.device, &space.config(0))?;
            let (name, device) = (self.subject.name(), self.device.info());
            let key = Key::new(name, device, &self.size_class, &source, &space.stored())?;
            let slot = self.folder.as_ref().map(|folder| Slot::new(folder, key, device));
            Ok((space, slot))
        });
        let name = self.subject.name();
        prepared.map_err(|error| error.context(format!("tuning `{name}`")).with_kernel(name))
    }

    #[inline]
    fn revive(&self, space: &Space, slot: &Slot) -> Result<Option<Tuned>> {
        let Some((config, time)) = slot.load(space) else { return Ok(None) };
        let kernel = self.subject.compile(&self.device, &config);
        match kernel.and_then(|kernel| config.apply_group_size(&kernel)) {
            Ok(kernel) => {
                let file = Some(slot.path().to_owned());
                Ok(Some(Tuned { kernel, config, time, trials: Vec::new(), file }))
            }
            Err(error) if session::ends_the_search(&error) => Err(error),
            Err(error) => {
                tracing::warn!("ignoring {}: {error}", slot.path().display());
                Ok(None)
            }
        }
    }
}

impl fmt::Debug for Tuner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tuner({} on {})", self.subject.name(), self.device)
    }
}
