//! The cards and the facts about them.

use std::ffi::{CStr, c_char, c_int};
use std::sync::OnceLock;

use polykern_core::{Capability, DeviceInfo, DeviceKind, ErrorKind, Language, Result, format_uuid};
use polykern_nvrtc::Target;

use crate::driver::{Driver, call, fetch, show_version};
use crate::sys::{self, CUdevice};

#[derive(Debug)]
pub(crate) struct Card {
    pub(crate) driver: &'static Driver,
    pub(crate) raw: CUdevice,
    pub(crate) info: DeviceInfo,
    pub(crate) target: Target,
    pub(crate) items_per_multiprocessor: usize,
}

/// The driver fixes its list when it starts, so it is read once.
pub(crate) fn cards() -> Result<&'static [Card]> {
    static CARDS: OnceLock<Result<Vec<Card>>> = OnceLock::new();
    let list = || {
        let driver = Driver::get()?;
        // SAFETY: the driver is there, and the calls only write their results.
        let count = unsafe { call!(cuInit(0)).and_then(|()| fetch!(cuDeviceGetCount())) };
        let count = count.map_err(|error| error.with_kind(ErrorKind::Unavailable))?;
        (0..count).map(|ordinal| Card::new(driver, ordinal)).collect()
    };
    CARDS.get_or_init(list).as_deref().map_err(Clone::clone)
}

impl Card {
    fn new(driver: &'static Driver, ordinal: c_int) -> Result<Self> {
        // SAFETY: the calls only write their results.
        let (raw, memory, uuid) = unsafe {
            let raw = fetch!(cuDeviceGet(ordinal))?;
            (raw, fetch!(cuDeviceTotalMem_v2(raw))?, fetch!(cuDeviceGetUuid_v2(raw))?)
        };
        let get = |attribute| -> Result<usize> {
            // SAFETY: as above.
            Ok(unsafe { fetch!(cuDeviceGetAttribute(attribute, raw)) }?.unsigned_abs() as usize)
        };
        let architecture = 10 * get(sys::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
            + get(sys::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let target = Target::for_device(architecture as u32, driver.version);

        let mut info = DeviceInfo::default();
        // SAFETY: each call is told the length of its buffer.
        unsafe {
            info.name = text(|buffer, length| call!(cuDeviceGetName(buffer, length, raw)))?;
            let address = text(|buffer, length| call!(cuDeviceGetPCIBusId(buffer, length, raw)));
            info.pci_address = address.ok().map(|address| address.to_lowercase());
        }
        info.vendor = "NVIDIA".to_owned();
        info.driver = format!("CUDA {}", show_version(driver.version));
        info.architecture = Some(target.to_string());
        info.kind = DeviceKind::Gpu;
        info.language = Language::Cuda;
        info.uuid = format_uuid(uuid);
        info.compute_units = get(sys::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
        info.memory = memory as u64;
        info.max_allocation = info.memory;
        info.local_memory = get(sys::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?
            .max(get(sys::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?);
        info.constant_memory = get(sys::CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY)? as u64;
        info.max_group_size = get(sys::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        info.max_group_extent = [
            get(sys::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
            get(sys::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
            get(sys::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
        ];
        info.max_groups = [
            get(sys::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            get(sys::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
            get(sys::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
        ];
        info.subgroup_size = Some(get(sys::CU_DEVICE_ATTRIBUTE_WARP_SIZE)?);
        info.view_alignment = 1;
        info.widest_access = if architecture >= 100 { 32 } else { 16 };
        info.max_fill_pattern = size_of::<u32>();
        let least = |texture, surface| -> Result<usize> { Ok(get(texture)?.min(get(surface)?)) };
        info.max_image2d = [
            least(
                sys::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH,
                sys::CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH,
            )?,
            least(
                sys::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT,
                sys::CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT,
            )?,
        ];
        info.max_image3d = [
            least(
                sys::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH,
                sys::CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH,
            )?,
            least(
                sys::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT,
                sys::CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT,
            )?,
            least(
                sys::CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH,
                sys::CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH,
            )?,
        ];
        info.capabilities.extend([
            Capability::Fp64,
            Capability::Atomics64,
            Capability::Images,
            Capability::Image3dWrites,
            Capability::Deterministic,
            Capability::Globals,
            Capability::UnnamedLocalMemory,
            Capability::DeclaredLocalMemory,
            Capability::NativeGraphs,
            Capability::StoredBinaries,
            Capability::DevicePointers,
            Capability::OverlappingViews,
            Capability::InlinePtx,
        ]);
        info.capabilities.extend((architecture >= 53).then_some(Capability::Fp16));

        let items_per_multiprocessor =
            get(sys::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?;
        Ok(Self { driver, raw, info, target, items_per_multiprocessor })
    }
}

/// The string that `call` writes to a buffer.
fn text(call: impl FnOnce(*mut c_char, c_int) -> Result<()>) -> Result<String> {
    let mut buffer = [0u8; 256];
    call(buffer.as_mut_ptr().cast(), buffer.len() as c_int - 1)?;
    Ok(CStr::from_bytes_until_nul(&buffer).unwrap_or_default().to_string_lossy().into_owned())
}
