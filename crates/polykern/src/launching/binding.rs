//! Matching arguments to a kernel's parameters, and saying what is wrong when they do not match.

use std::sync::Arc;

use polykern_core::{SamplerInfo, error};

use super::argument::{Argument, Given, Payload};
use super::local::LocalSize;
use super::objects::Form;
use crate::compiling::{Kernel, Parameter, not_found};
use crate::memory::Region;
use crate::{AddressSpace, ArgKind, DeviceInfo, Error, Result, Type};

/// An argument that has passed the check.
#[derive(Clone, Copy)]
pub(crate) enum Bound<'a> {
    Value(&'a [u8]),
    Buffer(&'a Arc<Region>),
    Null,
    Local(LocalSize),
    Image(&'a Arc<Region>, Form),
    Sampler(SamplerInfo),
    DeviceQueue,
}

/// Checks a whole list of arguments, and hands them to `accept` in the parameters' order.
#[inline(always)]
pub(crate) fn bind<'k, 'a>(
    kernel: &'k Kernel,
    args: &[&'a dyn Argument],
    mut accept: impl FnMut(&'k Parameter, Bound<'a>) -> Result<()>,
) -> Result<()> {
    let parameters = kernel.parameters();
    if args.len() != parameters.len() {
        return Err(list_error(kernel, args));
    }
    // No two parameters can pick the same argument, so with equal counts none is left over.
    for (parameter, &in_place) in parameters.iter().zip(args) {
        let payload = parameter.check_type(kernel, parameter.pick(kernel, in_place, args)?)?;
        accept(parameter, parameter.admit(kernel, payload)?)?;
    }
    Ok(())
}

/// As [`bind`], for a list that may leave parameters out.
pub(crate) fn bind_some<'a>(
    kernel: &Kernel,
    args: &[&'a dyn Argument],
    mut accept: impl FnMut(&Parameter, Bound<'a>),
) -> Result<()> {
    for (parameter, &argument) in assign(kernel, args)?.into_iter().zip(args) {
        accept(parameter, parameter.admit(kernel, parameter.check_type(kernel, argument)?)?);
    }
    Ok(())
}

/// The parameter that each argument is meant for.
fn assign<'k>(kernel: &'k Kernel, args: &[&dyn Argument]) -> Result<Vec<&'k Parameter>> {
    let parameters = kernel.parameters();
    let mut assigned: Vec<&Parameter> = Vec::with_capacity(args.len());
    for (position, argument) in args.iter().enumerate() {
        let parameter = match argument.name() {
            None => parameters.get(position).ok_or_else(|| count_error(kernel, args.len(), ""))?,
            Some(name) => {
                let named = parameters.iter().find(|parameter| parameter.is_called(name));
                named.ok_or_else(|| name_error(kernel, name.text))?
            }
        };
        if assigned.iter().any(|earlier| earlier.index == parameter.index) {
            return Err(parameter.error(kernel, "given twice"));
        }
        assigned.push(parameter);
    }
    Ok(assigned)
}

#[cold]
fn list_error(kernel: &Kernel, args: &[&dyn Argument]) -> Error {
    match assign(kernel, args) {
        Err(error) => error,
        Ok(assigned) => {
            let is_missing = |p: &&Parameter| assigned.iter().all(|given| given.index != p.index);
            let missing = kernel.parameters().iter().filter(is_missing);
            let missing: Vec<_> = missing.map(Parameter::label).collect();
            count_error(kernel, args.len(), &format!("; missing {}", missing.join(", ")))
        }
    }
}

fn count_error(kernel: &Kernel, given: usize, detail: &str) -> Error {
    let (name, signature, count) = (kernel.name(), kernel.info(), kernel.parameters().len());
    let noun = if count == 1 { "argument" } else { "arguments" };
    error!(Argument, "kernel `{name}` takes {count} {noun}, got {given}{detail}\n  {signature}")
        .with_kernel(name)
}

fn name_error(kernel: &Kernel, name: &str) -> Error {
    let signature = kernel.info();
    let mut names = signature.args.iter().filter_map(|arg| arg.name.as_deref()).peekable();
    let owner = format!("kernel `{}`", kernel.name());
    let problem = if names.peek().is_none() && !signature.args.is_empty() {
        format!("{owner} has no known parameter names: pass `{name}` by position")
    } else if names.clone().any(|known| known == name) {
        format!("{owner} has several parameters called `{name}`: pass them by position")
    } else {
        not_found(&owner, "parameter", name, &mut names).to_string()
    };
    error!(Argument, "{problem}\n  {signature}").with_kernel(kernel.name())
}

impl Parameter {
    /// Its argument: the one in its place, unless that has another's name.
    fn pick<'a>(
        &self,
        kernel: &Kernel,
        in_place: &'a dyn Argument,
        args: &[&'a dyn Argument],
    ) -> Result<&'a dyn Argument> {
        if in_place.name().is_none_or(|name| self.is_called(name)) {
            return Ok(in_place);
        }
        let is_own = |argument: &&dyn Argument| argument.name().is_some_and(|n| self.is_called(n));
        args.iter().copied().find(is_own).ok_or_else(|| list_error(kernel, args))
    }

    /// Checks an argument's kind, type, size and fields.
    fn check_type<'a>(&self, kernel: &Kernel, argument: &'a dyn Argument) -> Result<Payload<'a>> {
        let given = argument.given();
        self.check_fields(kernel, given)?;
        let info = &self.info;
        let is = |kind| info.kind == kind || info.kind == ArgKind::Unknown;
        let has_size = |size| info.size.is_none_or(|expected| expected == size);
        let is_pointer = || match info.kind {
            ArgKind::Unknown => has_size(size_of::<usize>()),
            kind => kind == ArgKind::Pointer,
        };
        let is_untyped = given.element.is_untyped();
        let is_handle = is_untyped && matches!(info.kind, ArgKind::Texture | ArgKind::Surface);
        let is_of_kind = match given.payload {
            Payload::Value(bytes) => (is(ArgKind::Value) || is_handle) && has_size(bytes.len()),
            Payload::Buffer(_) | Payload::Null => is_pointer(),
            Payload::Local(_) => is(ArgKind::Local),
            Payload::Object(object) => object.suits(info, is_untyped),
        };
        if is_of_kind && given.element.fits(info) {
            Ok(given.payload)
        } else {
            Err(self.mismatch(kernel, given))
        }
    }

    /// Checks the rest about an argument of the right type.
    #[inline(always)]
    fn admit<'a>(&self, kernel: &Kernel, payload: Payload<'a>) -> Result<Bound<'a>> {
        Ok(match payload {
            Payload::Value(bytes) => Bound::Value(bytes),
            Payload::Buffer(region) => self.check_buffer(kernel, region)?,
            Payload::Null => Bound::Null,
            Payload::Local(size) => Bound::Local(size),
            Payload::Object(object) => self.admit_object(kernel, object)?,
        })
    }

    /// Checks all about a buffer but its type.
    #[inline(always)]
    pub(crate) fn check_buffer<'a>(
        &self,
        kernel: &Kernel,
        region: &'a Arc<Region>,
    ) -> Result<Bound<'a>> {
        let is_plain = region.offset() == 0 && self.info.address_space != AddressSpace::Constant;
        if !is_plain || region.device() != kernel.device() {
            self.check_placement(kernel, region)?;
        }
        Ok(if region.size() == 0 { Bound::Null } else { Bound::Buffer(region) })
    }

    fn check_placement(&self, kernel: &Kernel, region: &Region) -> Result<()> {
        let device = kernel.device();
        let refuse = |problem: String| Err(self.error(kernel, &problem));
        if let Err(foreign) = device.expect_own("the buffer", region.device()) {
            return refuse(foreign.to_string());
        }
        let size = region.size();
        if size == 0 {
            return Ok(());
        }
        if let Some(problem) = region.misalignment(self.element_alignment(device.info())) {
            return refuse(problem);
        }
        if self.info.address_space == AddressSpace::Constant {
            let most = device.info().constant_memory;
            if size as u64 > most {
                return refuse(format!(
                    "{size} bytes, but a constant buffer on {device} holds {most}"
                ));
            }
        }
        Ok(())
    }

    /// The alignment that the kernel may assume. A struct's own is not reflected, so it is taken to
    /// be the largest that its size allows.
    fn element_alignment(&self, device: &DeviceInfo) -> usize {
        let size = self.info.element_size.unwrap_or(1).max(1);
        1 << (size | device.widest_access).trailing_zeros()
    }

    #[cold]
    fn mismatch(&self, kernel: &Kernel, given: Given<'_>) -> Error {
        let (info, element) = (&self.info, given.element);
        // Sizes are shown where they, and not the names, are what is compared.
        let by_size = !matches!(info.element, Type::Scalar(_) | Type::Void);
        let sized = |name: String, size: Option<usize>| match size {
            Some(size) if by_size => format!("{name} ({size} bytes)"),
            _ => name,
        };
        let expected = sized(info.element.to_string(), info.element_size);
        let expected = match info.kind {
            ArgKind::Value => expected,
            ArgKind::Pointer => format!("a buffer of {expected}"),
            ArgKind::Local => format!("local memory of {expected}"),
            ArgKind::Image2d => "a 2D image".to_owned(),
            ArgKind::Image3d => "a 3D image".to_owned(),
            ArgKind::Texture | ArgKind::Surface => "an image".to_owned(),
            ArgKind::Sampler => "a sampler".to_owned(),
            ArgKind::DeviceQueue => "a device queue".to_owned(),
            _ => sized("an argument of unknown type".to_owned(), info.size),
        };
        let got = sized(element.to_string(), Some(element.size()));
        let got = match given.payload {
            Payload::Value(bytes) if bytes.len() != element.size() => {
                format!("{} bytes", bytes.len())
            }
            Payload::Value(_) => got,
            Payload::Buffer(_) => format!("a buffer of {got}"),
            Payload::Local(_) => format!("local memory of {got}"),
            Payload::Null => "null".to_owned(),
            Payload::Object(object) => object.describe(),
        };
        self.error(kernel, &format!("expected {expected}, got {got}"))
    }

    #[cold]
    pub(super) fn error(&self, kernel: &Kernel, problem: &str) -> Error {
        let (name, label, signature) = (kernel.name(), self.label(), kernel.info());
        error!(Argument, "kernel `{name}`, {label}: {problem}\n  {signature}")
            .with_kernel(name)
            .with_argument(self.index, self.info.name.as_deref())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ArgInfo, KernelInfo};

    #[test]
    fn a_view_is_aligned_for_the_widest_load_of_its_elements() {
        let alignment = |element_size, widest_access| {
            let (mut kernel, mut device) = (KernelInfo::default(), DeviceInfo::default());
            kernel.args.push(ArgInfo::default());
            (kernel.args[0].element_size, device.widest_access) =
                (Some(element_size), widest_access);
            Parameter::list(&kernel)[0].element_alignment(&device)
        };
        assert_eq!([alignment(32, 16), alignment(32, 32), alignment(64, 32)], [16, 32, 32]);
        assert_eq!([alignment(12, 32), alignment(48, 32)], [4, 16]);
    }
}
