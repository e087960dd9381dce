//! The VALUE of `NAME=VALUE`, before the kernel's signature gives it a type.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, bail};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Numbers(Vec<String>),
    File(PathBuf),
    /// A buffer of zeros, by its shape in elements.
    Zeros(Vec<usize>),
    /// Local memory, by its count of elements.
    Local(usize),
    /// The same for each work item of a group.
    LocalPerItem(usize),
    Null,
}

impl FromStr for Value {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        if Path::new(text).extension().is_some_and(|end| end.eq_ignore_ascii_case("npy")) {
            return Ok(Self::File(text.into()));
        }
        Ok(match text.split_once(':') {
            Some(("zeros", shape)) => Self::Zeros(counts(shape)?),
            Some(("local", count)) => match counts(count.trim_end_matches("/item"))?[..] {
                [each] if count.ends_with("/item") => Self::LocalPerItem(each),
                [count] => Self::Local(count),
                _ => bail!("local memory takes one count"),
            },
            _ if text == "null" => Self::Null,
            _ => {
                // With brackets, so that what `--print` writes can be passed back in.
                let list = text.strip_prefix('[').and_then(|text| text.strip_suffix(']'));
                let numbers = list.unwrap_or(text).split(',').map(str::trim);
                if let Some(word) = numbers.clone().find(|word| !looks_like_a_number(word)) {
                    bail!(
                        "`{word}` is no number; expected a number, a list such as 1,2,3, FILE.npy, \
                         zeros:COUNT, local:COUNT or null"
                    );
                }
                Self::Numbers(numbers.map(str::to_owned).collect())
            }
        })
    }
}

/// Reads counts with commas between them.
pub(super) fn counts(text: &str) -> Result<Vec<usize>> {
    let count = |text: &str| text.trim().parse().with_context(|| format!("`{text}` is no count"));
    text.split(',').map(count).collect()
}

fn looks_like_a_number(word: &str) -> bool {
    let is_hex = word.trim_start_matches(['-', '+']).starts_with("0x");
    is_hex || word.parse::<f64>().is_ok() || word.parse::<bool>().is_ok()
}
