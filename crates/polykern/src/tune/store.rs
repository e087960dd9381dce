//! Winners on disk. Each has a file of its own, which appears by a rename, so any number of
//! processes can share a folder with no lock and lose nothing.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use polykern_core::{bail, error};

use super::record::{Key, Record, VERSION, Winner, parse};
use super::space::Space;
use super::{Config, Tuned};
use crate::{DeviceInfo, Result, Source, file};

/// The place of one winner.
pub(super) struct Slot {
    path: PathBuf,
    key: Key,
    driver: String,
}

impl Key {
    #[inline]
    pub(super) fn new(
        kernel: &str,
        device: &DeviceInfo,
        size_class: &[usize],
        source: &Source,
        space: &Space,
    ) -> Result<Self> {
        let language = device.language.to_string();
        let search = (kernel, &device.name, &language, size_class, space.description());
        // A header that the hash misses can make a winner slow, but not its code stale.
        let fingerprint = polykern_formats::fingerprint(source, device.language, &search)?;
        let (kernel, size_class) = (kernel.to_owned(), size_class.to_vec());
        Ok(Self { kernel, device: device.name.clone(), language, size_class, fingerprint })
    }
}

impl Slot {
    pub(super) fn new(folder: &Path, key: Key, device: &DeviceInfo) -> Self {
        let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
        let name: String = key.kernel.chars().take(64).map(plain).collect();
        let path = folder.join(format!("{name}-{}.json", &key.fingerprint[..16]));
        Self { path, key, driver: device.driver.clone() }
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// The winner and its time. A file that is damaged or does not fit is as good as none.
    #[inline]
    pub(super) fn load(&self, space: &Space) -> Option<(Config, Duration)> {
        let loaded = match File::open(&self.path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return None,
            file => file.and_then(|file| self.read(file, space)),
        };
        loaded.inspect_err(|cause| tracing::warn!("ignoring {}: {cause}", self.path.display())).ok()
    }

    #[inline]
    fn read(&self, file: impl Read, space: &Space) -> io::Result<(Config, Duration)> {
        let record = Record::read(file)?;
        if record.key != self.key {
            return Err(io::Error::other("it is for another search"));
        }
        // Only the candidates have been vouched for, so nothing else in a file is believed.
        let mut candidates = (0..space.len()).map(|index| space.config(index));
        let config = candidates.find(|config| record.winner.is(config));
        let config = config.ok_or_else(|| io::Error::other("its winner is no candidate"))?;
        Ok((config, Duration::from_nanos(record.nanoseconds)))
    }

    /// Stores a winner and gives its path, or warns: a search is too dear to lose to a full disk.
    #[inline]
    pub(super) fn save(self, tuned: &Tuned) -> Option<PathBuf> {
        let Self { path, key, driver } = self;
        let values = tuned.config.values().map(|(name, value)| (name.to_owned(), value)).collect();
        let winner = Winner { values, group_size: tuned.config.group_size() };
        let (nanoseconds, trials) = (tuned.time.as_nanos() as u64, tuned.trials.len());
        let saved =
            Record { version: VERSION, key, winner, nanoseconds, trials, driver }.save(&path);
        saved.inspect_err(|error| tracing::warn!("the winner is not stored: {error}")).ok()?;
        Some(path)
    }
}

impl Record {
    #[inline]
    fn save(&self, path: &Path) -> Result<()> {
        let version = File::open(path).and_then(parse).ok().and_then(|it| it["version"].as_u64());
        if let Some(version) = version.filter(|&version| version > VERSION.into()) {
            bail!(Unsupported, "{} has version {version}, and is left as it is", path.display());
        }
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder)
            .map_err(|cause| error!(Io, "cannot make {}: {cause}", folder.display()))?;
        file::replace(path, |out| writeln!(out, "{}", serde_json::to_string_pretty(self)?))
    }
}

impl Winner {
    fn is(&self, config: &Config) -> bool {
        self.group_size == config.group_size()
            && config.values().all(|(name, value)| self.values.get(name) == Some(&value))
    }
}

#[cfg(test)]
mod tests {
    use super::super::record::MAX_FILE_SIZE;
    use super::super::space::{Axis, Role};
    use super::*;

    const SAMPLE: &str = include_str!("../../tests/samples/tuning-v1.json");

    fn read(text: &str) -> io::Result<(String, Duration)> {
        let axes =
            [Axis::numbers("TILE", Role::Define, [8, 16]), Axis::group_sizes([[8, 8], [32, 4]])];
        let space = Space::new(&axes, &[]).unwrap();
        let mut device = DeviceInfo::default();
        (device.name, device.driver) = ("A card".into(), "a newer one".into());
        device.language = crate::Language::Cuda;
        let source = Source::portable("blur.pk", "KERNEL void blur() {}").define("TILE", 8);
        let key = Key::new("blur", &device, &[2048, 1024], &source, &space).unwrap();
        let (config, time) =
            Slot::new(Path::new(""), key, &device).read(text.as_bytes(), &space)?;
        Ok((config.to_string(), time))
    }

    #[test]
    fn the_sample_is_found_and_opens() {
        let expected = ("TILE=16 group=32 x 4".to_owned(), Duration::from_nanos(41_500));
        assert_eq!(read(SAMPLE).unwrap(), expected);
    }

    #[test]
    fn a_file_that_does_not_fit_is_not_believed() {
        for (text, expected) in [
            (SAMPLE.replace("\"version\": 1", "\"version\": 2"), "another version"),
            (SAMPLE.replace("2048", "4096"), "another search"),
            (SAMPLE.replace("\"TILE\": 16", "\"TILE\": 17"), "no candidate"),
            (SAMPLE[..SAMPLE.len() / 2].to_owned(), "EOF"),
            (" ".repeat(MAX_FILE_SIZE as usize) + SAMPLE, "EOF"),
        ] {
            let error = read(&text).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
