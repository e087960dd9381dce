//! Device and host memory, and the transfers between them.

mod buffer;
mod download;
mod fill;
mod host;
mod interop;
mod region;
mod staging;
mod transfer;
mod upload;

pub use buffer::Buffer;
pub use download::Download;
pub(crate) use fill::for_each_fill_command;
pub use host::HostBuffer;
pub(crate) use region::{GUARD_BYTE, Region};

use crate::Result;

/// The bytes in `len` elements of `T`.
pub(crate) fn size_of_elements<T>(len: usize) -> Result<usize> {
    let name = std::any::type_name::<T>();
    if size_of::<T>() == 0 {
        polykern_core::bail!(Invalid, "a buffer cannot hold `{name}`, which has no size");
    }
    let size = len.checked_mul(size_of::<T>()).filter(|&size| size <= isize::MAX as usize);
    size.ok_or_else(|| {
        polykern_core::error!(OutOfMemory, "{len} elements of `{name}` exceed the address space")
    })
}
