//! The files that polykern stores: cache entries, prebuilt code, tuned winners and traces.
//!
//! Each format has types of its own, here or in `polykern_core::v1`, and none serialises a type that
//! is in use elsewhere. So what a release has written opens whole in every later one.

mod cache_entry;
mod container;
mod fingerprint;
mod prebuilt;
mod safe_form;
pub mod trace;
pub mod tuning;

pub use self::cache_entry::CacheKey;
pub use self::prebuilt::{Prebuilt, PrebuiltWriter};
#[doc(hidden)]
pub use self::prebuilt::{Proofs, SafeBinary};
