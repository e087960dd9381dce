//! The arguments that are objects of the driver's: images, samplers and the device's own queue.

use std::sync::Arc;

use polykern_core::{ArgValue, ImageInfo, SamplerInfo, bail};

use super::argument::{Argument, Given, Payload};
use super::binding::Bound;
use crate::compiling::{Element, Kernel, Parameter};
use crate::devices::Device;
use crate::images::{Image, Pixel, Sampler};
use crate::memory::Region;
use crate::ordering::Use;
use crate::{Access, Addressing, ArgInfo, ArgKind, Capability, Filter, Result};

/// The queue that a device's kernels enqueue more kernels on: the argument for a `queue_t`.
///
/// A launch ends only when all that it has enqueued has.
#[derive(Clone, Debug)]
pub struct DeviceQueue(Device);

impl Device {
    /// The queue that kernels enqueue on, with [`DeviceQueues`](Capability::DeviceQueues).
    /// From the first call on, it is also their `get_default_queue()`.
    ///
    /// # Errors
    ///
    /// `Unsupported` on a device without such queues. `OutOfMemory`, `Fault` or `Driver` from the
    /// device.
    pub fn device_queue(&self) -> Result<DeviceQueue> {
        if !self.info().has(Capability::DeviceQueues) {
            bail!(Unsupported, "{self} has no queues that kernels enqueue on");
        }
        self.call(|device| device.prepare_device_queue())?;
        Ok(DeviceQueue(self.clone()))
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Object<'a> {
    Image(&'a Arc<Region>, Option<SamplerInfo>),
    Sampler(SamplerInfo),
    DeviceQueue(&'a Device),
}

/// The form in which a parameter takes an image.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Image,
    Texture(SamplerInfo),
    Surface,
}

macro_rules! object_arguments {
    (impl $generics:tt $object:ty, |$own:ident| $given:expr) => {
        object_arguments!(@ $generics $object, |$own| $given);
        object_arguments!(@ $generics &$object, |$own| $given);
        object_arguments!(@ $generics &&$object, |$own| $given);
    };
    (@ [$($generics:tt)*] $argument:ty, |$own:ident| $given:expr) => {
        impl<$($generics)*> Argument for $argument {
            fn given(&self) -> Given<'_> {
                let $own = self;
                let (object, element) = $given;
                Given::new(Payload::Object(object), element)
            }
        }
    };
}

object_arguments!(impl[P: Pixel, const N: usize] Image<P, N>, |image| {
    let (region, sampler) = image.parts();
    (Object::Image(region, sampler), Element::of::<P>())
});
object_arguments!(impl[] Sampler, |sampler| (Object::Sampler(sampler.0), Element::UNTYPED));
object_arguments!(impl[] DeviceQueue, |queue| (Object::DeviceQueue(&queue.0), Element::UNTYPED));

/// The size of CUDA's handles.
const HANDLE_SIZE: Option<usize> = Some(size_of::<u64>());

impl Object<'_> {
    /// Whether it is of the kind that a parameter takes.
    pub(super) fn suits(self, parameter: &ArgInfo, is_untyped: bool) -> bool {
        match (self, parameter.kind) {
            (Self::Image(region, _), ArgKind::Image2d) => info_of(region).dimensions == 2,
            (Self::Image(region, _), ArgKind::Image3d) => info_of(region).dimensions == 3,
            (Self::Image(..), ArgKind::Texture | ArgKind::Surface)
            | (Self::Sampler(_), ArgKind::Sampler)
            | (Self::DeviceQueue(_), ArgKind::DeviceQueue) => true,
            // A template or a mangled name keeps only the integer behind a handle's typedef.
            (Self::Image(..), ArgKind::Value) => is_untyped && parameter.size == HANDLE_SIZE,
            // With a name, the type is a pipe or an image of another shape.
            (_, ArgKind::Unknown) => parameter.declared_type.is_none(),
            _ => false,
        }
    }

