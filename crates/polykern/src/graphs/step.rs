//! A graph's steps: checked commands that own what they use.

use std::sync::Arc;

use polykern_core::{Command, Launch, SamplerInfo};

use super::instance::Instance;
use crate::Result;
use crate::compiling::{Kernel, Parameter};
use crate::devices::Queue;
use crate::launching::{
    Argument, Arguments, Bound, Form, Grid, LocalSize, PerArgument, Reach, Shape, bind, bind_some,
    supervise,
};
use crate::memory::{Region, for_each_fill_command};
use crate::ordering::{Submission, Use};

#[expect(clippy::large_enum_variant, reason = "nearly all steps are launches")]
pub(super) enum Step {
    Launch(LaunchStep),
    Copy { source: Arc<Region>, target: Arc<Region> },
    Fill { target: Arc<Region>, element: Box<[u8]> },
}

#[derive(Clone)]
pub(super) struct LaunchStep {
    instance: Option<Arc<Instance>>,
    kernel: Kernel,
    grid: Grid,
    shape: Option<Shape>,
    args: Vec<Held>,
    /// The buffers behind pointers in the arguments, and whether it writes to each.
    reached: Vec<(Arc<Region>, bool)>,
}

/// A [`Bound`] argument that outlives the call that gave it.
#[derive(Clone, PartialEq)]
enum Held {
    Value(Arc<[u8]>),
    Buffer(Arc<Region>),
    Null,
    Local(LocalSize),
    Image(Arc<Region>, Form),
    Sampler(SamplerInfo),
    DeviceQueue,
}

impl Step {
    pub(super) fn copy(source: Arc<Region>, target: Arc<Region>) -> Result<Self> {
        source.copy_command(&target)?;
        Ok(Self::Copy { source, target })
    }

    /// The memory that it uses, and whether it writes to each.
    pub(super) fn regions(&self) -> Box<dyn Iterator<Item = (&Arc<Region>, bool)> + '_> {
        match self {
            Self::Launch(launch) => {
                let args = launch.buffers().map(|(parameter, region)| (region, parameter.writes));
                Box::new(
                    args.chain(launch.reached.iter().map(|(region, writes)| (region, *writes))),
                )
            }
            Self::Copy { source, target } => {
                Box::new([(source, false), (target, true)].into_iter())
            }
            Self::Fill { target, .. } => Box::new([(target, true)].into_iter()),
        }
    }

    /// This step with each region that has a `counterpart` replaced by it, or `None` if none has.
    pub(super) fn with_regions(
        &self,
        counterpart: impl Fn(&Region) -> Option<Arc<Region>>,
    ) -> Result<Option<Self>> {
        if self.regions().all(|(region, _)| counterpart(region).is_none()) {
            return Ok(None);
        }
        let swap = |region: &Arc<Region>| counterpart(region).unwrap_or_else(|| region.clone());
        Ok(Some(match self {
            Self::Launch(launch) => {
                let mut swapped = launch.clone();
                for (held, parameter) in swapped.args.iter_mut().zip(launch.kernel.parameters()) {
                    match held {
                        Held::Buffer(region) => {
                            *held = parameter.check_buffer(&launch.kernel, &swap(region))?.into()
                        }
                        Held::Image(region, _) => *region = swap(region),
                        _ => {}
                    }
                }
                swapped.set_grid(swapped.grid)?;
                Self::Launch(swapped)
            }
            Self::Copy { source, target } => Self::copy(swap(source), swap(target))?,
            Self::Fill { target, element } => {
                Self::Fill { target: swap(target), element: element.clone() }
            }
        }))
    }

    #[inline]
    pub(super) fn for_each_command(
        &self,
        mut emit: impl FnMut(&Command<'_>) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Launch(launch) => launch.with_launch(|launch| emit(&Command::Launch(*launch))),
            Self::Copy { source, target } => source.copy_command(target)?.iter().try_for_each(emit),
            Self::Fill { target, element } => for_each_fill_command(target, element, emit),
        }
    }

    /// # Safety
    ///
    /// The step's memory is among the submission's uses, and its launch has been vouched for.
    #[inline]
    pub(super) unsafe fn submit(&self, submission: &mut Submission<'_>) -> Result<()> {
        // SAFETY: the step has been checked, and the rest is passed on to the caller.
        unsafe {
            match self {
                Self::Launch(launch) => launch.submit(submission),
                _ => self.for_each_command(|command| submission.push(command)),
            }
        }
    }

    /// Runs it by itself, as the checking mode does.
    ///
    /// # Safety
    ///
    /// Its launch has been vouched for.
    pub(super) unsafe fn run_checked(&self, queue: &Queue) -> Result<()> {
        let run = || {
            let uses = self.regions().map(|(region, writes)| Use { usage: region.usage(), writes });
            // SAFETY: its memory is stamped, and the rest is passed on to the caller.
            queue.timeline().submit(uses.collect::<Vec<_>>(), |it| unsafe { self.submit(it) })
        };
        let Self::Launch(launch) = self else { return run() };
        let args = launch.buffers().map(|(parameter, region)| (Some(parameter), region));
        let reached = launch.reached.iter().map(|(region, _)| (None, region));
        supervise(queue, &launch.kernel, args.chain(reached), run)
    }
}

