//! The safe launch.

use polykern_core::Command;

use super::fast_path::{FastPath, SafeFastPath};
use super::{Argument, Arguments, Bound, Grid, Mode, PerArgument, Plan, Shape, bind};
use crate::Result;
use crate::compiling::{Kernel, Numbers, SafeKernel};
use crate::devices::Queue;
use crate::ordering::{Mailbox, Submission, Use};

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
        let mut numbers = Numbers::new();
        let mut fast = SafeFastPath::default();
        if let Some(form) = fast.bind(self, kernel, args, &mut numbers)
            && let Some(shape) = grid.resolve_quickly(kernel, &form.code)
            && let Some(outcome) = self.run_if_proved(form, &shape, &mut fast, &mut numbers)
        {
            return outcome;
        }
        self.run_with_full_check(kernel, grid, args)
    }

    fn run_if_proved<'a>(
        &'a self,
        form: &SafeKernel,
        shape: &Shape,
        SafeFastPath { arguments: FastPath { values, uses }, regions }: &mut SafeFastPath<'a>,
        numbers: &'a mut Numbers,
    ) -> Option<Result<()>> {
        let sheet = form.worksheet.as_ref().filter(|_| form.overlap(|it| regions[it]).is_none())?;
        let &Shape { groups, group_size, origin, .. } = shape;
        let items = std::array::from_fn(|side| groups[side] * group_size[side]);
        sheet.work_out(numbers, &[group_size, groups, items, origin.offset], values)?;
        for value in sheet.hidden(numbers) {
            values.try_push(value).ok()?;
        }
        let mailbox = self.mailbox_for(form).ok()?;
        if let Some(mailbox) = mailbox {
            values.try_push(mailbox.argument()).ok()?;
        }
        let command = Command::Launch(shape.launch(form.code.raw(), values));
        Some(self.submit_proved(form, &command, mailbox, uses))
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
        Plan::new(kernel, grid, bound)?
            .map_or(Ok(()), |plan| self.run_plan(&plan, Mode::Safe, bound))
    }

    /// `plan` was made for `bound`, on this device.
    pub(super) fn run_plan(&self, plan: &Plan<'_>, mode: Mode, bound: &[Bound<'_>]) -> Result<()> {
        let (code, mut uses) = (&plan.form.code, PerArgument::new());
        Arguments { kernel: code, bound }.uses(&mut uses)?;
        let mailbox = self.mailbox_for(plan.form)?;
        let enqueue = || {
            plan.with_launch(code.raw(), bound, mailbox, |launch| {
                self.submit_proved(plan.form, &Command::Launch(*launch), mailbox, &uses)
            })
        };
        match self.device().is_checking() {
            false => enqueue(),
            true => super::supervise(self, code, mode, [], enqueue),
        }
    }

    #[inline(always)]
    fn mailbox_for(&self, form: &SafeKernel) -> Result<Option<&Mailbox>> {
        form.checklist.as_ref().map(|_| self.mailbox()).transpose()
    }

    /// `launch` meets the conditions of `form`, and its memory is that of `uses`.
    #[inline(always)]
    fn submit_proved(
        &self,
        form: &SafeKernel,
        launch: &Command<'_>,
        mailbox: Option<&Mailbox>,
        uses: &[Use<'_>],
    ) -> Result<()> {
        let (code, checklists) = (&form.code, form.checklist.as_slice());
        // SAFETY: a launch that meets its conditions keeps the form inside the stamped memory.
        unsafe {
            let Some(mailbox) = mailbox else { return self.submit_launch(code, launch, uses) };
            let push = |it: &mut Submission<'_>| code.push(it, launch);
            self.submit_checked((mailbox, checklists), uses.iter().copied(), push)
        }
    }
}
