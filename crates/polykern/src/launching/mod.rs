//! Launches: the checks of their arguments and grids, and the choice of a safe form.

mod argument;
mod binding;
mod checking;
mod fast_path;
mod fields;
mod grid;
mod inputs;
mod local;
mod objects;
mod plan;
mod reach;
mod run;
mod values;

use polykern_core::{ArgValue, Command, Launch, error};
use smallvec::SmallVec;

pub use self::argument::{Argument, Bytes, Named, Null, Untyped};
pub(crate) use self::argument::{Given, Payload};
pub(crate) use self::binding::{Bound, Mode, bind, bind_some};
use self::checking::supervise;
use self::fast_path::FastPath;
pub(crate) use self::grid::Shape;
pub use self::grid::{Extent, Grid};
pub use self::local::Local;
pub(crate) use self::local::LocalSize;
pub use self::objects::DeviceQueue;
pub(crate) use self::objects::{Form, Object};
pub(crate) use self::plan::Plan;
pub use self::reach::{DevicePointer, Reach, Reaching};
pub(crate) use self::values::Arguments;
use crate::Result;
use crate::compiling::Kernel;
use crate::devices::Queue;
use crate::ordering::Use;

/// One item per argument, off the heap for all but the widest kernels.
pub(crate) type PerArgument<T> = SmallVec<[T; 64]>;

impl Queue {
    /// Enqueues a kernel as it is written, without waiting for it. [`run`](Self::run) is the safe way.
    ///
    /// The arguments are checked against the kernel's signature, and the grid against its limits.
    /// A grid with no work items does nothing.
    ///
    /// # Errors
    ///
    /// `Argument` if the arguments do not fit the signature or are of another device, and `Grid` if
    /// the grid or the local memory is over a limit. `Unsupported` for views that overlap on a
    /// device which does not take them, and `OutOfBounds` in the checking mode. `OutOfMemory`,
    /// `Fault` or `Driver` from the device. A failure of the kernel itself comes at the next wait.
    ///
    /// # Safety
    ///
    /// With this grid and these arguments, the kernel stays inside its buffers, images and
    /// local memory, and does not write through a pointer to `const`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn launch(&self, kernel: &Kernel, grid: Grid, args: &[&dyn Argument]) -> Result<()> {
        let mut fast = FastPath::default();
        if fast.bind(self, kernel, args).is_some()
            && let Some(shape) = grid.resolve_quickly(kernel, kernel)
        {
            let command = Command::Launch(shape.launch(kernel.raw(), &fast.values));
            // SAFETY: the launch fits the kernel, and the rest is passed on to the caller.
            return unsafe { self.submit_launch(kernel, &command, &fast.uses) };
        }
        // SAFETY: passed on to the caller.
        unsafe { self.launch_reaching(kernel, grid, args, &[]) }
    }

    /// # Safety
    ///
    /// As for [`launch`](Self::launch). The kernel may also use what is `reached`, on this device.
    unsafe fn launch_reaching(
        &self,
        kernel: &Kernel,
        grid: Grid,
        args: &[&dyn Argument],
        reached: &[Reach<'_>],
    ) -> Result<()> {
        let _span = tracing::trace_span!("launch", kernel = kernel.name()).entered();
        kernel.expect_on(self.device())?;
        let mut bound = PerArgument::new();
        bind(kernel, Mode::Unchecked, args, |_, argument| {
            bound.push(argument);
            Ok(())
        })?;
        // SAFETY: passed on to the caller.
        unsafe { self.launch_bound(Arguments { kernel, bound: &bound }, grid, reached) }
    }

    /// # Safety
    ///
    /// As for [`launch_reaching`](Self::launch_reaching), with a kernel of this device.
    pub(crate) unsafe fn launch_bound(
        &self,
        arguments: Arguments<'_, '_>,
        grid: Grid,
        reached: &[Reach<'_>],
    ) -> Result<()> {
        let (kernel, mut uses) = (arguments.kernel, PerArgument::new());
        arguments.uses(&mut uses)?;
        for reach in reached {
            uses.push(Use { usage: reach.region.usage(), writes: reach.writes });
        }
        let Some(shape) = arguments.check(grid)? else { return Ok(()) };
        let mut values = PerArgument::new();
        arguments.values(&shape, &mut values)?;
        let command = Command::Launch(shape.launch(kernel.raw(), &values));
        // SAFETY: the launch fits the kernel, and the rest is passed on to the caller.
        let enqueue = || unsafe { self.submit_launch(kernel, &command, &uses) };
        match self.device().is_checking() {
            false => enqueue(),
            true => {
                self.check_launch(arguments, grid.group_size(shape.group_size), reached, &enqueue)
            }
        }
    }

    /// # Safety
    ///
    /// The command is a launch that fits `kernel`, and that touches no memory but that of `uses`.
    unsafe fn submit_launch(
        &self,
        kernel: &Kernel,
        command: &Command<'_>,
        uses: &[Use<'_>],
    ) -> Result<()> {
        // SAFETY: the memory is stamped, and the rest is passed on to the caller.
        self.timeline().submit(uses.iter().copied(), |it| unsafe { kernel.push(it, command) })
    }
}

impl Shape {
    #[inline]
    pub(crate) fn launch<'a>(
        &self,
        kernel: &'a dyn polykern_core::Kernel,
        args: &'a [ArgValue<'a>],
    ) -> Launch<'a> {
        let mut launch = Launch::new(kernel, self.groups, self.group_size, args);
        (launch.unnamed_local_memory, launch.origin) = (self.unnamed_local_memory, self.origin);
        launch
    }
}

/// Where a launch goes: to a `&`[`Queue`] now, or to a `&mut `[`Recorder`](crate::Recorder) for
/// later. Typed launchers take either.
pub trait Launcher {
    /// What a launch gives: nothing from a queue, and a [`Node`](crate::Node) from a recorder.
    type Output;

    /// Launches or records a kernel.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::launch`] or [`Recorder::launch`](crate::Recorder::launch).
    ///
    /// # Safety
    ///
    /// As for [`Queue::launch`] or [`Recorder::launch`](crate::Recorder::launch).
    unsafe fn launch(
        self,
        kernel: &Kernel,
        grid: Grid,
        args: &[&dyn Argument],
    ) -> Result<Self::Output>;

    /// Runs or records a kernel's safe form.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::run`] or [`Recorder::run`](crate::Recorder::run). `Unsupported` from a
    /// launcher that has no safe way, such as one that [reaches](Queue::reaching) further buffers.
    fn run(self, kernel: &Kernel, grid: Grid, args: &[&dyn Argument]) -> Result<Self::Output>
    where
        Self: Sized,
    {
        let (name, launcher, _) = (kernel.name(), std::any::type_name::<Self>(), (grid, args));
        let error = error!(Unsupported, "kernel `{name}`: `{launcher}` has no safe launch");
        Err(error.with_kernel(name))
    }
}

impl Launcher for &Queue {
    type Output = ();

    #[inline(always)]
    unsafe fn launch(self, kernel: &Kernel, grid: Grid, args: &[&dyn Argument]) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { Queue::launch(self, kernel, grid, args) }
    }

    #[inline(always)]
    fn run(self, kernel: &Kernel, grid: Grid, args: &[&dyn Argument]) -> Result<()> {
        Queue::run(self, kernel, grid, args)
    }
}
