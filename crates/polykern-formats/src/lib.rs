//! The files that polykern stores.

mod cache_entry;
mod container;
mod fingerprint;
mod prebuilt;

pub use self::cache_entry::CacheKey;
pub use self::fingerprint::fingerprint;
pub use self::prebuilt::{Prebuilt, PrebuiltWriter};
