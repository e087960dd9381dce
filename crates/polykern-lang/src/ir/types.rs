//! Types, and their layouts.

use std::fmt;

use polykern_core::Access;
use rustc_hash::FxHashMap;

use super::{Arena, Id, Scalar};
use crate::span::Span;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Type {
    Void,
    /// A scalar has one lane.
    Number(Scalar, u8),
    Pointer(Id<Object>),
    Array(Id<Array>),
    Record(Id<Record>),
    Image(Shape, Access),
    Sampler,
}

/// A type in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Object {
    pub(crate) ty: Type,
    pub(crate) qualifiers: Qualifiers,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Qualifiers {
    pub(crate) space: Space,
    pub(crate) is_const: bool,
    pub(crate) is_volatile: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    /// In a [generic](super::Program::is_generic) program, a pointer to it can point anywhere.
    #[default]
    Private,
    Global,
    Local,
    Constant,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Array {
    pub(crate) element: Type,
    pub(crate) len: Option<u64>,
    size: u64,
    align: u64,
}

/// A struct or a union.
pub(crate) struct Record {
    /// Its tag, or else the first typedef of it.
    pub(crate) name: Option<String>,
    /// Its first typedef, by which programs know it.
    pub(crate) alias: Option<String>,
    pub(crate) has_tag: bool,
    pub(crate) is_union: bool,
    /// `None` until its definition ends.
    pub(crate) layout: Option<Layout>,
    pub(crate) span: Span,
}

pub(crate) struct Layout {
    pub(crate) fields: Vec<Field>,
    pub(crate) size: u64,
    pub(crate) align: u64,
    /// How many structs and arrays lie inside each other in it.
    pub(crate) depth: usize,
    contents: Contents,
}

/// What a type has anywhere in it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Contents {
    pub(crate) has_pointers: bool,
    /// Padding, or a union.
    pub(crate) has_gaps: bool,
}

pub(crate) struct Field {
    /// A struct or union may have none, and lends its own fields' names.
    pub(crate) name: Option<String>,
    pub(crate) object: Object,
    pub(crate) offset: u64,
    pub(crate) align: u64,
    pub(crate) is_enum: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Shape {
    Line,
    Buffer,
    Lines,
    Plane,
    Planes,
    Volume,
}

#[derive(Default)]
pub(crate) struct Types {
    pointees: Arena<Object>,
    arrays: Arena<Array>,
    pub(crate) records: Arena<Record>,
    known_pointers: FxHashMap<Object, Type>,
    known_arrays: FxHashMap<Array, Type>,
}

impl Type {
    pub(crate) const BOOL: Self = Self::Number(Scalar::Bool, 1);
    pub(crate) const INT: Self = Self::Number(Scalar::Int, 1);
    pub(crate) const UINT: Self = Self::Number(Scalar::UInt, 1);
    pub(crate) const LONG: Self = Self::Number(Scalar::Long, 1);
    pub(crate) const SIZE: Self = Self::Number(Scalar::ULong, 1);

    /// The type of a number's lanes.
    pub(crate) fn scalar(self) -> Option<Scalar> {
        if let Self::Number(scalar, _) = self { Some(scalar) } else { None }
    }

    pub(crate) fn lanes(self) -> u8 {
        if let Self::Number(_, lanes) = self { lanes } else { 1 }
    }

    pub(crate) fn is_integer(self) -> bool {
        matches!(self, Self::Number(scalar, 1) if !scalar.is_float())
    }

    pub(crate) fn is_pointer(self) -> bool {
        matches!(self, Self::Pointer(_))
    }

    /// Whether it can be a condition.
    pub(crate) fn is_testable(self) -> bool {
        matches!(self, Self::Number(_, 1) | Self::Pointer(_))
    }

    pub(crate) fn with_lanes(self, lanes: u8) -> Self {
        self.scalar().map_or(self, |scalar| Self::Number(scalar, lanes))
    }

