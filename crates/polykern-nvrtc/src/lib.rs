//! Turns CUDA C++ into code and its reflection, with NVRTC and no device.

mod builder;
mod compiler;
mod cubin;
mod dwarf;
mod host_code;
mod image;
mod instances;
mod locate;
mod names;
mod nvrtc;
mod options;
mod ptx;
mod reflect;
mod stand_ins;
mod target;
mod toolkit;

pub use self::compiler::NvrtcCompiler;
pub use self::image::Image;
pub use self::names::kernel_from_sizes;
pub use self::target::Target;
