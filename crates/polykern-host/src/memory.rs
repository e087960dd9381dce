//! Memory that kernels reach.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::ptr::NonNull;

use polykern_core::{Buffer, HostMemory, Result, error};

/// That of the widest vector, and so of every allocation.
pub(crate) const ALIGNMENT: usize = 128;

/// Zeroed bytes, with margins. A block of lanes can then be read whole, if only one of them is inside.
#[derive(Debug)]
pub(crate) struct Allocation {
    whole: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it only owns the bytes. Those who read and write them answer for their order.
unsafe impl Send for Allocation {}
// SAFETY: as above.
unsafe impl Sync for Allocation {}

impl Allocation {
    /// Two margins, and room to align. The allocator's own alignment would have it touch every page.
    const EXTRA: usize = 3 * ALIGNMENT;

    pub(crate) fn new(size: usize) -> Result<Self> {
        let allocate = |layout| {
            // SAFETY: the size is not zero.
            Some(Self { whole: NonNull::new(unsafe { alloc_zeroed(layout) })?, layout })
        };
        let layout = Layout::array::<u8>(size.saturating_add(Self::EXTRA)).ok();
        layout
            .and_then(allocate)
            .ok_or_else(|| error!(OutOfMemory, "the system has no room for {size} bytes"))
    }

    pub(crate) fn start(&self) -> *mut u8 {
        let whole = self.whole.as_ptr();
        whole.wrapping_add(ALIGNMENT + whole.addr().wrapping_neg() % ALIGNMENT)
    }

    pub(crate) fn size(&self) -> usize {
        self.layout.size() - Self::EXTRA
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout.
        unsafe { dealloc(self.whole.as_ptr(), self.layout) }
    }
}

impl HostMemory for Allocation {
    fn as_ptr(&self) -> NonNull<u8> {
        NonNull::new(self.start()).unwrap_or(self.whole)
    }
}

#[derive(Debug)]
pub(crate) struct HostBuffer {
    pub(crate) address: usize,
    /// A view has none.
    _allocation: Option<Allocation>,
}

impl HostBuffer {
    pub(crate) fn new(allocation: Allocation) -> Self {
        Self { address: allocation.start() as usize, _allocation: Some(allocation) }
    }
}

impl Buffer for HostBuffer {
    unsafe fn view(&self, offset: usize, _size: usize) -> Result<Box<dyn Buffer>> {
        Ok(Box::new(Self { address: self.address + offset, _allocation: None }))
    }

    fn address(&self) -> Option<u64> {
        Some(self.address as u64)
    }
}

/// The bytes of the machine's memory, or a guess where the system does not tell.
pub(crate) fn physical_memory() -> u64 {
    reported_memory().filter(|&bytes| bytes > 0).unwrap_or(4 << 30)
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn reported_memory() -> Option<u64> {
    unsafe extern "C" {
        safe fn sysconf(name: std::ffi::c_int) -> std::ffi::c_long;
    }
    // `_SC_PHYS_PAGES` and `_SC_PAGESIZE`.
    let names = if cfg!(target_os = "linux") { [85, 30] } else { [200, 29] };
    let [pages, size] = names.map(|name| u64::try_from(sysconf(name)).ok());
    pages?.checked_mul(size?)
}

#[cfg(windows)]
fn reported_memory() -> Option<u64> {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn GetPhysicallyInstalledSystemMemory(kibibytes: &mut u64) -> i32;
    }
    let mut kibibytes = 0;
    (GetPhysicallyInstalledSystemMemory(&mut kibibytes) != 0).then_some(kibibytes << 10)
}

#[cfg(not(any(target_os = "linux", target_os = "macos", windows)))]
fn reported_memory() -> Option<u64> {
    None
}
