//! What code is made for, and the macros that tell a source so.

use polykern_core::{Capability, DeviceInfo, DeviceKind, Language, MathMode};

use crate::Request;

/// A language that the front end writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are the languages'")]
pub enum Output {
    Cuda,
    Hip,
    OpenCl,
}

/// A compiler, and what its device can do.
#[derive(Clone, Debug)]
pub struct Target {
    pub(crate) output: Output,
    pub(crate) has_ptx: bool,
    /// Whether kernels may take their grid's offset as a last, hidden parameter.
    pub(crate) has_grid: bool,
    /// Whether its compiler makes loops of the work items.
    pub(crate) is_cpu: bool,
    /// Whether it has no compiler, and takes instructions.
    pub(crate) is_machine: bool,
    /// Whether such a machine has NVIDIA's sub-groups.
    pub(crate) has_wide_sub_groups: bool,
    pub(crate) has_fp64: bool,
    pub(crate) has_fp16: bool,
    pub(crate) has_atomics64: bool,
    pub(crate) has_images: bool,
    pub(crate) has_volume_writes: bool,
    /// The size of the sub-groups of an OpenCL driver, if the dialect's are those.
    pub(crate) driver_lanes: Option<u64>,
}

impl Target {
    /// Any device of this kind, for a program that launches the code by itself.
    pub fn standalone(output: Output) -> Self {
        Self {
            output,
            has_ptx: output == Output::Cuda,
            has_grid: false,
            is_cpu: false,
            is_machine: false,
            has_wide_sub_groups: false,
            has_fp64: true,
            has_fp16: output != Output::OpenCl,
            has_atomics64: true,
            has_images: output != Output::Hip,
            has_volume_writes: output != Output::Hip,
            driver_lanes: None,
        }
    }

    /// Any device whose compiler takes this language, if the front end writes it.
    pub fn for_language(language: Language) -> Option<Self> {
        match language {
            Language::Cuda => Some(Self { has_grid: true, ..Self::standalone(Output::Cuda) }),
            Language::OpenCl => Some(Self::standalone(Output::OpenCl)),
            _ => None,
        }
    }

    /// One device.
    pub fn for_device(device: &DeviceInfo) -> Option<Self> {
        let any = Self::for_language(device.language)?;
        Some(if any.output != Output::OpenCl {
            any
        } else {
            let is_machine = device.has(Capability::MachineCode);
            Self {
                has_ptx: device.has(Capability::InlinePtx),
                is_cpu: device.kind != DeviceKind::Gpu && !is_machine,
                is_machine,
                has_wide_sub_groups: is_machine && device.subgroup_size == Some(32),
                has_fp64: device.has(Capability::Fp64),
                has_fp16: device.has(Capability::Fp16),
                has_atomics64: device.has(Capability::Atomics64),
                has_images: device.has(Capability::Images),
                has_volume_writes: device.has(Capability::Image3dWrites),
                driver_lanes: (device.subgroup_size.filter(|_| device.has(Capability::SubGroups)))
                    .map(|size| size as u64),
                ..any
            }
        })
    }

    /// Whether a compiler of its own takes what the front end does not.
    pub fn has_compiler(&self) -> bool {
        !self.is_machine
    }

    /// The language that it is written for.
    pub fn output(&self) -> Output {
        self.output
    }

    /// Whether a safe form gets each allocation whole, with the start of the view in it.
    pub(crate) fn passes_starts(&self) -> bool {
        self.output == Output::OpenCl && !self.is_machine
    }

    /// What an access needs of a type's alignment. NVIDIA's cards move 16 bytes at most.
    pub(crate) fn alignment_for(&self, align: u64) -> u64 {
        if self.has_ptx { align.min(16) } else { align }
    }

    pub(crate) fn sub_group_size(&self) -> u64 {
        if self.has_ptx || self.has_wide_sub_groups { 32 } else { self.driver_lanes.unwrap_or(1) }
    }

    /// The device's extensions, which the emitted OpenCL C also enables.
    pub(crate) fn extensions(&self) -> impl Iterator<Item = &'static str> {
        let all = [
            (self.has_fp64, "cl_khr_fp64"),
            (self.has_fp16, "cl_khr_fp16"),
            (self.has_atomics64, "cl_khr_int64_base_atomics"),
            (self.has_atomics64, "cl_khr_int64_extended_atomics"),
            (self.has_volume_writes, "cl_khr_3d_image_writes"),
        ];
        all.into_iter().filter(|it| it.0).map(|it| it.1)
    }

    pub(crate) fn macros(&self, request: &Request<'_>) -> String {
        let (version, is_portable) = (request.options.version.unwrap_or(120), request.is_portable);
        let flags = [
            (request.math == MathMode::Deterministic, "PK_DETERMINISTIC"),
            (request.options.has("-cl-fast-relaxed-math"), "__FAST_RELAXED_MATH__"),
            (self.has_images, "__IMAGE_SUPPORT__"),
        ];
        let dialect = [
            (self.output == Output::Cuda, "PK_CUDA"),
            (self.output == Output::Hip, "PK_HIP"),
            (self.output == Output::OpenCl, "PK_OPENCL"),
            (self.has_ptx, "PK_PTX"),
            (self.has_fp64, "PK_FP64"),
            (self.has_fp16, "PK_FP16"),
            (self.has_atomics64, "PK_ATOMICS64"),
            (self.has_images, "PK_IMAGES"),
            (self.has_volume_writes, "PK_IMAGE3D_WRITES"),
        ];
        let flags = flags
            .into_iter()
            .chain(dialect.into_iter().filter(|_| is_portable))
            .filter(|it| it.0)
            .map(|it| it.1);
        let extensions = self.extensions().chain(CORE_EXTENSIONS).filter(|_| !is_portable);
        let mut text: String =
            flags.chain(extensions).map(|name| format!("#define {name} 1\n")).collect();
        // Before OpenCL C 2.0 it is a name like any other.
        text += if version >= 200 { "#define generic __generic\n" } else { "" };
        match is_portable {
            true => format!("{text}{KEYWORDS}#define SUB_GROUP_SIZE {}\n", self.sub_group_size()),
            false => format!(
                "{text}#define __OPENCL_VERSION__ {}\n#define __OPENCL_C_VERSION__ {version}\n",
                version.max(120)
            ),
        }
    }
}

/// Every device of OpenCL 1.2 has these.
const CORE_EXTENSIONS: [&str; 5] = [
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
];

const KEYWORDS: &str = "\
#define KERNEL __kernel
#define DEVICE static
#define GLOBAL __global
#define CONSTANT __constant
#define LOCAL __local
#define LOCAL_PTR __local
#define LOCAL_ARG(T) __local T*
#define GROUP_SIZE(x, y, z) __attribute__((reqd_work_group_size(x, y, z)))
";

pub(crate) fn names_backend(name: &str) -> bool {
    matches!(name, "PK_CUDA" | "PK_OPENCL" | "PK_HIP" | "PK_PTX")
}

pub(crate) fn belongs_to_compiler(name: &str) -> bool {
    let is_known = matches!(name, "cl_khr_fp64" | "cl_khr_fp16") || CORE_EXTENSIONS.contains(&name);
    !is_known
        && ["_", "cl_", "CL_", "CUDA", "POCL", "FP_FAST"]
            .iter()
            .any(|start| name.starts_with(start))
}

pub(crate) fn is_known_extension(name: &str) -> bool {
    Target::standalone(Output::Cuda).extensions().chain(CORE_EXTENSIONS).any(|known| known == name)
}
