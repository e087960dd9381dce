//! `polykern devices`

use std::io::Write;

use anyhow::Result;
use polykern::{FoundDevice, discover};

use crate::json::Document;
use crate::json::devices::Listing;
use crate::output::{self, bytes};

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
            return Listing::new(&discovery).write(out);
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
