//! Rust structs that have a kernel's layouts.

use std::collections::BTreeMap;
use std::fmt;

use super::names::{Taken, members};
use crate::{FieldInfo, Scalar, Type};

const KEYWORDS: &str = "_ Self abstract as async await become box break const continue crate do \
    dyn else enum extern false final fn for gen if impl in let loop macro match mod move mut \
    override priv pub ref return self static struct super trait true try type typeof unsafe \
    unsized use virtual where while yield";

/// Structs with no padding but their own fields, as `Pod` needs. They display as source text.
#[derive(Debug, Default)]
pub struct Declarations {
    /// Each comes after those that it holds.
    pub structs: Vec<Declaration>,
    /// The path of a Rust type that exists already, by the struct's name in the kernel.
    existing: BTreeMap<String, String>,
    /// The names that are given out, with what they stand for.
    names: Vec<(FieldInfo, String)>,
    taken: Taken,
}

/// One struct.
#[derive(Debug)]
pub struct Declaration {
    /// An identifier.
    pub name: String,
    /// In bytes.
    pub size: usize,
    /// Whether a field lies where Rust would not put it.
    pub is_packed: bool,
    /// Its fields, which cover every byte.
    pub members: Vec<Member>,
    alignment: usize,
}

/// One field of a [`Declaration`].
#[derive(Debug)]
pub struct Member {
    /// An identifier.
    pub name: String,
    /// Its type, as source text.
    pub ty: String,
    /// In bytes.
    pub size: usize,
    /// The kernel's field, unless this is padding.
    pub field: Option<FieldInfo>,
}

impl Declarations {
    /// Declarations that use the `existing` types, and none of the `reserved` names.
    pub fn new(existing: BTreeMap<String, String>, reserved: &[&str]) -> Self {
        let mut taken = Taken::default();
        let numbers = Scalar::ALL.iter().map(|scalar| scalar.name());
        numbers.chain(reserved.iter().copied()).for_each(|name| drop(taken.claim(name)));
        Self { existing, taken, ..Self::default() }
    }

    /// Gives a struct the name `wanted`, or the nearest that is free, unless it has one.
    pub fn name(&mut self, record: &FieldInfo, wanted: &str) -> String {
        let is_same = |it: &FieldInfo| {
            (&it.element, it.element_size, &it.fields)
                == (&record.element, record.element_size, &record.fields)
        };
        if let Some((_, name)) = self.names.iter().find(|(known, _)| is_same(known)) {
            return name.clone();
        }
        let name = self.taken.claim(&identifier(wanted));
        self.names.push((record.clone(), name.clone()));
        name
    }

    /// Declares a struct and those in it, and gives the Rust type of `field`.
    pub fn declare(&mut self, field: &FieldInfo) -> String {
        self.type_of(field).0
    }

    /// Declares a struct that has been [named](Self::name), even if it has an existing type's name.
    pub fn declare_struct(&mut self, record: &FieldInfo) {
        self.struct_for(record);
    }

    /// With its alignment.
    fn type_of(&mut self, field: &FieldInfo) -> (String, usize) {
        let size = field.element_size;
        let number = |scalar: Scalar| match scalar {
            Scalar::Bool => "u8".to_owned(),
            Scalar::F16 | Scalar::Bf16 => format!("::polykern::{scalar}"),
            _ => scalar.to_string(),
        };
        let (element, alignment) = match &field.element {
            &Type::Scalar(scalar) => (number(scalar), scalar.size()),
            &Type::Vector(scalar, _) => {
                (format!("[{}; {}]", number(scalar), size / scalar.size()), scalar.size())
            }
            Type::Struct(name) if self.existing.contains_key(name) => {
                (self.existing[name].clone(), widest_number(field))
            }
            _ if field.fields.is_empty() => (format!("[u8; {size}]"), 1),
            _ => self.struct_for(field),
        };
        (field.len.map(|len| format!("[{element}; {len}]")).unwrap_or(element), alignment)
    }

    fn struct_for(&mut self, record: &FieldInfo) -> (String, usize) {
        let name = self.name(record, &record.element.to_string());
        if let Some(known) = self.structs.iter().find(|it| it.name == name) {
            return (name, known.alignment);
        }
        let (fields, mut taken) = (members(record), Taken::default());
        let names = Vec::from_iter(fields.iter().map(|it| taken.claim(&identifier(&it.name))));
        let mut gaps = 0..;
        let mut padding = |size: usize| {
            let number = (size > 0).then(|| gaps.next())??;
            let name = taken.claim(&format!("_pad{number}"));
            Some(Member { name, ty: format!("[u8; {size}]"), size, field: None })
        };
        let (size, mut members) = (record.element_size, Vec::new());
        let (mut end, mut alignment, mut is_packed) = (0, 1, false);
        for (field, name) in fields.into_iter().zip(names) {
            let (ty, needed) = self.type_of(&field);
            members.extend(padding(field.offset.saturating_sub(end)));
            (end, alignment) = (field.offset + field.size(), alignment.max(needed));
            is_packed |= !field.offset.is_multiple_of(needed);
            members.push(Member { name, ty, size: field.size(), field: Some(field) });
        }
        members.extend(padding(size.saturating_sub(end)));
        is_packed |= !size.is_multiple_of(alignment);
        let alignment = if is_packed { 1 } else { alignment };
        self.structs.push(Declaration { name: name.clone(), size, is_packed, members, alignment });
        (name, alignment)
    }
}

fn widest_number(field: &FieldInfo) -> usize {
    match field.numbers() {
        Some((scalar, _)) => scalar.size(),
        None => field.fields.iter().map(widest_number).max().unwrap_or(1),
    }
}

/// What Rust can call `ns::Pair<float>` or `type`: `Pair_float` and `type_`.
fn identifier(name: &str) -> String {
    let own = name.split('<').next().and_then(|path| path.rfind("::")).map_or(0, |at| at + 2);
    let words = name[own..].split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let name = Vec::from_iter(words.filter(|it| !it.is_empty() && *it != "struct")).join("_");
    match name.chars().next() {
        None | Some('0'..='9') => format!("unnamed{name}"),
        _ if KEYWORDS.split(' ').any(|keyword| keyword == name) => name + "_",
        _ => name,
    }
}

impl fmt::Display for Declarations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Declaration { name, is_packed, members, .. } in &self.structs {
            writeln!(f, "#[repr(C{})]", if *is_packed { ", packed" } else { "" })?;
            f.write_str(
                "#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, polykern::Struct)]\n",
            )?;
            writeln!(f, "struct {name} {{")?;
            members.iter().try_for_each(|it| writeln!(f, "    {}: {},", it.name, it.ty))?;
            f.write_str("}\n")?;
        }
        Ok(())
    }
}
