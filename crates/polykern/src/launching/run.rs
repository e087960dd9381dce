//! The safe launch.

use polykern_core::Command;

use super::fast_path::SafeFastPath;
use super::{Argument, Arguments, Bound, Grid, Mode, PerArgument, Plan, bind};
use crate::Result;
use crate::compiling::Kernel;
use crate::devices::Queue;
use crate::ordering::{Submission, Use};

impl Queue {
    /// Enqueues a kernel in a form that no access can take out of its memory, without waiting for it.
    ///
    /// Most accesses are proved to be in bounds, when that form is compiled or here. The kernel checks
    /// the others, and skips one that fails. The device's next wait then returns `OutOfBounds`, once,
    /// with a [`violation`](crate::Error::violation).
    ///
    /// ```
    /// use polykern::{Device, Grid, Source, args};
    ///
    /// let text = "KERNEL void count(GLOBAL uint* x) { x[get_global_id(0)] = get_global_id(0); }";
    /// let device = Device::best()?;
    /// let count = device.compile(&Source::portable("count.pk", text))?.kernel("count")?;
    /// let queue = device.queue();
    /// let x = queue.zeros::<u32>(3)?;
    ///
    /// let overrun = queue.run(&count, Grid::exact(4), args![&x]).and_then(|()| queue.finish());
    /// assert_eq!(overrun.unwrap_err().violation().unwrap().index, 3);
    /// assert_eq!(queue.download(&x)?, [0, 1, 2]);
    /// # Ok::<(), polykern::Error>(())
    /// ```
    ///
    /// A kernel's first `run` compiles its safe form, unless [`Kernel::safety`] has. So may the first
    /// launch of an unusual kind. A grid with no work items does nothing.
    ///
    /// # Errors
    ///
    /// Those of [`Kernel::safety`]. `Argument` if the arguments do not fit the signature or are of
    /// another device, for a struct that does not derive [`Struct`](trait@crate::Struct), for a view
    /// that is not aligned for its elements, and for views that overlap in spite of `restrict`. `Grid`
    /// if the grid or the local memory is over a limit. `OutOfBounds` in the checking mode.
    /// `OutOfMemory`, `Fault` or `Driver` from the device.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn run(&self, kernel: &Kernel, grid: Grid, args: &[&dyn Argument]) -> Result<()> {
        let mut fast = SafeFastPath::default();
        if let Some(form) = fast.bind(self, kernel, args)
            && let Ok(Some(shape)) = fast.resolve(grid, kernel, form)
            && let Some(outcome) = self.run_if_proved(&Plan { form, shape }, &fast)
        {
            return outcome;
        }
        self.run_with_full_check(kernel, grid, args)
    }

    fn run_if_proved(&self, plan: &Plan<'_>, fast: &SafeFastPath<'_>) -> Option<Result<()>> {
        let SafeFastPath { bound, uses, .. } = fast;
        let is_proved = plan.overlap(bound).is_none() && plan.inputs(bound).satisfy_conditions();
        is_proved.then(|| self.submit_plan(plan, bound, uses))
    }

    fn run_with_full_check(
        &self,
        kernel: &Kernel,
        grid: Grid,
        args: &[&dyn Argument],
    ) -> Result<()> {
        let _span = tracing::trace_span!("launch", kernel = kernel.name()).entered();
        kernel.expect_on(self.device())?;
        let mut bound = PerArgument::new();
        bind(kernel, Mode::Safe, args, |_, argument| {
            bound.push(argument);
            Ok(())
        })?;
        self.run_bound(kernel, grid, &bound)
    }

    /// As [`run`](Self::run), for a kernel of this device with arguments that suit its signature.
    pub(crate) fn run_bound(&self, kernel: &Kernel, grid: Grid, bound: &[Bound<'_>]) -> Result<()> {
        Plan::new(kernel, grid, bound)?.map_or(Ok(()), |plan| self.run_plan(&plan, bound))
    }

    /// `plan` was made for `bound`, on this device.
    pub(super) fn run_plan(&self, plan: &Plan<'_>, bound: &[Bound<'_>]) -> Result<()> {
        let (code, mut uses) = (&plan.form.code, PerArgument::new());
        Arguments { kernel: code, bound }.uses(&mut uses)?;
        let enqueue = || self.submit_plan(plan, bound, &uses);
        match self.device().is_checking() {
            false => enqueue(),
            true => super::supervise(self, code, [], enqueue),
        }
    }

    /// `plan` is proved for `bound`, whose memory is that of `uses`.
    #[inline(always)]
    fn submit_plan(&self, plan: &Plan<'_>, bound: &[Bound<'_>], uses: &[Use<'_>]) -> Result<()> {
        let (code, checklists) = (&plan.form.code, plan.form.checklist.as_slice());
        let mailbox = if checklists.is_empty() { None } else { Some(self.mailbox()?) };
        plan.with_launch(code.raw(), bound, mailbox, |launch| {
            let command = Command::Launch(*launch);
            // SAFETY: a launch that meets its conditions keeps the form inside the stamped memory.
            let push = |it: &mut Submission<'_>| unsafe { code.push(it, &command) };
            match mailbox {
                None => self.timeline().submit(uses.iter().copied(), push),
                Some(it) => self.submit_checked((it, checklists), uses.iter().copied(), push),
            }
        })
    }
}
