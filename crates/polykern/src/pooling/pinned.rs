use std::ops::Range;
use std::ptr::NonNull;

use super::Driver;
use crate::ordering::{Deferred, Usage};
use crate::{Error, Result, backend};

/// Page-locked bytes, which outlive the transfers on them.
pub(crate) struct Pinned {
    pub(crate) usage: Usage,
    raw: Deferred<Box<dyn backend::HostMemory>>,
    pub(crate) size: usize,
}

impl Pinned {
    /// Allocates bytes with undefined content.
    pub(crate) fn new(driver: &Driver, size: usize) -> Result<Self> {
        let explain = |error: Error| error.context(format!("pinning {size} bytes for {driver}"));
        // SAFETY: the size is not zero.
        let raw =
            driver.create(|raw| unsafe { raw.allocate_host(size.max(1)) }.map_err(explain))?;
        Ok(Self { usage: Usage::default(), raw: driver.defer(raw, size), size })
    }

    pub(crate) fn bytes(&self, range: Range<usize>) -> NonNull<[u8]> {
        assert!(
            range.start <= range.end && range.end <= self.size,
            "a range must lie in its block"
        );
        // SAFETY: the range starts inside the allocation, or at its end.
        NonNull::slice_from_raw_parts(unsafe { self.raw.as_ptr().add(range.start) }, range.len())
    }
}
