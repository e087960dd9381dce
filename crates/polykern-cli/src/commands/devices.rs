//! `polykern devices`

use std::io::Write;

use anyhow::Result;
use polykern::{DeviceInfo, Discovery, FoundDevice, discover};
use serde::Serialize;

use crate::output::{self, bytes};

const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Write JSON, with every known fact
    #[arg(long)]
    json: bool,
}

impl Options {
    pub(crate) fn run(self, out: &mut dyn Write) -> Result<()> {
        let discovery = discover();
        if self.json {
            return output::json(out, JSON_VERSION, Listing::new(&discovery));
        }
        for device in discovery.devices() {
            describe(device, out)?;
        }
        for missing in discovery.missing() {
            writeln!(out, "no {} device: {}", missing.backend(), missing.reason())?;
        }
        Ok(())
    }
}

fn describe(device: &FoundDevice, out: &mut dyn Write) -> Result<()> {
    let info = device.info();
    let capabilities: Vec<_> = info.capabilities.iter().map(ToString::to_string).collect();
    let languages: Vec<_> = info.languages.iter().map(ToString::to_string).collect();
    let (memory, largest) = (bytes(info.memory), bytes(info.max_allocation));
    let local = bytes(info.local_memory as u64);
    let facts = [
        ("hardware", Some(format!("{}, {} compute units", info.kind, info.compute_units))),
        ("architecture", info.architecture.clone()),
        ("driver", Some(info.driver.clone())),
        ("languages", Some(languages.join(", "))),
        ("memory", Some(format!("{memory}, up to {largest} in a buffer"))),
        ("group", Some(format!("up to {} items and {local} of local memory", info.max_group_size))),
        ("subgroup", info.subgroup_size.map(|size| format!("{size} items"))),
        ("capabilities", Some(capabilities.join(", "))),
        ("built in", Some(info.built_in_kernels.join(", ")).filter(|list| !list.is_empty())),
        ("UUID", info.uuid.clone()),
        ("PCI address", info.pci_address.clone()),
    ];
    writeln!(out, "{}  {}", device.id(), info.name)?;
    let rows = facts.into_iter().filter_map(|(name, fact)| Some(format!("  {name}\t{}", fact?)));
    output::table(out, rows)?;
    Ok(writeln!(out)?)
}

#[derive(Serialize)]
struct Listing<'a> {
    devices: Vec<Listed<'a>>,
    missing: Vec<Missing<'a>>,
}

#[derive(Serialize)]
struct Listed<'a> {
    id: &'a str,
    backend: &'a str,
    #[serde(flatten)]
    info: &'a DeviceInfo,
}

#[derive(Serialize)]
struct Missing<'a> {
    backend: &'a str,
    reason: String,
}

impl<'a> Listing<'a> {
    fn new(discovery: &'a Discovery) -> Self {
        let devices = discovery.devices().iter().map(|device| Listed {
            id: device.id(),
            backend: device.backend(),
            info: device.info(),
        });
        let missing = discovery.missing().iter().map(|missing| Missing {
            backend: missing.backend(),
            reason: missing.reason().to_string(),
        });
        Self { devices: devices.collect(), missing: missing.collect() }
    }
}
