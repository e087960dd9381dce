//! ZBrush's vertex colours, which it keeps in comments: `#MRGB`, and then eight hex digits for each
//! vertex.

use std::io::{self, Write};

const PREFIX: &str = "#MRGB ";
const VERTICES_IN_LINE: usize = 64;

/// The mask, red, green and blue of each vertex, from 0 to 1, as far as they can be read.
pub(super) fn read<'a>(lines: impl Iterator<Item = &'a str>) -> impl Iterator<Item = [f32; 4]> {
    let blocks = lines.filter_map(|line| line.strip_prefix(PREFIX));
    blocks.flat_map(|block| block.trim().as_bytes().chunks(8)).map_while(|digits| {
        let digits = str::from_utf8(digits).ok().filter(|digits| digits.len() == 8)?;
        Some(
            u32::from_str_radix(digits, 16).ok()?.to_be_bytes().map(|byte| f32::from(byte) / 255.0),
        )
    })
}

/// Writes ZBrush's comments with the mask, red, green and blue of the next vertices, from 0 to 1.
///
/// # Errors
///
/// Those of `out`.
pub fn write_polypaint(out: &mut dyn Write, vertices: &[[f32; 4]]) -> io::Result<()> {
    for line in vertices.chunks(VERTICES_IN_LINE) {
        out.write_all(PREFIX.as_bytes())?;
        for vertex in line {
            write!(out, "{:08x}", u32::from_be_bytes(vertex.map(|x| (255.0 * x).round() as u8)))?;
        }
        out.write_all(b"\n")?;
    }
    Ok(())
}
