//! The algorithms against Rust's own, on every device or those in `POLYKERN_DEVICE`.
//!
//! Each kernel takes a second to compile, so the plain tests take one or two types each. The
//! ignored ones in `thorough` take every type, and on a CPU also the kernels that GPUs get.

mod alone;
mod contract;
mod elementwise;
mod expressions;
mod graphs;
mod harness;
mod histograms;
mod reductions;
mod refusals;
mod scans;
mod selections;
mod sorts;
mod thorough;
