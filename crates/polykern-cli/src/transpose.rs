//! A matrix that comes in blocks of columns, leaves in rows, and need not fit in memory.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::marker::PhantomData;
use std::path::Path;

use anyhow::{Context, Result};
use polykern::{Pod, bytemuck};

const FAILURE: &str = "cannot keep the values in a temporary file (--point-major needs none)";

pub(crate) struct Transposer<T> {
    /// It has no name, so it goes however the program ends.
    file: File,
    rows: usize,
    /// The columns in each block.
    widths: Vec<usize>,
    values: PhantomData<T>,
}

impl<T: Pod> Transposer<T> {
    /// The output's own folder is tried first, as the temporary one may be small, or in memory.
    pub(crate) fn beside(output: &Path, rows: usize) -> Result<Self> {
        let is_file = output.as_os_str() != "-" && !polykern::file::is_stream(output);
        let folder = output.parent().filter(|_| is_file).map(|it| Path::new(".").join(it));
        let beside = folder.and_then(|folder| tempfile::tempfile_in(folder).ok());
        let file = beside.map_or_else(tempfile::tempfile, Ok).context(FAILURE)?;
        Ok(Self { file, rows, widths: Vec::new(), values: PhantomData })
    }

    /// Takes the next columns, row by row.
    pub(crate) fn push(&mut self, block: &[T]) -> Result<()> {
        self.widths.push(block.len() / self.rows);
        self.file.write_all(bytemuck::cast_slice(block)).context(FAILURE)
    }

    /// Hands over all the values, row by row.
    pub(crate) fn rows(mut self, mut take: impl FnMut(&[T]) -> Result<()>) -> Result<()> {
        let mut part = Vec::new();
        for row in 0..self.rows as u64 {
            let mut block_start = 0;
            for &width in &self.widths {
                let bytes = (width * size_of::<T>()) as u64;
                part.resize(width, T::zeroed());
                self.file.seek(SeekFrom::Start(block_start + row * bytes)).context(FAILURE)?;
                self.file.read_exact(bytemuck::cast_slice_mut(&mut part)).context(FAILURE)?;
                take(&part)?;
                block_start += self.rows as u64 * bytes;
            }
        }
        Ok(())
    }
}
