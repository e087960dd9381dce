//! Finds the OpenCL library and its functions.

use std::env;
use std::ffi::{c_char, c_void};
use std::sync::OnceLock;

use libloading::Library;
use opencl_sys::{
    cl_bitfield, cl_bool, cl_command_queue, cl_context, cl_device_id, cl_event, cl_image_desc,
    cl_image_format, cl_int, cl_kernel, cl_mem, cl_platform_id, cl_program, cl_sampler, cl_uint,
};
use polykern_core::{Result, error, function_table};

type Status = *mut cl_int;
type Out = *mut c_void;
type Size = *mut usize;
type Events = *const cl_event;
type NewEvent = *mut cl_event;
type Sides = *const usize;
/// A callback, or the data for one. None is ever given.
type Unused = *const c_void;

function_table! {
    /// The functions of OpenCL 1.2.
    Functions {
        clBuildProgram(cl_program, cl_uint, *const cl_device_id, *const c_char, Unused, Unused);
        clCreateBuffer(cl_context, cl_bitfield, usize, *mut c_void, Status) -> cl_mem;
        clCreateCommandQueue(cl_context, cl_device_id, cl_bitfield, Status) -> cl_command_queue;
        clCreateContext(*const isize, cl_uint, *const cl_device_id, Unused, Unused, Status) -> cl_context;
        clCreateImage(
            cl_context, cl_bitfield, *const cl_image_format, *const cl_image_desc, *mut c_void, Status
        ) -> cl_mem;
        clCreateKernel(cl_program, *const c_char, Status) -> cl_kernel;
        clCreateProgramWithBinary(
            cl_context, cl_uint, *const cl_device_id, *const usize, *const *const u8, Status, Status
        ) -> cl_program;
        clCreateProgramWithBuiltInKernels(
            cl_context, cl_uint, *const cl_device_id, *const c_char, Status
        ) -> cl_program;
        clCreateProgramWithSource(
            cl_context, cl_uint, *const *const c_char, *const usize, Status
        ) -> cl_program;
        clCreateSampler(cl_context, cl_bool, cl_uint, cl_uint, Status) -> cl_sampler;
        clCreateSubBuffer(cl_mem, cl_bitfield, cl_uint, *const c_void, Status) -> cl_mem;
        clEnqueueBarrierWithWaitList(cl_command_queue, cl_uint, Events, NewEvent);
        clEnqueueCopyBuffer(
            cl_command_queue, cl_mem, cl_mem, usize, usize, usize, cl_uint, Events, NewEvent
        );
        clEnqueueCopyBufferToImage(
            cl_command_queue, cl_mem, cl_mem, usize, Sides, Sides, cl_uint, Events, NewEvent
        );
        clEnqueueCopyImageToBuffer(
            cl_command_queue, cl_mem, cl_mem, Sides, Sides, usize, cl_uint, Events, NewEvent
        );
        clEnqueueFillBuffer(
            cl_command_queue, cl_mem, *const c_void, usize, usize, usize, cl_uint, Events, NewEvent
        );
        clEnqueueMapBuffer(
            cl_command_queue, cl_mem, cl_bool, cl_bitfield, usize, usize, cl_uint, Events, NewEvent,
            Status
        ) -> *mut c_void;
        clEnqueueMarkerWithWaitList(cl_command_queue, cl_uint, Events, NewEvent);
        clEnqueueMigrateMemObjects(
            cl_command_queue, cl_uint, *const cl_mem, cl_bitfield, cl_uint, Events, NewEvent
        );
        clEnqueueNDRangeKernel(
            cl_command_queue, cl_kernel, cl_uint, Sides, Sides, Sides, cl_uint, Events, NewEvent
        );
        clEnqueueNativeKernel(
            cl_command_queue, unsafe extern "system" fn(*mut c_void), *mut c_void, usize, cl_uint,
            *const cl_mem, *const *const c_void, cl_uint, Events, NewEvent
        );
        clEnqueueReadBuffer(
            cl_command_queue, cl_mem, cl_bool, usize, usize, Out, cl_uint, Events, NewEvent
        );
        clEnqueueUnmapMemObject(cl_command_queue, cl_mem, *mut c_void, cl_uint, Events, NewEvent);
        clEnqueueWriteBuffer(
            cl_command_queue, cl_mem, cl_bool, usize, usize, *const c_void, cl_uint, Events, NewEvent
        );
        clFinish(cl_command_queue);
        clFlush(cl_command_queue);
        clGetCommandQueueInfo(cl_command_queue, cl_uint, usize, Out, Size);
        clGetContextInfo(cl_context, cl_uint, usize, Out, Size);
        clGetDeviceIDs(cl_platform_id, cl_bitfield, cl_uint, *mut cl_device_id, *mut cl_uint);
        clGetDeviceInfo(cl_device_id, cl_uint, usize, Out, Size);
        clGetEventInfo(cl_event, cl_uint, usize, Out, Size);
        clGetEventProfilingInfo(cl_event, cl_uint, usize, Out, Size);
        clGetExtensionFunctionAddressForPlatform(cl_platform_id, *const c_char) -> *mut c_void;
        clGetKernelArgInfo(cl_kernel, cl_uint, cl_uint, usize, Out, Size);
        clGetKernelInfo(cl_kernel, cl_uint, usize, Out, Size);
        clGetKernelWorkGroupInfo(cl_kernel, cl_device_id, cl_uint, usize, Out, Size);
        clGetMemObjectInfo(cl_mem, cl_uint, usize, Out, Size);
        clGetPlatformIDs(cl_uint, *mut cl_platform_id, *mut cl_uint);
        clGetPlatformInfo(cl_platform_id, cl_uint, usize, Out, Size);
        clGetProgramBuildInfo(cl_program, cl_device_id, cl_uint, usize, Out, Size);
        clGetProgramInfo(cl_program, cl_uint, usize, Out, Size);
        clGetSupportedImageFormats(
            cl_context, cl_bitfield, cl_uint, cl_uint, *mut cl_image_format, *mut cl_uint
        );
        clReleaseCommandQueue(cl_command_queue);
        clReleaseContext(cl_context);
        clReleaseEvent(cl_event);
        clReleaseKernel(cl_kernel);
        clReleaseMemObject(cl_mem);
        clReleaseProgram(cl_program);
        clReleaseSampler(cl_sampler);
        clRetainCommandQueue(cl_command_queue);
        clRetainContext(cl_context);
        clRetainEvent(cl_event);
        clRetainMemObject(cl_mem);
        clSetKernelArg(cl_kernel, cl_uint, usize, *const c_void);
        clWaitForEvents(cl_uint, Events);
    }
}