    pub(super) fn describe(self) -> String {
        match self {
            Self::Image(region, _) => format!("a {}", info_of(region)),
            Self::Sampler(_) => "a sampler".to_owned(),
            Self::DeviceQueue(_) => "a device queue".to_owned(),
        }
    }
}

impl Form {
    pub(super) fn value(self, region: &Region) -> ArgValue<'_> {
        match self {
            Self::Image => ArgValue::Image(region.raw_block()),
            Self::Texture(sampler) => ArgValue::Texture(region.raw_block(), sampler),
            Self::Surface => ArgValue::Surface(region.raw_block()),
        }
    }
}

impl Parameter {
    /// Checks the rest about an object that [suits](Object::suits) it.
    #[inline(never)]
    pub(super) fn admit_object<'a>(
        &self,
        kernel: &Kernel,
        object: Object<'a>,
    ) -> Result<Bound<'a>> {
        let is_own =
            |what, owner| kernel.device().expect_own(what, owner).map_err(|e| e.to_string());
        let bound = match object {
            Object::Image(region, sampler) => is_own("the image", region.device())
                .and_then(|()| form_for(&self.info, info_of(region), sampler))
                .map(|form| Bound::Image(region, form)),
            Object::Sampler(sampler) => check_sampler(sampler).map(|()| Bound::Sampler(sampler)),
            Object::DeviceQueue(owner) => is_own("the queue", owner).map(|()| Bound::DeviceQueue),
        };
        bound.map_err(|problem| self.error(kernel, &problem))
    }

    /// Its claim on an image. OpenCL leaves it undefined what a launch reads from one that it writes.
    #[inline(never)]
    pub(crate) fn use_image<'a>(
        &self,
        kernel: &Kernel,
        region: &'a Region,
        form: Form,
        earlier: &[Use<'_>],
    ) -> Result<Use<'a>> {
        let writes = self.writes;
        let clashes =
            |other: &Use<'_>| std::ptr::eq(other.usage, region.usage()) && other.writes != writes;
        if form == Form::Image && earlier.iter().any(clashes) {
            return Err(
                self.error(kernel, "one launch cannot both read and write an image: use two")
            );
        }
        Ok(Use { usage: region.usage(), writes })
    }
}

fn info_of(region: &Region) -> &ImageInfo {
    region.image().expect("an image's region is over an image")
}

fn form_for(
    parameter: &ArgInfo,
    image: &ImageInfo,
    sampler: Option<SamplerInfo>,
) -> Result<Form, String> {
    let is_handle = parameter.access.is_none() && parameter.size == HANDLE_SIZE;
    let form = match (parameter.kind, sampler) {
        (ArgKind::Texture, _) => Form::Texture(sampler.unwrap_or_default()),
        (_, Some(sampler)) if is_handle => Form::Texture(sampler),
        (_, Some(_)) => {
            return Err("only a `cudaTextureObject_t` takes an image with a sampler".to_owned());
        }
        (kind, None) if kind == ArgKind::Surface || is_handle => Form::Surface,
        (_, None) => Form::Image,
    };
    let wanted = match form {
        Form::Image => parameter.access,
        Form::Texture(_) => Some(Access::ReadOnly),
        Form::Surface => Some(Access::WriteOnly),
    };
    if let Some(wanted) = wanted.filter(|&wanted| !image.access.allows(wanted)) {
        return Err(format!(
            "the parameter is {}, but the image is {}",
            parameter.access.unwrap_or(wanted),
            image.access
        ));
    }
    if let Form::Texture(sampler) = form {
        check_sampler(sampler)?;
        if sampler.filter == Filter::Linear && !image.reads_as_float() {
            return Err(format!("a {image} cannot be filtered: make it normalized"));
        }
    }
    Ok(form)
}

fn check_sampler(sampler: SamplerInfo) -> Result<(), String> {
    let repeats = matches!(sampler.addressing, Addressing::Repeat | Addressing::MirroredRepeat);
    if repeats && !sampler.is_normalized {
        return Err("a sampler that repeats needs normalized coordinates".to_owned());
    }
    Ok(())
}
