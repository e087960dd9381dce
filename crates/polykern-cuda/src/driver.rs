//! The way into the driver.
//!
//! cudarc panics on a missing library or symbol, so nothing calls it before [`Driver::get`] has
//! succeeded. Its bindings follow the builder's toolkit, so the functions that differ between
//! toolkits are looked up here instead.

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::mem::MaybeUninit;
use std::sync::OnceLock;

use cudarc::driver::sys::{
    CUDA_KERNEL_NODE_PARAMS_st, CUevent, CUfunction, CUgraph, CUgraphExec, CUgraphNode, CUmodule,
};
use libloading::Library;
use polykern_core::{Error, ErrorKind, Result, bail, error};

use crate::library::function_table;

pub(crate) const INVALID_VALUE: i32 = 1;
const OUT_OF_MEMORY: i32 = 2;
pub(crate) const NOT_READY: i32 = 600;
const LAUNCH_OUT_OF_RESOURCES: i32 = 701;

/// Calls a function of cudarc's or, as `driver.name(..)`, one of [`Driver`]'s, and checks its status.
macro_rules! call {
    ($function:ident($($arg:expr),* $(,)?)) => {
        $crate::driver::check(stringify!($function), cudarc::driver::sys::$function($($arg),*) as i32)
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
    /// The first version of each, which every driver keeps.
    Functions {
        cuDriverGetVersion(*mut c_int) -> c_int;
        cuGetErrorName(c_int, *mut *const c_char) -> c_int;
        cuEventElapsedTime(*mut f32, CUevent, CUevent) -> c_int;
        cuGraphAddKernelNode(
            *mut CUgraphNode, CUgraph, *const CUgraphNode, usize, *const CUDA_KERNEL_NODE_PARAMS_st
        ) -> c_int;
        cuGraphExecKernelNodeSetParams(
            CUgraphExec, CUgraphNode, *const CUDA_KERNEL_NODE_PARAMS_st
        ) -> c_int;
    }
}

function_table! {
    /// What drivers from 12.4 up tell about loaded code.
    Introspection {
        cuModuleGetFunctionCount(*mut c_uint, CUmodule) -> c_int;
        cuModuleEnumerateFunctions(*mut CUfunction, c_uint, CUmodule) -> c_int;
        cuFuncGetName(*mut *const c_char, CUfunction) -> c_int;
        cuFuncGetParamInfo(CUfunction, usize, *mut usize, *mut usize) -> c_int;
    }
}

/// A driver that is present and new enough.
#[derive(Debug)]
pub(crate) struct Driver {
    /// The newest CUDA that it runs, such as 13000.
    pub(crate) version: u32,
    pub(crate) functions: Functions,
    pub(crate) introspection: Option<Introspection>,
}

static DRIVER: OnceLock<Result<Driver>> = OnceLock::new();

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
            error!(Unavailable, "NVIDIA's driver is not installed ({cause})")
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
        let functions = functions.map_err(|_| too_old("too old"))?;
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

    /// Adds the likely cause to a failure to start: cudarc takes `libcuda.so` before the library
    /// that was probed, and a toolkit has a stub of that name.
    pub(crate) fn explain(&self, error: Error) -> Error {
        let ours = self.functions.cuDriverGetVersion as *const ();
        // SAFETY: cudarc has opened this library already, and the symbol is only compared.
        let is_other = unsafe {
            Library::new("libcuda.so").is_ok_and(|library| {
                library.get::<*const ()>("cuDriverGetVersion").is_ok_and(|theirs| *theirs != ours)
            })
        };
        if !is_other {
            return error;
        }
        error.context(
            "libcuda.so is another library than the driver's libcuda.so.1 (take the toolkit's \
             `stubs` folder, or whichever holds it, out of LD_LIBRARY_PATH)",
        )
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
        214 | 226 | 700 | 702 | 709 | 710 | 714..=719 | 721 | 911 => {
            error(ErrorKind::Fault).context("work failed on the device")
        }
        _ => error(ErrorKind::Driver),
    }
}

/// Whether the driver answered with this status.
pub(crate) fn is_status(error: &Error, status: i32) -> bool {
    error.driver_status().is_some_and(|driver| driver.code == status)
}
