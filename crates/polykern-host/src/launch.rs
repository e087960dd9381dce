//! One launch: its arguments, and the sharing of its batches among the cores.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use polykern_core::machine::{COLUMN_STRIDE, Format, Input};
use polykern_core::{ArgValue, ErrorKind, Result, bail, downcast, error};

use crate::device::Cores;
use crate::images::{Image, Sampler};
use crate::layout::{Grid, Layout};
use crate::lock;
use crate::memory::{ALIGNMENT, HostBuffer};
use crate::module::{HostKernel, Loaded};
use crate::progress::Progress;
use crate::races::{Watch, Watcher};
use crate::run::Machine;

#[derive(Debug)]
pub(crate) struct Launch {
    pub(crate) kernel: Arc<Loaded>,
    grid: Grid,
    /// One group's.
    pub(crate) local_bytes: usize,
    pub(crate) watch: Watch,
    /// Where each argument's bytes start, and then those bytes, with an allocation's margins.
    arguments: Vec<u8>,
}

/// A launch that is under way.
struct Job {
    launch: Launch,
    layout: Layout,
    cores: Arc<Cores>,
    taken: AtomicUsize,
    done: Progress,
}

impl Launch {
    /// Appends the arguments to `bytes`, so as to allocate nothing. [`run`](Self::run) gets them back.
    pub(crate) fn new(
        launch: &polykern_core::Launch<'_>,
        watch: Watch,
        bytes: &mut Vec<u8>,
    ) -> Result<Self> {
        let HostKernel(kernel) = downcast(launch.kernel)?;
        let (first, mut local_bytes) =
            (bytes.len(), kernel.plan.local_bytes.next_multiple_of(ALIGNMENT));
        bytes.resize(first + 8 * launch.args.len(), 0);
        for (index, argument) in launch.args.iter().enumerate() {
            let start = (bytes.len() - first) as u64;
            bytes[first + 8 * index..][..8].copy_from_slice(&start.to_le_bytes());
            let word = match *argument {
                ArgValue::Bytes(value) => {
                    bytes.extend(value);
                    continue;
                }
                ArgValue::Buffer(buffer) => downcast::<HostBuffer>(buffer)?.address,
                ArgValue::Null => 0,
                ArgValue::Local(size) => {
                    let end = local_bytes + size.next_multiple_of(ALIGNMENT);
                    std::mem::replace(&mut local_bytes, end)
                }
                ArgValue::Image(image) => std::ptr::from_ref(downcast::<Image>(image)?) as usize,
                ArgValue::Sampler(sampler) => Sampler::bits_of(sampler) as usize,
                _ => bail!(Unsupported, "the host device takes no such argument"),
            };
            bytes.extend((word as u64).to_le_bytes());
        }
        let grid =
            Grid { groups: launch.groups, group_size: launch.group_size, origin: launch.origin };
        Ok(Self { kernel: kernel.clone(), grid, local_bytes, watch, arguments: Vec::new() })
    }

    fn number_at(&self, start: usize, format: Format) -> u64 {
        let mut word = [0; 8];
        let bytes = self.arguments.iter().skip(ALIGNMENT + start).take(format.size());
        word.iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
        match (u64::from_le_bytes(word), format) {
            (word, Format::I8) => word as i8 as u64,
            (word, Format::I16) => word as i16 as u64,
            (word, _) => word,
        }
    }

    /// An input, or its offset if it lies in local or private memory.
    pub(crate) fn word(&self, input: Input) -> u64 {
        let start = |argument: usize| self.number_at(8 * argument, Format::U64) as usize;
        match input {
            Input::Constant(bits) => bits,
            Input::Value { argument, offset, format } => {
                self.number_at(start(argument) + offset, format)
            }
            Input::Object(argument) | Input::LocalArgument(argument) => {
                self.number_at(start(argument), Format::U64)
            }
            Input::Bytes(argument) => self.arguments[ALIGNMENT + start(argument)..].as_ptr() as u64,
            Input::Local(offset) | Input::Private(offset) => offset as u64,
            Input::Column { offset, .. } => (offset * COLUMN_STRIDE) as u64,
            Input::Static(index) => self.kernel.statics[index].start() as u64,
            Input::Query(..) => 0,
        }
    }

