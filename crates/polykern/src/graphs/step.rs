//! A graph's steps: checked commands that own what they use.

use std::sync::Arc;

use polykern_core::{Command, Launch, SamplerInfo};

use super::instance::Instance;
use crate::Result;
use crate::compiling::{Kernel, Parameter, SafeKernel};
use crate::devices::Queue;
use crate::launching::{
    Argument, Arguments, Bound, Form, Grid, LocalSize, Mode, PerArgument, Plan, Reach, Shape, bind,
    bind_some,
};
use crate::memory::{Region, for_each_fill_command};
use crate::ordering::{Checklist, Mailbox, Submission, Use};

#[derive(Clone)]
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
    pub(super) mode: Mode,
    /// What a safe step that has any work items runs.
    form: Option<Arc<SafeKernel>>,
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

    /// Replaces each region that has a `counterpart` by it.
    pub(super) fn replace_regions(
        &mut self,
        counterpart: impl Fn(&Region) -> Option<Arc<Region>>,
    ) -> Result<()> {
        let swap = |region: &Arc<Region>| counterpart(region).unwrap_or_else(|| region.clone());
        match self {
            Self::Launch(launch) => {
                let LaunchStep { kernel, mode, args, .. } = launch;
                for (held, parameter) in args.iter_mut().zip(kernel.parameters()) {
                    match held {
                        Held::Buffer(region) => {
                            *held = parameter.check_buffer(kernel, *mode, &swap(region))?.into()
                        }
                        Held::Image(region, _) => *region = swap(region),
                        _ => {}
                    }
                }
                launch.set_grid(launch.grid)?;
            }
            Self::Copy { source, target } => *self = Self::copy(swap(source), swap(target))?,
            Self::Fill { target, .. } => *target = swap(target),
        }
        Ok(())
    }

    /// The checks that it keeps.
    pub(super) fn checklist(&self) -> Option<&Arc<Checklist>> {
        let Self::Launch(launch) = self else { return None };
        launch.form.as_ref()?.checklist.as_ref()
    }

    #[inline]
    pub(super) fn for_each_command(
        &self,
        mailbox: Option<&Mailbox>,
        mut emit: impl FnMut(&Command<'_>) -> Result<()>,
    ) -> Result<()> {
        match self {
            Self::Launch(launch) => {
                launch.with_launch(mailbox, |launch| emit(&Command::Launch(*launch)))
            }
            Self::Copy { source, target } => source.copy_command(target)?.iter().try_for_each(emit),
            Self::Fill { target, element } => for_each_fill_command(target, element, emit),
        }
    }

    /// # Safety
    ///
    /// The step's memory is among the submission's uses, and its launch has been vouched for.
    #[inline]
    pub(super) unsafe fn submit(
        &self,
        submission: &mut Submission<'_>,
        mailbox: Option<&Mailbox>,
    ) -> Result<()> {
        // SAFETY: the step has been checked, and the rest is passed on to the caller.
        unsafe {
            match self {
                Self::Launch(launch) => launch.submit(submission, mailbox),
                _ => self.for_each_command(None, |command| submission.push(command)),
            }
        }
    }

    /// Runs it by itself, as the checking mode does.
    ///
    /// # Safety
    ///
    /// Its launch has been vouched for.
    pub(super) unsafe fn run_checked(&self, queue: &Queue) -> Result<()> {
        let Self::Launch(launch) = self else {
            let uses = self.regions().map(|(region, writes)| Use { usage: region.usage(), writes });
            let uses = Vec::from_iter(uses);
            // SAFETY: its memory is stamped.
            return queue.timeline().submit(uses, |it| unsafe { self.submit(it, None) });
        };
        let (kernel, bound) = (&launch.kernel, &launch.bound());
        if launch.mode == Mode::Safe {
            return queue.run_bound(kernel, launch.grid, bound);
        }
        let reached =
            launch.reached.iter().map(|(region, writes)| Reach { region, writes: *writes });
        // SAFETY: passed on to the caller.
        unsafe {
            queue.launch_bound(Arguments { kernel, bound }, launch.grid, &Vec::from_iter(reached))
        }
    }
}

