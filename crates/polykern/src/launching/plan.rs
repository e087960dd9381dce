//! Chooses the safe form for a launch, and gives it its arguments.

use std::sync::Arc;

use polykern_core::{Launch, error};

use super::inputs::Inputs;
use super::values::local_memory;
use super::{Bound, Grid, PerArgument, Shape};
use crate::backend::ArgValue;
use crate::compiling::{Kernel, SafeKernel};
use crate::memory::Region;
use crate::ordering::Mailbox;
use crate::{AddressSpace, Error, Result, backend};

/// A safe form, with a grid in which it is proved for some arguments.
#[derive(Clone, Copy)]
pub(crate) struct Plan<'k> {
    pub(crate) form: &'k Arc<SafeKernel>,
    pub(crate) shape: Shape,
}

impl<'k> Plan<'k> {
    /// Makes the checks that are left once `bound` suits the signature, and compiles a form if none
    /// serves. A grid with no work items has no plan.
    pub(crate) fn new(kernel: &'k Kernel, grid: Grid, bound: &[Bound<'_>]) -> Result<Option<Self>> {
        let fit = |form: &'k Arc<SafeKernel>| -> Result<_> {
            let shape = grid.resolve_safely(kernel, &form.code, |size| local_memory(bound, size));
            Ok(shape?.map(|shape| Self { form, shape }))
        };
        let first = kernel.first_safe_form()?;
        check_alignment(&first.code, bound)?;
        let Some(plan) = fit(first)? else { return Ok(None) };
        let is_proved = |plan: &Self| plan.inputs(bound).satisfy_conditions();
        if is_proved(&plan) {
            return plan.check_buffers(bound).map(|()| Some(plan));
        }
        let inputs = plan.inputs(bound);
        for form in kernel.further_safe_forms(&|input| inputs.for_proof(input)) {
            if let Some(plan) = fit(form?)?.filter(is_proved) {
                return plan.check_buffers(bound).map(|()| Some(plan));
            }
        }
        let name = kernel.name();
        Err(error!(Unsupported, "kernel `{name}` has no safe form for this launch")
            .with_kernel(name))
    }

    fn inputs<'a>(&'a self, bound: &'a [Bound<'a>]) -> Inputs<'a> {
        Inputs { form: self.form, bound, shape: &self.shape }
    }

    fn check_buffers(&self, bound: &[Bound<'_>]) -> Result<()> {
        let code = &self.form.code;
        let region = |index: usize| match bound[index] {
            Bound::Buffer(region) => Some(&**region),
            _ => None,
        };
        if let Some((first, second)) = self.form.overlap(region) {
            let parameters = code.parameters();
            let problem = format!(
                "it overlaps {}, but one of them is `restrict` and one is written: pass buffers \
                 that lie apart, or drop the `restrict`",
                parameters[first].label()
            );
            return Err(parameters[second].error(code, &problem));
        }
        let constants = code.parameters().iter();
        let mut constants = constants.filter(|it| it.info.address_space == AddressSpace::Constant);
        match constants.find(|it| self.inputs(bound).overflows_constant_memory(it.index)) {
            Some(parameter) => {
                let (device, most) = (code.device(), code.device().info().constant_memory);
                let problem = format!("a constant buffer on {device} holds at most {most} bytes");
                Err(parameter.error(code, &problem))
            }
            None => Ok(()),
        }
    }

    /// Calls `f` with the launch on `instance` of the form. One that keeps checks needs a `mailbox`.
    pub(crate) fn with_launch(
        &self,
        instance: &dyn backend::Kernel,
        bound: &[Bound<'_>],
        mailbox: Option<&Mailbox>,
        f: impl FnOnce(&Launch<'_>) -> Result<()>,
    ) -> Result<()> {
        let (Self { form, shape }, inputs) = (self, self.inputs(bound));
        let lacking = |what| missing(&form.code, what);
        let (mut hidden, mut values) = (PerArgument::<i64>::new(), PerArgument::new());
        for &input in &form.hidden {
            hidden.push(inputs.get(input).ok_or_else(|| lacking("a hidden argument"))?);
        }
        for bound in bound {
            values.push(bound.value(shape, |region| object_for(form, region))?);
        }
        values.extend(hidden.iter().map(|value| ArgValue::Bytes(bytemuck::bytes_of(value))));
        if form.checklist.is_some() {
            values.push(mailbox.ok_or_else(|| lacking("memory to report to"))?.argument());
        }
        f(&shape.launch(instance, &values))
    }
}

/// The driver's object that `form` takes for a buffer.
#[inline(always)]
pub(super) fn object_for<'a>(
    form: &SafeKernel,
    region: &'a Region,
) -> Result<&'a dyn backend::Buffer> {
    if form.takes_blocks || region.offset() == 0 {
        Ok(region.raw_block())
    } else {
        region.raw_view()
    }
}

fn check_alignment(code: &Kernel, bound: &[Bound<'_>]) -> Result<()> {
    for (parameter, bound) in code.parameters().iter().zip(bound) {
        if let Bound::Buffer(region) = bound
            && !parameter.is_aligned(region)
        {
            let (element, alignment) =
                (&parameter.info.element, parameter.element_alignment(code.device().info()));
            let problem = format!(
                "the view starts {} bytes past a multiple of {alignment}, which {element} needs",
                region.start() % alignment as u64
            );
            return Err(parameter.error(code, &problem));
        }
    }
    Ok(())
}

#[cold]
fn missing(code: &Kernel, what: &str) -> Error {
    let name = code.name();
    error!(Invalid, "the safe form of kernel `{name}` lacks {what}").with_kernel(name)
}
