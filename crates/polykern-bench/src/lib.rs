//! Times polykern beside the driver code that it replaces, for `polykern bench`.
//!
//! The variants of a piece of work take turns within one run, and what each has computed is checked
//! afterwards. A wrong result is an error; a missed goal is only reported.

mod idle;
mod peer;
mod report;
mod rows;
mod timing;
mod workloads;

mod kernels {
    polykern::include_kernels!();
}

pub use self::report::{Figure, Goal, Measurement, Outcome};
pub use self::rows::{Bench, Effort};
