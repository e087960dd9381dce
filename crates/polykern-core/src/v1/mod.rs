//! This crate's types as version 1 of the stored formats has them.
//!
//! They stand apart from the live types, so that no refactoring changes what users have stored. They
//! stand in this crate so that each conversion is exhaustive: a new field or variant does not compile
//! until it has a place here.
//!
//! A name here never changes. A new field takes `#[serde(default)]`, as earlier files lack it.

mod enums;
mod reflection;

pub use self::enums::{
    Access, AddressSpace, ArgKind, Capability, DeviceKind, Language, LanguageTitle, MathMode,
    Scalar,
};
pub use self::reflection::Description;
