//! The numbers of one launch, as a safe form's conditions and hidden parameters ask for them.

use polykern_core::safety::Input;

use super::{Bound, Shape};
use crate::AddressSpace;
use crate::compiling::SafeKernel;

#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub(super) form: &'a SafeKernel,
    pub(super) bound: &'a [Bound<'a>],
    pub(super) shape: &'a Shape,
}

impl Inputs<'_> {
    /// Whether the form is proved for this launch.
    pub(super) fn satisfy_conditions(self) -> bool {
        self.form.conditions.holds(|input| self.for_proof(input))
    }

    /// As [`get`](Self::get), but nothing is proved of where a buffer starts that is too large for
    /// constant memory. So the form that serves it takes it as global memory.
    pub(super) fn for_proof(self, input: Input) -> Option<i64> {
        match input {
            Input::Start(index) if self.overflows_constant_memory(index.into()) => None,
            _ => self.get(input),
        }
    }

    /// Whether an argument goes to constant memory, which has no room for it.
    #[inline]
    pub(super) fn overflows_constant_memory(self, index: usize) -> bool {
        let code = &self.form.code;
        let (Some(Bound::Buffer(region)), Some(parameter)) =
            (self.bound.get(index), code.parameters().get(index))
        else {
            return false;
        };
        parameter.info.address_space == AddressSpace::Constant
            && code.device().info().constant_memory
                < if self.form.takes_blocks { region.block_size() } else { region.size() } as u64
    }

    /// `None` for a number that does not fit.
    pub(super) fn get(self, input: Input) -> Option<i64> {
        let Shape { groups, group_size, origin, .. } = self.shape;
        let along = |sides: &[usize; 3], side: u8| sides.get(usize::from(side)).copied();
        let count = match input {
            Input::Value { .. } => {
                return input.read(|argument| match self.bound.get(argument)? {
                    Bound::Value(bytes) => Some(bytes),
                    _ => None,
                });
            }
            Input::Start(index) => {
                return match self.bound.get(usize::from(index))? {
                    Bound::Buffer(region) => region.start().try_into().ok(),
                    _ => Some(0),
                };
            }
            Input::Len(index) => self.len(index.into())?,
            Input::GroupSize(side) => along(group_size, side)?,
            Input::Groups(side) => along(groups, side)?,
            Input::Items(side) => along(groups, side)? * along(group_size, side)?,
            Input::Offset(side) => along(&origin.offset, side)?,
        };
        count.try_into().ok()
    }

    fn len(self, index: usize) -> Option<usize> {
        let bytes = match self.bound.get(index)? {
            Bound::Buffer(region) => region.size(),
            Bound::Local(size) => size.unpadded(self.shape.group_size),
            _ => 0,
        };
        let size = self.form.code.parameters().get(index)?.info.element_size.unwrap_or(1).max(1);
        Some(if size.is_power_of_two() { bytes >> size.trailing_zeros() } else { bytes / size })
    }
}
