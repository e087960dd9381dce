//! Between a kernel's struct and NumPy's structured dtypes.

use anyhow::{Context, Result, bail};
use npyz::{DType, Field, TypeChar};
use polykern::{FieldInfo, Scalar};
use polykern_core::layout::{self, Difference};

use crate::npy::{self, Header};

/// Holds the fields or the numbers of an array against a struct that has the size of its items or of
/// its rows. Plain bytes may hold anything.
pub(super) fn check(record: &FieldInfo, file: &Header) -> Result<()> {
    let item = layout_of(&file.dtype)?;
    let given = match &file.dtype {
        DType::Record(_) => item,
        _ if file.scalar() == Some(Scalar::U8) || item.numbers().is_none() => return Ok(()),
        _ => layout::array(item, record.element_size / file.item_size()),
    };
    let Err(Difference { offset, problem }) = layout::compare(record, &given) else {
        return Ok(());
    };
    let table = layout::side_by_side(record, &given, "the array", offset);
    bail!("its dtype does not fit: {problem}{table}{}", advice(record))
}

/// A line with the dtype that would fit, in Python.
pub(super) fn advice(record: &FieldInfo) -> String {
    format!("\n  this would fit: numpy.dtype({})", python(record))
}

/// With explicit offsets, as `align=True` knows nothing of vectors.
fn python(ty: &FieldInfo) -> String {
    let members = layout::members(ty);
    if members.is_empty() {
        return leaf(ty).map_or_else(String::new, |dtype| dtype.descr());
    }
    let list = |item: &dyn Fn(&FieldInfo) -> String| Vec::from_iter(members.iter().map(item));
    let format = |member: &FieldInfo| match &shape_of(member)[..] {
        [] => python(member),
        [len] => format!("({}, ({len},))", python(member)),
        axes => format!("({}, ({}, {}))", python(member), axes[0], axes[1]),
    };
    format!(
        "{{'names': [{}], 'formats': [{}], 'offsets': [{}], 'itemsize': {}}}",
        list(&|it| format!("'{}'", it.name)).join(", "),
        list(&format).join(", "),
        list(&|it| it.offset.to_string()).join(", "),
        ty.element_size
    )
}

/// The dtype of one element, in which padding is a field with no name, as in NumPy's own files.
pub(super) fn dtype_of(ty: &FieldInfo) -> Option<DType> {
    if ty.fields.is_empty() {
        return leaf(ty);
    }
    let (mut fields, mut end) = (Vec::new(), 0);
    let gap = |size: usize| {
        let dtype = npy::plain(TypeChar::RawData, size).filter(|_| size > 0)?;
        Some(Field { name: String::new(), dtype })
    };
    for member in layout::members(ty) {
        let repeat = |dtype, &len: &usize| DType::Array(len as u64, Box::new(dtype));
        let dtype = shape_of(&member).iter().rfold(dtype_of(&member)?, repeat);
        fields.extend(gap(member.offset.checked_sub(end)?));
        end = member.offset + dtype.num_bytes()?;
        fields.push(Field { name: member.name, dtype });
    }
    fields.extend(gap(ty.element_size.checked_sub(end)?));
    Some(DType::Record(fields))
}

/// A lane's dtype, or bytes for what NumPy lacks.
fn leaf(ty: &FieldInfo) -> Option<DType> {
    let bytes = |size| npy::plain(TypeChar::RawData, size);
    match ty.numbers() {
        Some((scalar, _)) => npy::dtype_of(scalar).or_else(|| bytes(scalar.size())),
        None => bytes(ty.element_size),
    }
}

/// An array has no gaps, so there a vector's padding is one more lane.
fn shape_of(field: &FieldInfo) -> Vec<usize> {
    let lanes = field.numbers().filter(|&(_, lanes)| lanes > 1).map(|(scalar, lanes)| {
        if field.len.is_some() { field.element_size / scalar.size() } else { lanes }
    });
    field.len.into_iter().chain(lanes).collect()
}

fn layout_of(dtype: &DType) -> Result<FieldInfo> {
    let size = dtype.num_bytes().context("its dtype is too large")?;
    Ok(match dtype {
        DType::Array(len, item) => layout::array(layout_of(item)?, (*len).try_into()?),
        DType::Record(fields) => {
            let (mut named, mut offset) = (Vec::new(), 0);
            for Field { name, dtype } in fields {
                let field = layout::field(name, offset, layout_of(dtype)?);
                offset += field.size();
                let is_gap = name.is_empty() && field.numbers().is_none();
                named.extend((!is_gap).then_some(field));
            }
            layout::record("struct", size, named)
        }
        DType::Plain(name) => {
            let number = |dtype: Option<&DType>| dtype.and_then(npy::scalar_of).map(layout::number);
            let known = match name.type_char() {
                TypeChar::RawData | TypeChar::ByteStr => {
                    Some(layout::record(&format!("{size} bytes"), size, Vec::new()))
                }
                TypeChar::Complex => number(npy::plain(TypeChar::Float, size / 2).as_ref())
                    .map(|part| layout::array(part, 2)),
                _ => number(Some(dtype)),
            };
            known
                .with_context(|| format!("no kernel has numbers of the dtype {}", dtype.descr()))?
        }
    })
}
