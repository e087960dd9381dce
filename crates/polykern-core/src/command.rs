//! The work that goes on a queue.

use std::ptr::NonNull;

use crate::{Buffer, Graph, ImageInfo, Kernel, SamplerInfo};

/// One piece of work, checked in full. Offsets and sizes are in bytes, and no size is zero.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's docs cover its fields")]
pub enum Command<'a> {
    /// Runs a kernel.
    Launch(Launch<'a>),
    /// Copies host memory to a buffer. The host memory stays valid until the command has run.
    Write { buffer: &'a dyn Buffer, offset: usize, host: NonNull<[u8]> },
    /// Copies from a buffer to host memory, which stays valid until the command has run.
    Read { buffer: &'a dyn Buffer, offset: usize, host: NonNull<[u8]> },
    /// Copies between two ranges that do not overlap, in one buffer or two.
    Copy {
        source: &'a dyn Buffer,
        source_offset: usize,
        target: &'a dyn Buffer,
        target_offset: usize,
        size: usize,
    },
    /// Repeats a pattern. Its length is at most the device's `max_fill_pattern`, and divides `size`.
    /// Without [`AnyFillPattern`](crate::Capability::AnyFillPattern) it is also a power of two that
    /// divides `offset`.
    Fill { buffer: &'a dyn Buffer, offset: usize, size: usize, pattern: &'a [u8] },
    /// Sets a whole image from a buffer, which has its rows end to end from `offset`.
    CopyToImage {
        buffer: &'a dyn Buffer,
        offset: usize,
        image: &'a dyn Buffer,
        info: &'a ImageInfo,
    },
    /// The same the other way.
    CopyFromImage {
        buffer: &'a dyn Buffer,
        offset: usize,
        image: &'a dyn Buffer,
        info: &'a ImageInfo,
    },
    /// Runs a graph's commands.
    Replay(&'a dyn Graph),
}

/// A kernel with its grid and arguments.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// The kernel.
    pub kernel: &'a dyn Kernel,
    /// The count of groups along each side. None is zero.
    pub groups: [usize; 3],
    /// The count of work items along each side of a group.
    pub group_size: [usize; 3],
    /// One value for each parameter, or none if the kernel [keeps](Kernel::keeps_arguments) them.
    pub args: &'a [ArgValue<'a>],
    /// The bytes of local memory that are no parameter, and come before those that are.
    pub unnamed_local_memory: usize,
    /// Where the grid starts.
    pub origin: GridOrigin,
}

/// What OpenCL's grids have and CUDA's lack. It is the last parameter of a kernel that
/// [takes it](crate::KernelInfo::takes_grid).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct GridOrigin {
    /// The global id of the first work item. It is zero unless the kernel
    /// [takes an offset](crate::KernelLimits::takes_offset).
    pub offset: [usize; 3],
    /// How many sides the grid has, from 1 to 3.
    pub dimensions: u32,
}

impl<'a> Launch<'a> {
    /// A launch in three dimensions, with no offset and no unnamed local memory.
    pub fn new(
        kernel: &'a dyn Kernel,
        groups: [usize; 3],
        group_size: [usize; 3],
        args: &'a [ArgValue<'a>],
    ) -> Self {
        Self {
            kernel,
            groups,
            group_size,
            args,
            unnamed_local_memory: 0,
            origin: GridOrigin { offset: [0; 3], dimensions: 3 },
        }
    }
}

/// The value of one kernel argument.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum ArgValue<'a> {
    /// A number, vector or struct. The bytes need not be aligned.
    Bytes(&'a [u8]),
    /// A pointer to the start of a buffer.
    Buffer(&'a dyn Buffer),
    /// A null pointer.
    Null,
    /// This many bytes of local memory: a multiple of [`LOCAL_ALIGNMENT`](Self::LOCAL_ALIGNMENT),
    /// and not zero.
    Local(usize),
    /// An image, for an `image2d_t` or an `image3d_t`.
    Image(&'a dyn Buffer),
    /// An image with a sampler that suits it, for a `cudaTextureObject_t`.
    Texture(&'a dyn Buffer, SamplerInfo),
    /// An image that kernels may write, for a `cudaSurfaceObject_t`.
    Surface(&'a dyn Buffer),
    /// A sampler. One that repeats has normalized coordinates.
    Sampler(SamplerInfo),
    /// The queue that [`prepare_device_queue`](crate::Device::prepare_device_queue) has made.
    DeviceQueue,
}

impl ArgValue<'_> {
    /// Every piece of local memory is padded to a multiple of this, so that a backend can lay the
    /// pieces end to end.
    pub const LOCAL_ALIGNMENT: usize = 16;
}
