//! NumPy's `.npy` files. In memory, an array is always in C order and the host's byte order.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use polykern::Scalar;

use crate::output;

/// The bytes in the longest header, which is NumPy's own limit.
const MAX_HEADER: usize = 10_000;
/// The deepest brackets in a header: structs four deep. Each level doubles the parser's time.
const MAX_DEPTH: usize = 10;
/// The bytes in the largest array.
const MAX_DATA: u64 = 128 << 30;

/// What a `.npy` file says of its data.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Header {
    pub(crate) dtype: DType,
    pub(crate) shape: Vec<u64>,
}

impl Header {
    /// The type of the items, if they are plain numbers.
    pub(crate) fn scalar(&self) -> Option<Scalar> {
        scalar_of(&self.dtype)
    }

    /// The bytes in one item.
    pub(crate) fn item_size(&self) -> usize {
        self.dtype.num_bytes().expect("the size was checked on reading")
    }

    /// The count of items.
    pub(crate) fn len(&self) -> u64 {
        self.shape.iter().product()
    }

    /// Starts a file. The items follow in C order.
    pub(crate) fn write(&self, out: &mut dyn Write) -> Result<()> {
        let options = WriteOptions::new_header_only().dtype(self.dtype.clone());
        options.shape(&self.shape).writer(out).write_header_only()?;
        Ok(())
    }
}

/// A file whose header and size are sound, and whose data is still unread.
pub(crate) struct Reader<R = File> {
    pub(crate) header: Header,
    stored: NpyHeader,
    file: R,
}

impl Reader {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let reader = File::open(path).map_err(Into::into).and_then(Self::new);
        reader.with_context(|| format!("cannot read {}", path.display()))
    }
}

impl<R: Read + Seek> Reader<R> {
    pub(crate) fn new(mut file: R) -> Result<Self> {
        let stored = read_header(&mut file)?;
        let (mut dtype, shape) = (stored.dtype(), stored.shape().to_vec());
        let item_size = dtype.num_bytes().filter(|&size| size > 0 && !dtype.uses_pickled_array());
        let item_size = item_size.with_context(|| unsupported(&dtype))?;
        let size = shape.iter().try_fold(item_size as u64, |size, &axis| size.checked_mul(axis));
        let size = size.filter(|&size| size <= MAX_DATA).with_context(|| {
            format!("its shape {shape:?} is above the limit of {}", output::bytes(MAX_DATA))
        })?;

        let start = file.stream_position()?;
        let held = file.seek(SeekFrom::End(0))? - start;
        ensure!(held == size, "its header announces {size} bytes of data, but it holds {held}");
        file.seek(SeekFrom::Start(start))?;
        to_host_order(&mut dtype, &mut std::iter::empty())?;
        Ok(Self { header: Header { dtype, shape }, stored, file })
    }

