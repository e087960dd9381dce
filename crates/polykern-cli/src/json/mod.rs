//! What `--json` writes. Programs read it, so it has types of its own, which no refactoring of the
//! libraries changes. A field may be added, but never renamed or removed.

pub(crate) mod bench;
pub(crate) mod cache;
pub(crate) mod conformance;
pub(crate) mod devices;
pub(crate) mod inspect;

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

/// The whole output of one command.
pub(crate) trait Document: Serialize + Sized {
    const VERSION: u32;

    /// Writes its fields as an object, after the `version` of its format.
    fn write(self, out: &mut dyn Write) -> Result<()> {
        #[derive(Serialize)]
        struct Versioned<T> {
            version: u32,
            #[serde(flatten)]
            body: T,
        }
        serde_json::to_writer_pretty(&mut *out, &Versioned { version: Self::VERSION, body: self })?;
        Ok(writeln!(out)?)
    }
}
