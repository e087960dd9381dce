//! Memory that kernels reach.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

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

/// What is left of a device's memory. The system would promise more than it has, and later kill the process.
#[derive(Clone, Debug)]
pub(crate) struct Budget(Arc<AtomicU64>);

/// An allocation that counts against a [`Budget`].
#[derive(Debug)]
pub(crate) struct DeviceMemory {
    allocation: Allocation,
    budget: Budget,
}

impl Budget {
    pub(crate) fn new(bytes: u64) -> Self {
        Self(Arc::new(bytes.into()))
    }

    pub(crate) fn allocate(&self, size: usize) -> Result<DeviceMemory> {
        let allocation = Allocation::new(size)?;
        let taken = self.0.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(size as u64));
        taken.map_err(|left| error!(OutOfMemory, "only {left} bytes are left"))?;
        Ok(DeviceMemory { allocation, budget: self.clone() })
    }
}

impl DeviceMemory {
    pub(crate) fn start(&self) -> *mut u8 {
        self.allocation.start()
    }

    pub(crate) fn size(&self) -> usize {
        self.allocation.size()
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        self.budget.0.fetch_add(self.size() as u64, Relaxed);
    }
}

#[derive(Debug)]
pub(crate) struct HostBuffer {
    pub(crate) address: usize,
    /// A view has none.
    _memory: Option<DeviceMemory>,
}

impl HostBuffer {
    pub(crate) fn new(memory: DeviceMemory) -> Self {
        Self { address: memory.start() as usize, _memory: Some(memory) }
    }
}

impl Buffer for HostBuffer {
    unsafe fn view(&self, offset: usize, _size: usize) -> Result<Box<dyn Buffer>> {
        Ok(Box::new(Self { address: self.address + offset, _memory: None }))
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
