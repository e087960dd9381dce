//! The way into the driver.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::mem::MaybeUninit;
use std::sync::OnceLock;

use libloading::Library;
use polykern_core::{Error, ErrorKind, Result, bail, error, function_table};

use crate::sys::{
    CUDA_ARRAY3D_DESCRIPTOR, CUDA_KERNEL_NODE_PARAMS_v1, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS,
    CUDA_RESOURCE_DESC, CUDA_TEXTURE_DESC, CUarray, CUcontext, CUdevice, CUdeviceptr, CUevent,
    CUfunction, CUgraph, CUgraphExec, CUgraphNode, CUmodule, CUstream, CUsurfObject, CUtexObject,
};

pub(crate) const INVALID_VALUE: i32 = 1;
const OUT_OF_MEMORY: i32 = 2;
pub(crate) const NOT_READY: i32 = 600;
const LAUNCH_OUT_OF_RESOURCES: i32 = 701;

/// Calls one of the [`Functions`] or, as `table.name(..)`, one of another table, and checks its status.
macro_rules! call {
    ($function:ident($($arg:expr),* $(,)?)) => {
        $crate::driver::check(stringify!($function), ($crate::driver::functions().$function)($($arg),*))
    };
    ($table:ident.$function:ident($($arg:expr),* $(,)?)) => {
        $crate::driver::check(stringify!($function), ($table.$function)($($arg),*))
    };
}

/// As [`call!`], for a function that puts its result where its first parameter points.
macro_rules! fetch {
    ($($path:ident).+($($arg:expr),* $(,)?)) => {
        $crate::driver::written_by(|out| $crate::driver::call!($($path).+(out, $($arg),*)))
    };
}

pub(crate) use {call, fetch};

function_table! {
    /// What every driver from 12.0 up has.
    Functions {
        cuArray3DCreate_v2(*mut CUarray, *const CUDA_ARRAY3D_DESCRIPTOR);
        cuArrayDestroy(CUarray);
        cuCtxGetCurrent(*mut CUcontext);
        cuCtxGetDevice(*mut CUdevice);
        cuCtxSetCurrent(CUcontext);
        cuDeviceGet(*mut CUdevice, c_int);
        cuDeviceGetAttribute(*mut c_int, c_uint, CUdevice);
        cuDeviceGetCount(*mut c_int);
        cuDeviceGetName(*mut c_char, c_int, CUdevice);
        cuDeviceGetPCIBusId(*mut c_char, c_int, CUdevice);
        cuDeviceGetUuid_v2(*mut [u8; 16], CUdevice);
        cuDevicePrimaryCtxRelease_v2(CUdevice);
        cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
        cuDeviceTotalMem_v2(*mut usize, CUdevice);
        cuDriverGetVersion(*mut c_int);
        cuEventCreate(*mut CUevent, c_uint);
        cuEventDestroy_v2(CUevent);
        cuEventElapsedTime(*mut f32, CUevent, CUevent);
        cuEventQuery(CUevent);
        cuEventRecord(CUevent, CUstream);
        cuEventSynchronize(CUevent);
        cuFuncGetAttribute(*mut c_int, c_uint, CUfunction);
        cuFuncSetAttribute(CUfunction, c_uint, c_int);
        cuGetErrorName(c_int, *mut *const c_char);
        cuGraphAddKernelNode(
            *mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_KERNEL_NODE_PARAMS_v1
        );
        cuGraphAddMemcpyNode(
            *mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_MEMCPY3D, CUcontext
        );
        cuGraphAddMemsetNode(
            *mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_MEMSET_NODE_PARAMS,
            CUcontext
        );
        cuGraphCreate(*mut CUgraph, c_uint);
        cuGraphDestroy(CUgraph);
        cuGraphExecDestroy(CUgraphExec);
        cuGraphExecKernelNodeSetParams(CUgraphExec, CUgraphNode, *const CUDA_KERNEL_NODE_PARAMS_v1);
        cuGraphInstantiateWithFlags(*mut CUgraphExec, CUgraph, u64);
        cuGraphLaunch(CUgraphExec, CUstream);
        cuInit(c_uint);
        cuLaunchKernel(
            CUfunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, CUstream,
            *mut *mut c_void, *mut *mut c_void
        );
        cuMemAlloc_v2(*mut CUdeviceptr, usize);
        cuMemFreeHost(*mut c_void);
        cuMemFree_v2(CUdeviceptr);
        cuMemHostAlloc(*mut *mut c_void, usize, c_uint);
        cuMemcpy3DAsync_v2(*const CUDA_MEMCPY3D, CUstream);
        cuMemcpyDtoDAsync_v2(CUdeviceptr, CUdeviceptr, usize, CUstream);
        cuMemcpyDtoHAsync_v2(*mut c_void, CUdeviceptr, usize, CUstream);
        cuMemcpyHtoDAsync_v2(CUdeviceptr, *const c_void, usize, CUstream);
        cuMemsetD16Async(CUdeviceptr, u16, usize, CUstream);
        cuMemsetD32Async(CUdeviceptr, u32, usize, CUstream);
        cuMemsetD8Async(CUdeviceptr, u8, usize, CUstream);
        cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
        cuModuleGetGlobal_v2(*mut CUdeviceptr, *mut usize, CUmodule, *const c_char);
        cuModuleLoadDataEx(*mut CUmodule, *const c_void, c_uint, *mut c_uint, *mut *mut c_void);
        cuModuleUnload(CUmodule);
        cuOccupancyMaxActiveBlocksPerMultiprocessor(*mut c_int, CUfunction, c_int, usize);
        cuStreamCreate(*mut CUstream, c_uint);
        cuStreamDestroy_v2(CUstream);
        cuStreamGetCtx(CUstream, *mut CUcontext);
        cuStreamQuery(CUstream);
        cuStreamSynchronize(CUstream);
        cuStreamWaitEvent(CUstream, CUevent, c_uint);
        cuSurfObjectCreate(*mut CUsurfObject, *const CUDA_RESOURCE_DESC);
        cuSurfObjectDestroy(CUsurfObject);
        cuTexObjectCreate(
            *mut CUtexObject, *const CUDA_RESOURCE_DESC, *const CUDA_TEXTURE_DESC, *const c_void
        );
        cuTexObjectDestroy(CUtexObject);
    }
}

