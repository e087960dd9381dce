//! polykern's front end for kernel languages. It calls no driver, and reads no file.

#![forbid(unsafe_code)]

pub mod lex;
