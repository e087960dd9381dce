//! Which private variables can be [columns](polykern_core::machine::Input::Column).

use super::assembler::Assembler;
use crate::flat::{Access, Extent, Memory, StepKind, walk};
use crate::ir::{Scalar, Space, Type};

/// A column has room for all the work items that there can be, and is zeroed number by number.
const MOST_NUMBERS: usize = 256;

impl Assembler<'_> {
    /// For each memory that can be a column, the size of its numbers. Its address is never kept, and
    /// each access takes whole numbers of that size.
    pub(super) fn find_columns(&self) -> Vec<Option<u64>> {
        let own_size = |memory: &Memory| {
            let variable = &self.program.variables[memory.variable];
            let is_own =
                memory.space == Space::Private && memory.argument.is_none() && !variable.is_static;
            is_own.then(|| self.number_size(variable.object.ty))?
        };
        let mut sizes = Vec::from_iter(self.flat.memories.iter().map(own_size));
        walk(&self.flat.steps, &mut |step| {
            let Some(access) = step.access() else { return };
            let origin =
                self.program.bits_of(access.pointer.origin).and_then(|it| it.checked_sub(1));
            if let Some(size) = origin.map(|it| &mut sizes[it as usize]) {
                let is_plain = matches!(step.kind, StepKind::Load(..) | StepKind::Store(..));
                *size = size.filter(|&it| is_plain && self.takes_whole_numbers(access, it));
            }
        });
        sizes
    }

    /// A field of a packed struct may lie across two numbers.
    fn takes_whole_numbers(&self, access: &Access, size: u64) -> bool {
        let types = &self.program.types;
        let is_even = |it: &Extent| {
            it.indices.iter().map(|it| it.1).chain([it.start]).all(|bytes| bytes % size == 0)
        };
        self.number_size(access.ty) == Some(size)
            && types.align(access.root) >= size
            && access.extents(types).iter().all(is_even)
    }

    fn number_size(&self, ty: Type) -> Option<u64> {
        let (types, (_, first)) =
            (&self.program.types, *self.layout(self.program.types.innermost(ty)).ok()?.first()?);
        let is_small = types.size(ty)? <= MOST_NUMBERS as u64 * first.size();
        let is_even = |&(offset, scalar): &(u64, Scalar)| {
            scalar.size() == first.size() && offset % first.size() == 0
        };
        (is_small && self.layout(ty).ok()?.iter().all(is_even)).then_some(first.size())
    }
}
