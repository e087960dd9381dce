//! The cache's files. There are no locks to leave behind: an entry appears by a rename, and any
//! process may remove any entry at any time.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use polykern_formats::CacheKey;

use crate::threads::{Mutex, lock};

const ENTRY: &str = "pkc";
const PARTIAL: &str = "pkc-partial";

/// An entry's time tells when it was last used, to within this. So a warm start rarely writes.
const USE_PRECISION: Duration = Duration::from_secs(60 * 60);
/// A partial file of this age has lost its writer.
const ABANDONED: Duration = Duration::from_secs(10 * 60);

/// An amount of cached code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheUsage {
    /// The count of compiled units.
    pub entries: usize,
    /// The size of their files, and of any that are still being written.
    pub bytes: u64,
}

pub(super) struct Folder {
    pub(super) path: PathBuf,
    pub(super) limit: u64,
    /// The bytes that may be written before the folder is measured again.
    allowance: Mutex<u64>,
}

/// A file of the cache.
struct Stored {
    path: PathBuf,
    is_partial: bool,
    size: u64,
    used: SystemTime,
}

impl Folder {
    pub(super) fn new(path: PathBuf, limit: u64) -> Self {
        Self { path, limit, allowance: Mutex::new(0) }
    }

    pub(super) fn read(&self, key: &CacheKey) -> io::Result<Vec<u8>> {
        let path = self.entry(key);
        let file = File::open(&path)?;
        let facts = file.metadata()?;
        if facts.len() > self.limit {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let mut entry = Vec::new();
        (&file).read_to_end(&mut entry)?;
        if facts.modified().is_ok_and(|used| is_older(used, USE_PRECISION)) {
            // A read-only cache still serves.
            let file = File::options().write(true).open(&path);
            let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
        }
        Ok(entry)
    }

    pub(super) fn write(&self, key: &CacheKey, entry: &[u8]) -> io::Result<()> {
        let size = entry.len() as u64;
        if size > self.limit {
            let reason = format!("an entry of {size} bytes is over the limit of {}", self.limit);
            return Err(io::Error::other(reason));
        }
        fs::create_dir_all(&self.path)?;
        self.make_room(size)?;
        // Made with the usual permissions, so that a cache filled by one user serves another.
        let mut partial = (tempfile::Builder::new().prefix(&format!("{key}.")))
            .suffix(&format!(".{PARTIAL}"))
            .make_in(&self.path, |path| File::create_new(path))?;
        // No sync: an entry that a power cut spoils fails its checksum.
        partial.write_all(entry)?;
        partial.persist(self.entry(key))?;
        Ok(())
    }

    pub(super) fn usage(&self) -> io::Result<CacheUsage> {
        Ok(usage_of(&self.list()?))
    }

    pub(super) fn clear(&self) -> io::Result<CacheUsage> {
        let files = self.list()?;
        files.iter().try_for_each(|file| remove(&file.path))?;
        Ok(usage_of(&files))
    }

    fn entry(&self, key: &CacheKey) -> PathBuf {
        self.path.join(format!("{key}.{ENTRY}"))
    }

    /// Measuring the folder for every entry would make a cold start quadratic. So it is trimmed to
    /// leave a sixteenth free, and measured again when this process has used that up.
    fn make_room(&self, size: u64) -> io::Result<()> {
        let mut allowance = lock(&self.allowance);
        if *allowance < size {
            let room = size.max(self.limit / 16);
            self.trim(self.limit - room)?;
            *allowance = room;
        }
        *allowance -= size;
        Ok(())
    }

    fn trim(&self, goal: u64) -> io::Result<()> {
        let mut files = self.list()?;
        files.sort_unstable_by_key(|file| file.used);
        let mut total = usage_of(&files).bytes;
        for Stored { path, is_partial, size, used } in files {
            let is_due = if is_partial { is_older(used, ABANDONED) } else { total > goal };
            // A file that is another user's, or open on Windows, stays, and the next one goes.
            if is_due && remove(&path).is_ok() {
                total = total.saturating_sub(size);
            }
        }
        Ok(())
    }

    /// The folder may be one that the user keeps other files in, so only our own names count.
    fn list(&self) -> io::Result<Vec<Stored>> {
        let listing = match fs::read_dir(&self.path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?,
        };
        let stored = |file: fs::DirEntry| {
            let name = file.file_name().into_string().ok()?;
            let (key, extension) = (name.split_once('.')?.0, name.rsplit_once('.')?.1);
            let is_key = key.parse::<CacheKey>().is_ok();
            let facts = file.metadata().ok().filter(fs::Metadata::is_file)?;
            (is_key && [ENTRY, PARTIAL].contains(&extension)).then_some(Stored {
                path: file.path(),
                is_partial: extension == PARTIAL,
                size: facts.len(),
                used: facts.modified().ok()?,
            })
        };
        Ok(listing.flatten().filter_map(stored).collect())
    }
}

fn usage_of(files: &[Stored]) -> CacheUsage {
    CacheUsage {
        entries: files.iter().filter(|file| !file.is_partial).count(),
        bytes: files.iter().map(|file| file.size).fold(0, u64::saturating_add),
    }
}

fn is_older(time: SystemTime, age: Duration) -> bool {
    time.elapsed().is_ok_and(|elapsed| elapsed > age)
}

/// Removes a file, unless another process just has.
fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(number: u64) -> CacheKey {
        format!("{number:064x}").parse().unwrap()
    }

    fn set_age(path: &Path, hours: u64) {
        let file = File::options().write(true).open(path).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(hours * 3600)).unwrap();
    }

    #[test]
    fn the_limit_holds_and_what_is_in_use_stays() {
        let root = tempfile::tempdir().unwrap();
        let folder = Folder::new(root.path().into(), 10_000);
        for number in 0..300 {
            folder.write(&key(number), &[0; 100]).unwrap();
            set_age(&folder.entry(&key(number)), 1000 - number);
            folder.read(&key(0)).unwrap();
            assert!(folder.usage().unwrap().bytes <= 10_000);
        }
        let kept: Vec<_> = (1..300).filter(|&n| folder.entry(&key(n)).exists()).collect();
        assert!(kept[0] <= 210 && kept == Vec::from_iter(kept[0]..300), "{kept:?}");

        folder.write(&key(1), &[0; 10_001]).unwrap_err();
        assert_eq!(folder.usage().unwrap().entries, kept.len() + 1);
        let smaller = Folder::new(root.path().into(), 99);
        assert_eq!(smaller.read(&key(0)).unwrap_err().kind(), ErrorKind::FileTooLarge);
    }

    #[test]
    fn only_abandoned_partial_files_are_swept() {
        let root = tempfile::tempdir().unwrap();
        let [old, new] = [1, 2].map(|n| root.path().join(format!("{}.x.{PARTIAL}", key(n))));
        [&old, &new].into_iter().for_each(|path| fs::write(path, "half").unwrap());
        set_age(&old, 1);
        Folder::new(root.path().into(), 1000).write(&key(3), b"whole").unwrap();
        assert_eq!((old.exists(), new.exists()), (false, true));
    }

    #[test]
    fn other_files_are_left_alone() {
        let root = tempfile::tempdir().unwrap();
        let others = ["notes.pkc", &format!("{}.txt", key(1))].map(|name| root.path().join(name));
        others.iter().for_each(|path| fs::write(path, [0; 100]).unwrap());
        let folder = Folder::new(root.path().into(), 10);
        folder.write(&key(1), b"whole").unwrap();
        assert_eq!(folder.clear().unwrap(), CacheUsage { entries: 1, bytes: 5 });
        assert!(others.iter().all(|path| path.exists()));
    }
}
