//! Copies in the driver's most general form, which graphs and images need.

use polykern_core::{Command, ImageInfo, Result, bail};

use crate::buffer::CudaBuffer;
use crate::image::CudaImage;
use crate::sys::{self, CUDA_MEMCPY3D, CUdeviceptr};

/// The form of a command that copies within the device.
pub(crate) fn describe(command: &Command<'_>) -> Result<CUDA_MEMCPY3D> {
    Ok(match *command {
        Command::Copy { source, source_offset, target, target_offset, size } => {
            let source = CudaBuffer::address_in(source, source_offset)?;
            linear_copy(source, CudaBuffer::address_in(target, target_offset)?, size)
        }
        Command::CopyToImage { buffer, offset, image, info } => CUDA_MEMCPY3D {
            dstMemoryType: sys::CU_MEMORYTYPE_ARRAY,
            dstArray: CudaImage::array_of(image)?,
            ..copy_of_rows(CudaBuffer::address_in(buffer, offset)?, 0, info)
        },
        Command::CopyFromImage { buffer, offset, image, info } => CUDA_MEMCPY3D {
            srcMemoryType: sys::CU_MEMORYTYPE_ARRAY,
            srcArray: CudaImage::array_of(image)?,
            ..copy_of_rows(0, CudaBuffer::address_in(buffer, offset)?, info)
        },
        _ => bail!(Unsupported, "the CUDA backend has no such command"),
    })
}

fn copy_of_rows(source: CUdeviceptr, target: CUdeviceptr, image: &ImageInfo) -> CUDA_MEMCPY3D {
    let [width, height, depth] = image.extent;
    let row = width * image.pixel_size();
    CUDA_MEMCPY3D {
        srcPitch: row,
        srcHeight: height,
        dstPitch: row,
        dstHeight: height,
        Height: height,
        Depth: depth,
        ..linear_copy(source, target, row)
    }
}

fn linear_copy(source: CUdeviceptr, target: CUdeviceptr, size: usize) -> CUDA_MEMCPY3D {
    CUDA_MEMCPY3D {
        srcMemoryType: sys::CU_MEMORYTYPE_DEVICE,
        srcDevice: source,
        dstMemoryType: sys::CU_MEMORYTYPE_DEVICE,
        dstDevice: target,
        WidthInBytes: size,
        Height: 1,
        Depth: 1,
        ..CUDA_MEMCPY3D::default()
    }
}
