//! From files as people save them to text that every compiler accepts.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use polykern_core::{Result, bail, error};

/// The most text in one translation unit, headers included.
pub(crate) const MAX_SOURCE_BYTES: usize = 64 << 20;

/// Reads and decodes a file of at most `limit` bytes.
///
/// # Errors
///
/// `Io` if it cannot be read, and `Invalid` if it is larger.
pub fn read(path: &Path, limit: usize) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| error!(Io, "cannot read {}", path.display()).caused_by(cause))?;
    if bytes.len() > limit {
        bail!(Invalid, "{} is larger than the limit of {} MiB", path.display(), limit >> 20);
    }
    Ok(decode(&bytes))
}

/// Gives UTF-8 with `\n` line ends and no byte-order mark. Stray bytes become U+FFFD.
pub(crate) fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n").replace('\r', "\n")
}

/// `text` as a C string literal.
pub(crate) fn string_literal(text: &str) -> String {
    let mut literal = String::from('"');
    for character in text.chars() {
        match character {
            // Two question marks could start a trigraph.
            '"' | '\\' | '?' => literal.extend(['\\', character]),
            _ if character.is_ascii_control() => {
                literal += &format!("\\{:03o}", u32::from(character));
            }
            _ => literal.push(character),
        }
    }
    literal + "\""
}

/// Splits `text` after its leading letters, digits and underscores.
pub fn split_word(text: &str) -> (&str, &str) {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    text.split_at(end)
}

/// Whether `text` is a name in C.
pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && split_word(text).1.is_empty()
}
