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

use super::plan::object_for;
use super::{Argument, Given, Payload};
use crate::compiling::{Kernel, Numbers, Parameter, SafeKernel};
use crate::devices::Queue;
use crate::memory::Region;
use crate::ordering::Use;
use crate::structs::Verdict;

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
        if !may_take(queue, kernel, args) {
            return None;
        }
        each(
            args,
            parameters,
            #[inline(always)]
            |given, parameter| {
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
                self.values.try_push(value).ok()
            },
        )
    }
}

/// The same for a safe launch, which also takes views.
#[derive(Default)]
pub(super) struct SafeFastPath<'a> {
    pub(super) arguments: FastPath<'a>,
    /// Each argument's, if it is a buffer.
    pub(super) regions: ArrayVec<Option<&'a Region>, MOST_ARGUMENTS>,
}

impl<'a> SafeFastPath<'a> {
    /// Takes the arguments in for the form that it gives, or gives `None` for the full check.
    #[inline(always)]
    pub(super) fn bind<'k>(
        &mut self,
        queue: &Queue,
        kernel: &'k Kernel,
        args: &[&'a dyn Argument],
        numbers: &mut Numbers,
    ) -> Option<&'k SafeKernel> {
        let form = kernel.ready_safe_form().filter(|form| may_take(queue, &form.code, args))?;
        let (device, FastPath { values, uses }) = (queue.device(), &mut self.arguments);
        each(
            args,
            form.code.parameters(),
            #[inline(always)]
            |given, parameter| {
                let is_refused = |id| match parameter.accepted.get(id) {
                    Some(verdict) => verdict == Verdict::Plain && parameter.shares_fields,
                    None => true,
                };
                let (value, region) = match given.payload {
                    _ if given.key != parameter.fast_key => return None,
                    _ if given.element.struct_id().is_some_and(is_refused) => return None,
                    Payload::Value(bytes) => (ArgValue::Bytes(bytes), None),
                    Payload::Buffer(region)
                        if (region.device() == device) & (region.size() != 0)
                            && parameter.is_aligned(region) =>
                    {
                        uses.try_push(Use { usage: region.usage(), writes: parameter.writes })
                            .ok()?;
                        (ArgValue::Buffer(object_for(form, region).ok()?), Some(&**region))
                    }
                    _ => return None,
                };
                let len = region.map_or(0, |it| it.size() / given.element.size().max(1));
                numbers.try_push(len.try_into().ok()?).ok()?;
                numbers.try_push(region.map_or(0, Region::start).try_into().ok()?).ok()?;
                self.regions.try_push(region).ok()?;
                values.try_push(value).ok()
            },
        )?;
        Some(form)
    }
}

/// The first turns are written out: the optimiser does not unroll so long a loop, and only then
/// sees each argument's type.
#[inline(always)]
fn each<'a>(
    args: &[&'a dyn Argument],
    parameters: &[Parameter],
    mut take: impl FnMut(Given<'a>, &Parameter) -> Option<()>,
) -> Option<()> {
    macro_rules! turns {
        ($($index:literal)*) => {$(
            let Some(&argument) = args.get($index) else { return Some(()) };
            take(argument.given(), &parameters[$index])?;
        )*};
    }
    turns!(0 1 2 3 4 5 6 7);
    args.iter().zip(parameters).skip(8).try_for_each(|(&it, parameter)| take(it.given(), parameter))
}

#[inline(always)]
fn may_take(queue: &Queue, kernel: &Kernel, args: &[&dyn Argument]) -> bool {
    let device = queue.device();
    let is_watched = device.is_checking() | (LevelFilter::current() == LevelFilter::TRACE);
    !is_watched & (device == kernel.device()) & (args.len() == kernel.parameters().len())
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
    fn a_safe_launch_takes_it_with_views_once_its_form_is_there() -> crate::Result<()> {
        let text = "KERNEL void add(GLOBAL uint* x, uint amount) { *x += amount; }";
        for device in Device::all()? {
            let add = device.compile(&Source::portable("add.pk", text))?.kernel("add")?;
            let (queue, x) = (device.queue(), device.queue().zeros::<u32>(2)?);
            let takes = |args: &[&dyn Argument]| {
                SafeFastPath::default().bind(&queue, &add, args, &mut Numbers::new()).is_some()
            };
            assert!(!takes(args![&x, 1u32]));
            add.safety()?;
            assert_eq!(takes(args![&x.view(1..)?, 1u32]), !device.is_checking(), "{device}");
            let askew = x.cast::<u8>()?.view(1..5)?.cast::<u32>()?;
            assert!(!takes(args![&askew, 1u32]) && !takes(args![&x, 1i32]));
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
            super::super::bind(&take, super::super::Mode::Unchecked, args, |_, _| Ok(()))?;
            assert_eq!(takes(args), !device.is_checking());
        }
        Ok(())
    }
}
