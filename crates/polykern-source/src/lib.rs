//! A kernel source and its headers, read from disk or memory.
//!
//! A [`Source`] becomes a [`Unit`](polykern_core::Unit) that holds the text of every header it
//! uses. So no compiler reads a user's file itself, and the unit's hash identifies the build.

mod define;
mod disk;
mod folder;
mod includes;
mod inputs;
mod language;
mod render;
mod safe;
mod scan;
mod source;
pub mod text;
mod translate;

pub use define::define_line;
pub use folder::{Folder, FolderFile, portable_name};
pub use inputs::{Settings, Text, Texts};
pub use language::{language_of, languages_for};
#[doc(hidden)]
pub use polykern_lang::{Launches, Target, read_built_ins};
#[doc(hidden)]
pub use safe::{SafeUnit, visible_signature};
pub use source::Source;
#[doc(hidden)]
pub use translate::Route;
