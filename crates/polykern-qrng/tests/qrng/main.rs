//! The library as a user meets it, on every device.

mod asian;
mod fill;
mod graphs;
mod harness;
mod header;
mod native;
mod normal;
mod offline;
mod owen;
mod paths;
mod quantlib;
mod sequences;
