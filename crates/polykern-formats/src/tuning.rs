//! The file that holds a tuner's winner.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};

use polykern_core::{DeviceInfo, Result, v1};
use polykern_source::Source;
use serde::{Deserialize, Serialize};

use crate::fingerprint::fingerprint;

const VERSION: u32 = 1;

/// No more of a file is read.
pub const MAX_FILE_SIZE: u64 = 1 << 20;

/// The whole file.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    /// What was searched.
    #[serde(flatten)]
    pub key: Key,
    /// What was found.
    #[serde(flatten)]
    pub winner: Winner,
}

/// What a winner holds for. A new driver keeps it, as tuning again would rarely pay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Key {
    kernel: String,
    device: String,
    language: v1::LanguageTitle,
    size_class: Vec<usize>,
    /// A hash of the above, the kernel's text and options, and the candidates.
    fingerprint: String,
}

/// The fastest candidate of a search.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Winner {
    /// Its defines and settings.
    pub values: BTreeMap<String, usize>,
    /// Its group size, if that was varied.
    pub group_size: Option<[usize; 3]>,
    /// Its time.
    pub nanoseconds: u64,
    /// How many candidates were tried.
    pub trials: usize,
    /// The driver that it was timed on.
    pub driver: String,
}

/// The candidates of a search, as a [`Key`] hashes them.
#[derive(Debug)]
pub struct Space<'a> {
    /// What varies.
    pub axes: Vec<Axis<'a>>,
    /// The places of the candidates among all combinations, where the last axis varies fastest.
    pub combinations: &'a [usize],
}

/// One thing that varies.
#[derive(Debug, Serialize)]
pub struct Axis<'a> {
    /// The macro's or the setting's name, or `group`.
    pub name: &'a str,
    /// How it reaches the kernel.
    pub role: Role,
    /// A plain number is the first of three sides, and the others are 1.
    pub values: &'a [[usize; 3]],
}

/// How an [`Axis`] reaches the kernel.
#[derive(Debug, Serialize)]
pub enum Role {
    /// As a macro.
    Define,
    /// Through the caller's launch.
    Setting,
    /// As the size of its groups.
    GroupSize,
}

impl Key {
    /// The key of a search through `space` for a kernel of `source`.
    ///
    /// # Errors
    ///
    /// Those of [`Source::to_unit`], as it reads the headers.
    #[inline] // Only programs that tune pay to compile it.
    pub fn new(
        kernel: &str,
        device: &DeviceInfo,
        size_class: &[usize],
        source: &Source,
        space: &Space<'_>,
    ) -> Result<Self> {
        let language = device.language.into();
        let search =
            (kernel, &device.name, language, size_class, (&space.axes, space.combinations));
        // A header that the hash misses can make a winner slow, but not its code stale.
        let fingerprint = fingerprint(source, device.language, &search)?;
        let (kernel, size_class) = (kernel.to_owned(), size_class.to_vec());
        Ok(Self { kernel, device: device.name.clone(), language, size_class, fingerprint })
    }

    /// The name of its winner's file.
    pub fn file_name(&self) -> String {
        let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
        let kernel: String = self.kernel.chars().take(64).map(plain).collect();
        format!("{kernel}-{:.16}.json", self.fingerprint)
    }
}

impl Record {
    /// A record of this version.
    pub fn new(key: Key, winner: Winner) -> Self {
        Self { version: VERSION, key, winner }
    }

    /// Reads a file of this version.
    ///
    /// # Errors
    ///
    /// Those of `file`, and one that says why it is damaged or of another version.
    pub fn read(file: impl Read) -> io::Result<Self> {
        let json = parse(file)?;
        if json["version"] != VERSION {
            return Err(io::Error::other("it is of another version"));
        }
        Ok(serde_json::from_value(json)?)
    }

    /// Writes the file.
    ///
    /// # Errors
    ///
    /// Those of `out`.
    pub fn write(&self, mut out: impl Write) -> io::Result<()> {
        writeln!(out, "{}", serde_json::to_string_pretty(self)?)
    }
}

/// The version of a file that a later release has written.
pub fn later_version(file: impl Read) -> Option<u64> {
    parse(file).ok()?["version"].as_u64().filter(|&version| version > VERSION.into())
}

fn parse(file: impl Read) -> io::Result<serde_json::Value> {
    Ok(serde_json::from_reader(io::BufReader::new(file.take(MAX_FILE_SIZE)))?)
}