    /// Returns when it has ended.
    ///
    /// # Safety
    ///
    /// As for [`Machine::run`].
    pub(crate) unsafe fn run(mut self, arguments: &[u8], cores: &Arc<Cores>) {
        /// Fewer steps than this, in all, take less time than waking a thread.
        const SHORT: usize = 500;

        self.arguments = [&[0; ALIGNMENT], arguments, &[0; ALIGNMENT]].concat();
        let is_watched = self.watch != Watch::Off;
        let (plan, threads) = (&self.kernel.plan, if is_watched { 1 } else { cores.threads });
        let layout = Layout::new(plan, self.grid, self.local_bytes, threads, is_watched);
        let batches = layout.batches();
        let is_short = !plan.habits.has_loops && plan.steps.len().saturating_mul(batches) < SHORT;
        let job = Arc::new(Job {
            launch: self,
            layout,
            cores: cores.clone(),
            taken: 0.into(),
            done: Progress::default(),
        });
        // SAFETY: passed on to the caller. A helper that comes late finds nothing to take.
        unsafe { job.clone().work(if is_short { 0 } else { threads.min(batches) - 1 }) };
        job.done.wait_for(batches as u64);
    }
}

impl Job {
    /// Runs batches until all are taken, and calls so many more threads to do the same.
    unsafe fn work(self: Arc<Self>, helpers: usize) {
        let Some(first) = self.take() else { return };
        // Each wakes at most two others, so that none is long in starting.
        for share in [helpers.div_ceil(2), helpers / 2].into_iter().filter(|&it| it > 0) {
            if let (Some(pool), job) = (self.cores.helpers(), self.clone()) {
                // SAFETY: passed on to the caller.
                pool.spawn(move || unsafe { job.work(share - 1) });
            }
        }
        let mut count = 0;
        let mut ranges = [first]
            .into_iter()
            .chain(std::iter::from_fn(|| self.take()))
            .inspect(|it| count += it.len());
        // SAFETY: passed on to the caller.
        let outcome = catch_unwind(AssertUnwindSafe(|| unsafe { self.run(&mut ranges) }));
        if let Err(error) =
            outcome.unwrap_or_else(|_| Err(error!(Fault, "the host device has a bug")))
        {
            let name = &self.launch.kernel.name;
            _ = self.cores.fault.set(
                error
                    .context(format!("kernel `{name}`"))
                    .with_kind(ErrorKind::Fault)
                    .with_kernel(name),
            );
            ranges.for_each(drop);
        }
        self.done.advance(count as u64);
    }

    unsafe fn run(&self, ranges: &mut dyn Iterator<Item = Range<usize>>) -> Result<()> {
        let mut machine = Machine::new(&self.launch, &self.layout)?;
        if self.launch.watch != Watch::Off {
            machine.watcher =
                Some(Watcher::new(&self.launch, &self.layout, machine.private_memory()));
        }
        // SAFETY: passed on to the caller.
        ranges.flatten().for_each(|batch| unsafe { machine.run(batch) });
        if let Some(finding) = machine.watcher.take().and_then(Watcher::finish) {
            lock(&self.cores.finding).get_or_insert(finding);
        }
        Ok(())
    }

    /// The next batches: many at first, and fewer towards the end, which the threads then reach together.
    fn take(&self) -> Option<Range<usize>> {
        let batches = self.layout.batches();
        let left = batches.saturating_sub(self.taken.load(Ordering::Relaxed));
        let count = if self.launch.kernel.plan.habits.may_wait {
            1
        } else {
            (left / (4 * self.cores.threads)).max(1)
        };
        let start = self.taken.fetch_add(count, Ordering::Relaxed);
        (start < batches).then(|| start..batches.min(start + count))
    }
}
