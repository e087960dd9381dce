//! What a buffer holds after the run, as text and as a `.npy` file.

use std::fmt;
use std::io::Write;

use anyhow::Result;
use polykern::{FieldInfo, Scalar, Type};

use super::struct_text;
use crate::npy::{self, Header};
use crate::number::Number;

/// It displays as a flat list: of numbers, or of structs.
pub(super) struct Contents {
    pub(super) header: Header,
    pub(super) data: Vec<u8>,
    /// The type of each number or struct in it.
    pub(super) item: FieldInfo,
}

impl Contents {
    pub(super) fn save(&self, out: &mut dyn Write) -> Result<()> {
        if self.item.element != Type::Scalar(Scalar::Bf16) {
            self.header.write(out)?;
            return Ok(out.write_all(&self.data)?);
        }
        // NumPy has no bf16, and f32 holds each one exactly.
        let dtype = npy::dtype_of(Scalar::F32).expect("NumPy has f32");
        Header { dtype, shape: self.header.shape.clone() }.write(out)?;
        let mut bytes = Vec::new();
        for number in Number::decode_all(&self.data, Scalar::Bf16) {
            bytes.clear();
            number.encode(Scalar::F32, &mut bytes);
            out.write_all(&bytes)?;
        }
        Ok(())
    }
}

impl fmt::Display for Contents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        struct_text::write_list(f, &self.item, &self.data)
    }
}
