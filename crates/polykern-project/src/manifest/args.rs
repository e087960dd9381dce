//! A kernel's `args`, and the `[types]` that they may use.

use std::collections::{BTreeMap, HashSet};

use polykern_core::{Access, Result, Scalar, Type, bail};
use polykern_source::text::is_identifier;

use super::Lines;
use super::schema::{Table, Text};
use crate::{Arg, ArgType};

/// Rust paths, by the struct's name in the source.
pub(super) type Types = BTreeMap<String, String>;

pub(super) fn types(table: &Table<String>, lines: &Lines) -> Result<Types> {
    let entry = |(name, path): (&Text, &String)| {
        if !path.strip_prefix("::").unwrap_or(path).split("::").all(is_identifier) {
            return Err(lines.fault(
                name,
                format!("`{path}` is not the path of a Rust type, such as `crate::Particle`"),
            ));
        }
        Ok((name.get_ref().clone(), path.clone()))
    };
    table.iter().map(entry).collect()
}

pub(super) fn read(texts: &[Text], types: &Types, lines: &Lines) -> Result<Vec<Arg>> {
    let mut names = HashSet::new();
    let read = |(index, text): (usize, &Text)| {
        let arg = parse(text.get_ref(), types)
            .map_err(|error| lines.blame(text, error).with_argument(index, None))?;
        if !names.insert(arg.name.clone()) {
            let error = lines.fault(text, format!("duplicate argument name `{}`", arg.name));
            return Err(error.with_argument(index, Some(&arg.name)));
        }
        Ok(arg)
    };
    texts.iter().enumerate().map(read).collect()
}

fn parse(text: &str, types: &Types) -> Result<Arg> {
    let parts = text.split_once(':').map(|(name, ty)| (name.trim(), ty.trim()));
    let Some((name, ty)) = parts.filter(|(name, _)| is_identifier(name)) else {
        bail!(Invalid, "an argument is written `name: type`, not `{text}`");
    };
    let inner = ty.strip_prefix("Option<").and_then(|rest| rest.strip_suffix('>'));
    let optional = inner.is_some();
    let ty = match inner.unwrap_or(ty).trim().split_once(' ') {
        Some((pointer @ ("*mut" | "*const"), element)) => {
            let element =
                if element.trim() == "void" { Type::Void } else { parse_type(element, types)? };
            ArgType::Pointer { element, mutable: pointer == "*mut", optional }
        }
        _ if optional => bail!(Invalid, "only a pointer can be optional, not `{ty}`"),
        Some(("local", element)) => ArgType::Local(parse_type(element, types)?),
        Some(("read_only", image)) => parse_image(image, Access::ReadOnly, types)?,
        Some(("write_only", image)) => parse_image(image, Access::WriteOnly, types)?,
        Some(("read_write", image)) => parse_image(image, Access::ReadWrite, types)?,
        _ if ty.starts_with("image2d") || ty.starts_with("image3d") => {
            bail!(
                Invalid,
                "an image needs its access: `read_only {ty}`, `write_only` or `read_write`"
            )
        }
        _ if ty == "sampler" => ArgType::Sampler,
        _ if ty == "queue" => ArgType::DeviceQueue,
        _ if ty == "any" => ArgType::Any,
        _ => ArgType::Value(parse_type(ty, types)?),
    };
    Ok(Arg { name: name.to_owned(), ty })
}

fn parse_image(text: &str, access: Access, types: &Types) -> Result<ArgType> {
    use Scalar::{F16, F32, I8, I16, I32, U8, U16, U32};

    let parts = text.strip_suffix('>').and_then(|text| text.split_once('<'));
    let dimensions = match parts.map_or(text, |(shape, _)| shape).trim() {
        "image2d" => 2,
        "image3d" => 3,
        _ => bail!(Invalid, "expected `image2d` or `image3d` after `{access}`, not `{text}`"),
    };
    let pixel = parts.map(|(_, pixel)| parse_type(pixel, types)).transpose()?;
    let is_pixel = |ty: &Type| match ty {
        Type::Scalar(channel) | Type::Vector(channel, 2 | 4) => {
            [U8, U16, U32, I8, I16, I32, F16, F32].contains(channel)
        }
        _ => false,
    };
    if let Some(ty) = pixel.as_ref().filter(|ty| !is_pixel(ty)) {
        bail!(
            Invalid,
            "`{ty}` is no pixel: that has 1, 2 or 4 of `f32`, `f16` or an integer up to 32 bits"
        );
    }
    Ok(ArgType::Image { dimensions, access, pixel })
}

fn parse_type(text: &str, types: &Types) -> Result<Type> {
    let text = text.trim();
    let scalar = |name| Scalar::ALL.iter().copied().find(|scalar| scalar.name() == name);
    let vector = || {
        let (element, lanes) = text.split_once('x')?;
        let lanes = lanes.parse().ok().filter(|lanes| [1, 2, 3, 4, 8, 16].contains(lanes))?;
        Some(Type::Vector(scalar(element)?, lanes))
    };
    let declared = || {
        (types.contains_key(text) || may_name_a_struct(text)).then(|| Type::Struct(text.to_owned()))
    };
    match scalar(text).map(Type::Scalar).or_else(vector).or_else(declared) {
        Some(ty) => Ok(ty),
        None => bail!(
            Invalid,
            "unknown type `{text}`: expected a number type such as `f32`, a vector such as \
             `f32x4`, or a struct's name, alone or after `*mut`, `*const` or `local`"
        ),
    }
}

/// What looks like a number type, in Rust's spelling or in C's, is taken for a mistake.
fn may_name_a_struct(name: &str) -> bool {
    const OTHER_TYPES: &str = "any bf bool char double f float half i int isize local long queue \
        sampler short size_t u uchar uint ulong unsigned ushort usize void";
    let (stem, width) =
        name.split_at(name.find(|c: char| c.is_ascii_digit()).unwrap_or(name.len()));
    let is_width = width.trim_end_matches("_t").chars().all(|c| c.is_ascii_digit() || c == 'x');
    is_identifier(name) && !(is_width && OTHER_TYPES.split(' ').any(|other| other == stem))
}
