use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

/// The facts about a device. A backend gathers them without opening it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The product name.
    pub name: String,
    /// The maker.
    pub vendor: String,
    /// The driver's name and version. It changes when the driver does.
    pub driver: String,
    /// The instruction set, such as `sm_90`, where the driver tells.
    pub architecture: Option<String>,
    /// A GPU, a CPU or something else.
    pub kind: DeviceKind,
    /// The language that its backend's compiler is given.
    pub language: Language,
    /// The languages of the sources that it takes, the one that it prefers first. polykern fills
    /// this in, and a backend need not.
    pub languages: Vec<Language>,
    /// The hardware's UUID in lower-case 8-4-4-4-12 form: the same through every backend.
    pub uuid: Option<String>,
    /// The PCI address in lower-case `0000:3b:00.0` form.
    pub pci_address: Option<String>,
    /// The count of multiprocessors or cores.
    pub compute_units: usize,
    /// The bytes of device memory.
    pub memory: u64,
    /// The bytes in the largest single buffer.
    pub max_allocation: u64,
    /// The bytes of local memory that one group can have.
    pub local_memory: usize,
    /// The bytes in the largest `CONSTANT` buffer.
    pub constant_memory: u64,
    /// The most work items in a group.
    pub max_group_size: usize,
    /// The most work items along each side of a group.
    pub max_group_extent: [usize; 3],
    /// The most groups along each side of a grid.
    pub max_groups: [usize; 3],
    /// The most work items along each side of a grid, where `usize` could count more.
    pub max_work_items: Option<usize>,
    /// The work items that run in lockstep, where the driver tells.
    pub subgroup_size: Option<usize>,
    /// A view passed to a kernel starts at a multiple of this many bytes, and of its element's
    /// alignment.
    pub view_alignment: usize,
    /// The bytes in its widest load or store, which needs that alignment.
    pub widest_access: usize,
    /// The bytes in the longest pattern that the driver can fill with. A power of two.
    pub max_fill_pattern: usize,
    /// The most pixels along each side of a two-dimensional image. Zero without images.
    pub max_image2d: [usize; 2],
    /// The most pixels along each side of a three-dimensional image. Zero without images.
    pub max_image3d: [usize; 3],
    /// The kernels that the driver brings along.
    pub built_in_kernels: Vec<String>,
    /// The optional features that it has.
    pub capabilities: BTreeSet<Capability>,
}

impl DeviceInfo {
    /// Whether the device has an optional feature.
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// Whether the device takes sources in a language.
    pub fn takes(&self, language: Language) -> bool {
        self.languages.contains(&language)
    }
}

/// A driver's UUID in the form of [`DeviceInfo::uuid`]. All zeros stand for none.
pub fn format_uuid(bytes: [u8; 16]) -> Option<String> {
    let hex = format!("{:032x}", u128::from_be_bytes(bytes));
    let parts = [0..8, 8..12, 12..16, 16..20, 20..32].map(|range| &hex[range]);
    (bytes != [0; 16]).then(|| parts.join("-"))
}

/// The sort of hardware behind a device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum DeviceKind {
    /// A graphics processor.
    Gpu,
    /// The host's own processor.
    Cpu,
    /// An accelerator or a simulator.
    #[default]
    Other,
}

/// What kernel text is written in: a source, or what a backend's compiler is given for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Language {
    /// CUDA C++.
    Cuda,
    /// OpenCL C.
    #[default]
    OpenCl,
    /// The portable dialect of `.pk` files.
    Portable,
}

/// A feature that only some devices have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Capability {
    /// Arithmetic on `double`.
    Fp64,
    /// Arithmetic on `half`, and `half` arguments by value.
    Fp16,
    /// Atomics on 64-bit integers.
    Atomics64,
    /// Images and samplers.
    Images,
    /// Three-dimensional images that kernels write.
    Image3dWrites,
    /// Denormals, and correctly rounded division and square root, in `float`.
    Deterministic,
    /// Module globals that the host can read and write.
    Globals,
    /// Local memory sized at launch that is no parameter: `extern __shared__`.
    UnnamedLocalMemory,
    /// Knowing how much local memory a kernel declares. Without it, a launch is checked only for
    /// the local memory that is sized at launch.
    DeclaredLocalMemory,
    /// Graphs that the driver replays in one call. Without it, polykern replays them.
    NativeGraphs,
    /// Compiled code that is cheap enough to fetch for the disk cache to pay.
    StoredBinaries,
    /// Buffers with addresses, which structs can hold.
    DevicePointers,
    /// Queues that kernels enqueue on.
    DeviceQueues,
    /// A driver that reports each access outside an allocation. The pool then rounds no size up.
    BoundsChecks,
    /// Launches that write to a view while another argument has some of its bytes. A device with
    /// `DevicePointers` takes those anyway.
    OverlappingViews,
    /// Fills with a pattern of any length, from any byte.
    AnyFillPattern,
    /// Its OpenCL compiler shuffles and votes in sub-groups, and can be made to give each
    /// [`subgroup_size`](DeviceInfo::subgroup_size) work items.
    SubGroups,
    /// Its compiler takes inline PTX.
    InlinePtx,
    /// It takes the front end's own instructions, and so no native code.
    MachineCode,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
            Self::Other => "other",
        })
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cuda => "CUDA C++",
            Self::OpenCl => "OpenCL C",
            Self::Portable => "the portable dialect",
        })
    }
}

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Serde writes a unit variant to a formatter as its name, so this agrees with the JSON.
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use super::format_uuid;

    #[test]
    fn a_uuid_has_its_usual_form() {
        let uuid = format_uuid(std::array::from_fn(|i| i as u8));
        assert_eq!(uuid.as_deref(), Some("00010203-0405-0607-0809-0a0b0c0d0e0f"));
        assert_eq!(format_uuid([0; 16]), None);
    }
}
