//! The CUDA text that polykern compiles into kernels.

mod headers;
#[macro_use]
mod names;
mod prelude;

pub use headers::{BUILT_IN_HEADERS, HOST_HEADERS, NVCC_HEADER, STANDARD_HEADERS};
pub use prelude::{PRELUDE, has_prelude, prelude_for};
