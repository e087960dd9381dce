//! How a parameter's elements lie in memory, and how numbers and arrays become such elements.

use anyhow::{Context, Result, anyhow, bail, ensure};
use npyz::{DType, TypeChar};
use polykern::{ArgInfo, ArgKind, FieldInfo, Scalar, Type};
use polykern_core::layout;

use super::literal::Literal;
use super::{struct_dtype, struct_text};
use crate::npy::{self, Header};
use crate::number::Number;

/// The type of a value, or of what a pointer points to.
#[derive(Clone, Debug)]
pub(super) enum Element {
    /// A number or a vector. On the device, three lanes may take the `size` of four.
    Lanes { scalar: Scalar, lanes: usize, size: usize },
    /// A struct whose fields are known.
    Struct(FieldInfo),
    /// A union, or anything else whose insides are unknown. Its bytes pass through unchanged.
    Opaque { name: String, size: Option<usize> },
}

impl Element {
    pub(super) fn of(parameter: &ArgInfo) -> Self {
        let own_size = parameter.size.filter(|_| parameter.kind == ArgKind::Value);
        let size = parameter.element_size.or(own_size).filter(|&size| size > 0);
        let (scalar, lanes) = match parameter.element {
            Type::Scalar(scalar) => (scalar, 1),
            Type::Vector(scalar, lanes) => (scalar, lanes.into()),
            ref other => {
                let opaque = || Self::Opaque { name: other.to_string(), size };
                return layout::of_parameter(parameter).map_or_else(opaque, Self::Struct);
            }
        };
        Self::Lanes { scalar, lanes, size: size.unwrap_or(scalar.size() * lanes) }
    }

    /// The bytes in one element on the device.
    pub(super) fn size(&self) -> Result<usize> {
        match self {
            Self::Lanes { size, .. } | Self::Opaque { size: Some(size), .. } => Ok(*size),
            Self::Struct(record) => Ok(record.element_size),
            Self::Opaque { name, .. } => bail!("its elements ({name}) have no known size"),
        }
    }

    /// The header of an array of such elements.
    pub(super) fn header(&self, shape: &[usize]) -> Result<Header> {
        let mut shape: Vec<_> = shape.iter().map(|&axis| axis as u64).collect();
        let dtype = match *self {
            Self::Lanes { scalar, lanes, .. } => {
                shape.extend((lanes > 1).then_some(lanes as u64));
                npy::dtype_of(scalar).or(npy::plain(TypeChar::RawData, scalar.size()))
            }
            Self::Struct(ref record) => struct_dtype::dtype_of(record)
                .filter(npy::can_be_read)
                .or(npy::plain(TypeChar::RawData, record.element_size)),
            Self::Opaque { .. } => npy::plain(TypeChar::RawData, self.size()?),
        };
        Ok(Header { dtype: dtype.context("NumPy has no such type")?, shape })
    }

    /// Reads the lanes of one element after another.
    pub(super) fn parse(&self, numbers: &[String]) -> Result<(Header, Vec<u8>)> {
        let (scalar, lanes) = match self {
            Self::Lanes { scalar, lanes, .. } => (*scalar, *lanes),
            Self::Struct(record) => bail!(
                "numbers cannot fill its type ({}); write {} or give a .npy file",
                record.element,
                struct_text::pattern(record)
            ),
            Self::Opaque { name, .. } => {
                bail!("numbers cannot fill its type ({name}); give a .npy file")
            }
        };
        whole_vectors(numbers.len() as u64, lanes)?;
        let mut data = Vec::new();
        for text in numbers {
            Number::parse(text, scalar)?.encode(scalar, &mut data);
        }
        Ok((self.header(&[numbers.len() / lanes])?, data))
    }

    /// Reads one struct after another.
    pub(super) fn parse_structs(&self, literal: &Literal) -> Result<(Header, Vec<u8>)> {
        let data = match self {
            Self::Struct(record) => struct_text::encode(record, literal)?,
            Self::Lanes { scalar, .. } => bail!("expected numbers ({scalar}), got a struct"),
            Self::Opaque { name, .. } => {
                bail!("its type ({name}) has no known fields; give a .npy file")
            }
        };
        Ok((self.header(&[data.len() / self.size()?])?, data))
    }

