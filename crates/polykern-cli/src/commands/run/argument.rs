//! Values as a device takes them, and buffers as they come back.

use std::fmt;
use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use polykern::{
    ArgInfo, ArgKind, Buffer, Bytes, Grid, Kernel, Local, Null, Queue, Scalar, Untyped,
};

use super::element::Element;
use super::value::Value;
use crate::npy::{self, Array};
use crate::number::Number;

/// A [`Value`] that was made to fit its parameter, and is plain bytes from here on.
pub(super) enum Argument {
    Value(Vec<u8>),
    Buffer(DeviceArray),
    Local { size: usize },
    Null,
}

impl Argument {
    pub(super) fn new(value: &Value, parameter: &ArgInfo, queue: &Queue) -> Result<Self> {
        use ArgKind::{Pointer, Unknown};
        let element = Element::of(parameter);
        let size_of = |shape: &[usize]| {
            let size = shape.iter().try_fold(element.size()?, |size, &n| size.checked_mul(n));
            size.context("that many elements do not fit in any memory")
        };
        let array = match (value, parameter.kind) {
            (Value::Null, Pointer | Unknown) => return Ok(Self::Null),
            (Value::Local(count), ArgKind::Local) => {
                return Ok(Self::Local { size: size_of(&[*count])? });
            }
            (Value::Zeros(shape), Pointer | Unknown) => {
                let buffer = queue.zeros(size_of(shape)?)?;
                let form = element.array(shape)?;
                return Ok(Self::Buffer(DeviceArray { buffer, form, element }));
            }
            (Value::Numbers(numbers), ArgKind::Value | Pointer | Unknown) => {
                element.parse(numbers)?
            }
            (Value::File(path), ArgKind::Value | Pointer | Unknown) => {
                element.adopt(Array::load(path)?).with_context(|| path.display().to_string())?
            }
            (_, ArgKind::Value | Unknown) => bail!("expected a number, a list or FILE.npy"),
            (_, Pointer) => bail!("expected a list, FILE.npy, zeros:COUNT or null"),
            (_, ArgKind::Local) => bail!("expected local:COUNT"),
            _ => bail!("the command line has no value of this kind"),
        };

        let Array { dtype, shape, data } = array;
        let data = element.pad(data);
        if parameter.kind == ArgKind::Value || (parameter.kind == Unknown && shape.is_empty()) {
            let count = element.size().map_or(1, |size| data.len() / size);
            ensure!(count == 1, "expected one {}, got {count}", parameter.element);
            return Ok(Self::Value(data));
        }
        let form = Array { dtype, shape, data: Vec::new() };
        Ok(Self::Buffer(DeviceArray { buffer: queue.upload(&data)?, form, element }))
    }

    pub(super) fn buffer(&self) -> Option<&DeviceArray> {
        if let Self::Buffer(buffer) = self { Some(buffer) } else { None }
    }

    fn for_launch(&self) -> Box<dyn polykern::Argument + '_> {
        match self {
            Self::Value(bytes) => Box::new(Bytes(bytes)),
            Self::Buffer(array) => Box::new(Untyped(&array.buffer)),
            Self::Local { size } => Box::new(Untyped(Local::<u8>::new(*size))),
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
) -> Result<()> {
    let arguments: Vec<_> = arguments.iter().map(Argument::for_launch).collect();
    let arguments: Vec<_> = arguments.iter().map(|argument| &**argument).collect();
    // SAFETY: the user vouches for the kernel and its sizes by running it, as with any program.
    unsafe { queue.launch(kernel, grid, &arguments) }.map_err(in_our_words)?;
    Ok(queue.finish()?)
}

/// The library's advice names its Rust API.
fn in_our_words(error: polykern::Error) -> polykern::Error {
    let theirs = error.to_string();
    let ours = (theirs.replace("`Grid::cover`", "--cover"))
        .replace("a `Local` argument", "local:COUNT to a parameter");
    if ours == theirs { error } else { polykern::Error::new(error.kind(), ours) }
}

/// A buffer that remembers the array it was made from.
pub(super) struct DeviceArray {
    buffer: Buffer<u8>,
    /// The dtype and shape, with no data.
    form: Array,
    element: Element,
}

impl DeviceArray {
    pub(super) fn download(&self, queue: &Queue) -> Result<Contents> {
        let data = self.element.unpad(queue.download(&self.buffer)?);
        let scalar = match self.element {
            Element::Lanes { scalar, .. } => Some(scalar),
            Element::Opaque { .. } => self.form.scalar(),
        };
        Ok(Contents { array: Array { data, ..self.form.clone() }, scalar })
    }
}

/// What a buffer holds. It displays as a flat list: of numbers, or of each struct's bytes.
pub(super) struct Contents {
    pub(super) array: Array,
    /// The type of the numbers in it, unless it holds structs.
    pub(super) scalar: Option<Scalar>,
}

impl Contents {
    pub(super) fn save(&self, out: &mut dyn Write) -> Result<()> {
        if self.scalar != Some(Scalar::Bf16) {
            return self.array.save(out);
        }
        // NumPy has no bf16, and f32 holds each one exactly.
        let mut data = Vec::new();
        Number::decode_all(&self.array.data, Scalar::Bf16)
            .for_each(|number| number.encode(Scalar::F32, &mut data));
        let dtype = npy::dtype_of(Scalar::F32).expect("NumPy has f32");
        Array { dtype, shape: self.array.shape.clone(), data }.save(out)
    }
}

impl fmt::Display for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = |index| if index == 0 { "" } else { ", " };
        f.write_str("[")?;
        if let Some(scalar) = self.scalar {
            for (index, number) in Number::decode_all(&self.array.data, scalar).enumerate() {
                write!(f, "{}{number}", separator(index))?;
            }
        } else {
            for (index, item) in self.array.data.chunks(self.array.item_size()).enumerate() {
                write!(f, "{}<", separator(index))?;
                item.iter().try_for_each(|byte| write!(f, "{byte:02x}"))?;
                f.write_str(">")?;
            }
        }
        f.write_str("]")
    }
}
