//! One call of an algorithm: where its commands go, and what it needs on the way.

use std::sync::Arc;

use polykern::{Argument, Buffer, Device, Grid, Kernel, Pod, Queue, Recorder, Result};

use crate::recipe::Recipe;
use crate::view::View;
use crate::{Algorithms, Shared, Strategy};

/// Where an algorithm's commands go. A `&Queue` or a `&mut Recorder` converts into it.
#[derive(Debug)]
#[non_exhaustive]
pub enum Commands<'a> {
    /// To the device, now.
    Queue(&'a Queue),
    /// Into a graph, which keeps the call's scratch for as long as it lives.
    Recorder(&'a mut Recorder),
}

impl<'a> From<&'a Queue> for Commands<'a> {
    fn from(queue: &'a Queue) -> Self {
        Self::Queue(queue)
    }
}

impl<'a> From<&'a mut Recorder> for Commands<'a> {
    fn from(recorder: &'a mut Recorder) -> Self {
        Self::Recorder(recorder)
    }
}

impl<'a> From<&'a mut Commands<'_>> for Commands<'a> {
    fn from(commands: &'a mut Commands<'_>) -> Self {
        match commands {
            Commands::Queue(queue) => Self::Queue(queue),
            Commands::Recorder(recorder) => Self::Recorder(recorder),
        }
    }
}

/// Stands for some of a kernel's arguments.
pub(crate) trait Pass {
    fn pass<'a>(&'a self, args: &mut Vec<&'a dyn Argument>);
}

macro_rules! single_arguments {
    ($($ty:ty),*) => {$(
        impl Pass for $ty {
            fn pass<'a>(&'a self, args: &mut Vec<&'a dyn Argument>) {
                args.push(self);
            }
        }
    )*};
}

single_arguments!(u32, u64, Buffer<u8>, Buffer<u32>, Buffer<u64>, &dyn Argument);

impl<T: Pass> Pass for Option<T> {
    fn pass<'a>(&'a self, args: &mut Vec<&'a dyn Argument>) {
        self.iter().for_each(|it| it.pass(args));
    }
}

pub(crate) struct Call<'a> {
    shared: &'a Shared,
    commands: Commands<'a>,
}

impl Algorithms {
    /// Does `work`, and puts `name` before its errors.
    pub(crate) fn call<'a>(
        &self,
        name: &str,
        to: impl Into<Commands<'a>>,
        work: impl FnOnce(&mut Call<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut commands = to.into();
        let mut call = Call { shared: &self.0, commands: (&mut commands).into() };
        let done = call.expect_own_queue().and_then(|()| work(&mut call));
        done.map_err(|error| error.context(format_args!("`{name}`")))
    }
}

impl Call<'_> {
    fn expect_own_queue(&self) -> Result<()> {
        match &self.commands {
            Commands::Queue(queue) => self.expect_own("the queue", queue.device()),
            // It checks each command itself.
            Commands::Recorder(_) => Ok(()),
        }
    }

    fn expect_own(&self, what: impl std::fmt::Display, device: &Device) -> Result<()> {
        if device != self.device() {
            bail!(Argument, "{what} is on {device}, but the algorithms are for {}", self.device());
        }
        Ok(())
    }

    pub(crate) fn device(&self) -> &Device {
        &self.shared.device
    }

    pub(crate) fn strategy(&self) -> Strategy {
        self.shared.strategy
    }

    /// An argument, under its name in errors.
    pub(crate) fn view<T: Pod>(&self, name: &'static str, buffer: &Buffer<T>) -> Result<View> {
        let view = View::new(name, buffer);
        self.accept(&view).map(|()| view)
    }

    pub(crate) fn accept(&self, view: &View) -> Result<()> {
        self.expect_own(format_args!("`{}`", view.name), view.device())?;
        view.expect_aligned()
    }

    /// The kernels of a recipe, in the order of their names' letters.
    pub(crate) fn kernels(&self, recipe: Recipe) -> Result<Arc<[Kernel]>> {
        let recipe = recipe.constant("IS_SINGLE_PASS", self.strategy() == Strategy::SinglePass);
        self.shared.programs.get(self.device(), recipe)
    }

    /// Memory from the pool.
    ///
    /// # Safety
    ///
    /// The call writes each element before it reads it.
    pub(crate) unsafe fn scratch<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: passed on to the caller.
        unsafe {
            match &self.commands {
                Commands::Queue(queue) => queue.uninit(len),
                Commands::Recorder(_) => self.device().queue().uninit(len),
            }
        }
    }

    /// A board with room for `postings` words, if the strategy has boards.
    pub(crate) fn board(&self, postings: usize) -> Result<Option<Buffer<u64>>> {
        let board = || match &self.commands {
            Commands::Queue(queue) => self.shared.boards.get(queue, 1 + postings),
            Commands::Recorder(_) => self.device().queue().zeros(1 + postings),
        };
        (self.strategy() == Strategy::SinglePass).then(board).transpose()
    }

    /// # Safety
    ///
    /// As for [`Queue::launch`].
    pub(crate) unsafe fn launch(
        &mut self,
        kernel: &Kernel,
        grid: Grid,
        given: &[&dyn Pass],
    ) -> Result<()> {
        let mut args = Vec::with_capacity(24);
        given.iter().for_each(|it| it.pass(&mut args));
        // SAFETY: passed on to the caller.
        unsafe {
            match &mut self.commands {
                Commands::Queue(queue) => queue.launch(kernel, grid, &args),
                Commands::Recorder(recorder) => recorder.launch(kernel, grid, &args).map(drop),
            }
        }
    }

    pub(crate) fn run(
        &mut self,
        kernel: &Kernel,
        grid: Grid,
        args: &[&dyn Argument],
    ) -> Result<()> {
        match &mut self.commands {
            Commands::Queue(queue) => queue.run(kernel, grid, args),
            Commands::Recorder(recorder) => recorder.run(kernel, grid, args).map(drop),
        }
    }

    pub(crate) fn clear(&mut self, target: &View) -> Result<()> {
        match &mut self.commands {
            Commands::Queue(queue) => queue.fill(&target.bytes, 0),
            Commands::Recorder(recorder) => recorder.fill(&target.bytes, 0),
        }
    }

    pub(crate) fn copy(&mut self, source: &View, target: &View) -> Result<()> {
        match &mut self.commands {
            Commands::Queue(queue) => queue.copy(&source.bytes, &target.bytes),
            Commands::Recorder(recorder) => recorder.copy(&source.bytes, &target.bytes),
        }
    }
}
