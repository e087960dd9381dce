//! The checked launch.

mod argument;
mod binding;
mod checking;
mod fast_path;
mod fields;
mod grid;
mod local;
mod objects;
mod reach;
mod values;

use polykern_core::{ArgValue, Command, Launch};
use smallvec::SmallVec;

pub use self::argument::{Argument, Bytes, Named, Null, Untyped};
pub(crate) use self::argument::{Given, Payload};
pub(crate) use self::binding::{Bound, bind, bind_some};
pub(crate) use self::checking::supervise;
use self::fast_path::FastPath;
pub(crate) use self::grid::Shape;
pub use self::grid::{Extent, Grid};
pub use self::local::Local;
pub(crate) use self::local::LocalSize;
pub use self::objects::DeviceQueue;
pub(crate) use self::objects::{Form, Object};
pub use self::reach::{DevicePointer, Reach, Reaching};
pub(crate) use self::values::Arguments;
use crate::Result;
use crate::compiling::Kernel;
use crate::devices::Queue;
use crate::ordering::Use;

/// One item per argument, off the heap for all but the widest kernels.
pub(crate) type PerArgument<T> = SmallVec<[T; 64]>;

impl Queue {
    /// Enqueues a kernel, without waiting for it.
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
        if fast.bind(self, kernel, args).is_none() {
            // SAFETY: passed on to the caller.
            return unsafe { self.launch_reaching(kernel, grid, args, &[]) };
        }
        let Some(shape) = grid.resolve(kernel, |_| 0)? else { return Ok(()) };
        let command = Command::Launch(shape.launch(kernel.raw(), &fast.values));
        // SAFETY: the launch fits the kernel, and the rest is passed on to the caller.
        unsafe { self.submit_launch(kernel, &command, &fast.uses) }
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
        // SAFETY: passed on to the caller.
        let enqueue = || unsafe { self.enqueue(kernel, grid, args, reached) };
        match self.device().is_checking() {
            false => enqueue(),
            true => self.supervise(kernel, args, reached, &enqueue),
        }
    }

    #[cold]
    fn supervise(
        &self,
        kernel: &Kernel,
        args: &[&dyn Argument],
        reached: &[Reach<'_>],
        enqueue: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let mut touched = Vec::new();
        bind(kernel, args, |parameter, bound| {
            if let Bound::Buffer(region) = bound {
                touched.push((Some(parameter), region));
            }
            Ok(())
        })?;
        touched.extend(reached.iter().map(|reach| (None, reach.region)));
        supervise(self, kernel, touched, enqueue)
    }

    /// # Safety
    ///
    /// As for [`launch_reaching`](Self::launch_reaching), with a kernel of this device.
    unsafe fn enqueue(
        &self,
        kernel: &Kernel,
        grid: Grid,
        args: &[&dyn Argument],
        reached: &[Reach<'_>],
    ) -> Result<()> {
        let mut all = PerArgument::<Bound<'_>>::new();
        let mut uses = PerArgument::<Use<'_>>::new();
        bind(kernel, args, |parameter, bound| {
            all.push(bound);
            match bound {
                Bound::Buffer(region) => {
                    uses.push(Use { usage: region.usage(), writes: parameter.writes })
                }
                Bound::Image(region, form) => {
                    uses.push(parameter.use_image(kernel, region, form, &uses)?)
                }
                _ => {}
            }
            Ok(())
        })?;
        for reach in reached {
            uses.push(Use { usage: reach.region.usage(), writes: reach.writes });
        }
        let (arguments, mut values) = (Arguments { kernel, bound: &all }, PerArgument::new());
        let Some(shape) = arguments.check(grid)? else { return Ok(()) };
        arguments.values(&shape, &mut values)?;
        let command = Command::Launch(shape.launch(kernel.raw(), &values));
        // SAFETY: the launch fits the kernel, and the rest is passed on to the caller.
        unsafe { self.submit_launch(kernel, &command, &uses) }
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
}

impl Launcher for &Queue {
    type Output = ();

    #[inline(always)]
    unsafe fn launch(self, kernel: &Kernel, grid: Grid, args: &[&dyn Argument]) -> Result<()> {
        // SAFETY: passed on to the caller.
        unsafe { Queue::launch(self, kernel, grid, args) }
    }
}
