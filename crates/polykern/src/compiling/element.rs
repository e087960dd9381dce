//! Rust's types, as kernels see them.

use std::any::{TypeId, type_name};
use std::fmt;

use crate::structs::derived;
use crate::{AddressSpace, ArgInfo, ArgKind, FieldInfo, Pod, Scalar, Type};

/// The type of a value, or of a buffer's elements.
#[derive(Clone, Copy)]
pub(crate) struct Element {
    class: Class,
    size: usize,
    name: fn() -> &'static str,
    id: fn() -> TypeId,
}

#[derive(Clone, Copy)]
enum Class {
    Scalar(Scalar),
    Vector(Scalar),
    /// A struct, or an array that is no vector.
    Aggregate,
    Untyped,
}

/// An argument's kind and type in one word, so that the fast check is one comparison.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Key(u64);

impl Key {
    /// That of an argument which needs the full check.
    pub(crate) const NONE: Self = Self(0);
    /// That of a parameter which needs it.
    pub(crate) const UNMATCHED: Self = Self(1);

    /// That of the argument of a parameter's very type, which is sure to fit it but for its fields.
    pub(crate) fn expected_by(parameter: &ArgInfo) -> Option<Self> {
        let class = match parameter.element {
            Type::Scalar(scalar) => Class::Scalar(scalar),
            Type::Vector(scalar, _) => Class::Vector(scalar),
            _ => Class::Aggregate,
        };
        let element = Element { class, size: parameter.element_size?, ..Element::UNTYPED };
        let has_size = parameter.kind != ArgKind::Value || parameter.size == Some(element.size);
        // A constant buffer's size has a limit.
        let is_free = parameter.address_space != AddressSpace::Constant;
        (has_size && is_free && element.fits(parameter)).then(|| element.key(parameter.kind))
    }
}

impl Element {
    pub(crate) const UNTYPED: Self =
        Self { class: Class::Untyped, size: 1, name: || "bytes", id: TypeId::of::<[u8]> };

    /// An optimised build folds this to a constant.
    #[inline(always)]
    pub(crate) fn of<T: Pod>() -> Self {
        macro_rules! classify {
            ($($rust:ty => $scalar:ident),*) => {
                None$(.or_else(classify::<T, $rust>(Scalar::$scalar)))*
            };
        }
        let class = classify!(
            f32 => F32, u32 => U32, i32 => I32, f64 => F64, u64 => U64, i64 => I64,
            u8 => U8, i8 => I8, u16 => U16, i16 => I16
        );
        #[cfg(feature = "half")]
        let class = class.or(classify!(half::f16 => F16, half::bf16 => Bf16));
        #[cfg(target_pointer_width = "64")]
        let class = class.or(classify!(usize => U64, isize => I64));
        Self {
            class: class.unwrap_or(Class::Aggregate),
            size: size_of::<T>(),
            name: type_name::<T>,
            id: TypeId::of::<T>,
        }
    }

    #[inline(always)]
    pub(crate) fn key(&self, kind: ArgKind) -> Key {
        let class = match self.class {
            Class::Untyped => return Key::NONE,
            Class::Aggregate => 0x100,
            Class::Scalar(scalar) => 0x200 | scalar as u64,
            Class::Vector(scalar) => 0x300 | scalar as u64,
        };
        Key((self.size as u64) << 16 | (kind as u64) << 10 | class)
    }

    /// Whether this is the type that a parameter has, or points to.
    #[inline]
    pub(crate) fn fits(&self, parameter: &ArgInfo) -> bool {
        let same_size = parameter.element_size.is_none_or(|size| size == self.size);
        match (&parameter.element, self.class) {
            (Type::Scalar(Scalar::Bool), Class::Scalar(given)) => given == Scalar::U8,
            (Type::Scalar(expected), Class::Scalar(given)) => *expected == given,
            // By size, not lanes: a `float3` is a `[f32; 3]` in CUDA and a `[f32; 4]` in OpenCL.
            (Type::Vector(expected, _), Class::Vector(given)) => *expected == given && same_size,
            (Type::Vector(..), Class::Aggregate)
            | (Type::Struct(_), Class::Aggregate | Class::Vector(_)) => same_size,
            (Type::Void, _) | (_, Class::Untyped) => true,
            (Type::Unknown, _) => same_size,
            _ => false,
        }
    }

    /// Which type it is, where the key tells only its size.
    #[inline(always)]
    pub(crate) fn struct_id(&self) -> Option<TypeId> {
        matches!(self.class, Class::Aggregate).then(self.id)
    }

    /// Its fields, if it derives [`Struct`](trait@crate::Struct). This is too slow for each launch.
    pub(crate) fn derived_layout(&self) -> Option<FieldInfo> {
        derived::layout_of(self.struct_id()?)
    }

    pub(crate) fn is_untyped(&self) -> bool {
        matches!(self.class, Class::Untyped)
    }

    pub(crate) fn size(&self) -> usize {
        self.size
    }
}

/// Recognises `T` as the scalar `S`, or as a vector of it.
#[inline(always)]
fn classify<T: 'static, S: 'static>(scalar: Scalar) -> impl FnOnce() -> Option<Class> {
    #[inline(always)]
    fn same<A: 'static, B: 'static>() -> bool {
        size_of::<A>() == size_of::<B>() && TypeId::of::<A>() == TypeId::of::<B>()
    }
    #[inline(always)]
    move || {
        if same::<T, S>() || same::<T, [S; 1]>() {
            return Some(Class::Scalar(scalar));
        }
        let is_vector = same::<T, [S; 2]>()
            || same::<T, [S; 3]>()
            || same::<T, [S; 4]>()
            || same::<T, [S; 8]>()
            || same::<T, [S; 16]>();
        is_vector.then_some(Class::Vector(scalar))
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.class {
            Class::Scalar(scalar) => write!(f, "{scalar}"),
            Class::Vector(scalar) => write!(f, "{scalar}x{}", self.size / scalar.size()),
            Class::Aggregate | Class::Untyped => f.write_str((self.name)()),
        }
    }
}
