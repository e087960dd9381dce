use std::ffi::{CString, c_int};
use std::ptr::null_mut;
use std::sync::Arc;

use polykern_core::{Buffer, Kernel, KernelInfo, KernelLimits, Launch, Result, downcast_unchecked};

use crate::buffer::CudaBuffer;
use crate::context::Handle;
use crate::driver::{call, fetch};
use crate::module::LoadedCode;
use crate::packing::pack;
use crate::sys::{self, CUDA_KERNEL_NODE_PARAMS_v1, CUfunction};

#[derive(Debug)]
pub(crate) struct CudaKernel {
    raw: Handle<CUfunction>,
    limits: KernelLimits,
    /// The bytes that the driver reads for each parameter.
    parameter_sizes: Box<[Option<usize>]>,
    code: Arc<LoadedCode>,
}

impl CudaKernel {
    pub(crate) fn new(code: &Arc<LoadedCode>, info: &KernelInfo) -> Result<Self> {
        let device = &code.context.card.info;
        let symbol = CString::new(info.symbol.as_str()).unwrap_or_default();
        code.context.enter(|| {
            // SAFETY: the module is loaded, and the name ends in zero.
            let raw = unsafe { fetch!(cuModuleGetFunction(code.raw.0, symbol.as_ptr())) }?;
            let get = |attribute| -> Result<usize> {
                // SAFETY: the function lives as long as its module.
                Ok(unsafe { fetch!(cuFuncGetAttribute(attribute, raw)) }?.unsigned_abs() as usize)
            };
            let mut limits = KernelLimits::default();
            limits.max_group_size = get(sys::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
            limits.takes_offset = info.takes_grid;
            limits.preferred_multiple = device.subgroup_size.unwrap_or(1);
            limits.local_memory = get(sys::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
            limits.private_memory = get(sys::CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?;
            limits.registers = Some(get(sys::CU_FUNC_ATTRIBUTE_NUM_REGS)?);

            // Beyond 48 KiB a kernel has to ask. Asking costs nothing until a launch takes it.
            let attribute = sys::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            let most = device.local_memory.saturating_sub(limits.local_memory) as c_int;
            // SAFETY: as above.
            unsafe { call!(cuFuncSetAttribute(raw, attribute, most)) }?;

            let parameter_sizes = info.args.iter().map(|arg| arg.size).collect();
            Ok(Self { raw: Handle(raw), limits, parameter_sizes, code: code.clone() })
        })
    }
}

impl Kernel for CudaKernel {
    fn limits(&self) -> &KernelLimits {
        &self.limits
    }

    fn occupancy(&self, group_size: usize, local_memory: usize) -> Result<f64> {
        let context = &self.code.context;
        if !(1..=self.limits.max_group_size).contains(&group_size) {
            return Ok(0.0);
        }
        // SAFETY: the function lives as long as its module.
        let groups = context.enter(|| unsafe {
            let (kernel, size) = (self.raw.0, group_size as c_int);
            fetch!(cuOccupancyMaxActiveBlocksPerMultiprocessor(kernel, size, local_memory))
        })?;
        Ok(f64::from(groups) * group_size as f64 / context.card.items_per_multiprocessor as f64)
    }
}

/// Calls `submit` with a launch in the driver's form, whose pointers hold until it returns.
///
/// # Safety
///
/// The launch's kernel and buffers are this backend's.
#[inline(always)]
pub(crate) unsafe fn with_node<'a, T>(
    launch: &Launch<'a>,
    submit: impl FnOnce(&CUDA_KERNEL_NODE_PARAMS_v1) -> Result<T>,
) -> Result<T> {
    // SAFETY: passed on to the caller.
    let kernel = unsafe { downcast_unchecked::<CudaKernel>(launch.kernel) };
    // SAFETY: as above.
    let address =
        |buffer: &'a dyn Buffer| &unsafe { downcast_unchecked::<CudaBuffer>(buffer) }.address;
    let (groups, size) = (launch.groups.map(|n| n as u32), launch.group_size.map(|n| n as u32));
    pack(launch, &kernel.parameter_sizes, address, |pointers, local_memory| {
        submit(&CUDA_KERNEL_NODE_PARAMS_v1 {
            func: kernel.raw.0,
            gridDimX: groups[0],
            gridDimY: groups[1],
            gridDimZ: groups[2],
            blockDimX: size[0],
            blockDimY: size[1],
            blockDimZ: size[2],
            sharedMemBytes: local_memory as u32,
            kernelParams: pointers.as_mut_ptr().cast(),
            extra: null_mut(),
        })
    })
}
