//! A built program.

use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};
use std::sync::Arc;

use opencl_sys::{
    CL_BUILD_PROGRAM_FAILURE, CL_COMPILER_NOT_AVAILABLE, CL_DEVICE_IL_VERSION, CL_INVALID_BINARY,
    CL_INVALID_BUILD_OPTIONS, CL_INVALID_OPERATION, CL_INVALID_PROGRAM_EXECUTABLE,
    CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_BUILD_LOG, CL_PROGRAM_KERNEL_NAMES,
    CL_PROGRAM_NUM_KERNELS, cl_context, cl_program,
};
use polykern_core::{Error, ErrorKind, Result, error};

use crate::api::{Answer, Class, Handle, call, create, query};
use crate::build_input::c_options;
use crate::build_log::BuildLog;
use crate::context::Context;
use crate::discovery::Adapter;
use crate::loader::{Loader, functions};
use crate::status::status_of;

#[derive(Debug)]
pub(crate) struct Program {
    handle: Handle,
    pub(crate) log: BuildLog,
    pub(crate) options: CString,
    pub(crate) is_built_in: bool,
    pub(crate) context: Arc<Context>,
}

impl Program {
    pub(crate) fn from_source(context: &Arc<Context>, text: &str, options: &CStr) -> Result<Self> {
        // SAFETY: the lists hold one string and its length, which is not zero.
        let handle = unsafe {
            let (start, length) = (text.as_ptr().cast(), text.len());
            let raw = create!(clCreateProgramWithSource(context.handle.raw(), 1, &start, &length))?;
            Handle::new(Class::Program, raw)
        };
        Self::build(context, handle, text, options)
    }

    /// Takes the driver's own format, or SPIR-V.
    ///
    /// # Safety
    ///
    /// Drivers do not validate code.
    pub(crate) unsafe fn from_code(
        context: &Arc<Context>,
        code: &[u8],
        options: &CStr,
    ) -> Result<Self> {
        const SPIRV_MAGIC: [u8; 4] = 0x0723_0203_u32.to_ne_bytes();
        let (raw_context, start, length) = (context.handle.raw(), code.as_ptr(), code.len());
        // SAFETY: the lists hold one device and its code, which the caller vouches for.
        let handle = unsafe {
            let raw = if code.starts_with(&SPIRV_MAGIC) {
                let function = spirv_entry(context.adapter)?;
                create!(function as "clCreateProgramWithIL", (raw_context, start.cast(), length))
            } else {
                let device = &context.device();
                create!(clCreateProgramWithBinary(
                    raw_context,
                    1,
                    device,
                    &length,
                    &start,
                    null_mut()
                ))
            };
            Handle::new(Class::Program, raw.map_err(|error| build_error(error, ""))?)
        };
        Self::build(context, handle, "", options)
    }

    /// One of the kernels that the driver brings along.
    pub(crate) fn built_in(context: &Arc<Context>, name: &str) -> Result<Self> {
        let (device, name) = (context.device(), kernel_name(name)?);
        // SAFETY: the list holds one device, and the name ends in zero.
        let handle = unsafe {
            let raw_context = context.handle.raw();
            let raw =
                create!(clCreateProgramWithBuiltInKernels(raw_context, 1, &device, name.as_ptr()))?;
            let handle = Handle::new(Class::Program, raw);
            // The specification has such a program refuse a build, and PoCL needs one.
            match call!(clBuildProgram(raw, 1, &device, null(), null(), null())) {
                Err(error) if status_of(&error) != Some(CL_INVALID_OPERATION) => {
                    let error =
                        error.with_kind(ErrorKind::Unavailable).with_kernel(name.to_string_lossy());
                    return Err(error
                        .context(format_args!("the driver lists {name:?}, and cannot build it")));
                }
                _ => handle,
            }
        };
        let (log, options) = Default::default();
        Ok(Self { handle, log, options, is_built_in: true, context: context.clone() })
    }

    fn build(context: &Arc<Context>, handle: Handle, text: &str, options: &CStr) -> Result<Self> {
        let device = context.device();
        // SAFETY: the program is alive, and of the one device in the list.
        let attempt = |options: &CStr| unsafe {
            let built =
                call!(clBuildProgram(handle.raw(), 1, &device, options.as_ptr(), null(), null()));
            let log: Result<String> =
                query!(clGetProgramBuildInfo(handle.raw(), device, CL_PROGRAM_BUILD_LOG));
            (built, log.unwrap_or_default())
        };
        let quiet = context.adapter.quirks.quiet_options;
        let (mut built, mut log) =
            attempt(&c_options(format!("{} {quiet}", options.to_string_lossy()))?);
        if built.is_err() && quiet.split_whitespace().any(|option| log.contains(option)) {
            (built, log) = attempt(options);
        }
        let log = BuildLog::parse(&log, text);
        built.map_err(|error| build_error(error, &log.messages))?;
        Ok(Self {
            handle,
            log,
            options: options.into(),
            is_built_in: false,
            context: context.clone(),
        })
    }

