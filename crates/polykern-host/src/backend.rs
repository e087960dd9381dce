//! The one device, and the facts about it.

use std::num::NonZeroUsize;
use std::{env, thread};

use polykern_core::{
    Backend, Capability, Device, DeviceInfo, DeviceKind, Language, Result, bail, error,
};

use crate::device::HostDevice;
use crate::lanes::instruction_set;
use crate::layout::SUB_GROUP;
use crate::memory::physical_memory;
use crate::register::{BLOCK, BLOCKS};

const MOST_THREADS: usize = 1024;

/// The backend of the device `host`. What is not set here comes from the environment.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct HostBackend {
    threads: Option<usize>,
    sub_group_size: Option<usize>,
    mebibytes: Option<usize>,
}

impl HostBackend {
    /// Sets how many threads run a kernel. Otherwise that is `POLYKERN_HOST_THREADS`, or one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Sets `SUB_GROUP_SIZE`, to 1 or 32. Otherwise that is `POLYKERN_HOST_SUB_GROUP_SIZE`, or 1.
    pub fn sub_group_size(self, size: usize) -> Self {
        Self { sub_group_size: Some(size), ..self }
    }

    /// Sets the MiB that buffers and images may take in all. Otherwise that is `POLYKERN_HOST_MEMORY_MIB`, or
    /// the machine's memory.
    pub fn memory_mib(self, mebibytes: usize) -> Self {
        Self { mebibytes: Some(mebibytes), ..self }
    }

    fn info(&self) -> Result<DeviceInfo> {
        use Capability::*;

        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get).min(MOST_THREADS);
        let is_count = |it| (1..=MOST_THREADS).contains(&it);
        let counts = format!("from 1 to {MOST_THREADS}");
        let threads = setting(self.threads, "POLYKERN_HOST_THREADS", is_count, &counts)?;
        let is_size = |it| it == 1 || it == SUB_GROUP;
        let size =
            setting(self.sub_group_size, "POLYKERN_HOST_SUB_GROUP_SIZE", is_size, "1 or 32")?;
        let mebibytes = setting(
            self.mebibytes,
            "POLYKERN_HOST_MEMORY_MIB",
            |it| it > 0,
            "a count of at least 1",
        )?;

        let mut info = DeviceInfo::default();
        (info.name, info.vendor) = ("Host processor".into(), "polykern".into());
        info.driver = format!("polykern {} with {}", env!("CARGO_PKG_VERSION"), instruction_set());
        (info.kind, info.language) = (DeviceKind::Cpu, Language::OpenCl);
        (info.compute_units, info.subgroup_size) =
            (threads.unwrap_or(cores), size.filter(|&it| it > 1));
        info.memory =
            mebibytes.map_or_else(physical_memory, |it| (it as u64).saturating_mul(1 << 20));
        info.max_allocation = info.memory.min(isize::MAX as u64 / 2);
        (info.local_memory, info.constant_memory) = (256 << 10, info.max_allocation);
        (info.max_group_size, info.max_group_extent) = (BLOCK * BLOCKS, [BLOCK * BLOCKS; 3]);
        info.max_groups = [i32::MAX as usize; 3];
        (info.view_alignment, info.widest_access, info.max_fill_pattern) = (1, 8, 128);
        (info.max_image2d, info.max_image3d) = ([1 << 15; 2], [1 << 11; 3]);
        info.capabilities.extend([MachineCode, Fp64, Fp16, Atomics64, Deterministic]);
        info.capabilities.extend([Images, Image3dWrites, DeclaredLocalMemory]);
        info.capabilities.extend([DevicePointers, OverlappingViews, AnyFillPattern]);
        Ok(info)
    }
}

fn setting(
    given: Option<usize>,
    variable: &str,
    is_valid: impl Fn(usize) -> bool,
    valid: &str,
) -> Result<Option<usize>> {
    let from_environment =
        || env::var_os(variable).map(|it| it.to_string_lossy().trim().to_owned());
    let text = given.map(|it| it.to_string()).or_else(from_environment).filter(|it| !it.is_empty());
    let parse = |text: String| {
        let number = text.parse().ok().filter(|&it| is_valid(it));
        number.ok_or_else(|| error!(Unavailable, "{variable} is `{text}`, but must be {valid}"))
    };
    text.map(parse).transpose()
}

// SAFETY: its commands touch only what they name, and a queue counts one as done once it is.
unsafe impl Backend for HostBackend {
    fn name(&self) -> &str {
        "host"
    }

    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        Ok(vec![self.info()?])
    }

    fn open(&self, index: usize) -> Result<Box<dyn Device>> {
        if index > 0 {
            bail!(Unavailable, "the host has only the device 0");
        }
        Ok(Box::new(HostDevice::new(self.info()?)))
    }
}
