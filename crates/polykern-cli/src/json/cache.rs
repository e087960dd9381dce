//! `polykern cache info --json`

use polykern::{Cache, CacheUsage};
use serde::Serialize;

use super::Document;

#[derive(Serialize)]
pub(crate) struct Info {
    bytes: u64,
    entries: usize,
    folder: String,
    limit: u64,
}

impl Document for Info {
    const VERSION: u32 = 1;
}

impl Info {
    pub(crate) fn new(cache: &Cache, usage: &CacheUsage) -> Self {
        let folder = cache.path().to_string_lossy().into_owned();
        Self { bytes: usage.bytes, entries: usage.entries, folder, limit: cache.limit() }
    }
}