    /// The header that a file's array has as such elements, if its dtype and shape suit them.
    pub(super) fn adopt(&self, file: &Header) -> Result<Header> {
        let Header { dtype, shape } = file;
        match *self {
            Self::Lanes { .. } if self.is_complex(dtype) => {}
            Self::Lanes { scalar, lanes, .. } => {
                ensure!(
                    file.scalar().is_some(),
                    "expected {scalar}, got the dtype {}",
                    dtype.descr()
                );
                whole_vectors(file.len(), lanes)?;
                ensure!(
                    rows_line_up(shape, lanes),
                    "expected {lanes} numbers for each vector, but the rows of shape {shape:?} are \
                     neither a multiple nor a divisor of that; pad them, or flatten the array"
                );
                return Ok(Header { dtype: self.header(&[])?.dtype, shape: shape.clone() });
            }
            Self::Struct(ref record) => {
                check_size(file, &record.element.to_string(), record.element_size)
                    .map_err(|error| anyhow!("{error}{}", struct_dtype::advice(record)))?;
                struct_dtype::check(record, file)?;
            }
            Self::Opaque { ref name, size: Some(size) } => check_size(file, name, size)?,
            Self::Opaque { size: None, .. } => {}
        }
        Ok(file.clone())
    }

    /// Whether one item of `dtype` is both lanes of this vector.
    fn is_complex(&self, dtype: &DType) -> bool {
        let Self::Lanes { scalar: part @ (Scalar::F32 | Scalar::F64), lanes: 2, .. } = *self else {
            return false;
        };
        npy::plain(TypeChar::Complex, 2 * part.size()).as_ref() == Some(dtype)
    }

    /// The lanes of a vector, or else 1.
    pub(super) fn lanes(&self) -> usize {
        if let Self::Lanes { lanes, .. } = *self { lanes } else { 1 }
    }

    /// Converts the items of an [adopted](Self::adopt) file from index `first` on, if that changes
    /// no value.
    pub(super) fn convert(&self, file: &Header, first: usize, items: Vec<u8>) -> Result<Vec<u8>> {
        let (from, to) = match (file.scalar(), self) {
            (Some(from), &Self::Lanes { scalar, .. }) if from != scalar => (from, scalar),
            _ => return Ok(items),
        };
        let mut converted = Vec::new();
        for (index, number) in (first..).zip(Number::decode_all(&items, from)) {
            let exact = number.convert(to).with_context(|| {
                format!(
                    "expected {to}, got {from}, and item {index} ({number}) has no exact {to} value; \
                     convert the array with `astype` first"
                )
            })?;
            exact.encode(to, &mut converted);
        }
        Ok(converted)
    }

    /// The bytes that an array of such elements takes on the device.
    pub(super) fn padded_size(&self, array: &Header) -> Result<usize> {
        let (used, size) = self.padding().unwrap_or((1, 1));
        Ok((array.len() * array.item_size() as u64 / used as u64 * size as u64).try_into()?)
    }

    /// Adds the padding that the device has after each element.
    pub(super) fn pad(&self, data: Vec<u8>) -> Vec<u8> {
        let Some((used, size)) = self.padding() else { return data };
        let mut padded = vec![0; data.len() / used * size];
        for (lanes, element) in data.chunks_exact(used).zip(padded.chunks_exact_mut(size)) {
            element[..used].copy_from_slice(lanes);
        }
        padded
    }

    /// Undoes [`pad`](Self::pad).
    pub(super) fn unpad(&self, mut data: Vec<u8>) -> Vec<u8> {
        let Some((used, size)) = self.padding() else { return data };
        let count = data.len() / size;
        (0..count).for_each(|i| data.copy_within(i * size..i * size + used, i * used));
        data.truncate(count * used);
        data
    }

    /// The bytes that an element uses and those that it takes, where they differ.
    fn padding(&self) -> Option<(usize, usize)> {
        let Self::Lanes { scalar, lanes, size } = *self else { return None };
        Some((scalar.size() * lanes, size)).filter(|(used, size)| used < size)
    }
}

/// Checks that the items, the rows or the bytes of an array make whole structs of `size` bytes.
fn check_size(file: &Header, name: &str, size: usize) -> Result<()> {
    let (Header { dtype, shape }, item) = (file, file.item_size());
    let row = shape.last().map(|&row| row.saturating_mul(item as u64));
    let fits = match dtype {
        DType::Record(_) => item == size,
        _ if item == 1 => file.len().is_multiple_of(size as u64) && rows_line_up(shape, size),
        _ => item == size || row == Some(size as u64),
    };
    ensure!(
        fits,
        "{name} has {size} bytes, but the array has items of {item} bytes in shape {shape:?}; a \
         structured dtype needs align=True to match a C struct"
    );
    Ok(())
}

fn whole_vectors(count: u64, lanes: usize) -> Result<()> {
    let is_whole = count.is_multiple_of(lanes as u64);
    ensure!(is_whole, "expected {lanes} numbers for each vector, got {count}");
    Ok(())
}

/// Whether each row is whole elements of `width` items, or each element is whole rows. Axes of
/// length 1 at the end change nothing.
fn rows_line_up(shape: &[u64], width: usize) -> bool {
    let (row, width) = (shape.iter().rfind(|&&axis| axis != 1).unwrap_or(&1), width as u64);
    row.is_multiple_of(width) || width.is_multiple_of(*row)
}