function_table! {
    /// What drivers from 12.4 up tell about loaded code.
    Introspection {
        cuModuleGetFunctionCount(*mut c_uint, CUmodule);
        cuModuleEnumerateFunctions(*mut CUfunction, c_uint, CUmodule);
        cuFuncGetName(*mut *const c_char, CUfunction);
        cuFuncGetParamInfo(CUfunction, usize, *mut usize, *mut usize);
    }
}

/// A driver that is present and new enough.
#[derive(Debug)]
pub(crate) struct Driver {
    /// The newest CUDA that it runs, such as 13000.
    pub(crate) version: u32,
    functions: Functions,
    pub(crate) introspection: Option<Introspection>,
}

static DRIVER: OnceLock<Result<Driver>> = OnceLock::new();

/// The driver's functions. Every object that calls one comes from a driver that has opened.
#[inline]
pub(crate) fn functions() -> &'static Functions {
    match DRIVER.get() {
        Some(Ok(driver)) => &driver.functions,
        _ => unreachable!("the driver is not open"),
    }
}

impl Driver {
    const LIBRARY: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };
    const OLDEST: u32 = 12_000;

    pub(crate) fn get() -> Result<&'static Self> {
        DRIVER.get_or_init(Self::open).as_ref().map_err(Clone::clone)
    }

    fn open() -> Result<Self> {
        let name = Self::LIBRARY;
        // SAFETY: the driver is trusted.
        let library = unsafe { Library::new(name) }.map_err(|error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            error!(Unavailable, "NVIDIA's driver is not installed ({cause})").with_source(error)
        })?;
        let library = Box::leak(Box::new(library));
        let too_old = |what: &str| {
            error!(
                Unavailable,
                "{name} is {what}: install NVIDIA's driver 525 (CUDA 12.0) or later"
            )
        };
        // SAFETY: the signatures are those of `cuda.h`.
        let (functions, introspection) =
            unsafe { (Functions::find(library), Introspection::find(library).ok()) };
        let functions = functions.map_err(|cause| too_old("too old").with_source(cause))?;
        // SAFETY: it only writes the version.
        let version = unsafe { fetch!(functions.cuDriverGetVersion()) }?.unsigned_abs();
        if version < Self::OLDEST {
            return Err(too_old(&format!("for CUDA {}", show_version(version))));
        }
        if !cfg!(target_pointer_width = "64") {
            bail!(Unavailable, "CUDA 12 needs a 64-bit program");
        }
        Ok(Self { version, functions, introspection })
    }

    fn error_name(&self, status: i32) -> Option<String> {
        let mut name = std::ptr::null();
        // SAFETY: it gives a static string, or null for an unknown status.
        unsafe {
            (self.functions.cuGetErrorName)(status, &raw mut name);
            (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
        }
    }
}

pub(crate) fn show_version(version: u32) -> String {
    format!("{}.{}", version / 1000, version % 1000 / 10)
}

/// # Safety
///
/// `call` writes a value through its pointer when it succeeds.
#[inline]
pub(crate) unsafe fn written_by<T>(call: impl FnOnce(*mut T) -> Result<()>) -> Result<T> {
    let mut value = MaybeUninit::uninit();
    call(value.as_mut_ptr())?;
    // SAFETY: passed on to the caller.
    Ok(unsafe { value.assume_init() })
}

#[inline]
pub(crate) fn check(call: &'static str, status: i32) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(failure(call, status)) }
}

#[cold]
fn failure(call: &'static str, status: i32) -> Error {
    let driver = DRIVER.get().and_then(|driver| driver.as_ref().ok());
    let name = driver.and_then(|driver| driver.error_name(status));
    let name = name.unwrap_or_else(|| "an unknown error".to_owned());
    let error = |kind| Error::from_driver(kind, call, status, name);
    match status {
        OUT_OF_MEMORY => error(ErrorKind::OutOfMemory),
        LAUNCH_OUT_OF_RESOURCES => error(ErrorKind::Grid),
        // Those after which `cuda.h` says that the context is lost.
        214 | 226 | 700 | 702 | 709 | 710 | 714..=719 | 721 | 810 | 911 => {
            error(ErrorKind::Fault).context("work failed on the device")
        }
        _ => error(ErrorKind::Driver),
    }
}

/// Whether the driver answered with this status.
pub(crate) fn is_status(error: &Error, status: i32) -> bool {
    error.driver_status().is_some_and(|driver| driver.code == status)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_that_mps_has_ended_has_faulted() {
        assert_eq!(failure("cuStreamSynchronize", 810).kind(), ErrorKind::Fault);
        assert_eq!(failure("cuStreamSynchronize", 809).kind(), ErrorKind::Driver);
    }
}
