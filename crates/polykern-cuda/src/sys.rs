//! The types and numbers of the driver's interface, under the names of `cuda.h`.
//!
//! They are written out, since the crates that bind it run `nvcc` while they build.
#![expect(non_camel_case_types, non_snake_case, reason = "the names are the driver's")]

use std::ffi::{c_int, c_uint, c_void};

pub(crate) type CUdevice = c_int;
pub(crate) type CUdeviceptr = u64;
pub(crate) type CUsurfObject = u64;
pub(crate) type CUtexObject = u64;
pub(crate) type CUaddress_mode = c_uint;
pub(crate) type CUarray_format = c_uint;

/// Declares pointers that cannot be taken for each other.
macro_rules! handles {
    ($($name:ident($target:ident)),*) => {$(
        pub(crate) enum $target {}
        pub(crate) type $name = *mut $target;
    )*};
}

handles!(
    CUarray(Array),
    CUcontext(Context),
    CUevent(Event),
    CUfunction(Function),
    CUgraph(Graph),
    CUgraphExec(GraphExec),
    CUgraphNode(GraphNode),
    CUmodule(Module),
    CUstream(Stream)
);

macro_rules! constants {
    ($($name:ident = $value:literal,)*) => {
        $(pub(crate) const $name: c_uint = $value;)*
        #[cfg(test)]
        const CONSTANTS: &[(&str, c_uint)] = &[$((stringify!($name), $value)),*];
    };
}

constants! {
    CUDA_ARRAY3D_SURFACE_LDST = 2,
    CU_AD_FORMAT_FLOAT = 32,
    CU_AD_FORMAT_HALF = 16,
    CU_AD_FORMAT_SIGNED_INT16 = 9,
    CU_AD_FORMAT_SIGNED_INT32 = 10,
    CU_AD_FORMAT_SIGNED_INT8 = 8,
    CU_AD_FORMAT_UNSIGNED_INT16 = 2,
    CU_AD_FORMAT_UNSIGNED_INT32 = 3,
    CU_AD_FORMAT_UNSIGNED_INT8 = 1,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT = 57,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH = 56,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH = 60,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT = 59,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH = 58,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT = 23,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH = 22,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH = 26,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT = 25,
    CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH = 24,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X = 2,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y = 3,
    CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z = 4,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X = 5,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y = 6,
    CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z = 7,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK = 8,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1,
    CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR = 39,
    CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16,
    CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY = 9,
    CU_DEVICE_ATTRIBUTE_WARP_SIZE = 10,
    CU_EVENT_BLOCKING_SYNC = 1,
    CU_EVENT_DISABLE_TIMING = 2,
    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
    CU_FUNC_ATTRIBUTE_NUM_REGS = 4,
    CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
    CU_JIT_ERROR_LOG_BUFFER = 5,
    CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES = 6,
    CU_MEMORYTYPE_ARRAY = 3,
    CU_MEMORYTYPE_DEVICE = 2,
    CU_RESOURCE_TYPE_ARRAY = 0,
    CU_STREAM_NON_BLOCKING = 1,
    CU_TRSF_NORMALIZED_COORDINATES = 2,
    CU_TRSF_READ_AS_INTEGER = 1,
    CU_TR_ADDRESS_MODE_BORDER = 3,
    CU_TR_ADDRESS_MODE_CLAMP = 1,
    CU_TR_ADDRESS_MODE_MIRROR = 2,
    CU_TR_ADDRESS_MODE_WRAP = 0,
    CU_TR_FILTER_MODE_LINEAR = 1,
    CU_TR_FILTER_MODE_POINT = 0,
}

macro_rules! structs {
    ($($name:ident { $($field:ident: $type:ty),* })*) => {
        $(
            #[repr(C)]
            pub(crate) struct $name { $(pub(crate) $field: $type),* }

            impl Default for $name {
                fn default() -> Self {
                    // SAFETY: it holds only numbers and pointers.
                    unsafe { std::mem::zeroed() }
                }
            }
        )*
        /// Each struct's name and size, and the names and offsets of its fields.
        #[cfg(test)]
        const LAYOUTS: &[(&str, usize, &[(&str, usize)])] = &[$((
            stringify!($name),
            size_of::<$name>(),
            &[$((stringify!($field), std::mem::offset_of!($name, $field))),*],
        )),*];
    };
}

structs! {
    CUDA_ARRAY3D_DESCRIPTOR {
        Width: usize, Height: usize, Depth: usize, Format: c_uint, NumChannels: c_uint, Flags: c_uint
    }
    CUDA_KERNEL_NODE_PARAMS_v1 {
        func: CUfunction, gridDimX: c_uint, gridDimY: c_uint, gridDimZ: c_uint, blockDimX: c_uint,
        blockDimY: c_uint, blockDimZ: c_uint, sharedMemBytes: c_uint,
        kernelParams: *mut *mut c_void, extra: *mut *mut c_void
    }
    CUDA_MEMCPY3D {
        srcXInBytes: usize, srcY: usize, srcZ: usize, srcLOD: usize, srcMemoryType: c_uint,
        srcHost: *const c_void, srcDevice: CUdeviceptr, srcArray: CUarray, reserved0: *mut c_void,
        srcPitch: usize, srcHeight: usize,
        dstXInBytes: usize, dstY: usize, dstZ: usize, dstLOD: usize, dstMemoryType: c_uint,
        dstHost: *mut c_void, dstDevice: CUdeviceptr, dstArray: CUarray, reserved1: *mut c_void,
        dstPitch: usize, dstHeight: usize,
        WidthInBytes: usize, Height: usize, Depth: usize
    }
    CUDA_MEMSET_NODE_PARAMS {
        dst: CUdeviceptr, pitch: usize, value: c_uint, elementSize: c_uint, width: usize, height: usize
    }
    // `res` is a union, which starts with the array.
    CUDA_RESOURCE_DESC { resType: c_uint, res: [CUarray; 16], flags: c_uint }
    CUDA_TEXTURE_DESC {
        addressMode: [c_uint; 3], filterMode: c_uint, flags: c_uint, maxAnisotropy: c_uint,
        mipmapFilterMode: c_uint, mipmapLevelBias: f32, minMipmapLevelClamp: f32,
        maxMipmapLevelClamp: f32, borderColor: [f32; 4], reserved: [c_int; 12]
    }
}

#[cfg(test)]
mod tests {
    use polykern_core::{Backend, Unit};

    use super::*;

    #[test]
    fn all_is_as_the_toolkits_header_has_it() {
        let mut facts = Vec::from_iter(CONSTANTS.iter().map(|(name, n)| format!("{name} == {n}")));
        for (name, size, fields) in LAYOUTS {
            facts.push(format!("sizeof({name}) == {size}"));
            facts.extend(
                fields.iter().map(|(field, at)| format!("offsetof({name}, {field}) == {at}")),
            );
        }
        let mut unit = Unit::default();
        unit.text = "#include <cuda.h>\n".into();
        unit.text.extend(facts.iter().map(|fact| format!("static_assert({fact});\n")));
        crate::CudaBackend.compiler("sm_90").unwrap().unwrap().compile(&unit).unwrap();
    }
}
