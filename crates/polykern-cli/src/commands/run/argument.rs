//! Values as a device takes them, and buffers as they come back.

use anyhow::{Context, Result, bail, ensure};
use polykern::{ArgInfo, ArgKind, Buffer, Bytes, Grid, Kernel, Local, Null, Queue, Untyped};
use polykern_core::layout;

use super::array_file::ArrayFile;
use super::contents::Contents;
use super::element::Element;
use super::names;
use super::value::Value;
use crate::npy::Header;

/// Fits each value to its parameter. No file's data is read until all have been found to fit.
pub(super) fn prepare(queue: &Queue, kernel: &Kernel, values: &[&Value]) -> Result<Vec<Argument>> {
    let info = kernel.info();
    let mut unread = Vec::new();
    for (index, value) in values.iter().enumerate() {
        let fitted = Argument::new(value, &info.args[index], queue);
        unread.push(fitted.map_err(|error| names::blame(info, index, &error))?);
    }
    let load = |(index, (mut argument, file)): (usize, (Argument, Option<ArrayFile>))| {
        let loaded = file.map_or(Ok(()), |file| argument.load(file, queue));
        loaded.map(|()| argument).map_err(|error| names::blame(info, index, &error))
    };
    unread.into_iter().enumerate().map(load).collect()
}

/// A [`Value`] that was made to fit its parameter, and is plain bytes from here on.
pub(super) enum Argument {
    Value(Vec<u8>),
    Buffer(DeviceArray),
    Local(Local<u8>),
    Null,
}

impl Argument {
    /// The argument, and the file that it has yet to [load](Self::load).
    fn new<'a>(
        value: &'a Value,
        parameter: &ArgInfo,
        queue: &Queue,
    ) -> Result<(Self, Option<ArrayFile<'a>>)> {
        use ArgKind::{Pointer, Unknown};
        let element = Element::of(parameter);
        let size_of = |shape: &[usize]| {
            let size = shape.iter().try_fold(element.size()?, |size, &n| size.checked_mul(n));
            size.context("that many elements do not fit in any memory")
        };
        let argument = match (value, parameter.kind) {
            (Value::Null, Pointer | Unknown) => Self::Null,
            (Value::Local(count), ArgKind::Local) => Self::Local(Local::new(size_of(&[*count])?)),
            (Value::LocalPerItem(count), ArgKind::Local) => {
                Self::Local(Local::per_item(size_of(&[*count])?))
            }
            (Value::Zeros(shape), Pointer | Unknown) => {
                let buffer = queue.zeros(size_of(shape)?)?;
                Self::Buffer(DeviceArray { buffer, header: element.header(shape)?, element })
            }
            (Value::Numbers(numbers), ArgKind::Value | Pointer | Unknown) => {
                Self::holding(element.parse(numbers)?, element, parameter, queue)?
            }
            (Value::Structs(literal), ArgKind::Value | Pointer | Unknown) => {
                Self::holding(element.parse_structs(literal)?, element, parameter, queue)?
            }
            (Value::File(path), ArgKind::Value | Pointer | Unknown) => {
                let file = ArrayFile::open(path, &element)?;
                let argument = Self::with_room_for(file.header.clone(), element, parameter, queue)?;
                return Ok((argument, Some(file)));
            }
            (_, ArgKind::Value | Unknown) => {
                bail!("expected a number, a list, a struct or FILE.npy")
            }
            (_, Pointer) => bail!("expected a list, FILE.npy, zeros:COUNT or null"),
            (_, ArgKind::Local) => bail!("expected local:COUNT"),
            _ => bail!("the command line has no value of this kind"),
        };
        Ok((argument, None))
    }

    fn holding(
        (header, data): (Header, Vec<u8>),
        element: Element,
        parameter: &ArgInfo,
        queue: &Queue,
    ) -> Result<Self> {
        let data = element.pad(data);
        let mut argument = Self::with_room_for(header, element, parameter, queue)?;
        argument.write(0, &data, queue)?;
        Ok(argument)
    }

    fn with_room_for(
        header: Header,
        element: Element,
        parameter: &ArgInfo,
        queue: &Queue,
    ) -> Result<Self> {
        let size = element.padded_size(&header)?;
        let kind = parameter.kind;
        if kind == ArgKind::Value || (kind == ArgKind::Unknown && header.shape.is_empty()) {
            let count = element.size().map_or(1, |each| size / each);
            ensure!(count == 1, "expected one {}, got {count}", parameter.element);
            return Ok(Self::Value(Vec::new()));
        }
        Ok(Self::Buffer(DeviceArray { buffer: queue.zeros(size)?, header, element }))
    }

    fn load(&mut self, file: ArrayFile, queue: &Queue) -> Result<()> {
        let mut written = 0;
        file.read(|chunk| {
            self.write(written, chunk, queue)?;
            written += chunk.len();
            Ok(())
        })
    }

    /// Adds to the `written` bytes that it has.
    fn write(&mut self, written: usize, bytes: &[u8], queue: &Queue) -> Result<()> {
        match self {
            Self::Value(value) => value.extend(bytes),
            Self::Buffer(array) => {
                queue.write(&array.buffer.view(written..written + bytes.len())?, bytes)?;
            }
            Self::Local(_) | Self::Null => unreachable!("these have no data"),
        }
        Ok(())
    }

    pub(super) fn buffer(&self) -> Option<&DeviceArray> {
        if let Self::Buffer(buffer) = self { Some(buffer) } else { None }
    }

    fn for_launch(&self) -> Box<dyn polykern::Argument + '_> {
        match self {
            Self::Value(bytes) => Box::new(Bytes(bytes)),
            Self::Buffer(array) => Box::new(Untyped(&array.buffer)),
            Self::Local(local) => Box::new(Untyped(*local)),
            Self::Null => Box::new(Null),
        }
    }
}

/// Runs the kernel to its end.
pub(super) fn launch(
    queue: &Queue,
    kernel: &Kernel,
    grid: Grid,
    arguments: &[Argument],
    is_safe: bool,
) -> Result<()> {
    let arguments: Vec<_> = arguments.iter().map(Argument::for_launch).collect();
    let arguments: Vec<_> = arguments.iter().map(|argument| &**argument).collect();
    let launched = match is_safe {
        true => queue.run(kernel, grid, &arguments),
        // SAFETY: the user vouches for the kernel and its sizes by running it, as with any program.
        false => unsafe { queue.launch(kernel, grid, &arguments) },
    };
    launched.map_err(in_our_words)?;
    Ok(queue.finish()?)
}

/// The library's advice names its Rust API.
fn in_our_words(error: polykern::Error) -> polykern::Error {
    let ours = (error.to_string().replace("`Grid::cover`", "--cover"))
        .replace("`launch`", "--unchecked")
        .replace("a `Local` argument", "local:COUNT to a parameter");
    error.with_message(ours)
}

/// A buffer that remembers the array it was made from.
pub(super) struct DeviceArray {
    buffer: Buffer<u8>,
    header: Header,
    element: Element,
}

impl DeviceArray {
    pub(super) fn download(&self, queue: &Queue) -> Result<Contents> {
        let data = self.element.unpad(queue.download(&self.buffer)?);
        let bytes = || layout::record("bytes", self.header.item_size(), Vec::new());
        let item = match &self.element {
            Element::Lanes { scalar, .. } => layout::number(*scalar),
            Element::Struct(record) => record.clone(),
            Element::Opaque { .. } => self.header.scalar().map_or_else(bytes, layout::number),
        };
        Ok(Contents { header: self.header.clone(), data, item })
    }
}
