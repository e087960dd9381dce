//! Sharing a machine's devices among the processes that a launcher starts on it.

use std::ffi::OsString;

use polykern_core::error;

use crate::{DeviceInfo, DeviceKind, Result};

/// The innermost launcher comes first: the processes of a torchrun or an mpirun inside a Slurm job
/// all inherit that job's one number.
const VARIABLES: [&str; 6] = [
    "LOCAL_RANK",                 // torchrun
    "OMPI_COMM_WORLD_LOCAL_RANK", // Open MPI
    "MVP_COMM_WORLD_LOCAL_RANK",  // MVAPICH
    "MV2_COMM_WORLD_LOCAL_RANK",  // MVAPICH2
    "MPI_LOCALRANKID",            // MPICH and Intel MPI
    "SLURM_LOCALID",
];

/// This process's number among those on its machine. One that no launcher started is the first.
pub(crate) fn from_environment() -> Result<usize> {
    read(|name| std::env::var_os(name))
}

fn read(variable: impl Fn(&str) -> Option<OsString>) -> Result<usize> {
    let set = |name| Some((name, variable(name).filter(|value| !value.is_empty())?));
    let Some((name, value)) = VARIABLES.into_iter().find_map(set) else {
        tracing::warn!("taking local rank 0, as none of {} is set", VARIABLES.join(", "));
        return Ok(0);
    };
    let value = value.to_string_lossy();
    (value.trim().parse())
        .map_err(|_| error!(Invalid, "{name} is `{value}`, but a local rank is a count from 0"))
}

/// Which of `devices` belongs to `rank`: the GPUs take turns, or all devices if there is no GPU.
///
/// Ranks wrap around, since a scheduler may show each process only the one card that it is given.
pub(crate) fn place(devices: &[&DeviceInfo], rank: usize) -> Option<usize> {
    let has_gpu = devices.iter().any(|device| device.kind == DeviceKind::Gpu);
    let mut distinct: Vec<usize> = Vec::new();
    for (place, device) in devices.iter().enumerate() {
        let is_new = !distinct.iter().any(|&known| is_same_hardware(devices[known], device));
        if is_new && (device.kind == DeviceKind::Gpu || !has_gpu) {
            distinct.push(place);
        }
    }
    Some(distinct[rank.checked_rem(distinct.len())?])
}

fn is_same_hardware(a: &DeviceInfo, b: &DeviceInfo) -> bool {
    let same = |a: &Option<String>, b| a.is_some() && a == b;
    // What one driver lists twice at one address are partitions of a card.
    a.driver != b.driver && (same(&a.uuid, &b.uuid) || same(&a.pci_address, &b.pci_address))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rank(variables: &[(&str, &str)]) -> Result<usize> {
        read(|name| variables.iter().find(|(known, _)| *known == name).map(|(_, it)| it.into()))
    }

    #[test]
    fn the_innermost_launcher_gives_the_rank() {
        assert_eq!(rank(&[]).unwrap(), 0);
        assert_eq!(rank(&[("LOCAL_RANK", ""), ("SLURM_LOCALID", "5")]).unwrap(), 5);
        for inner in [
            "LOCAL_RANK",
            "OMPI_COMM_WORLD_LOCAL_RANK",
            "MPI_LOCALRANKID",
            "MV2_COMM_WORLD_LOCAL_RANK",
            "MVP_COMM_WORLD_LOCAL_RANK",
        ] {
            assert_eq!(rank(&[("SLURM_LOCALID", "0"), (inner, "3")]).unwrap(), 3, "{inner}");
        }
        let error = rank(&[("LOCAL_RANK", "-1"), ("SLURM_LOCALID", "5")]).unwrap_err();
        assert_eq!(error.to_string(), "LOCAL_RANK is `-1`, but a local rank is a count from 0");
    }

    /// Each device is a kind, a driver, a UUID and a PCI address, with `-` for what is unknown.
    #[track_caller]
    fn check(devices: &[&str], places_by_rank: &[usize]) {
        let info = |text: &&str| {
            let mut words = text.split(' ').map(|word| (word != "-").then(|| word.to_owned()));
            let mut next = || words.next().unwrap();
            let mut info = DeviceInfo::default();
            info.kind = if next().unwrap() == "gpu" { DeviceKind::Gpu } else { DeviceKind::Cpu };
            (info.driver, info.uuid, info.pci_address) = (next().unwrap(), next(), next());
            info
        };
        let infos: Vec<_> = devices.iter().map(info).collect();
        let infos: Vec<_> = infos.iter().collect();
        let places: Vec<_> = (0..4).filter_map(|rank| place(&infos, rank)).collect();
        assert_eq!(places, places_by_rank);
    }

    #[test]
    fn a_card_counts_once() {
        let both = ["gpu cuda a 1", "gpu cuda b 2", "cpu pocl - -", "gpu nv b -", "gpu nv - 1"];
        check(&both, &[0, 1, 0, 1]);
        check(&["gpu cuda a 1", "gpu nv a 1", "gpu amd - 2"], &[0, 2, 0, 2]);
        check(&["gpu rocm a 1", "gpu mesa b 1"], &[0; 4]);
    }

    #[test]
    fn partitions_and_nameless_cards_count_each() {
        check(&["gpu cuda a 1", "gpu cuda b 1", "gpu nv c 1"], &[0, 1, 0, 1]);
        check(&["gpu amd - -", "gpu amd - -", "gpu intel - -"], &[0, 1, 2, 0]);
    }

    #[test]
    fn processors_serve_only_where_there_is_no_gpu() {
        check(&["cpu pocl - -", "gpu amd - -"], &[1; 4]);
        check(&["cpu pocl - -", "cpu pocl - -"], &[0, 1, 0, 1]);
        check(&[], &[]);
    }
}