    pub(crate) fn map(self, change: impl FnOnce(Scalar) -> Scalar) -> Self {
        self.scalar().map_or(self, |scalar| Self::Number(change(scalar), self.lanes()))
    }

    /// What a comparison of two of these gives.
    pub(crate) fn truth(self) -> Self {
        if self.lanes() > 1 { self.map(Scalar::signed) } else { Self::INT }
    }

    /// Its lanes, with the padding of three.
    pub(crate) fn stored_lanes(self) -> u8 {
        self.lanes().next_power_of_two()
    }
}

impl Object {
    pub(crate) fn private(ty: Type) -> Self {
        Self { ty, qualifiers: Qualifiers::default() }
    }
}

impl Qualifiers {
    /// Whether they have a `const` or a `volatile` that `other` lacks.
    pub(crate) fn exceed(self, other: Self) -> bool {
        let is_fixed = other.is_const || other.space == Space::Constant;
        (self.is_const && !is_fixed) || (self.is_volatile && !other.is_volatile)
    }
}

impl Space {
    pub(crate) fn name(self) -> &'static str {
        ["private", "global", "local", "constant"][self as usize]
    }
}

impl Shape {
    pub(crate) const ALL: [Self; 6] =
        [Self::Line, Self::Buffer, Self::Lines, Self::Plane, Self::Planes, Self::Volume];

    pub(crate) fn name(self) -> &'static str {
        [
            "image1d_t",
            "image1d_buffer_t",
            "image1d_array_t",
            "image2d_t",
            "image2d_array_t",
            "image3d_t",
        ][self as usize]
    }
}

impl Types {
    pub(crate) fn pointer_to(&mut self, object: Object) -> Type {
        *self
            .known_pointers
            .entry(object)
            .or_insert_with(|| Type::Pointer(self.pointees.add(object)))
    }

    pub(crate) fn array_of(&mut self, element: Type, len: Option<u64>) -> Type {
        let size = self.size(element).unwrap_or(0).saturating_mul(len.unwrap_or(0));
        let array = Array { element, len, size, align: self.align(element) };
        *self.known_arrays.entry(array).or_insert_with(|| Type::Array(self.arrays.add(array)))
    }

    pub(crate) fn pointee(&self, ty: Type) -> Option<Object> {
        if let Type::Pointer(id) = ty { Some(self.pointees[id]) } else { None }
    }

    pub(crate) fn array(&self, ty: Type) -> Option<Array> {
        if let Type::Array(id) = ty { Some(self.arrays[id]) } else { None }
    }

    /// What an array of arrays is made of in the end.
    pub(crate) fn innermost(&self, ty: Type) -> Type {
        self.array(ty).map_or(ty, |array| self.innermost(array.element))
    }

    pub(crate) fn fields(&self, ty: Type) -> &[Field] {
        let layout =
            if let Type::Record(id) = ty { self.records[id].layout.as_ref() } else { None };
        layout.map_or(&[], |layout| &layout.fields)
    }

    /// A field's index, after those of the nameless ones that it lies in.
    pub(crate) fn path_to(&self, ty: Type, name: &str) -> Option<Vec<usize>> {
        self.fields(ty).iter().enumerate().find_map(|(index, field)| match &field.name {
            Some(own) => (own == name).then(|| vec![index]),
            None => Some([vec![index], self.path_to(field.object.ty, name)?].concat()),
        })
    }

    /// The library's struct that stands for an image on CUDA.
    pub(crate) fn image_record(&self, access: Access) -> Type {
        self.library_record(if access == Access::WriteOnly { "pk_writable" } else { "pk_readable" })
    }

    /// The library's come before the user's.
    pub(crate) fn library_record(&self, name: &str) -> Type {
        self.records
            .ids()
            .find(|&id| self.records[id].name.as_deref() == Some(name))
            .map_or(Type::Void, Type::Record)
    }

    pub(crate) fn is_union(&self, ty: Type) -> bool {
        matches!(ty, Type::Record(id) if self.records[id].is_union)
    }