    fn ask<T: Answer>(&self, which: u32) -> Result<T> {
        // SAFETY: the program is alive, and any bytes are a valid answer.
        unsafe { query!(clGetProgramInfo(self.handle.raw(), which)) }
    }

    /// What one of its kernels needs or allows on the device.
    pub(crate) fn about<T: Answer>(&self, kernel: &Handle, which: u32) -> Result<T> {
        // SAFETY: the kernel is alive, and any bytes are a valid answer.
        unsafe { query!(clGetKernelWorkGroupInfo(kernel.raw(), self.context.device(), which)) }
    }

    pub(crate) fn kernel_names(&self) -> Result<Vec<String>> {
        // With no kernel, PoCL's list of names is garbage, and Intel denies that the program is built.
        let count = self.ask::<usize>(CL_PROGRAM_NUM_KERNELS).map_err(|error| status_of(&error));
        if matches!(count, Ok(0) | Err(Some(CL_INVALID_PROGRAM_EXECUTABLE))) {
            return Ok(Vec::new());
        }
        let names: String = self.ask(CL_PROGRAM_KERNEL_NAMES)?;
        Ok(names.split(';').filter(|name| !name.is_empty()).map(String::from).collect())
    }

    pub(crate) fn create_kernel(&self, name: &str) -> Result<Handle> {
        let name = kernel_name(name)?;
        // SAFETY: the program is built, and the name ends in zero.
        unsafe {
            let raw = create!(clCreateKernel(self.handle.raw(), name.as_ptr()))?;
            Ok(Handle::new(Class::Kernel, raw))
        }
    }

    pub(crate) fn code(&self) -> Result<Vec<u8>> {
        let sizes: Vec<usize> = self.ask(CL_PROGRAM_BINARY_SIZES)?;
        let mut per_device = Vec::from_iter(sizes.into_iter().map(|size| vec![0u8; size]));
        let start =
            |code: &mut Vec<u8>| if code.is_empty() { null_mut() } else { code.as_mut_ptr() };
        let mut starts = Vec::from_iter(per_device.iter_mut().map(start));
        let (size, out) = (size_of_val(&starts[..]), starts.as_mut_ptr().cast());
        // SAFETY: the program is alive, and each binary has the room that the driver asked for.
        unsafe {
            call!(clGetProgramInfo(self.handle.raw(), CL_PROGRAM_BINARIES, size, out, null_mut()))
        }?;
        (per_device.into_iter().find(|code| !code.is_empty()))
            .ok_or_else(|| error!(Unsupported, "the driver hands out no binary"))
    }
}

fn kernel_name(name: &str) -> Result<CString> {
    CString::new(name).map_err(|_| error!(NotFound, "no kernel {name:?}").with_kernel(name))
}

type CreateWithIl =
    unsafe extern "system" fn(cl_context, *const c_void, usize, *mut i32) -> cl_program;

/// The function that makes a program of SPIR-V. Before OpenCL 2.1 it belongs to an extension.
fn spirv_entry(adapter: &Adapter) -> Result<CreateWithIl> {
    let entry = match &Loader::get()?.intermediate {
        _ if !adapter.ask::<String>(CL_DEVICE_IL_VERSION).is_ok_and(|it| it.contains("SPIR-V")) => {
            None
        }
        Some(core) if adapter.version >= (2, 1) => Some(core.clCreateProgramWithIL),
        // SAFETY: the name ends in zero, and the extension gives the function this signature.
        _ => unsafe {
            let find = functions().clGetExtensionFunctionAddressForPlatform;
            let address = find(adapter.platform, c"clCreateProgramWithILKHR".as_ptr());
            std::mem::transmute::<*mut c_void, Option<CreateWithIl>>(address)
        },
    };
    entry.ok_or_else(|| error!(Unsupported, "{} does not take SPIR-V", adapter.info.name))
}

fn build_error(error: Error, log: &str) -> Error {
    match status_of(&error) {
        Some(CL_BUILD_PROGRAM_FAILURE) if !log.is_empty() => Error::new(ErrorKind::Compile, log),
        Some(CL_BUILD_PROGRAM_FAILURE | CL_INVALID_BUILD_OPTIONS) => {
            let error = error.with_kind(ErrorKind::Compile);
            if log.is_empty() { error } else { error.context(log) }
        }
        Some(CL_INVALID_BINARY) => error.with_kind(ErrorKind::Invalid),
        Some(CL_COMPILER_NOT_AVAILABLE) => error.with_kind(ErrorKind::Unavailable),
        _ => error,
    }
}
