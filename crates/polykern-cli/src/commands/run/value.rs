//! The VALUE of `NAME=VALUE`, before the kernel's signature gives it a type.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, bail};

use super::literal::Literal;

const QUOTE: &str =
    "a shell takes braces apart, so put quotes around nested structs and lists of them";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Numbers(Vec<String>),
    Structs(Literal),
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
        if is_file(text) {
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
            _ if text.trim_start_matches(['[', ' ']).starts_with('{') => {
                Self::Structs(Literal::parse_list(text)?)
            }
            _ if text.contains('=') => bail!("`{text}` is no value; {QUOTE}"),
            _ => {
                // With brackets, so that what `--print` writes can be passed back in.
                let list = text.strip_prefix('[').and_then(|text| text.strip_suffix(']'));
                let numbers = list.unwrap_or(text).split(',').map(str::trim);
                if let Some(word) = numbers.clone().find(|word| !looks_like_a_number(word)) {
                    bail!(
                        "`{word}` is no number; expected a number, a list such as 1,2,3, a struct \
                         such as {{dt=0.1,n=3}}, FILE.npy, zeros:COUNT, local:COUNT or null"
                    );
                }
                Self::Numbers(numbers.map(str::to_owned).collect())
            }
        })
    }
}

/// Reads each VALUE. Bash makes `p=dt=0.1 p=n=3` of an unquoted `p={dt=0.1,n=3}`, which is undone here.
pub(super) fn parse_all(named: &[(String, String)]) -> Result<Vec<(String, Value)>> {
    let is_field = |text: &str| {
        let is_name = |name: &str| name.chars().all(|c| c == '_' || c.is_alphanumeric());
        !is_file(text) && text.split_once('=').is_some_and(|(name, _)| is_name(name))
    };
    let mut values = Vec::new();
    for pieces in named.chunk_by(|a, b| a.0 == b.0) {
        let (name, texts) = (&pieces[0].0, Vec::from_iter(pieces.iter().map(|it| &*it.1)));
        let parsed = if is_field(texts[0]) {
            let joined = format!("{{{}}}", texts.join(","));
            vec![joined.parse().map_err(|error| anyhow!("{error}; {QUOTE}"))]
        } else {
            texts.iter().map(|text| text.parse()).collect()
        };
        for value in parsed {
            values.push((name.clone(), value.with_context(|| format!("the value of `{name}`"))?));
        }
    }
    Ok(values)
}

fn is_file(text: &str) -> bool {
    Path::new(text).extension().is_some_and(|end| end.eq_ignore_ascii_case("npy"))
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
