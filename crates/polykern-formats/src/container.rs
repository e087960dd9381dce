//! What cache entries and prebuilt files share. Numbers are little-endian.
//!
//! A file is 8 bytes of magic, a `u32` version, the BLAKE3 hash of the body, and the body.
//! A record is a `u64` length, that much JSON, and then raw bytes to its end.

use polykern_core::{Binary, Result, bail, error, v1};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// One kind of stored file.
pub(crate) struct Format {
    /// What messages call it.
    pub(crate) name: &'static str,
    pub(crate) magic: [u8; 8],
    /// The one that is written. Each earlier one is read too.
    pub(crate) version: u32,
}

impl Format {
    pub(crate) fn seal(&self, body: &[u8]) -> Vec<u8> {
        [&self.magic[..], &self.version.to_le_bytes(), blake3::hash(body).as_bytes(), body].concat()
    }

    /// Checks a file, and gives its body.
    pub(crate) fn unseal<'a>(&self, file: &'a [u8]) -> Result<&'a [u8]> {
        let Self { name, magic, version } = self;
        let Some((found, rest)) = file.strip_prefix(magic).and_then(<[u8]>::split_first_chunk)
        else {
            bail!(Invalid, "this is no {name} of polykern");
        };
        let found = u32::from_le_bytes(*found);
        if !(1..=*version).contains(&found) {
            bail!(
                Unsupported,
                "the {name} has version {found}, and this polykern reads up to {version}"
            );
        }
        match rest.split_first_chunk::<{ blake3::OUT_LEN }>() {
            Some((checksum, body)) if blake3::hash(body) == *checksum => Ok(body),
            _ => bail!(Invalid, "the {name} is damaged or cut short"),
        }
    }
}

pub(crate) fn record(head: &impl Serialize, tail: &[u8]) -> Vec<u8> {
    let head = serde_json::to_vec(head).expect("heads hold only strings, numbers and lists");
    [&(head.len() as u64).to_le_bytes(), &head[..], tail].concat()
}

pub(crate) fn split_record<T: DeserializeOwned>(record: &[u8]) -> Result<(T, &[u8])> {
    let (head, tail) = (record.split_first_chunk())
        .and_then(|(length, rest)| {
            rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)
        })
        .ok_or_else(|| error!(Invalid, "a record is cut short"))?;
    let head = serde_json::from_slice(head);
    Ok((
        head.map_err(|cause| error!(Invalid, "a record is not understood").caused_by(cause))?,
        tail,
    ))
}

pub(crate) fn pack(binary: &Binary) -> Vec<u8> {
    record(&v1::Description::of(binary), &binary.code)
}

pub(crate) fn unpack(record: &[u8]) -> Result<Binary> {
    let (description, code) = split_record::<v1::Description>(record)?;
    Ok(description.with_code(code.to_vec()))
}
