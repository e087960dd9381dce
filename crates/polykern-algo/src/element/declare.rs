//! Rust's types, declared in the dialect.

use std::collections::BTreeMap;
use std::fmt::Write;

use polykern::{FieldInfo, Scalar, Type};

use super::Element;
use crate::expression::is_reserved;

/// The types that one source has met.
#[derive(Default)]
pub(crate) struct Declarations {
    pub(crate) text: String,
    /// Each struct's name in Rust, and its name for expressions, by which it is also tagged.
    structs: Vec<(String, Declared)>,
    /// For each name of a field that is an array, the least length that it has.
    pub(crate) arrays: BTreeMap<String, usize>,
}

#[derive(Clone)]
struct Declared {
    name: String,
    align: usize,
}

impl Declarations {
    /// How C spells the type, which is declared if need be.
    pub(crate) fn spelling(&mut self, element: &Element) -> String {
        let Element { name, size, align, .. } = *element;
        let declared = match element.numbers.map(|(scalar, count)| (scalar_name(scalar), count)) {
            Some((Some(lane), 1)) => return lane.into(),
            Some((Some(lane), 3)) => {
                self.add(name, &format!("packed_{lane}3"), &format!("{lane} x, y, z;"), align)
            }
            Some((Some(lane), count)) => return format!("{lane}{count}"),
            _ => self.record(name, size, align, &(element.fields)().unwrap_or_default()),
        };
        format!("struct {}", declared.name)
    }

    /// The names by which expressions know the structs.
    pub(crate) fn struct_names(&self) -> impl Iterator<Item = &str> {
        self.structs.iter().map(|(_, declared)| &*declared.name)
    }

    /// It needs no more alignment than `most_align`. With no fields, only its size is known.
    fn record(
        &mut self,
        path: &str,
        size: usize,
        most_align: usize,
        fields: &[FieldInfo],
    ) -> Declared {
        let (mut members, mut align, mut is_packed) = (String::new(), 1, false);
        for field in fields.iter().filter(|it| it.element_size * it.len.unwrap_or(1) > 0) {
            let (ty, needed) = self.field_type(field);
            let name = field_name(&field.name);
            (align, is_packed) = (align.max(needed), is_packed || field.offset % needed != 0);
            _ = write!(members, "{ty} {name}");
            if let Some(len) = field.len {
                _ = write!(members, "[{len}]");
                self.arrays.entry(name).and_modify(|least| *least = len.min(*least)).or_insert(len);
            }
            members += "; ";
        }
        if members.is_empty() {
            align = most_align.min(8);
            let word = ["uchar", "ushort", "uint", "ulong"][align.ilog2() as usize];
            // No expression can name a field that starts with a capital.
            members = format!("{word} OpaqueWords[{}];", size / align);
        }
        is_packed |= align > most_align || !size.is_multiple_of(align);
        let name = path.split('<').next().and_then(|it| it.rsplit("::").next()).unwrap_or_default();
        let is_plain = name.starts_with(|it: char| it.is_ascii_uppercase())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        let key = format!("{path} {members} {is_packed}");
        self.add(
            &key,
            if is_plain { name } else { "Opaque" },
            &members,
            if is_packed { 0 } else { align },
        )
    }

    /// Its spelling and alignment.
    fn field_type(&mut self, field: &FieldInfo) -> (String, usize) {
        if let Type::Scalar(scalar) = field.element
            && let Some(name) = scalar_name(scalar)
        {
            return (name.into(), field.element_size);
        }
        let most_align = if field.fields.is_empty() { 1 } else { 8 };
        let declared =
            self.record(&field.element.to_string(), field.element_size, most_align, &field.fields);
        (format!("struct {}", declared.name), declared.align)
    }

    /// An `align` of 0 packs it.
    fn add(&mut self, key: &str, name: &str, members: &str, align: usize) -> Declared {
        if let Some((_, known)) = self.structs.iter().find(|(known, _)| known == key) {
            return known.clone();
        }
        let mut name = name.to_owned();
        while self.struct_names().any(|it| it == name) {
            name.push('_');
        }
        let packing = if align == 0 { "__attribute__((packed)) " } else { "" };
        _ = writeln!(self.text, "struct {packing}{name} {{ {members} }};");
        let declared = Declared { name, align: align.max(1) };
        self.structs.push((key.into(), declared.clone()));
        declared
    }
}

/// One that C would not take, such as a tuple struct's `0`, gets an underscore before it.
fn field_name(name: &str) -> String {
    let spelling = |it: char| match it.is_ascii_alphanumeric() || it == '_' {
        true => it.to_string(),
        false => format!("u{:x}", u32::from(it)),
    };
    let name = String::from_iter(name.trim_start_matches("r#").chars().map(spelling));
    let is_fine =
        name.starts_with(|it: char| it.is_ascii_lowercase() || it == '_') && !is_reserved(&name);
    if is_fine { name } else { format!("_{name}") }
}

fn scalar_name(scalar: Scalar) -> Option<&'static str> {
    Some(match scalar {
        Scalar::I8 => "char",
        Scalar::U8 => "uchar",
        Scalar::I16 => "short",
        Scalar::U16 => "ushort",
        Scalar::I32 => "int",
        Scalar::U32 => "uint",
        Scalar::I64 => "long",
        Scalar::U64 => "ulong",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
        _ => return None,
    })
}
