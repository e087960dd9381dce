//! What to compile for, and in which form.

use std::fmt;

use polykern_core::{Result, bail};

/// The card that code is for, and the driver that will load it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The compute capability, such as 90.
    pub(crate) architecture: u32,
    /// The newest CUDA version that the driver runs, such as 13000. `None` with no device.
    pub(crate) driver_version: Option<u32>,
    /// `a` or `f`, which allow the instructions of one architecture or one family.
    suffix: &'static str,
    /// Whether the code is PTX rather than machine code.
    pub(crate) is_ptx: bool,
}

impl Target {
    /// A card of a compute capability such as 90, under a driver for a CUDA version such as 13000.
    pub fn for_device(architecture: u32, driver_version: u32) -> Self {
        Self { architecture, driver_version: Some(driver_version), suffix: "", is_ptx: false }
    }

    /// Reads `sm_90`, `sm_90a` or, for PTX, `compute_90`.
    pub fn parse(text: &str) -> Option<Self> {
        let (form, rest) = text.split_once('_')?;
        let is_ptx = match form {
            "sm" => false,
            "compute" => true,
            _ => return None,
        };
        let suffix = ["a", "f", ""].into_iter().find(|suffix| rest.ends_with(suffix))?;
        let digits = rest.strip_suffix(suffix).filter(|digits| !digits.starts_with('+'))?;
        Some(Self { architecture: digits.parse().ok()?, driver_version: None, suffix, is_ptx })
    }

    pub(crate) fn as_ptx(self) -> Self {
        Self { is_ptx: true, ..self }
    }

    /// What to compile for, when a source's options ask for `wanted`. With no device the code may be
    /// stored under this target's name, which must then be true of it.
    pub(crate) fn overridden_by(self, wanted: Self) -> Result<Self> {
        if self.driver_version.is_some() {
            return Ok(wanted);
        }
        if (wanted.architecture, wanted.suffix) != (self.architecture, self.suffix) {
            bail!(
                Invalid,
                "the option `-arch={wanted}` contradicts the target {self}: make {wanted} the \
                 target, or drop the option"
            );
        }
        Ok(self)
    }

    /// How well code for `other` suits this card, if it runs there. Machine code comes before PTX,
    /// which the driver must compile, and then the nearest architecture.
    pub fn rank(self, other: Self) -> Option<u32> {
        let is_same_family = self.architecture / 10 == other.architecture / 10;
        let runs = other.architecture <= self.architecture
            && match other.suffix {
                "a" => other.architecture == self.architecture,
                "f" => is_same_family,
                _ => is_same_family || other.is_ptx,
            };
        let is_specific = !other.suffix.is_empty();
        runs.then(|| {
            u32::from(!other.is_ptx) << 16 | other.architecture << 1 | u32::from(is_specific)
        })
    }

    /// Whether an NVRTC of this major version can serve, as far as one can tell without opening it.
    pub(crate) fn suits(self, nvrtc_major: u32) -> bool {
        const OLDEST_FOR_13: u32 = 75;
        self.driver_version.is_none_or(|driver| nvrtc_major <= driver / 1000)
            && (nvrtc_major < 13 || self.architecture >= OLDEST_FOR_13)
    }

