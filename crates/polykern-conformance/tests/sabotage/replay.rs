//! Native graphs for a driver that has none.

use std::fmt;
use std::sync::Arc;

use polykern::Result;
use polykern::backend::{ArgValue, Buffer, Command, Graph, Kernel, Launch, Queue};

use crate::wrapper::{Wrapped, real};

/// Lends a command whose objects it owns.
type Step = Box<dyn Fn(&dyn Fn(&Command<'_>) -> Result<()>) -> Result<()> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Replay {
    steps: Vec<Step>,
    is_instantiated: bool,
}

impl Replay {
    /// # Safety
    ///
    /// As for [`Queue::submit`].
    pub(crate) unsafe fn submit(&self, queue: &dyn Queue) -> Result<()> {
        assert!(self.is_instantiated);
        // SAFETY: passed on to the caller.
        self.steps.iter().try_for_each(|step| step(&|command| unsafe { queue.submit(command) }))
    }
}

impl Graph for Wrapped<Replay> {
    unsafe fn push(&mut self, command: &Command<'_>) -> Result<()> {
        self.meddler.call("push")?;
        assert!(!self.inner.is_instantiated);
        self.inner.steps.push(step(command));
        Ok(())
    }

    unsafe fn instantiate(&mut self) -> Result<()> {
        self.meddler.call("instantiate")?;
        assert!(!std::mem::replace(&mut self.inner.is_instantiated, true));
        Ok(())
    }

    unsafe fn update(&mut self, index: usize, launch: &Launch<'_>) -> Result<()> {
        self.meddler.call("update")?;
        self.inner.steps[index] = step(&Command::Launch(*launch));
        Ok(())
    }
}

enum Argument {
    Bytes(Vec<u8>),
    Buffer(Arc<dyn Buffer>),
    Plain(ArgValue<'static>),
}

fn keep(buffer: &dyn Buffer) -> Arc<dyn Buffer> {
    real::<Arc<dyn Buffer>>(buffer).unwrap().clone()
}

fn step(command: &Command<'_>) -> Step {
    match *command {
        Command::Fill { buffer, offset, size, pattern } => {
            let (buffer, pattern) = (keep(buffer), pattern.to_vec());
            Box::new(move |run| {
                run(&Command::Fill { buffer: &*buffer, offset, size, pattern: &pattern })
            })
        }
        Command::Copy { source, source_offset, target, target_offset, size } => {
            let (source, target) = (keep(source), keep(target));
            Box::new(move |run| {
                let (source, target) = (&*source, &*target);
                run(&Command::Copy { source, source_offset, target, target_offset, size })
            })
        }
        Command::Launch(Launch { kernel, groups, group_size, args, origin, .. }) => {
            let kernel = real::<Arc<dyn Kernel>>(kernel).unwrap().clone();
            let args = Vec::from_iter(args.iter().map(|arg| match *arg {
                ArgValue::Bytes(bytes) => Argument::Bytes(bytes.to_vec()),
                ArgValue::Buffer(buffer) => Argument::Buffer(keep(buffer)),
                ArgValue::Local(bytes) => Argument::Plain(ArgValue::Local(bytes)),
                ArgValue::Null => Argument::Plain(ArgValue::Null),
                _ => unreachable!("the device has no {arg:?}"),
            }));
            Box::new(move |run| {
                let args = Vec::from_iter(args.iter().map(|arg| match arg {
                    Argument::Bytes(bytes) => ArgValue::Bytes(bytes),
                    Argument::Buffer(buffer) => ArgValue::Buffer(&**buffer),
                    Argument::Plain(value) => *value,
                }));
                let mut launch = Launch::new(&*kernel, groups, group_size, &args);
                launch.origin = origin;
                run(&Command::Launch(launch))
            })
        }
        _ => unreachable!("a graph takes no {command:?}"),
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Replay({} steps)", self.steps.len())
    }
}