function_table! {
    /// From OpenCL 2.0.
    DeviceQueues {
        clCreateCommandQueueWithProperties(
            cl_context, cl_device_id, *const cl_bitfield, Status
        ) -> cl_command_queue;
    }
}

function_table! {
    /// From OpenCL 2.1.
    Intermediate {
        clCreateProgramWithIL(cl_context, *const c_void, usize, Status) -> cl_program;
    }
}

#[derive(Debug)]
pub(crate) struct Loader {
    functions: Functions,
    pub(crate) device_queues: Option<DeviceQueues>,
    pub(crate) intermediate: Option<Intermediate>,
}

static LOADER: OnceLock<Result<Loader>> = OnceLock::new();

/// The library's functions. Whatever calls one comes from a loader that has opened.
#[inline]
pub(crate) fn functions() -> &'static Functions {
    match LOADER.get() {
        Some(Ok(loader)) => &loader.functions,
        _ => unreachable!("the OpenCL loader is not open"),
    }
}

impl Loader {
    const SYSTEM: &str = if cfg!(windows) {
        "OpenCL.dll"
    } else if cfg!(target_vendor = "apple") {
        "/System/Library/Frameworks/OpenCL.framework/OpenCL"
    } else {
        "libOpenCL.so.1"
    };

    pub(crate) fn get() -> Result<&'static Self> {
        LOADER.get_or_init(Self::open).as_ref().map_err(Clone::clone)
    }

    fn open() -> Result<Self> {
        // A tool such as Oclgrind preloads its own functions, which a second driver would call too.
        #[cfg(unix)]
        if let Ok(loader) = Self::over(libloading::os::unix::Library::this().into()) {
            return Ok(loader);
        }
        // SAFETY: the user or the system has named the library, and drivers are trusted.
        let open = |path: &str| Self::over(unsafe { Library::new(path) }?);
        let chosen = env::var("OPENCL_DYLIB_PATH").unwrap_or_default();
        let chosen = chosen.split(';').filter(|path| !path.is_empty()).find_map(|path| {
            open(path)
                .inspect_err(|cause| tracing::warn!("OPENCL_DYLIB_PATH: {path}: {cause}"))
                .ok()
        });
        chosen.map_or_else(|| open(Self::SYSTEM), Ok).map_err(|error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            error!(Unavailable, "no OpenCL loader ({cause})").with_source(error)
        })
    }

    fn over(library: Library) -> Result<Self, libloading::Error> {
        let library = Box::leak(Box::new(library));
        // SAFETY: the signatures are those of `cl.h`.
        unsafe {
            Ok(Self {
                functions: Functions::find(library)?,
                device_queues: DeviceQueues::find(library).ok(),
                intermediate: Intermediate::find(library).ok(),
            })
        }
    }
}
