//! Between a struct's bytes and its text. What is printed can be passed back in.

use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use polykern::{FieldInfo, Scalar};
use polykern_core::layout;

use super::literal::Literal;
use crate::number::Number;

/// The bytes of the structs in `literal`, one after another. Padding is zero.
pub(super) fn encode(record: &FieldInfo, literal: &Literal) -> Result<Vec<u8>> {
    let (items, mut data) = (literal.flattened(), Vec::new());
    let size = record.element_size.saturating_mul(items.len());
    data.try_reserve_exact(size).context("the structs do not fit in memory")?;
    data.resize(size, 0);
    for (index, (item, bytes)) in items.iter().zip(data.chunks_mut(record.element_size)).enumerate()
    {
        let filled = fill_struct(record, item, bytes);
        if items.len() == 1 { filled } else { filled.with_context(|| format!("item {index}")) }?;
    }
    Ok(data)
}

fn fill_struct(record: &FieldInfo, literal: &Literal, bytes: &mut [u8]) -> Result<()> {
    let Literal::Struct(given) = literal else { bail!("expected {}", pattern(record)) };
    let members = layout::members(record);
    for (index, (name, value)) in given.iter().enumerate() {
        let member = members.iter().find(|it| it.name == *name).with_context(|| {
            format!("{} has no field `{name}`; expected {}", record.element, pattern(record))
        })?;
        let is_new = given[..index].iter().all(|(earlier, _)| earlier != name);
        ensure!(is_new, "field `{name}` is given more than once");
        fill(member, value, &mut bytes[member.offset..][..member.size()])
            .with_context(|| format!("field `{name}`"))?;
    }
    let is_missing = |it: &&FieldInfo| {
        !layout::is_padding(&it.name) && given.iter().all(|(name, _)| *name != it.name)
    };
    let missing = Vec::from_iter(members.iter().filter(is_missing).map(|it| &*it.name));
    ensure!(missing.is_empty(), "{} needs a value for `{}`", record.element, missing.join("`, `"));
    Ok(())
}

fn fill(field: &FieldInfo, literal: &Literal, bytes: &mut [u8]) -> Result<()> {
    let (items, lanes) = (literal.flattened(), field.numbers().map_or(1, |(_, lanes)| lanes));
    let (ty, count) = (field.type_name(), lanes * field.len.unwrap_or(1));
    match items.len() {
        given if given == count => {}
        given if count == 1 => bail!("expected one {ty}, got {given}"),
        given => bail!("expected a list of {count} for {ty}, got {given}"),
    }
    for (items, bytes) in items.chunks(lanes).zip(bytes.chunks_mut(field.element_size)) {
        match field.numbers() {
            Some((scalar, _)) => fill_numbers(scalar, items, bytes)?,
            None if field.fields.is_empty() => fill_bytes(items[0], bytes)?,
            None => fill_struct(field, items[0], bytes)?,
        }
    }
    Ok(())
}

fn fill_numbers(scalar: Scalar, items: &[&Literal], bytes: &mut [u8]) -> Result<()> {
    let mut encoded = Vec::new();
    for item in items {
        let Literal::Word(text) = item else { bail!("expected {scalar}, got a struct") };
        Number::parse(text, scalar)?.encode(scalar, &mut encoded);
    }
    bytes[..encoded.len()].copy_from_slice(&encoded);
    Ok(())
}

fn fill_bytes(literal: &Literal, bytes: &mut [u8]) -> Result<()> {
    let word = if let Literal::Word(word) = literal { word } else { "" };
    let digits = word.strip_prefix('<').and_then(|it| it.strip_suffix('>')).unwrap_or_default();
    let size = bytes.len();
    ensure!(
        digits.len() == 2 * size && digits.bytes().all(|digit| digit.is_ascii_hexdigit()),
        "it has no fields of its own, so expected its {size} bytes in hexadecimal, between < and >"
    );
    for (index, byte) in bytes.iter_mut().enumerate() {
        *byte = u8::from_str_radix(&digits[2 * index..][..2], 16)?;
    }
    Ok(())
}

/// How to write a struct, as `{dt=f32, n=u32}`.
pub(super) fn pattern(record: &FieldInfo) -> String {
    let members = layout::members(record);
    let fields = members.iter().map(|it| format!("{}={}", it.name, it.type_name()));
    format!("{{{}}}", Vec::from_iter(fields).join(", "))
}

/// Writes elements as one flat list. That of a type with no fields is its bytes in hexadecimal.
pub(super) fn write_list(f: &mut fmt::Formatter<'_>, ty: &FieldInfo, data: &[u8]) -> fmt::Result {
    f.write_str("[")?;
    write_elements(f, ty, data)?;
    f.write_str("]")
}

fn write_elements(f: &mut fmt::Formatter<'_>, ty: &FieldInfo, data: &[u8]) -> fmt::Result {
    let (members, separator) = (layout::members(ty), |index| if index == 0 { "" } else { ", " });
    for (index, element) in data.chunks_exact(ty.element_size).enumerate() {
        f.write_str(separator(index))?;
        if let Some((scalar, lanes)) = ty.numbers() {
            for (lane, number) in Number::decode_all(element, scalar).take(lanes).enumerate() {
                write!(f, "{}{number}", separator(lane))?;
            }
        } else if members.is_empty() {
            f.write_str("<")?;
            element.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
            f.write_str(">")?;
        } else {
            f.write_str("{")?;
            for (index, member) in members.iter().enumerate() {
                write!(f, "{}{}=", separator(index), member.name)?;
                let is_list = member.len.is_some() || member.numbers().is_some_and(|it| it.1 > 1);
                let write = if is_list { write_list } else { write_elements };
                write(f, member, &element[member.offset..][..member.size()])?;
            }
            f.write_str("}")?;
        }
    }
    Ok(())
}
