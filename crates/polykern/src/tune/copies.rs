//! Stand-ins for the memory that a launch may write, so that trials leave the real one alone.

use std::sync::Arc;

use crate::compiling::{ArgName, Kernel};
use crate::devices::Queue;
use crate::launching::{Argument, Bound, Given, Mode, Object, Payload, bind};
use crate::memory::{Buffer, Region};
use crate::{ArgInfo, Result, Type};

/// A copy starts as far past a multiple of this as its original, so it is as fast to access.
const ALIGNMENT: usize = 256;

/// One for each buffer or image that lies in an allocation that the launch may write to. Arguments
/// that overlap have stand-ins that overlap.
pub(super) struct Copies(Vec<StandIn>);

pub(super) struct StandIn {
    pub(super) original: Arc<Region>,
    pub(super) copy: Arc<Region>,
    pub(super) parameter: ArgInfo,
    /// Such as "argument 1 `y`".
    pub(super) label: String,
}

impl Copies {
    /// Checks the arguments, and makes copies whose content is undefined until they are restored.
    pub(super) fn new(
        queue: &Queue,
        kernel: &Kernel,
        mode: Mode,
        args: &[&dyn Argument],
    ) -> Result<Self> {
        let mut buffers = Vec::new();
        bind(kernel, mode, args, |parameter, bound| {
            let info = &parameter.info;
            if let Bound::Buffer(region) | Bound::Image(region, _) = bound {
                buffers.push((region, info, parameter.label()));
            }
            Ok(())
        })?;

        let mut stand_ins = Vec::new();
        while let Some((written, ..)) = buffers.iter().find(|(_, info, _)| info.writes()) {
            let written = Arc::clone(written);
            let shares =
                |(region, ..): &mut (&Arc<Region>, _, _)| region.shares_block_with(&written);
            let group: Vec<_> = buffers.extract_if(.., shares).collect();
            let (start, end) = group.iter().fold((usize::MAX, 0), |(start, end), (region, ..)| {
                (start.min(region.offset()), end.max(region.offset() + region.size()))
            });
            let start = start - start % ALIGNMENT;
            let block = match written.image() {
                // SAFETY: the device has an image like it.
                Some(image) => unsafe { Region::for_image(queue, &Arc::new(*image)) }?,
                // SAFETY: a launch reaches only the parts that `restore` has written.
                None => unsafe { queue.uninit::<u8>(end - start) }?.region().clone(),
            };
            stand_ins.extend(group.into_iter().map(|(region, info, label)| StandIn {
                copy: block.part(region.offset() - start, region.size()),
                original: region.clone(),
                parameter: with_channels(info, region),
                label,
            }));
        }
        Ok(Self(stand_ins))
    }

    /// Gives each copy its original's content, so that every run is the one that was vouched for.
    pub(super) fn restore(&self, queue: &Queue) -> Result<()> {
        self.0.iter().try_for_each(|StandIn { original, copy, .. }| {
            queue.copy(&bytes_of(queue, original)?, &Buffer::over(copy.clone()))
        })
    }

    /// Those that the kernel may write through.
    pub(super) fn outputs(&self) -> impl Iterator<Item = &StandIn> {
        self.0.iter().filter(|stand_in| stand_in.parameter.writes())
    }

    /// `argument`, or its stand-in if it has one.
    pub(super) fn redirect<'a>(&'a self, argument: &'a dyn Argument) -> impl Argument {
        let stand_in = match argument.given().payload {
            Payload::Buffer(region) | Payload::Object(Object::Image(region, _)) => {
                self.0.iter().find(|it| Arc::ptr_eq(&it.original, region))
            }
            _ => None,
        };
        Redirected { argument, copy: stand_in.map(|stand_in| &stand_in.copy) }
    }
}

/// A region as a buffer: itself, or a copy of an image's pixels.
pub(super) fn bytes_of(queue: &Queue, region: &Arc<Region>) -> Result<Buffer<u8>> {
    let own = Buffer::over(region.clone());
    if region.image().is_none() {
        return Ok(own);
    }
    // SAFETY: the copy writes every byte.
    let pixels = unsafe { queue.uninit(region.size()) }?;
    queue.copy(&own, &pixels)?;
    Ok(pixels)
}

/// An image is compared channel by channel, and only the image knows their type.
fn with_channels(parameter: &ArgInfo, region: &Region) -> ArgInfo {
    let mut parameter = parameter.clone();
    if let Some(image) = region.image() {
        parameter.element = Type::Scalar(image.channel);
        parameter.element_size = Some(image.channel.size());
    }
    parameter
}

struct Redirected<'a> {
    argument: &'a dyn Argument,
    copy: Option<&'a Arc<Region>>,
}

impl Argument for Redirected<'_> {
    fn given(&self) -> Given<'_> {
        let given = self.argument.given();
        let payload = match (given.payload, self.copy) {
            (Payload::Object(Object::Image(_, sampler)), Some(copy)) => {
                Payload::Object(Object::Image(copy, sampler))
            }
            (payload, copy) => copy.map_or(payload, Payload::Buffer),
        };
        Given { payload, ..given }
    }

    fn name(&self) -> Option<ArgName<'_>> {
        self.argument.name()
    }
}
