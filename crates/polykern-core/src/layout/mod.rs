//! Where the fields of a struct lie, on the host and in a kernel. A whole type is described as a
//! field with no name.

mod compare;
mod declare;
mod names;
mod table;

pub use self::compare::{Difference, compare, label_at};
pub use self::declare::{Declaration, Declarations, Member};
pub use self::names::{is_padding, members};
pub use self::table::{rows, side_by_side};
use crate::{ArgInfo, FieldInfo, Scalar, Type};

/// The type of a parameter's elements, if that is a vector or a struct whose fields are known.
pub fn of_parameter(parameter: &ArgInfo) -> Option<FieldInfo> {
    let is_known = !parameter.fields.is_empty() || matches!(parameter.element, Type::Vector(..));
    let whole = element(parameter.element.clone(), parameter.element_size.filter(|_| is_known)?);
    Some(FieldInfo { fields: parameter.fields.clone(), ..whole })
}

/// One number.
pub fn number(scalar: Scalar) -> FieldInfo {
    element(Type::Scalar(scalar), scalar.size())
}

/// A struct. With no fields, only its size is known.
pub fn record(name: &str, size: usize, fields: Vec<FieldInfo>) -> FieldInfo {
    FieldInfo { fields, ..element(Type::Struct(name.to_owned()), size) }
}

/// An array, whose items may be arrays.
pub fn array(item: FieldInfo, len: usize) -> FieldInfo {
    FieldInfo { len: Some(item.len.unwrap_or(1).saturating_mul(len)), ..item }
}

/// A type in its place in a struct.
pub fn field(name: &str, offset: usize, ty: FieldInfo) -> FieldInfo {
    FieldInfo { name: name.to_owned(), offset, ..ty }
}

/// Whether two are the same but for the names of their structs, on which compilers differ.
pub fn is_alike(a: &FieldInfo, b: &FieldInfo) -> bool {
    let facts =
        |it: &FieldInfo| (it.offset, it.element_size, it.len, it.numbers(), it.fields.len());
    (&a.name, facts(a)) == (&b.name, facts(b))
        && a.fields.iter().zip(&b.fields).all(|(a, b)| is_alike(a, b))
}

fn element(element: Type, element_size: usize) -> FieldInfo {
    FieldInfo { element, element_size, ..FieldInfo::default() }
}

#[cfg(test)]
mod tests;
