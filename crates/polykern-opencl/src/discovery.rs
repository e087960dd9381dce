//! Lists the devices of every platform, and gathers the facts about them.

use std::sync::OnceLock;

use opencl_sys::{self as cl, cl_device_id, cl_platform_id, cl_uint};
use polykern_core::{
    Capability, DeviceInfo, DeviceKind, Language, Result, bail, error, format_uuid,
};

use crate::api::{Answer, list, query};
use crate::environment::preserving_lists;
use crate::loader::Loader;
use crate::quirks::Quirks;
use crate::status::status_of;

/// The dialect's sub-groups need a size that is known before a kernel is compiled.
const SUB_GROUP_EXTENSIONS: [&str; 3] =
    ["cl_khr_subgroup_shuffle", "cl_khr_subgroup_ballot", "cl_intel_required_subgroup_size"];

/// A device that is not yet open.
#[derive(Debug)]
pub(crate) struct Adapter {
    pub(crate) platform: cl_platform_id,
    pub(crate) device: cl_device_id,
    /// Apple's driver has had one version through all releases, and only this changes.
    pub(crate) platform_version: String,
    /// The OpenCL that the device has, major and minor.
    pub(crate) version: (u32, u32),
    pub(crate) pointer_size: usize,
    pub(crate) quirks: Quirks,
    pub(crate) info: DeviceInfo,
}

// SAFETY: platforms and devices last, and OpenCL's calls on them are thread-safe.
unsafe impl Send for Adapter {}
// SAFETY: as above.
unsafe impl Sync for Adapter {}

/// The usable devices, in the loader's order.
pub(crate) fn adapters() -> Result<&'static [Adapter]> {
    // Once, so that indices stay put and no two threads race through a driver's start-up.
    static ADAPTERS: OnceLock<Result<Vec<Adapter>>> = OnceLock::new();
    ADAPTERS.get_or_init(|| preserving_lists(discover)).as_deref().map_err(Clone::clone)
}

fn discover() -> Result<Vec<Adapter>> {
    const ADVICE: &str = "install your GPU's driver, or PoCL for the CPU";
    if let Err(error) = Loader::get() {
        let message = format!("{error}: {ADVICE}");
        return Err(error.with_message(message));
    }
    // SAFETY: it lists pointers.
    let platforms = match unsafe { list!(clGetPlatformIDs()) } {
        Err(error) if status_of(&error) == Some(cl::CL_PLATFORM_NOT_FOUND_KHR) => Vec::new(),
        listed => listed?,
    };
    if platforms.is_empty() {
        bail!(Unavailable, "the OpenCL loader finds no platform: {ADVICE}");
    }

    let mut adapters = Vec::new();
    let mut problems = Vec::new();
    for platform in platforms {
        let name = about_platform(platform, cl::CL_PLATFORM_NAME)
            .unwrap_or_else(|_| "an unnamed platform".into());
        for adapter in adapters_of(platform, &name) {
            match adapter {
                Ok(adapter) => adapters.push(adapter),
                Err(error) => {
                    tracing::warn!(platform = name, %error, "skipped during OpenCL discovery");
                    problems.push(format!("{name}: {error}"));
                }
            }
        }
    }
    if adapters.is_empty() {
        bail!(Unavailable, "no usable OpenCL device ({})", problems.join("; "));
    }
    Ok(adapters)
}

fn about_platform(platform: cl_platform_id, which: cl_uint) -> Result<String> {
    // SAFETY: the loader has listed the platform.
    unsafe { query!(clGetPlatformInfo(platform, which)) }
}

fn adapters_of(platform: cl_platform_id, name: &str) -> Vec<Result<Adapter>> {
    // SAFETY: the loader has listed the platform, and this lists pointers.
    match unsafe { list!(clGetDeviceIDs(platform, cl::CL_DEVICE_TYPE_ALL)) } {
        Ok(ids) if !ids.is_empty() => {
            ids.into_iter().map(|device| Adapter::new(platform, name, device)).collect()
        }
        Err(error) if status_of(&error) != Some(cl::CL_DEVICE_NOT_FOUND) => vec![Err(error)],
        _ => vec![Err(error!(Unavailable, "no device"))],
    }
}

