//! The CUDA text that polykern compiles into kernels.

mod headers;
#[macro_use]
mod names;
mod prelude;

pub use headers::{BUILT_IN_HEADERS, NVCC_HEADER, STANDARD_HEADERS, host_headers, host_types};
pub use prelude::{PRELUDE, has_prelude, prelude_for};
