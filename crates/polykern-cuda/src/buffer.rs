//! Device memory, and host memory that the driver has pinned.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::Arc;

use polykern_core::{Buffer, HostMemory, RawBuffer, Result, downcast};

use crate::context::{Context, Handle};
use crate::driver::{call, fetch};
use crate::sys::CUdeviceptr;

#[derive(Debug)]
pub(crate) struct CudaBuffer {
    pub(crate) address: CUdeviceptr,
    /// Where to free it, if it is an allocation of its own.
    owner: Option<Arc<Context>>,
}

impl CudaBuffer {
    pub(crate) fn allocate(context: &Arc<Context>, size: usize) -> Result<Self> {
        // SAFETY: it only writes its result.
        let address = context.enter(|| unsafe { fetch!(cuMemAlloc_v2(size)) })?;
        Ok(Self { address, owner: Some(context.clone()) })
    }

    /// Memory that something else frees.
    pub(crate) fn borrowed(address: CUdeviceptr) -> Self {
        Self { address, owner: None }
    }

    #[inline]
    pub(crate) fn address_in(buffer: &dyn Buffer, offset: usize) -> Result<CUdeviceptr> {
        Ok(downcast::<Self>(buffer)?.address + offset as CUdeviceptr)
    }
}

impl Buffer for CudaBuffer {
    unsafe fn view(&self, offset: usize, _size: usize) -> Result<Box<dyn Buffer>> {
        Ok(Box::new(Self::borrowed(Self::address_in(self, offset)?)))
    }

    fn address(&self) -> Option<u64> {
        Some(self.address)
    }

    fn export(&self) -> Result<RawBuffer> {
        Ok(RawBuffer::Cuda(self.address))
    }
}

impl Drop for CudaBuffer {
    fn drop(&mut self) {
        if let Some(context) = &self.owner {
            // SAFETY: the allocation is this buffer's, and outlives the commands on it.
            context.clean_up(|| unsafe { call!(cuMemFree_v2(self.address)) });
        }
    }
}

#[derive(Debug)]
pub(crate) struct PinnedMemory {
    start: Handle<*mut c_void>,
    context: Arc<Context>,
}

impl PinnedMemory {
    pub(crate) fn allocate(context: &Arc<Context>, size: usize) -> Result<Self> {
        // SAFETY: it only writes its result.
        let start = context.enter(|| unsafe { fetch!(cuMemHostAlloc(size, 0)) })?;
        Ok(Self { start: Handle(start), context: context.clone() })
    }
}

impl HostMemory for PinnedMemory {
    fn as_ptr(&self) -> NonNull<u8> {
        // SAFETY: an allocation of more than zero bytes succeeded.
        unsafe { NonNull::new_unchecked(self.start.0.cast()) }
    }
}

impl Drop for PinnedMemory {
    fn drop(&mut self) {
        // SAFETY: the allocation is this one's, and outlives the commands on it.
        self.context.clean_up(|| unsafe { call!(cuMemFreeHost(self.start.0)) });
    }
}

/// The number that the driver's `memset` of this width takes for a pattern of 1, 2 or 4 bytes.
pub(crate) fn fill_value(pattern: &[u8]) -> u32 {
    pattern.iter().rev().fold(0, |value, &byte| value << 8 | u32::from(byte))
}
