//! What `#[derive(Struct)]` expands to.
//!
//! Every `Pod` is an argument, and Rust cannot ask whether one implements a second trait. So the
//! derive registers its type before `main`, and a launch looks the `TypeId` up.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;

pub use inventory::submit;
use polykern_core::layout;
pub use polykern_core::layout::field;

use super::Struct;
use crate::{FieldInfo, Pod, Scalar};

/// A type whose insides are known.
pub trait Describe: Pod {
    fn describe() -> FieldInfo;
}

macro_rules! numbers {
    ($($rust:ty => $scalar:ident),*) => {$(
        impl Describe for $rust {
            fn describe() -> FieldInfo {
                layout::number(Scalar::$scalar)
            }
        }
    )*};
}

numbers!(
    f32 => F32, u32 => U32, i32 => I32, f64 => F64, u64 => U64, i64 => I64,
    u8 => U8, i8 => I8, u16 => U16, i16 => I16
);
#[cfg(feature = "half")]
numbers!(half::f16 => F16, half::bf16 => Bf16);
#[cfg(target_pointer_width = "64")]
numbers!(usize => U64, isize => I64);

impl<T: Describe, const N: usize> Describe for [T; N] {
    fn describe() -> FieldInfo {
        layout::array(T::describe(), N)
    }
}

/// `Probe::<T>::describe()` is the inherent function where its bound holds, and else [`BySize`]'s.
#[derive(Debug)]
pub struct Probe<T>(PhantomData<T>);

impl<T: Describe> Probe<T> {
    pub fn describe() -> FieldInfo {
        T::describe()
    }
}

pub trait BySize {
    fn describe() -> FieldInfo;
}

impl<T: Pod> BySize for Probe<T> {
    fn describe() -> FieldInfo {
        record::<T>(Vec::new())
    }
}

pub fn record<T>(fields: Vec<FieldInfo>) -> FieldInfo {
    layout::record(type_name::<T>(), size_of::<T>(), fields)
}

/// One type that implements [`Struct`].
#[derive(Debug)]
pub struct Registration {
    id: fn() -> TypeId,
    describe: fn() -> FieldInfo,
}

inventory::collect!(Registration);

impl Registration {
    pub const fn of<T: Struct>() -> Self {
        Self { id: TypeId::of::<T>, describe: T::describe }
    }
}

/// The layout of a type, if it derives [`Struct`]. This searches and allocates.
pub(crate) fn layout_of(id: TypeId) -> Option<FieldInfo> {
    inventory::iter::<Registration>().find(|it| (it.id)() == id).map(|it| (it.describe)())
}
