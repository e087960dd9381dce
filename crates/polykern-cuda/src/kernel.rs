use std::ffi::{CString, c_int, c_void};
use std::ptr::{self, null_mut};
use std::sync::Arc;

use polykern_core::{
    ArgValue, Kernel, KernelInfo, KernelLimits, Launch, Result, downcast_unchecked, error,
};
use smallvec::SmallVec;

use crate::buffer::CudaBuffer;
use crate::context::Handle;
use crate::driver::{call, fetch};
use crate::image;
use crate::module::LoadedCode;
use crate::sys::{self, CUDA_KERNEL_NODE_PARAMS_v1, CUdeviceptr, CUfunction};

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

    /// Points to the arguments that are neither values nor buffers, and sums up the local memory.
    /// Each piece of that is passed as its offset into the kernel's one dynamic array.
    #[inline(never)]
    fn fill_gaps(
        &self,
        launch: &Launch<'_>,
        pointers: &mut [*const c_void],
        offsets: &mut List<u32>,
    ) -> Result<usize> {
        static NULL: CUdeviceptr = 0;

        offsets.resize(pointers.len(), 0);
        let mut local_memory = launch.unnamed_local_memory;
        for (index, (value, offset)) in launch.args.iter().zip(offsets).enumerate() {
            let size = self.parameter_sizes[index];
            pointers[index] = match *value {
                ArgValue::Bytes(_) | ArgValue::Buffer(_) => continue,
                ArgValue::Null => ptr::from_ref(&NULL).cast(),
                ArgValue::Local(bytes) if size == Some(size_of::<u32>()) => {
                    *offset = local_memory as u32;
                    local_memory += bytes;
                    ptr::from_ref(offset).cast()
                }
                _ => image::argument(value, size).ok_or_else(|| {
                    error!(Argument, "argument {} does not suit its parameter", index + 1)
                })?,
            };
        }
        Ok(local_memory)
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

/// One item for each argument.
type List<T> = SmallVec<[T; 64]>;

/// Calls `submit` with a launch in the driver's form, whose pointers hold until it returns.
///
/// # Safety
///
/// The launch's kernel and buffers are this backend's.
#[inline(always)]
pub(crate) unsafe fn with_node<T>(
    launch: &Launch<'_>,
    submit: impl FnOnce(&CUDA_KERNEL_NODE_PARAMS_v1) -> Result<T>,
) -> Result<T> {
    // SAFETY: passed on to the caller.
    let kernel = unsafe { downcast_unchecked::<CudaKernel>(launch.kernel) };
    let (mut pointers, mut offsets, mut has_gaps) = (List::new(), List::new(), false);
    pointers.extend(launch.args.iter().map(|value| match *value {
        ArgValue::Bytes(bytes) => bytes.as_ptr().cast(),
        ArgValue::Buffer(buffer) => {
            // SAFETY: as above.
            ptr::from_ref(&unsafe { downcast_unchecked::<CudaBuffer>(buffer) }.address).cast()
        }
        _ => {
            has_gaps = true;
            ptr::null()
        }
    }));
    let local_memory = match has_gaps {
        true => kernel.fill_gaps(launch, &mut pointers, &mut offsets)?,
        false => launch.unnamed_local_memory,
    };
    let (groups, size) = (launch.groups.map(|n| n as u32), launch.group_size.map(|n| n as u32));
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
}