impl Adapter {
    fn new(platform: cl_platform_id, platform_name: &str, device: cl_device_id) -> Result<Self> {
        let mut it = Self {
            platform,
            device,
            platform_version: about_platform(platform, cl::CL_PLATFORM_VERSION)?,
            version: (0, 0),
            pointer_size: 0,
            quirks: Quirks::default(),
            info: DeviceInfo::default(),
        };
        let version: String = it.ask(cl::CL_DEVICE_VERSION)?;
        let mut numbers = version.split([' ', '.']).skip(1).map(|it| it.parse().unwrap_or(0));
        it.version = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
        if it.version < (1, 2) {
            bail!(Unsupported, "a device has {version}, and 1.2 is the oldest that works");
        }
        if it.ask::<u32>(cl::CL_DEVICE_AVAILABLE)? == 0 {
            bail!(Unavailable, "a device is not available");
        }
        let release: String = it.ask(cl::CL_DRIVER_VERSION)?;
        it.quirks = Quirks::of(platform_name, &release);
        it.pointer_size = it.count(cl::CL_DEVICE_ADDRESS_BITS)? / 8;
        it.info = it.describe()?;
        // Oclgrind has its name in its version.
        let release = release.trim_start_matches(platform_name).trim();
        it.info.driver = format!("{platform_name} {release}");
        Ok(it)
    }

    /// A fact about the device. `T` is the type that the specification gives it.
    pub(crate) fn ask<T: Answer>(&self, which: cl_uint) -> Result<T> {
        // SAFETY: the platform has listed the device, and any bytes are a valid answer.
        unsafe { query!(clGetDeviceInfo(self.device, which)) }
    }

    /// A fact that is a `cl_uint`.
    pub(crate) fn count(&self, which: cl_uint) -> Result<usize> {
        Ok(self.ask::<u32>(which)? as usize)
    }

    fn describe(&self) -> Result<DeviceInfo> {
        let extensions: String = self.ask(cl::CL_DEVICE_EXTENSIONS)?;
        let has = |extension: &str| extensions.split_whitespace().any(|listed| listed == extension);
        let extents: Vec<usize> = self.ask(cl::CL_DEVICE_MAX_WORK_ITEM_SIZES)?;
        let quirks = &self.quirks;

        let mut info = DeviceInfo::default();
        info.name = self.ask(cl::CL_DEVICE_NAME)?;
        info.vendor = self.ask(cl::CL_DEVICE_VENDOR)?;
        info.language = Language::OpenCl;
        // Oclgrind claims to be both.
        let types = cl::CL_DEVICE_TYPE_GPU | cl::CL_DEVICE_TYPE_CPU;
        info.kind = match self.ask::<u64>(cl::CL_DEVICE_TYPE)? & types {
            cl::CL_DEVICE_TYPE_GPU => DeviceKind::Gpu,
            cl::CL_DEVICE_TYPE_CPU => DeviceKind::Cpu,
            _ => DeviceKind::Other,
        };
        info.compute_units = self.count(cl::CL_DEVICE_MAX_COMPUTE_UNITS)?;
        info.memory = self.ask(cl::CL_DEVICE_GLOBAL_MEM_SIZE)?;
        info.max_allocation = self.ask(cl::CL_DEVICE_MAX_MEM_ALLOC_SIZE)?;
        info.local_memory = self.ask::<u64>(cl::CL_DEVICE_LOCAL_MEM_SIZE)? as usize;
        info.constant_memory = self.ask(cl::CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)?;
        info.max_group_size = self.ask(cl::CL_DEVICE_MAX_WORK_GROUP_SIZE)?;
        info.max_group_extent = [0, 1, 2].map(|side| extents.get(side).copied().unwrap_or(1));
        // OpenCL has no query for these. Drivers count groups in 32 bits.
        let [along, across] =
            [None, quirks.max_groups_across].map(|it| it.unwrap_or(i32::MAX as usize));
        info.max_groups = [along, across, across];
        let is_narrow = self.pointer_size == size_of::<u32>();
        info.max_work_items = quirks.max_work_items.or(is_narrow.then_some(u32::MAX as usize));
        info.view_alignment = (self.count(cl::CL_DEVICE_MEM_BASE_ADDR_ALIGN)? / 8).max(1);
        info.widest_access = size_of::<[u64; 16]>();
        info.max_fill_pattern = size_of::<[u64; 16]>();
        let built_in = self.ask::<String>(cl::CL_DEVICE_BUILT_IN_KERNELS).unwrap_or_default();
        let built_in = built_in.split(';').map(str::trim).filter(|name| !name.is_empty());
        info.built_in_kernels = built_in.map(String::from).collect();
        let has_images = self.count(cl::CL_DEVICE_IMAGE_SUPPORT)? != 0;
        if has_images {
            info.max_image2d = [
                self.ask(cl::CL_DEVICE_IMAGE2D_MAX_WIDTH)?,
                self.ask(cl::CL_DEVICE_IMAGE2D_MAX_HEIGHT)?,
            ];
            info.max_image3d = [
                self.ask(cl::CL_DEVICE_IMAGE3D_MAX_WIDTH)?,
                self.ask(cl::CL_DEVICE_IMAGE3D_MAX_HEIGHT)?,
                self.ask(cl::CL_DEVICE_IMAGE3D_MAX_DEPTH)?,
            ];
        }

        if has("cl_nv_device_attribute_query") {
            self.describe_nvidia(&mut info);
        }
        if has("cl_amd_device_attribute_query") && info.kind == DeviceKind::Gpu {
            self.describe_amd(&mut info);
        }
        let sub_group_size = (SUB_GROUP_EXTENSIONS.into_iter().all(has)
            && !quirks.emulates_sub_groups)
            .then(|| self.ask::<Vec<usize>>(cl::CL_DEVICE_SUB_GROUP_SIZES_INTEL).ok())
            .and_then(|sizes| sizes?.into_iter().filter(|&size| size <= 32).max());
        info.subgroup_size = sub_group_size.or(info.subgroup_size);
        if has("cl_khr_device_uuid") {
            info.uuid = self.ask(cl::CL_DEVICE_UUID_KHR).ok().and_then(format_uuid);
        }
        if has("cl_khr_pci_bus_info")
            && let Ok([domain, bus, slot, function]) =
                self.ask::<[u32; 4]>(cl::CL_DEVICE_PCI_BUS_INFO_KHR)
        {
            info.pci_address = Some(format_pci(domain, bus, slot, function));
        }

        let exact = cl::CL_FP_DENORM
            | cl::CL_FP_INF_NAN
            | cl::CL_FP_ROUND_TO_NEAREST
            | cl::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
        let is_exact = self.ask::<u64>(cl::CL_DEVICE_SINGLE_FP_CONFIG)? & exact == exact;
        let atomics64 = has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics");
        let device_queues = self.count(cl::CL_DEVICE_MAX_ON_DEVICE_QUEUES).unwrap_or(0);
        let runs_host_code = info.kind == DeviceKind::Cpu
            && self.ask::<u64>(cl::CL_DEVICE_EXECUTION_CAPABILITIES)? & cl::CL_EXEC_NATIVE_KERNEL
                != 0;
        let capabilities = [
            (Capability::AnyFillPattern, quirks.fills_slowly && runs_host_code),
            (Capability::BoundsChecks, quirks.checks_bounds),
            (Capability::DeclaredLocalMemory, !quirks.hides_local_memory),
            (Capability::Fp64, has("cl_khr_fp64")),
            (Capability::Fp16, has("cl_khr_fp16")),
            (Capability::Atomics64, atomics64),
            (Capability::Images, has_images),
            (Capability::Image3dWrites, has_images && has("cl_khr_3d_image_writes")),
            (Capability::Deterministic, is_exact),
            (Capability::StoredBinaries, !quirks.has_dear_binaries),
            (Capability::DeviceQueues, device_queues > 0),
            (Capability::SubGroups, sub_group_size.is_some()),
            (Capability::InlinePtx, quirks.takes_ptx),
            (Capability::OverlappingViews, quirks.has_flat_memory),
        ];
        info.capabilities = capabilities.into_iter().filter(|it| it.1).map(|it| it.0).collect();
        Ok(info)
    }

