//! Holds a struct that derives [`Struct`](trait@crate::Struct) against the kernel's, field by field.

use polykern_core::layout::{self, Declarations, Difference};

use super::{Given, Payload};
use crate::compiling::{Element, Kernel, Parameter};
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
            Some(id) if is_shared && !self.accepted.contains(id) => {
                self.compare_fields(kernel, given.element).map(|()| self.accepted.insert(id))
            }
            _ => Ok(()),
        }
    }

    #[cold]
    fn compare_fields(&self, kernel: &Kernel, element: Element) -> Result<()> {
        let Some(given) = element.derived_layout() else { return Ok(()) };
        let Some(expected) = layout::of_parameter(&self.info) else { return Ok(()) };
        let Err(Difference { offset, problem }) = layout::compare(&expected, &given) else {
            return Ok(());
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
