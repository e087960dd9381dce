//! The fast path of a launch: values and whole buffers, each in its place and of its
//! parameter's very type. A struct takes it once the full check has seen its fields.
//!
//! A driver's launch pushes our code out of the processor's caches, so each branch and call here
//! costs several times what it would in a loop. This is inlined where the launch is written, which
//! folds the arguments' types and most of the grid away. It refuses nothing: any other launch takes
//! the full check.

use arrayvec::ArrayVec;
use polykern_core::ArgValue;
use tracing::level_filters::LevelFilter;

use super::{Argument, Payload};
use crate::compiling::Kernel;
use crate::devices::Queue;
use crate::ordering::Use;

const MOST_ARGUMENTS: usize = 24;

/// Arguments that are known to fit.
#[derive(Default)]
pub(super) struct FastPath<'a> {
    pub(super) values: ArrayVec<ArgValue<'a>, MOST_ARGUMENTS>,
    pub(super) uses: ArrayVec<Use<'a>, MOST_ARGUMENTS>,
}

impl<'a> FastPath<'a> {
    /// Takes the arguments in, or gives `None` if the launch needs the full check.
    #[inline(always)]
    pub(super) fn bind(
        &mut self,
        queue: &Queue,
        kernel: &Kernel,
        args: &[&'a dyn Argument],
    ) -> Option<()> {
        let (device, parameters) = (queue.device(), kernel.parameters());
        let is_watched = device.is_checking() | (LevelFilter::current() == LevelFilter::TRACE);
        if is_watched | (device != kernel.device()) | (args.len() != parameters.len()) {
            return None;
        }
        for (index, &argument) in args.iter().enumerate() {
            let (given, parameter) = (argument.given(), &parameters[index]);
            let is_new = |id| parameter.accepted.get(id).is_none();
            let value = match given.payload {
                _ if given.key != parameter.fast_key => return None,
                _ if given.element.struct_id().is_some_and(is_new) => return None,
                Payload::Value(bytes) => ArgValue::Bytes(bytes),
                Payload::Buffer(region) if region.starts_block_on(device) => {
                    let writes = parameter.writes;
                    self.uses.try_push(Use { usage: region.usage(), writes }).ok()?;
                    ArgValue::Buffer(region.raw_block())
                }
                _ => return None,
            };
            self.values.try_push(value).ok()?;
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Device, Source, args};

    #[test]
    fn it_takes_values_and_whole_buffers_and_nothing_else() -> crate::Result<()> {
        let text = "KERNEL void add(GLOBAL uint* x, uint amount) { *x += amount; }";
        for device in Device::all()? {
            let add = device.compile(&Source::portable("add.pk", text))?.kernel("add")?;
            let (queue, x) = (device.queue(), device.queue().zeros::<u32>(2)?);
            let takes =
                |args: &[&dyn Argument]| FastPath::default().bind(&queue, &add, args).is_some();
            assert_eq!(takes(args![&x, 1u32]), !device.is_checking(), "{device}");
            assert!(!takes(args![&x.view(1..)?, 1u32]) && !takes(args![&x, amount = 1u32]));
            assert!(!takes(args![&x, 1i32]) && !takes(args![&x]));
        }
        Ok(())
    }

    #[test]
    fn it_takes_a_struct_that_the_full_check_has_accepted() -> crate::Result<()> {
        let text = "typedef struct { uint a[5]; } Five; KERNEL void take(Five five) {}";
        let device = Device::best()?;
        let take = device.compile(&Source::portable("take.pk", text))?.kernel("take")?;
        let queue = device.queue();
        let takes =
            |args: &[&dyn Argument]| FastPath::default().bind(&queue, &take, args).is_some();
        for args in [args![[0u32; 5]], args![[0i32; 5]], args![[0u8; 20]]] {
            assert!(!takes(args));
            super::super::bind(&take, args, |_, _| Ok(()))?;
            assert_eq!(takes(args), !device.is_checking());
        }
        Ok(())
    }
}
