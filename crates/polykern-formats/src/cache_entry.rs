//! An entry of the disk cache. Its body is a record of its key, followed by the packed binary.

use std::fmt;
use std::str::FromStr;

use polykern_core::{Binary, Error, Result, Unit, bail, error};

use crate::container::{Format, pack, record, split_record, unpack};

const FORMAT: Format = Format { name: "cache entry", magic: *b"PKCACHE\0", version: 1 };

/// Names what one compiler makes of one unit. It displays as 64 hexadecimal digits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CacheKey(String);

impl CacheKey {
    /// The key for `unit` under the compiler with this identity. A unit that
    /// [reads files](Unit::reads_files) has none.
    pub fn new(unit: &Unit, compiler: &str) -> Option<Self> {
        if unit.reads_files {
            return None;
        }
        // Through serde, so that a field added to `Unit` cannot be forgotten here. A key is only
        // compared, and each release has keys of its own anyway.
        let unit = blake3::hash(&serde_json::to_vec(unit).ok()?);
        // With the versions in the key, programs of different ages do not evict each other's entries.
        let text = format!("{} {} {unit} {compiler}", FORMAT.version, env!("CARGO_PKG_VERSION"));
        Some(Self(blake3::hash(text.as_bytes()).to_string()))
    }

    /// The entry that stores `binary` under this key.
    pub fn encode(&self, binary: &Binary) -> Vec<u8> {
        FORMAT.seal(&record(&self.0, &pack(binary)))
    }

    /// Reads an entry.
    ///
    /// # Errors
    ///
    /// `Invalid` if it is damaged or was stored under another key, and `Unsupported` if it has
    /// another version.
    pub fn decode(&self, entry: &[u8]) -> Result<Binary> {
        let (key, binary) = split_record::<String>(FORMAT.unseal(entry)?)?;
        if key != self.0 {
            bail!(Invalid, "the cache entry belongs to another key");
        }
        unpack(binary)
    }
}

impl FromStr for CacheKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let hash = blake3::Hash::from_hex(text);
        Ok(Self(hash.map_err(|_| error!(Invalid, "`{text}` is no cache key"))?.to_string()))
    }
}

impl fmt::Display for CacheKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use polykern_core::{Header, MathMode};

    use super::*;

    /// The sample was stored for `saxpy` on `sm_90`.
    const SAMPLE: &[u8] = include_bytes!("../tests/samples/entry-v1.pkc");

    fn sample_key() -> CacheKey {
        "05d6a98bf4ceebb10b0addcd2464dd21eae3aa11fae0436eaca067543736d3d4".parse().unwrap()
    }

    #[test]
    fn the_sample_opens() {
        let binary = sample_key().decode(SAMPLE).unwrap();
        assert!(binary.code.starts_with(b"\x7fELF"));
        assert_eq!(
            binary.interface.unwrap().kernels[0].to_string(),
            "saxpy(y: *mut f32, x: *const f32, a: f32, n: u32)"
        );
    }

    #[test]
    fn any_damage_is_noticed() {
        let key = sample_key();
        let entry = key.encode(&Binary::new(b"code".into()));
        assert_eq!(key.decode(&entry).unwrap().code, b"code");
        for index in 0..entry.len() {
            let mut flipped = entry.clone();
            flipped[index] ^= 1;
            assert!(key.decode(&flipped).is_err(), "flipped at {index}");
            assert!(key.decode(&entry[..index]).is_err(), "cut at {index}");
        }
        assert!(CacheKey("other".into()).decode(&entry).is_err());
    }

    #[test]
    fn the_key_covers_the_unit_and_the_compiler() {
        let changes: [fn(&mut Unit); 8] = [
            |_| {},
            |unit| unit.name = "a".into(),
            |unit| unit.text = "a".into(),
            |unit| unit.options.push("a".into()),
            |unit| unit.instantiations.push("a".into()),
            |unit| unit.headers.push(Header { name: "a".into(), text: String::new() }),
            |unit| unit.headers.push(Header { name: "a".into(), text: "a".into() }),
            |unit| unit.math = MathMode::Fast,
        ];
        let mut keys = std::collections::HashSet::new();
        for change in changes {
            let mut unit = Unit::default();
            change(&mut unit);
            for compiler in ["old", "new"] {
                assert!(keys.insert(CacheKey::new(&unit, compiler).unwrap().0), "{unit:?}");
            }
            unit.reads_files = true;
            assert_eq!(CacheKey::new(&unit, "old"), None);
        }
    }
}
