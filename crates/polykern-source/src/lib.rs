//! Kernel text for polykern: decoding, includes and translation units.
//!
//! A [`Source`] becomes a [`Unit`](polykern_core::Unit) that holds the text of every header it
//! uses. So no compiler reads a user's file itself, and the unit's hash identifies the build.

mod attributes;
mod define;
mod includes;
mod language;
#[cfg(feature = "manifest")]
mod manifest;
pub mod project;
mod render;
mod scan;
mod source;
mod stored;
mod text;

pub use language::{language_of, languages_for};
pub use project::Project;
pub use source::Source;
pub use stored::{CacheKey, Prebuilt, PrebuiltWriter};