    /// Hands over the data `step` items at a time, with the index of the first. Only a file in
    /// Fortran order is ever held whole.
    pub(crate) fn read(
        mut self,
        step: usize,
        mut take: impl FnMut(usize, Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let (count, item_size) = (usize::try_from(self.header.len())?, self.header.item_size());
        let is_fortran = self.stored.order() == Order::Fortran;
        let whole = is_fortran.then(|| self.next_items(count)).transpose()?;
        for first in (0..count).step_by(step) {
            let items = first..count.min(first + step);
            let mut data = match &whole {
                Some(whole) => in_c_order(whole, &self.header.shape, item_size, items),
                None => self.next_items(items.len())?,
            };
            let mut dtype = self.stored.dtype();
            if dtype != self.header.dtype {
                to_host_order(&mut dtype, &mut data.chunks_exact_mut(item_size))?;
            }
            take(first, data)?;
        }
        Ok(())
    }

    fn next_items(&mut self, count: usize) -> Result<Vec<u8>> {
        let (mut data, size) = (Vec::new(), count * self.header.item_size());
        data.try_reserve_exact(size)?;
        let read = self.file.by_ref().take(size as u64).read_to_end(&mut data)?;
        ensure!(read == size, "it shrank while read");
        Ok(data)
    }
}

/// Whether a file with this dtype keeps to the limits on a header, whatever its shape.
pub(crate) fn can_be_read(dtype: &DType) -> bool {
    const ROOM_FOR_SHAPE: usize = 1000;
    let header = format!("{{{}}}", dtype.descr());
    header.len() + ROOM_FOR_SHAPE <= MAX_HEADER && check_nesting(header.as_bytes()).is_ok()
}

pub(crate) fn scalar_of(dtype: &DType) -> Option<Scalar> {
    Scalar::ALL.iter().copied().find(|&scalar| dtype_of(scalar).as_ref() == Some(dtype))
}

/// NumPy's name for a scalar type. It has none for `bf16`.
pub(crate) fn dtype_of(scalar: Scalar) -> Option<DType> {
    use Scalar::*;
    let kind = match scalar {
        Bool => TypeChar::Bool,
        I8 | I16 | I32 | I64 => TypeChar::Int,
        U8 | U16 | U32 | U64 => TypeChar::Uint,
        F16 | F32 | F64 => TypeChar::Float,
        _ => return None,
    };
    plain(kind, scalar.size())
}

/// The dtype with items of `size` bytes in the host's order, if there is one of that kind.
pub(crate) fn plain(kind: TypeChar, size: usize) -> Option<DType> {
    let has_order = size > 1 && !matches!(kind, TypeChar::RawData | TypeChar::ByteStr);
    let order = if has_order { Endianness::of_machine() } else { Endianness::Irrelevant };
    format!("{order}{kind}{size}").parse().ok().map(DType::Plain)
}

/// Bounds the header before the parser sees it, since the parser trusts it.
fn read_header(file: &mut (impl Read + Seek)) -> Result<NpyHeader> {
    let mut start = Vec::new();
    file.take(MAX_HEADER as u64 + 12).read_to_end(&mut start)?;
    let (length, rest) = match start.strip_prefix(b"\x93NUMPY") {
        Some(&[1, _, a, b, ref rest @ ..]) => (u32::from_le_bytes([a, b, 0, 0]), rest),
        Some(&[_, _, a, b, c, d, ref rest @ ..]) => (u32::from_le_bytes([a, b, c, d]), rest),
        _ => bail!("it is not a .npy file, such as numpy.save writes"),
    };
    let length = length as usize;
    ensure!(
        length <= MAX_HEADER,
        "its header of {length} bytes is above the limit of {MAX_HEADER}"
    );
    let text = rest.get(..length).context("its header is cut short")?;
    check_nesting(text)?;
    let end = start.len() - rest.len() + length;
    file.seek(SeekFrom::Start(end as u64))?;
    let header = match start[6..8] {
        [1 | 2, 0] => as_version_3(text),
        _ => start[..end].to_vec(),
    };
    NpyHeader::from_reader(&header[..]).context("its header is not valid")
}

/// Headers before version 3 are in Latin-1, and the parser reads only UTF-8.
fn as_version_3(latin_1: &[u8]) -> Vec<u8> {
    let text: String = latin_1.iter().copied().map(char::from).collect();
    [b"\x93NUMPY\x03\x00", &(text.len() as u32).to_le_bytes()[..], text.as_bytes()].concat()
}

fn check_nesting(header: &[u8]) -> Result<()> {
    let (mut depth, mut open_quote) = (0usize, None);
    for &byte in header {
        match (open_quote, byte) {
            (_, b'\\') => bail!("its header has a backslash; give the fields plain names"),
            (Some(quote), _) if byte == quote => open_quote = None,
            (None, b'\'' | b'"') => open_quote = Some(byte),
            (None, b'{') if depth > 0 => bail!("its header has more than one dictionary"),
            (None, b'{' | b'[' | b'(') => depth += 1,
            (None, b'}' | b']' | b')') => depth = depth.saturating_sub(1),
            _ => {}
        }
        ensure!(depth <= MAX_DEPTH, "its header nests deeper than the limit of {MAX_DEPTH}");
    }
    Ok(())
}

fn unsupported(dtype: &DType) -> String {
    format!("its dtype {} is not made of numbers", dtype.descr())
}

/// Puts `dtype`, and `items` of that type, in the host's byte order.
fn to_host_order(dtype: &mut DType, items: &mut dyn Iterator<Item = &mut [u8]>) -> Result<()> {
    let size = |dtype: &DType| dtype.num_bytes().expect("a part is no larger than the whole");
    match dtype {
        DType::Plain(name) => {
            let (kind, order, size) = (name.type_char(), name.endianness(), size(dtype));
            let word = match kind {
                TypeChar::Int | TypeChar::Uint | TypeChar::Float => size,
                TypeChar::Complex => size / 2,
                TypeChar::Bool | TypeChar::RawData | TypeChar::ByteStr => 1,
                _ => bail!(unsupported(dtype)),
            };
            if word > 1 && order != Endianness::of_machine() {
                items.flat_map(|item| item.chunks_exact_mut(word)).for_each(<[u8]>::reverse);
            }
            *dtype = plain(kind, size).with_context(|| unsupported(dtype))?;
        }
        DType::Array(_, element) => {
            let size = size(element).max(1);
            to_host_order(element, &mut items.flat_map(|item| item.chunks_exact_mut(size)))?;
        }
        DType::Record(fields) => {
            let mut records: Vec<_> = items.collect();
            let mut end = 0;
            for field in fields {
                let start = end;
                end += size(&field.dtype);
                let mut column = records.iter_mut().map(|record| &mut record[start..end]);
                to_host_order(&mut field.dtype, &mut column)?;
            }
        }
    }
    Ok(())
}

/// A range of `items`, counted with the last axis varying fastest, from data where the first does.
fn in_c_order(data: &[u8], shape: &[u64], item_size: usize, items: Range<usize>) -> Vec<u8> {
    let mut reordered = Vec::with_capacity(items.len() * item_size);
    for index in items.start as u64..items.end as u64 {
        let (source, _) = shape
            .iter()
            .rev()
            .fold((0, index), |(source, rest), &axis| (source * axis + rest % axis, rest / axis));
        reordered.extend(&data[source as usize * item_size..][..item_size]);
    }
    reordered
}
