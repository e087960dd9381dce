//! The most that a source may have of each thing. docs/limits.md lists these.

/// Includes, macro arguments, brackets and blocks, one inside the other.
pub(crate) const NESTING: usize = 200;
/// Times that a file is read, which include guards prevent.
pub(crate) const INCLUDES: usize = 1 << 16;
/// Operators or `else if`s in one chain.
pub(crate) const CHAIN: usize = 4000;
/// Tokens after preprocessing, and in one expansion.
pub(crate) const TOKENS: usize = 1 << 23;
/// Tokens that are read from files or made by macros on the way there.
pub(crate) const STEPS: usize = 1 << 25;
/// Bytes of files and of what `#` and `##` make; likewise of the tokens after preprocessing.
pub(crate) const TEXT: usize = 64 << 20;
/// Bytes in one array or struct.
pub(crate) const OBJECT: u64 = 1 << 31;
/// Elements that initialisers fill, in all.
pub(crate) const ELEMENTS: usize = 1 << 23;
/// Operations of a kernel's safe form, with its calls inlined.
pub(crate) const INLINED: usize = 1 << 22;
/// Bytes of one work item's arrays and structs, in a safe form.
pub(crate) const PRIVATE: u64 = 256 << 10;
/// Errors, and likewise warnings, that are shown.
pub(crate) const MESSAGES: usize = 20;
/// The stack on which the deepest text fits, in a debug build too.
pub(crate) const STACK: usize = 256 << 20;