impl LaunchStep {
    pub(super) fn new(
        kernel: &Kernel,
        mode: Mode,
        grid: Grid,
        args: &[&dyn Argument],
        reached: &[Reach<'_>],
    ) -> Result<Self> {
        let reached = reached.iter().map(|reach| (reach.region.clone(), reach.writes)).collect();
        let mut step = Self {
            instance: None,
            kernel: kernel.clone(),
            mode,
            form: None,
            grid,
            shape: None,
            args: Vec::new(),
            reached,
        };
        bind(kernel, mode, args, |_, bound| {
            step.args.push(bound.into());
            Ok(())
        })?;
        step.set_grid(grid)?;
        Ok(step)
    }

    /// Shares the instance of a recent step like it, as an unrolled loop has many: NVIDIA's driver
    /// launches more slowly from hundreds of instances than from a few.
    pub(super) fn find_instance(&mut self, earlier: &[Step]) {
        const RECENT: usize = 64;

        let twin = earlier.iter().rev().take(RECENT).find_map(|step| match step {
            Step::Launch(other) if other.has_code_of(self) && other.binds_like(self) => {
                other.instance.clone()
            }
            _ => None,
        });
        self.instance = twin.or_else(|| Instance::unbound(self.code(), None));
    }

    /// Whether the two give the driver the same arguments. A safe form's may tell of the grid.
    fn binds_like(&self, other: &Self) -> bool {
        let group_size = |step: &Self| step.shape.map(|shape| shape.group_size);
        other.args == self.args
            && group_size(other) == group_size(self)
            && (self.form.is_none() || other.shape == self.shape)
    }

    /// The kernel, or the safe form of it, that it runs.
    #[inline]
    fn code(&self) -> &Kernel {
        self.form.as_ref().map_or(&self.kernel, |form| &form.code)
    }

    pub(super) fn has_code_of(&self, other: &Self) -> bool {
        std::ptr::addr_eq(self.code().raw(), other.code().raw())
    }

    pub(super) fn name(&self) -> &str {
        self.kernel.name()
    }

    /// Has its arguments bound again, after a change.
    pub(super) fn unbind(&mut self) {
        let old = self.instance.take();
        self.instance = Instance::unbound(self.code(), old);
    }

    pub(super) fn set_args(&mut self, args: &[&dyn Argument]) -> Result<()> {
        bind_some(&self.kernel, self.mode, args, |parameter, bound| {
            self.args[parameter.index] = bound.into()
        })?;
        self.set_grid(self.grid)
    }

    /// Checks the arguments together, and chooses a safe step's form.
    pub(super) fn set_grid(&mut self, grid: Grid) -> Result<()> {
        let (shape, form) = {
            let (kernel, bound) = (&self.kernel, &self.bound());
            Arguments { kernel, bound }.uses(&mut PerArgument::new())?;
            match self.mode {
                Mode::Unchecked => (Arguments { kernel, bound }.check(grid)?, None),
                Mode::Safe => {
                    Plan::new(kernel, grid, bound)?.map(|it| (it.shape, it.form.clone())).unzip()
                }
            }
        };
        if form.as_ref().map(Arc::as_ptr) != self.form.as_ref().map(Arc::as_ptr) {
            self.instance = None;
        }
        (self.grid, self.shape, self.form) = (grid, shape, form);
        Ok(())
    }

    #[inline]
    fn bound(&self) -> PerArgument<Bound<'_>> {
        self.args.iter().map(Held::bound).collect()
    }

    /// The buffers and images among its arguments.
    fn buffers(&self) -> impl Iterator<Item = (&Parameter, &Arc<Region>)> {
        self.code().parameters().iter().zip(&self.args).filter_map(|(parameter, held)| match held {
            Held::Buffer(region) | Held::Image(region, _) => Some((parameter, region)),
            _ => None,
        })
    }

    /// Whether it has any work items.
    pub(super) fn runs(&self) -> bool {
        self.shape.is_some()
    }

    /// Calls `f` with the launch, if it [runs](Self::runs).
    pub(super) fn with_launch(
        &self,
        mailbox: Option<&Mailbox>,
        f: impl FnOnce(&Launch<'_>) -> Result<()>,
    ) -> Result<()> {
        let Some(shape) = self.shape else { return Ok(()) };
        let instance = self.instance.as_ref().map_or(self.code().raw(), |instance| &*instance.raw);
        let bound = self.bound();
        if let Some(form) = &self.form {
            return Plan { form, shape }.with_launch(instance, &bound, mailbox, f);
        }
        let mut values = PerArgument::new();
        Arguments { kernel: &self.kernel, bound: &bound }.values(&shape, &mut values)?;
        f(&shape.launch(instance, &values))
    }

    /// # Safety
    ///
    /// As for [`Step::submit`].
    #[inline]
    unsafe fn submit(
        &self,
        submission: &mut Submission<'_>,
        mailbox: Option<&Mailbox>,
    ) -> Result<()> {
        // SAFETY: the step has been checked, and the rest is passed on to the caller.
        let mut push = |launch: &Launch<'_>| unsafe {
            self.code().push(submission, &Command::Launch(*launch))
        };
        match (&self.instance, &self.shape) {
            (Some(instance), Some(shape)) if instance.is_bound() => {
                push(&shape.launch(&*instance.raw, &[]))
            }
            (Some(instance), Some(_)) => {
                self.with_launch(mailbox, push).map(|()| instance.set_bound())
            }
            _ => self.with_launch(mailbox, push),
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
