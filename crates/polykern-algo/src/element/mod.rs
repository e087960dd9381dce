//! The types of elements.

mod declare;
mod number;

use std::any::{TypeId, type_name};
use std::hash::{Hash, Hasher};

use polykern::{FieldInfo, Pod, Scalar};

pub(crate) use self::declare::Declarations;
pub(crate) use self::number::Class;
pub use self::number::{Index, Number};

/// A Rust type, as far as kernels need to know it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Element {
    id: TypeId,
    pub(crate) name: &'static str,
    pub(crate) size: usize,
    /// What kernels need, which for a vector is more than Rust does.
    pub(crate) align: usize,
    /// For a number or a short array of numbers, their type and count.
    pub(crate) numbers: Option<(Scalar, usize)>,
    fields: fn() -> Option<Vec<FieldInfo>>,
}

impl Element {
    pub(crate) fn of<T: Pod>() -> Self {
        let (id, size, numbers) = (TypeId::of::<T>(), size_of::<T>(), number::numbers_in::<T>());
        let align = if matches!(numbers, Some((_, 1 | 2 | 4))) { size } else { align_of::<T>() };
        Self { id, name: type_name::<T>(), size, align, numbers, fields: polykern::fields_of::<T> }
    }

    /// The unsigned integer of 1, 2, 4 or 8 bytes.
    pub(crate) fn unsigned(size: usize) -> Self {
        match size {
            1 => Self::of::<u8>(),
            2 => Self::of::<u16>(),
            4 => Self::of::<u32>(),
            _ => Self::of::<u64>(),
        }
    }

    /// The type of its lanes, if kernels have it as a number or a vector.
    pub(crate) fn lane(&self) -> Option<Scalar> {
        self.numbers.filter(|&(_, count)| count != 3).map(|(scalar, _)| scalar)
    }
}

impl PartialEq for Element {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Element {}

impl Hash for Element {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}
