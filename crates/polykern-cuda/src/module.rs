use std::ffi::{CStr, CString, c_void};
use std::ptr::{self, null_mut};
use std::sync::Arc;

use polykern_core::{
    Binary, Buffer, Diagnostic, Interface, Kernel, KernelInfo, Module, Result, bail, error,
};
use polykern_nvrtc::{Image, kernel_from_sizes};

use crate::buffer::CudaBuffer;
use crate::context::{Context, Handle};
use crate::driver::{INVALID_VALUE, Introspection, call, fetch, is_status};
use crate::kernel::CudaKernel;
use crate::sys::{self, CUfunction, CUmodule};

#[derive(Debug)]
pub(crate) struct CudaModule {
    code: Arc<LoadedCode>,
    interface: Interface,
    log: String,
}

/// The driver's module, which its kernels keep alive.
#[derive(Debug)]
pub(crate) struct LoadedCode {
    pub(crate) raw: Handle<CUmodule>,
    pub(crate) context: Arc<Context>,
    /// What it was loaded from, and a zero that ends it if it is text.
    image: Vec<u8>,
}

impl CudaModule {
    /// # Safety
    ///
    /// As for [`Device::load`](polykern_core::Device::load).
    pub(crate) unsafe fn load(context: &Arc<Context>, binary: Binary) -> Result<Self> {
        let Binary { code, interface, log, .. } = binary;
        let image = Image::find(&code)?;
        let interface = interface.or_else(|| image.interface(context.card.target));
        // SAFETY: passed on to the caller.
        let code = Arc::new(unsafe { LoadedCode::new(context, image.bytes()) }?);
        let interface = interface.map_or_else(|| code.ask_for_interface(), Ok)?;
        Ok(Self { code, interface, log })
    }
}

impl Module for CudaModule {
    fn interface(&self) -> &Interface {
        &self.interface
    }

    fn log(&self) -> &str {
        &self.log
    }

    fn kernel(&self, index: usize) -> Result<Box<dyn Kernel>> {
        let info = self.interface.kernels.get(index);
        let info = info.ok_or_else(|| error!(NotFound, "the module has no kernel {index}"))?;
        Ok(Box::new(CudaKernel::new(&self.code, info)?))
    }

    unsafe fn global(&self, index: usize) -> Result<Box<dyn Buffer>> {
        let info = self.interface.globals.get(index);
        let info = info.ok_or_else(|| error!(NotFound, "the module has no global {index}"))?;
        let symbol = CString::new(&*info.symbol).unwrap_or_default();
        // SAFETY: the module is loaded, and the name ends in zero.
        let address = self.code.context.enter(|| unsafe {
            fetch!(cuModuleGetGlobal_v2(null_mut(), self.code.raw.0, symbol.as_ptr()))
        })?;
        Ok(Box::new(CudaBuffer::borrowed(address)))
    }

    fn binary(&self) -> Result<Binary> {
        let image = &self.code.image;
        let mut binary = Binary::new(image[..image.len() - 1].to_vec());
        binary.interface = Some(self.interface.clone());
        binary.log.clone_from(&self.log);
        Ok(binary)
    }
}

impl LoadedCode {
    /// # Safety
    ///
    /// The driver is not given the length of `image`, and trusts what it says about itself.
    unsafe fn new(context: &Arc<Context>, image: &[u8]) -> Result<Self> {
        let image = [image, &[0]].concat();
        let mut log = [0u8; 4096];
        let mut options = [sys::CU_JIT_ERROR_LOG_BUFFER, sys::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values: [*mut c_void; 2] =
            [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len() - 1)];
        // SAFETY: the log has the size given, and the caller vouches for the image.
        let loaded = context.enter(|| unsafe {
            let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
            fetch!(cuModuleLoadDataEx(image.as_ptr().cast(), 2, options, values))
        });
        let raw = loaded.map_err(|error| {
            match CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy().trim() {
                "" => error,
                log => error.context(log).with_diagnostics(Diagnostic::from_log(log)),
            }
        })?;
        Ok(Self { raw: Handle(raw), context: context.clone(), image })
    }

    /// The kernels and the sizes of their parameters, which is all that the driver knows.
    fn ask_for_interface(&self) -> Result<Interface> {
        let Some(driver) = &self.context.card.driver.introspection else {
            bail!(Unsupported, "listing the kernels of this code needs a driver for CUDA 12.4")
        };
        // SAFETY: the module is loaded, and the list has room for the count given.
        self.context.enter(|| unsafe {
            let count = fetch!(driver.cuModuleGetFunctionCount(self.raw.0))?;
            let mut functions = vec![null_mut(); count as usize];
            if count > 0 {
                call!(driver.cuModuleEnumerateFunctions(
                    functions.as_mut_ptr(),
                    count,
                    self.raw.0
                ))?;
            }
            let mut interface = Interface::default();
            for function in functions {
                interface.kernels.push(self.describe(driver, function)?);
            }
            Ok(interface)
        })
    }

    /// # Safety
    ///
    /// The function is of this module, whose context is current.
    unsafe fn describe(&self, driver: &Introspection, function: CUfunction) -> Result<KernelInfo> {
        // SAFETY: the name lives as long as the module. A listed function is loaded by asking for it.
        let (symbol, function) = unsafe {
            let symbol = CStr::from_ptr(fetch!(driver.cuFuncGetName(function))?);
            (symbol, fetch!(cuModuleGetFunction(self.raw.0, symbol.as_ptr()))?)
        };
        let (mut sizes, mut offset, mut size) = (Vec::new(), 0, 0);
        loop {
            let (offset, out) = (&raw mut offset, &raw mut size);
            // SAFETY: it only writes the two results.
            match unsafe { call!(driver.cuFuncGetParamInfo(function, sizes.len(), offset, out)) } {
                Ok(()) => sizes.push(size),
                Err(past_the_last) if is_status(&past_the_last, INVALID_VALUE) => break,
                Err(error) => return Err(error),
            }
        }
        Ok(kernel_from_sizes(&symbol.to_string_lossy(), &sizes))
    }
}

impl Drop for LoadedCode {
    fn drop(&mut self) {
        // SAFETY: a module outlives the launches of its kernels.
        self.context.clean_up(|| unsafe { call!(cuModuleUnload(self.raw.0)) });
    }
}