    /// `None` if it is incomplete, or has no bytes to see.
    pub(crate) fn size(&self, ty: Type) -> Option<u64> {
        match ty {
            Type::Number(scalar, _) => Some(scalar.size() * u64::from(ty.stored_lanes())),
            Type::Pointer(_) => Some(8),
            Type::Array(id) => self.arrays[id].len.map(|_| self.arrays[id].size),
            Type::Record(id) => self.records[id].layout.as_ref().map(|layout| layout.size),
            Type::Void | Type::Image(..) | Type::Sampler => None,
        }
    }

    pub(crate) fn align(&self, ty: Type) -> u64 {
        match ty {
            Type::Array(id) => self.arrays[id].align,
            Type::Record(id) => self.records[id].layout.as_ref().map_or(1, |layout| layout.align),
            _ => self.size(ty).unwrap_or(1),
        }
    }

    pub(crate) fn contents(&self, ty: Type) -> Contents {
        match self.innermost(ty) {
            Type::Record(id) => {
                self.records[id].layout.as_ref().map(|it| it.contents).unwrap_or_default()
            }
            ty => Contents { has_pointers: ty.is_pointer(), has_gaps: false },
        }
    }

    pub(crate) fn layout(&self, fields: Vec<Field>, size: u64, align: u64) -> Layout {
        let types = || fields.iter().map(|field| field.object.ty);
        let filled = types().map(|ty| self.size(ty).unwrap_or(0)).fold(0, u64::saturating_add);
        let contents = Contents {
            has_pointers: types().any(|ty| self.contents(ty).has_pointers),
            has_gaps: filled != size || types().any(|ty| self.contents(ty).has_gaps),
        };
        let depth = 1 + types().map(|ty| self.depth(ty)).max().unwrap_or(0);
        Layout { fields, size, align, depth, contents }
    }

    pub(crate) fn depth(&self, ty: Type) -> usize {
        match ty {
            Type::Array(id) => 1 + self.depth(self.arrays[id].element),
            Type::Record(id) => self.records[id].layout.as_ref().map_or(0, |layout| layout.depth),
            _ => 0,
        }
    }

    /// The type as OpenCL C spells it.
    pub(crate) fn show(&self, ty: Type) -> impl fmt::Display {
        Shown(self, ty)
    }
}

struct Shown<'a>(&'a Types, Type);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(types, ty) = *self;
        match ty {
            Type::Void => f.write_str("void"),
            Type::Number(scalar, 1) => f.write_str(scalar.name()),
            Type::Number(scalar, lanes) => write!(f, "{}{lanes}", scalar.name()),
            Type::Pointer(id) => {
                let Object { ty, qualifiers: Qualifiers { space, is_const, is_volatile } } =
                    types.pointees[id];
                let words = [
                    (space != Space::Private, space.name()),
                    (is_const, "const"),
                    (is_volatile, "volatile"),
                ];
                words.iter().filter(|word| word.0).try_for_each(|word| write!(f, "{} ", word.1))?;
                write!(f, "{}*", types.show(ty))
            }
            Type::Array(_) => {
                write!(f, "{}", types.show(types.innermost(ty)))?;
                let mut arrays =
                    std::iter::successors(types.array(ty), |array| types.array(array.element));
                arrays.try_for_each(|array| {
                    write!(f, "[{}]", array.len.map_or(String::new(), |len| len.to_string()))
                })
            }
            Type::Record(id) => {
                let Record { name, has_tag, is_union, .. } = &types.records[id];
                let keyword = if *is_union { "union" } else { "struct" };
                match name {
                    Some(name) if *has_tag => write!(f, "{keyword} {name}"),
                    name => f.write_str(name.as_deref().unwrap_or(keyword)),
                }
            }
            Type::Image(shape, access) => write!(f, "{access} {}", shape.name()),
            Type::Sampler => f.write_str("sampler_t"),
        }
    }
}