    fn describe_nvidia(&self, info: &mut DeviceInfo) {
        let [warp, major, minor, bus, slot] = [
            cl::CL_DEVICE_WARP_SIZE_NV,
            cl::CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV,
            cl::CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV,
            cl::CL_DEVICE_PCI_BUS_ID_NV,
            cl::CL_DEVICE_PCI_SLOT_ID_NV,
        ]
        .map(|which| self.ask::<u32>(which).ok());
        info.subgroup_size = warp.map(|size| size as usize);
        info.architecture = major.zip(minor).map(|(major, minor)| format!("sm_{major}{minor}"));
        info.pci_address = bus.zip(slot).map(|(bus, slot)| format_pci(0, bus, slot >> 3, slot & 7));
    }

    fn describe_amd(&self, info: &mut DeviceInfo) {
        info.subgroup_size = self.count(cl::CL_DEVICE_WAVEFRONT_WIDTH_AMD).ok();
        // AMD names a device after its instruction set, and has the product under another query.
        let board = self.ask::<String>(cl::CL_DEVICE_BOARD_NAME_AMD).ok();
        if let Some(board) = board.filter(|board| !board.is_empty()) {
            info.architecture = Some(std::mem::replace(&mut info.name, board));
        }
        if let Ok([.., bus, slot, function]) = self.ask::<[u8; 24]>(cl::CL_DEVICE_TOPOLOGY_AMD) {
            info.pci_address = Some(format_pci(0, bus.into(), slot.into(), function.into()));
        }
    }
}

fn format_pci(domain: u32, bus: u32, device: u32, function: u32) -> String {
    format!("{domain:04x}:{bus:02x}:{device:02x}.{function:x}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identities_have_their_usual_form() {
        assert_eq!(format_pci(0, 0x3b, 0, 1), "0000:3b:00.1");
    }
}
