//! Holds a struct that derives [`Struct`](trait@crate::Struct) against the kernel's, field by field.

use polykern_core::layout::{self, Declarations, Difference};

use super::{Given, Payload};
use crate::compiling::{Element, Kernel, Parameter};
use crate::structs::Verdict;
use crate::{ArgKind, Result};

impl Parameter {
    /// Passes any argument but a derived struct, by value or in a buffer, that differs from its own.
    #[inline(always)]
    pub(super) fn check_fields(&self, kernel: &Kernel, given: Given<'_>) -> Result<()> {
        let is_shared = match given.payload {
            Payload::Value(_) => self.info.kind == ArgKind::Value,
            Payload::Buffer(_) => self.info.kind == ArgKind::Pointer,
            _ => false,
        };
        match given.element.struct_id() {
            Some(id) if is_shared && self.accepted.get(id).is_none() => {
                self.compare_fields(kernel, given.element).map(|it| self.accepted.insert(id, it))
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn compare_fields(&self, kernel: &Kernel, element: Element) -> Result<Verdict> {
        let Some(given) = element.derived_layout() else { return Ok(Verdict::Plain) };
        let Some(expected) = layout::of_parameter(&self.info) else { return Ok(Verdict::Derived) };
        let Err(Difference { offset, problem }) = layout::compare(&expected, &given) else {
            return Ok(Verdict::Derived);
        };
        let table = layout::side_by_side(&expected, &given, &element.to_string(), offset);
        let mut declarations = Declarations::default();
        let fitting = declarations.declare(&expected);
        let advice = match declarations.structs.is_empty() {
            true => format!(" `{fitting}`"),
            false => declarations.to_string().lines().map(|line| format!("\n    {line}")).collect(),
        };
        let message =
            format!("{element} does not fit: {problem}{table}\n  this would fit:{advice}");
        Err(self.error(kernel, &message))
    }
}

#[cfg(test)]
mod tests {
    use std::any::TypeId;

    use super::*;
    use crate::{Device, Pod, Source, Zeroable, args};

    #[repr(C)]
    #[derive(Clone, Copy, Pod, Zeroable, crate::Struct)]
    struct Derived(u32);

    #[repr(C)]
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct Plain(u32);

    #[test]
    fn a_parameter_remembers_which_types_are_derived() -> Result<()> {
        let text = "typedef struct { uint n; } One; KERNEL void take(One one) {}";
        let take = Device::best()?.compile(&Source::portable("take.pk", text))?.kernel("take")?;
        for args in [args![Plain(1)], args![Derived(1)]] {
            super::super::bind(&take, args, |_, _| Ok(()))?;
        }
        let ids = [TypeId::of::<Derived>(), TypeId::of::<Plain>(), TypeId::of::<[u8; 5]>()];
        let verdicts = ids.map(|id| take.parameters()[0].accepted.get(id));
        assert_eq!(verdicts, [Some(Verdict::Derived), Some(Verdict::Plain), None]);
        Ok(())
    }
}