    /// What to ask of an NVRTC that knows the architectures in `known`.
    ///
    /// Machine code loads on every driver of NVRTC's major version, while PTX needs one as new as
    /// NVRTC itself. So PTX is only for a card that NVRTC does not know, whose driver is newer.
    pub(crate) fn negotiate(self, (major, minor): (u32, u32), known: &[u32]) -> Result<Self> {
        if let Some(driver) = self.driver_version.map(|version| version / 1000)
            && major > driver
        {
            bail!(
                Unavailable,
                "NVRTC {major}.{minor} makes code that this CUDA {driver} driver cannot load: \
                 update the driver to one for CUDA {major}, or install NVRTC {driver} \
                 (`pip install nvidia-cuda-nvrtc-cu{driver}`)"
            );
        }
        if known.contains(&self.architecture) {
            return Ok(self);
        }
        match known.iter().copied().filter(|&known| known < self.architecture).max() {
            Some(architecture) if self.driver_version.is_some() => {
                Ok(Self { architecture, suffix: "", is_ptx: true, ..self })
            }
            older => {
                let known: Vec<_> = known.iter().map(|known| format!("sm_{known}")).collect();
                let advice = if older.is_none() { "; an older NVRTC may know it" } else { "" };
                bail!(
                    Unsupported,
                    "NVRTC {major}.{minor} cannot compile for {self}, only for {}{advice}",
                    known.join(", ")
                )
            }
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let form = if self.is_ptx { "compute" } else { "sm" };
        write!(f, "{form}_{}{}", self.architecture, self.suffix)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(target: Target, nvrtc: (u32, u32), expected: &str) {
        let outcome = match target.negotiate(nvrtc, &[75, 80, 86, 90]) {
            Ok(target) => target.to_string(),
            Err(error) => error.to_string(),
        };
        assert!(outcome.starts_with(expected), "{outcome}");
    }

    #[test]
    fn a_newer_nvrtc_gives_machine_code_within_a_major_version() {
        check(Target::for_device(90, 12020), (12, 9), "sm_90");
        check(Target::for_device(90, 13000), (12, 9), "sm_90");
        check(
            Target::for_device(90, 12080),
            (13, 0),
            "NVRTC 13.0 makes code that this CUDA 12 driver cannot load: update the driver to one \
             for CUDA 13, or install NVRTC 12",
        );
    }

    #[test]
    fn a_card_that_nvrtc_does_not_know_gets_ptx() {
        check(Target::for_device(120, 13000), (12, 4), "compute_90");
        check(Target::for_device(88, 13000), (12, 4), "compute_86");
        check(Target::for_device(61, 13000), (13, 0), "NVRTC 13.0 cannot compile for sm_61");
        check(Target::parse("sm_900").unwrap(), (13, 0), "NVRTC 13.0 cannot compile for sm_900");
    }

    #[test]
    fn the_search_prefers_an_nvrtc_that_card_and_driver_run() {
        let suits = |card, driver| [12, 13].map(|v| Target::for_device(card, driver).suits(v));
        assert_eq!(suits(90, 13000), [true, true]);
        assert_eq!(suits(90, 12080), [true, false]);
        assert_eq!(suits(70, 13000), [true, false]);
    }

    #[test]
    fn a_card_takes_the_nearest_code_that_it_runs() {
        let all = "compute_80 sm_80 sm_86 compute_90 sm_90 sm_90a compute_90a sm_100f compute_100f";
        let usable = |card| {
            let rank = |name: &&str| Target::for_device(card, 13000).rank(Target::parse(name)?);
            let mut names: Vec<_> = all.split(' ').filter(|name| rank(name).is_some()).collect();
            names.sort_by_key(|name| std::cmp::Reverse(rank(name)));
            names.join(" ")
        };
        assert_eq!(usable(75), "");
        assert_eq!(usable(80), "sm_80 compute_80");
        assert_eq!(usable(89), "sm_86 sm_80 compute_80");
        assert_eq!(usable(90), "sm_90a sm_90 compute_90a compute_90 compute_80");
        assert_eq!(usable(103), "sm_100f compute_100f compute_90 compute_80");
        assert_eq!(usable(120), "compute_90 compute_80");
    }

    #[test]
    fn names_parse() {
        for name in ["sm_90", "sm_90a", "sm_100f", "compute_75"] {
            assert_eq!(Target::parse(name).unwrap().to_string(), name);
        }
        for name in ["", "sm_", "sm_a", "sm_+90", "sm90", "gfx_90a", "sm_90 -G"] {
            assert_eq!(Target::parse(name), None, "{name}");
        }
    }
}
