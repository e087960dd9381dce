//! Turns a launch's checked arguments into what a backend takes.

use std::sync::Arc;

use polykern_core::ArgValue;

use super::{Bound, Form, Grid, PerArgument, Shape};
use crate::compiling::{Kernel, Parameter};
use crate::memory::Region;
use crate::ordering::Use;
use crate::{AddressSpace, ArgKind, Capability, ErrorKind, Result, backend};

/// An argument for each of a kernel's parameters.
#[derive(Clone, Copy)]
pub(crate) struct Arguments<'s, 'a> {
    pub(crate) kernel: &'s Kernel,
    pub(crate) bound: &'s [Bound<'a>],
}

impl<'a> Bound<'a> {
    /// `object` gives the driver's object for a buffer.
    #[inline(always)]
    pub(super) fn value(
        self,
        shape: &Shape,
        object: impl FnOnce(&'a Region) -> Result<&'a dyn backend::Buffer>,
    ) -> Result<ArgValue<'a>> {
        Ok(match self {
            Self::Value(bytes) => ArgValue::Bytes(bytes),
            Self::Buffer(region) => ArgValue::Buffer(object(region)?),
            Self::Null => ArgValue::Null,
            Self::Local(size) => ArgValue::Local(size.in_group(shape.group_size)),
            Self::Image(region, form) => form.value(region),
            Self::Sampler(sampler) => ArgValue::Sampler(sampler),
            Self::DeviceQueue => ArgValue::DeviceQueue,
        })
    }
}

/// The bytes that the arguments take in a group of this size.
#[inline]
pub(super) fn local_memory(bound: &[Bound<'_>], group_size: [usize; 3]) -> usize {
    let size = |bound: &Bound<'_>| match bound {
        Bound::Local(size) => size.in_group(group_size),
        _ => 0,
    };
    bound.iter().map(size).fold(0, usize::saturating_add)
}

impl<'a> Arguments<'_, 'a> {
    /// Checks what depends on several arguments or on the grid. A grid with no work items has no shape.
    #[inline]
    pub(crate) fn check(self, grid: Grid) -> Result<Option<Shape>> {
        if self.has_views() {
            self.check_overlap()?;
        }
        grid.resolve(self.kernel, |group_size| local_memory(self.bound, group_size))
    }

    /// Adds the claims on its buffers and images to `uses`.
    #[inline]
    pub(crate) fn uses(self, uses: &mut PerArgument<Use<'a>>) -> Result<()> {
        for (parameter, &bound) in self.kernel.parameters().iter().zip(self.bound) {
            match bound {
                Bound::Buffer(region) => {
                    uses.push(Use { usage: region.usage(), writes: parameter.writes })
                }
                Bound::Image(region, form) => {
                    uses.push(parameter.use_image(self.kernel, region, form, uses)?)
                }
                _ => {}
            }
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn values(
        self,
        shape: &Shape,
        values: &mut PerArgument<ArgValue<'a>>,
    ) -> Result<()> {
        let has_views = self.has_views();
        for (parameter, &bound) in self.kernel.parameters().iter().zip(self.bound) {
            values.push(bound.value(shape, |region| match has_views {
                true => self.object(parameter, region),
                false => Ok(region.raw_block()),
            })?);
        }
        Ok(())
    }

    #[inline]
    pub(super) fn buffers(self) -> impl Iterator<Item = (&'a Arc<Region>, usize)> + Clone {
        self.bound.iter().enumerate().filter_map(|(index, bound)| match *bound {
            Bound::Buffer(region) => Some((region, index)),
            _ => None,
        })
    }

    /// Whether any is a driver's handle that stands for more than the signature says.
    pub(super) fn has_handles(self) -> bool {
        (self.kernel.parameters().iter().zip(self.bound)).any(|(parameter, bound)| {
            parameter.info.kind == ArgKind::Unknown
                || matches!(bound, Bound::Image(_, form) if *form != Form::Image)
        })
    }

    /// Whether the driver's object for a whole block cannot stand for this buffer.
    #[inline]
    fn needs_view(self, (region, index): (&Arc<Region>, usize)) -> bool {
        let is_constant = self.kernel.info().args[index].address_space == AddressSpace::Constant;
        region.offset() != 0
            || is_constant
                && region.block_size() as u64 > self.kernel.device().info().constant_memory
    }

    #[inline]
    fn has_views(self) -> bool {
        self.buffers().any(|buffer| self.needs_view(buffer))
    }

    /// OpenCL leaves it undefined to use a block beside a view of it, or two views with the same
    /// bytes, if either is written. So a block's buffers are all views or none is, and those that
    /// start together share the longest one's.
    fn object(self, parameter: &Parameter, region: &'a Region) -> Result<&'a dyn backend::Buffer> {
        let siblings = self.buffers().filter(|(other, _)| other.shares_block_with(region));
        if !siblings.clone().any(|buffer| self.needs_view(buffer)) {
            return Ok(region.raw_block());
        }
        let is_bounded = parameter.info.address_space == AddressSpace::Constant;
        let alike = siblings.filter(|(other, _)| other.offset() == region.offset() && !is_bounded);
        alike.max_by_key(|(other, _)| other.size()).map_or(region, |(other, _)| other).raw_view()
    }

    fn check_overlap(self) -> Result<()> {
        let (device, parameters) = (self.kernel.device(), self.kernel.parameters());
        if device.info().has(Capability::OverlappingViews) {
            return Ok(());
        }
        for (written, index) in self.buffers().filter(|&(_, index)| parameters[index].writes) {
            let clashes = |(other, _): &(&Arc<Region>, _)| {
                other.overlaps(written) && other.offset() != written.offset()
            };
            if let Some((_, other)) = self.buffers().find(clashes) {
                let problem = format!(
                    "it is written and overlaps {}, which {device} leaves undefined; pass the \
                     buffer once, and the offset as a number",
                    parameters[other].label()
                );
                let error = parameters[index].error(self.kernel, &problem);
                return Err(error.with_kind(ErrorKind::Unsupported));
            }
        }
        Ok(())
    }
}
