//! `polykern devices --json`

use polykern::{Discovery, FoundDevice};
use polykern_core::v1::{Capability, DeviceKind, Language};
use serde::Serialize;

use super::Document;

#[derive(Serialize)]
pub(crate) struct Listing<'a> {
    devices: Vec<Device<'a>>,
    missing: Vec<Missing<'a>>,
}

#[derive(Serialize)]
struct Device<'a> {
    id: &'a str,
    backend: &'a str,
    name: &'a str,
    vendor: &'a str,
    driver: &'a str,
    architecture: Option<&'a str>,
    kind: DeviceKind,
    language: Language,
    languages: Vec<Language>,
    uuid: Option<&'a str>,
    pci_address: Option<&'a str>,
    compute_units: usize,
    memory: u64,
    max_allocation: u64,
    local_memory: usize,
    constant_memory: u64,
    max_group_size: usize,
    max_group_extent: [usize; 3],
    max_groups: [usize; 3],
    max_work_items: Option<usize>,
    subgroup_size: Option<usize>,
    view_alignment: usize,
    widest_access: usize,
    max_fill_pattern: usize,
    max_image2d: [usize; 2],
    max_image3d: [usize; 3],
    built_in_kernels: &'a [String],
    capabilities: Vec<Capability>,
}

#[derive(Serialize)]
struct Missing<'a> {
    backend: &'a str,
    reason: String,
}

impl Document for Listing<'_> {
    const VERSION: u32 = 1;
}

impl<'a> Listing<'a> {
    pub(crate) fn new(discovery: &'a Discovery) -> Self {
        let missing = discovery.missing().iter().map(|missing| Missing {
            backend: missing.backend(),
            reason: missing.reason().to_string(),
        });
        let devices = discovery.devices().iter().map(Device::new);
        Self { devices: devices.collect(), missing: missing.collect() }
    }
}

impl<'a> Device<'a> {
    fn new(device: &'a FoundDevice) -> Self {
        let info = device.info();
        Self {
            id: device.id(),
            backend: device.backend(),
            name: &info.name,
            vendor: &info.vendor,
            driver: &info.driver,
            architecture: info.architecture.as_deref(),
            kind: info.kind.into(),
            language: info.language.into(),
            languages: info.languages.iter().copied().map(Into::into).collect(),
            uuid: info.uuid.as_deref(),
            pci_address: info.pci_address.as_deref(),
            compute_units: info.compute_units,
            memory: info.memory,
            max_allocation: info.max_allocation,
            local_memory: info.local_memory,
            constant_memory: info.constant_memory,
            max_group_size: info.max_group_size,
            max_group_extent: info.max_group_extent,
            max_groups: info.max_groups,
            max_work_items: info.max_work_items,
            subgroup_size: info.subgroup_size,
            view_alignment: info.view_alignment,
            widest_access: info.widest_access,
            max_fill_pattern: info.max_fill_pattern,
            max_image2d: info.max_image2d,
            max_image3d: info.max_image3d,
            built_in_kernels: &info.built_in_kernels,
            capabilities: info.capabilities.iter().copied().map(Into::into).collect(),
        }
    }
}
