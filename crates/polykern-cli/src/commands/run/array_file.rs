//! A `.npy` file on its way to a parameter.

use std::path::Path;

use anyhow::{Context, Result};

use super::element::Element;
use crate::npy::{Header, Reader};

/// About how many bytes of a file are in memory at once.
const CHUNK: usize = 4 << 20;

/// A file whose header suits the parameter, and whose data is still unread.
pub(super) struct ArrayFile<'a> {
    /// Of the array as the parameter's elements.
    pub(super) header: Header,
    path: &'a Path,
    reader: Reader,
    element: Element,
}

impl<'a> ArrayFile<'a> {
    pub(super) fn open(path: &'a Path, element: &Element) -> Result<Self> {
        let reader = Reader::open(path)?;
        let header = element.adopt(&reader.header).with_context(|| path.display().to_string())?;
        Ok(Self { header, path, reader, element: element.clone() })
    }

    /// Hands over the data as the device takes it, a chunk at a time.
    pub(super) fn read(self, mut take: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let Self { path, reader, element, .. } = self;
        let stored = reader.header.clone();
        let step = CHUNK.div_ceil(stored.item_size()).next_multiple_of(element.lanes());
        let convert = |first, items| take(&element.pad(element.convert(&stored, first, items)?));
        reader.read(step, convert).with_context(|| path.display().to_string())
    }
}
