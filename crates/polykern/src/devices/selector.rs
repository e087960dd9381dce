//! The text that picks devices.

use super::{FoundDevice, backends, local_rank};
use crate::{DeviceInfo, DeviceKind, Result};

#[derive(Debug)]
pub(crate) struct Selector {
    pub(crate) filter: Filter,
    /// Whether the devices that pass the filter are shared out among a machine's processes.
    pub(crate) by_local_rank: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Filter {
    All,
    Kind(DeviceKind),
    Backend {
        name: String,
        index: Option<usize>,
    },
    /// A UUID, a PCI address or part of a name, in lower case.
    Hardware(String),
}

impl Selector {
    pub(crate) fn parse(text: &str) -> Self {
        let text = text.trim().to_lowercase();
        let (filter, by_local_rank) = match text.split_once(':').unwrap_or((&text, "")) {
            ("local-rank", filter) => (filter, true),
            _ => (text.as_str(), false),
        };
        Self { filter: Filter::parse(filter), by_local_rank }
    }

    pub(crate) fn pick<'a>(&self, devices: &'a [FoundDevice]) -> Result<Vec<&'a FoundDevice>> {
        let mut matches: Vec<_> =
            devices.iter().filter(|device| self.filter.matches(device)).collect();
        // The host comes last of all devices, and is otherwise there only for want of another.
        matches.sort_by_key(|device| device.is_host());
        if matches.len() > 1 && (self.by_local_rank || self.filter != Filter::All) {
            matches.retain(|device| !device.is_host());
        }
        if !self.by_local_rank {
            return Ok(matches);
        }
        let infos: Vec<_> = matches.iter().map(|device| device.info()).collect();
        let place = local_rank::place(&infos, local_rank::from_environment()?);
        Ok(place.map(|place| matches[place]).into_iter().collect())
    }
}

impl Filter {
    fn parse(text: &str) -> Self {
        let (name, index) = match text.split_once(':').map(|(name, index)| (name, index.parse())) {
            Some((name, Ok(index))) => (name, Some(index)),
            _ => (text, None),
        };
        match text {
            "all" | "" => Self::All,
            "gpu" => Self::Kind(DeviceKind::Gpu),
            "cpu" => Self::Kind(DeviceKind::Cpu),
            _ if backends().iter().any(|backend| backend.name().eq_ignore_ascii_case(name)) => {
                Self::Backend { name: name.to_owned(), index }
            }
            _ => Self::Hardware(text.to_owned()),
        }
    }

    pub(crate) fn may_match(&self, backend: &str) -> bool {
        !matches!(self, Self::Backend { name, .. } if !name.eq_ignore_ascii_case(backend))
    }

    pub(crate) fn matches(&self, device: &FoundDevice) -> bool {
        match self {
            Self::All => true,
            Self::Kind(kind) => device.info().kind == *kind,
            Self::Backend { index, .. } => {
                self.may_match(device.backend()) && index.is_none_or(|index| index == device.index)
            }
            // Part of a name was meant for other hardware.
            Self::Hardware(text) if device.is_host() => {
                device.info().name.eq_ignore_ascii_case(text)
            }
            Self::Hardware(text) => describes(text, device.info()),
        }
    }
}

fn describes(text: &str, info: &DeviceInfo) -> bool {
    // nvidia-smi prints `GPU-` before a UUID, and eight digits for a PCI domain; lspci prints none.
    let uuid = text.strip_prefix("gpu-").unwrap_or(text);
    let without_domain_zeros = |address: &str| address.trim_start_matches(['0', ':']).to_owned();
    info.uuid.as_deref() == Some(uuid)
        || info.pci_address.as_deref().map(without_domain_zeros) == Some(without_domain_zeros(text))
        || info.name.to_lowercase().contains(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hardware_is_named_as_other_tools_print_it() {
        let mut info = DeviceInfo::default();
        info.name = "NVIDIA H100 80GB HBM3".into();
        info.uuid = Some("5c3e1f0a-0000-4111-8222-0123456789ab".into());
        info.pci_address = Some("0000:3b:00.0".into());
        for (text, expected) in [
            ("h100", true),
            (" NVIDIA H100 ", true),
            ("h200", false),
            ("GPU-5C3E1F0A-0000-4111-8222-0123456789AB", true),
            ("5c3e1f0a-0000-4111-8222-0123456789ab", true),
            ("5c3e1f0a-0000-4111-8222-0123456789ac", false),
            ("0000:3b:00.0", true),
            ("00000000:3B:00.0", true),
            ("3b:00.0", true),
            ("0001:3b:00.0", false),
        ] {
            let Filter::Hardware(parsed) = Selector::parse(text).filter else { panic!("{text}") };
            assert_eq!(describes(&parsed, &info), expected, "{text}");
        }
    }
}
