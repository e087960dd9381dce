//! The `polykern` program, as a user meets it.

mod cache;
mod compile;
mod conformance;
mod devices;
#[cfg(unix)]
mod files;
mod harness;
mod inspect;
#[cfg(unix)]
mod interrupt;
mod json;
mod npy;
mod projects;
mod qrng;
mod run;
mod safety;
mod streams;
mod structs;
mod subdivide;
mod subdivide_exports;