impl LaunchStep {
    pub(super) fn new(
        kernel: &Kernel,
        grid: Grid,
        args: &[&dyn Argument],
        reached: &[Reach<'_>],
    ) -> Result<Self> {
        let reached = reached.iter().map(|reach| (reach.region.clone(), reach.writes)).collect();
        let mut step = Self {
            instance: None,
            kernel: kernel.clone(),
            grid,
            shape: None,
            args: Vec::new(),
            reached,
        };
        bind(kernel, args, |_, bound| {
            step.args.push(bound.into());
            Ok(())
        })?;
        step.check_images()?;
        step.set_grid(grid)?;
        Ok(step)
    }

    /// Shares the instance of a recent step like it, as an unrolled loop has many: NVIDIA's driver
    /// launches more slowly from hundreds of instances than from a few.
    pub(super) fn find_instance(&mut self, earlier: &[Step]) {
        const RECENT: usize = 64;

        let twin = earlier.iter().rev().take(RECENT).find_map(|step| match step {
            Step::Launch(other) if std::ptr::addr_eq(other.kernel.raw(), self.kernel.raw()) => {
                other
                    .instance
                    .clone()
                    .filter(|_| other.args == self.args && other.group_size() == self.group_size())
            }
            _ => None,
        });
        self.instance = twin.or_else(|| Instance::unbound(&self.kernel, None));
    }

    fn group_size(&self) -> Option<[usize; 3]> {
        self.shape.map(|shape| shape.group_size)
    }

    /// Has its arguments bound again, after a change.
    pub(super) fn unbind(&mut self) {
        self.instance = Instance::unbound(&self.kernel, self.instance.take());
    }

    pub(super) fn set_args(&mut self, args: &[&dyn Argument]) -> Result<()> {
        bind_some(&self.kernel, args, |parameter, bound| {
            self.args[parameter.index] = bound.into()
        })?;
        self.check_images()?;
        self.set_grid(self.grid)
    }

    fn check_images(&self) -> Result<()> {
        let mut uses = Vec::new();
        for (parameter, held) in self.kernel.parameters().iter().zip(&self.args) {
            if let Held::Image(region, form) = held {
                uses.push(parameter.use_image(&self.kernel, region, *form, &uses)?);
            }
        }
        Ok(())
    }

    pub(super) fn set_grid(&mut self, grid: Grid) -> Result<()> {
        let bound = PerArgument::from_iter(self.args.iter().map(Held::bound));
        let shape = Arguments { kernel: &self.kernel, bound: &bound }.check(grid)?;
        drop(bound);
        self.shape = shape;
        self.grid = grid;
        Ok(())
    }

    /// The buffers and images among its arguments.
    fn buffers(&self) -> impl Iterator<Item = (&Parameter, &Arc<Region>)> {
        self.kernel.parameters().iter().zip(&self.args).filter_map(|(parameter, held)| match held {
            Held::Buffer(region) | Held::Image(region, _) => Some((parameter, region)),
            _ => None,
        })
    }

    /// Whether it has any work items.
    pub(super) fn runs(&self) -> bool {
        self.shape.is_some()
    }

    /// Calls `f` with the launch, if it [runs](Self::runs).
    pub(super) fn with_launch(&self, f: impl FnOnce(&Launch<'_>) -> Result<()>) -> Result<()> {
        let Some(shape) = &self.shape else { return Ok(()) };
        let mut values = PerArgument::new();
        let bound = PerArgument::from_iter(self.args.iter().map(Held::bound));
        Arguments { kernel: &self.kernel, bound: &bound }.values(shape, &mut values)?;
        let kernel = self.instance.as_ref().map_or(self.kernel.raw(), |instance| &*instance.raw);
        f(&shape.launch(kernel, &values))
    }

    /// # Safety
    ///
    /// As for [`Step::submit`].
    #[inline]
    unsafe fn submit(&self, submission: &mut Submission<'_>) -> Result<()> {
        // SAFETY: the step has been checked, and the rest is passed on to the caller.
        let mut push = |launch: &Launch<'_>| unsafe {
            self.kernel.push(submission, &Command::Launch(*launch))
        };
        match (&self.instance, &self.shape) {
            (Some(instance), Some(shape)) if instance.is_bound() => {
                push(&shape.launch(&*instance.raw, &[]))
            }
            (Some(instance), Some(_)) => self.with_launch(push).map(|()| instance.set_bound()),
            _ => self.with_launch(push),
        }
    }
}

impl Held {
    #[inline]
    fn bound(&self) -> Bound<'_> {
        match self {
            Self::Value(bytes) => Bound::Value(bytes),
            Self::Buffer(region) => Bound::Buffer(region),
            Self::Null => Bound::Null,
            Self::Local(size) => Bound::Local(*size),
            Self::Image(region, form) => Bound::Image(region, *form),
            Self::Sampler(sampler) => Bound::Sampler(*sampler),
            Self::DeviceQueue => Bound::DeviceQueue,
        }
    }
}

impl From<Bound<'_>> for Held {
    fn from(bound: Bound<'_>) -> Self {
        match bound {
            Bound::Value(bytes) => Self::Value(bytes.into()),
            Bound::Buffer(region) => Self::Buffer(region.clone()),
            Bound::Null => Self::Null,
            Bound::Local(size) => Self::Local(size),
            Bound::Image(region, form) => Self::Image(region.clone(), form),
            Bound::Sampler(sampler) => Self::Sampler(sampler),
            Bound::DeviceQueue => Self::DeviceQueue,
        }
    }
}
