//! The checking mode: each launch is waited for, and runs its kernel's safe form or else between
//! guard zones.

use std::sync::Arc;

use polykern_core::error;

use super::{Arguments, Grid, Mode, Plan, Reach};
use crate::compiling::{Kernel, Parameter};
use crate::devices::Queue;
use crate::memory::{Buffer, GUARD_BYTE, Region};
use crate::{Error, ErrorKind, Result};

/// A buffer that a launch can touch, and the parameter that takes it if one does.
type Touched<'a> = (Option<&'a Parameter>, &'a Arc<Region>);

impl Queue {
    /// Makes a launch that has passed the checks of `launch`, and that `unchecked` would enqueue.
    #[cold]
    pub(super) fn check_launch(
        &self,
        arguments: Arguments<'_, '_>,
        grid: Grid,
        reached: &[Reach<'_>],
        unchecked: &dyn Fn() -> Result<()>,
    ) -> Result<()> {
        let Arguments { kernel, bound } = arguments;
        if reached.is_empty() && !arguments.has_handles() {
            match Plan::new(kernel, grid, bound) {
                Ok(plan) => {
                    return plan
                        .map_or(Ok(()), |plan| self.run_plan(&plan, Mode::Unchecked, bound));
                }
                Err(error) if error.kind() == ErrorKind::Argument => return Err(error),
                Err(reason) => tracing::debug!("only guard zones check this launch: {reason}"),
            }
        }
        let parameters = kernel.parameters();
        let given = arguments.buffers().map(|(region, index)| (Some(&parameters[index]), region));
        let touched = given.chain(reached.iter().map(|reach| (None, reach.region)));
        supervise(self, kernel, Mode::Unchecked, touched, unchecked)
    }
}

/// Runs `launch`, waits for it, and looks at the guard zones of what it could touch.
pub(super) fn supervise<'a>(
    queue: &Queue,
    kernel: &Kernel,
    mode: Mode,
    touched: impl IntoIterator<Item = Touched<'a>>,
    launch: impl Fn() -> Result<()>,
) -> Result<()> {
    queue.device().schedule().suspecting(kernel.name(), || {
        let mut to_its_end = || launch().and_then(|()| queue.finish());
        queue.device().call(|raw| raw.watch(mode == Mode::Safe, &mut to_its_end))?;

        // Every zone is painted again, so that the next kernel is not blamed for this one.
        let mut verdict = Ok(());
        for (parameter, region) in touched {
            if let Some(offset) = first_damage(region)? {
                region.paint_guards()?;
                verdict = verdict.and(Err(out_of_bounds(kernel, parameter, region, offset)));
            }
        }
        verdict
    })
}

/// The first changed byte of the guard zones, counted from the start of `region`.
fn first_damage(region: &Region) -> Result<Option<isize>> {
    for guard in region.guards() {
        let start = guard.offset() as isize - region.offset() as isize;
        let bytes = region.device().guard_queue()?.fetch::<u8>(&Buffer::over(guard))?;
        if let Some(index) = bytes.iter().position(|&byte| byte != GUARD_BYTE) {
            return Ok(Some(start + index as isize));
        }
    }
    Ok(None)
}

fn out_of_bounds(
    kernel: &Kernel,
    parameter: Option<&Parameter>,
    region: &Region,
    offset: isize,
) -> Error {
    let (name, signature, size) = (kernel.name(), kernel.info(), region.size());
    let label = parameter.map_or_else(|| "a reached buffer".to_owned(), Parameter::label);
    let element_size = parameter.and_then(|parameter| signature.args[parameter.index].element_size);
    let place = match element_size.filter(|&element_size| element_size > 0) {
        Some(element_size) => {
            let (index, len) = (offset.div_euclid(element_size as isize), size / element_size);
            format!("element {index} (byte {}) of a buffer of {len}", index * element_size as isize)
        }
        None => format!("byte {offset} of a buffer of {size}"),
    };
    let problem = format!("{label}: wrote out of bounds, to {place}");
    let error = error!(OutOfBounds, "kernel `{name}`, {problem}\n  {signature}").with_kernel(name);
    match parameter {
        Some(parameter) => error.with_argument(parameter.index, parameter.info.name.as_deref()),
        None => error,
    }
}
