//! Winners on disk. Each has a file of its own, which appears by a rename, so any number of
//! processes can share a folder with no lock and lose nothing.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use polykern_core::{bail, error};
use polykern_formats::tuning::{Key, Record, Winner, later_version};

use super::space::Space;
use super::{Config, Tuned};
use crate::{DeviceInfo, Result, file};

/// The place of one winner.
pub(super) struct Slot {
    path: PathBuf,
    key: Key,
    driver: String,
}

impl Slot {
    pub(super) fn new(folder: &Path, key: Key, device: &DeviceInfo) -> Self {
        Self { path: folder.join(key.file_name()), key, driver: device.driver.clone() }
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
        let config = candidates.find(|config| is_winner(&record.winner, config));
        let config = config.ok_or_else(|| io::Error::other("its winner is no candidate"))?;
        Ok((config, Duration::from_nanos(record.winner.nanoseconds)))
    }

    /// Stores a winner and gives its path, or warns: a search is too dear to lose to a full disk.
    #[inline]
    pub(super) fn save(self, tuned: &Tuned) -> Option<PathBuf> {
        let Self { path, key, driver } = self;
        let values = tuned.config.values().map(|(name, value)| (name.to_owned(), value)).collect();
        let (nanoseconds, trials) = (tuned.time.as_nanos() as u64, tuned.trials.len());
        let group_size = tuned.config.group_size();
        let record = Record::new(key, Winner { values, group_size, nanoseconds, trials, driver });
        let saved = save(&record, &path);
        saved.inspect_err(|error| tracing::warn!("the winner is not stored: {error}")).ok()?;
        Some(path)
    }
}

#[inline]
fn save(record: &Record, path: &Path) -> Result<()> {
    if let Some(version) = File::open(path).ok().and_then(later_version) {
        bail!(Unsupported, "{} has version {version}, and is left as it is", path.display());
    }
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)
        .map_err(|cause| error!(Io, "cannot make {}", folder.display()).caused_by(cause))?;
    file::replace(path, |out| record.write(out))
}

fn is_winner(winner: &Winner, config: &Config) -> bool {
    winner.group_size == config.group_size()
        && config.values().all(|(name, value)| winner.values.get(name) == Some(&value))
}

#[cfg(test)]
mod tests {
    use polykern_formats::tuning::MAX_FILE_SIZE;

    use super::super::space::{Axis, Role};
    use super::*;
    use crate::{Language, Source};

    const SAMPLE: &str = include_str!("../../tests/samples/tuning-v1.json");

    fn read(text: &str) -> io::Result<(String, Duration)> {
        let axes =
            [Axis::numbers("TILE", Role::Define, [8, 16]), Axis::group_sizes([[8, 8], [32, 4]])];
        let space = Space::new(&axes, &[]).unwrap();
        let mut device = DeviceInfo::default();
        (device.name, device.driver) = ("A card".into(), "a newer one".into());
        device.language = Language::Cuda;
        let source = Source::portable("blur.pk", "KERNEL void blur() {}").define("TILE", 8);
        let key = Key::new("blur", &device, &[2048, 1024], &source, &space.stored()).unwrap();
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
    fn a_search_with_settings_and_a_constraint_is_stored_as_its_sample_was() {
        const SAMPLE: &str = include_str!("../../tests/samples/tuning-settings-v1.json");
        let axes = [
            Axis::numbers("TILE", Role::Define, [8, 16, 32]),
            Axis::numbers("items", Role::Setting, [1, 4]),
        ];
        let space = Space::new(&axes, &[Box::new(|it| it["TILE"] * it["items"] <= 32)]).unwrap();
        let mut device = DeviceInfo::default();
        (device.name, device.language) = ("A card".into(), Language::OpenCl);
        let source = Source::opencl("sum.cl", "kernel void sum() {}");
        let key = Key::new("sum", &device, &[], &source, &space.stored()).unwrap();
        assert_eq!(key.file_name(), "sum-12f6575e087fa52f.json");

        let (values, driver) =
            ([("TILE".into(), 8), ("items".into(), 4)].into(), "OpenCL 3.0".into());
        let winner = Winner { values, group_size: None, nanoseconds: 2500, trials: 3, driver };
        let (record, mut written) = (Record::new(key, winner), Vec::new());
        assert_eq!(Record::read(SAMPLE.as_bytes()).unwrap(), record);
        record.write(&mut written).unwrap();
        assert_eq!(String::from_utf8(written).unwrap(), SAMPLE);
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
