//! The disk cache of compiled code.

mod folder;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::{env, fmt};

use etcetera::BaseStrategy;
use polykern_core::{Unit, error};
use polykern_formats::CacheKey;

pub use self::folder::CacheUsage;
use self::folder::Folder;
use crate::{Binary, Result};

const DEFAULT_LIMIT: u64 = 1 << 30;

/// A folder of compiled code, which any number of threads and processes may share.
///
/// Devices and compilers use the [standard](Self::standard) one unless they are given another.
/// Trouble with the cache never fails a compile: it costs a warning, and the time to compile.
///
/// ```
/// use polykern::{Cache, Device};
///
/// # let folder = tempfile::tempdir().unwrap();
/// let cache = Cache::at(&folder).with_limit(64 << 20);
/// Device::best()?.set_cache(Some(cache.clone()));
/// assert_eq!(cache.usage()?.entries, 0);
/// # Ok::<(), polykern::Error>(())
/// ```
#[derive(Clone)]
pub struct Cache(Arc<CacheState>);

struct CacheState {
    folder: Folder,
    /// A disk that refuses one entry will refuse hundreds.
    has_warned: AtomicBool,
}

impl Cache {
    /// The cache in `POLYKERN_CACHE_DIR`, or else in `polykern` in the user's cache folder. It holds
    /// `POLYKERN_CACHE_MIB` mebibytes, or else 1,024. The variables are read once.
    ///
    /// # Errors
    ///
    /// `Unavailable` if the user has no cache folder, and `Invalid` if `POLYKERN_CACHE_MIB` is no
    /// whole number.
    pub fn standard() -> Result<Self> {
        static STANDARD: LazyLock<Result<Cache>> = LazyLock::new(|| {
            let cache = Cache::from_environment();
            cache.inspect_err(|error| tracing::warn!("compiled code is not cached: {error}"))
        });
        STANDARD.clone()
    }

    fn from_environment() -> Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let path = match variable("POLYKERN_CACHE_DIR") {
            Some(path) => PathBuf::from(path),
            None => etcetera::choose_base_strategy()
                .map_err(|cause| {
                    error!(Unavailable, "{cause}: set POLYKERN_CACHE_DIR").with_source(cause)
                })?
                .cache_dir()
                .join("polykern"),
        };
        let limit = variable("POLYKERN_CACHE_MIB").map_or(Ok(DEFAULT_LIMIT), |text| {
            (text.to_string_lossy().trim().parse::<u64>())
                .map(|mebibytes| mebibytes.saturating_mul(1 << 20))
                .map_err(|_| error!(Invalid, "POLYKERN_CACHE_MIB is {text:?}, not a whole number"))
        })?;
        Ok(Self::at(path).with_limit(limit))
    }

    /// A cache of 1 GiB in a folder, which is made when the first entry is stored.
    pub fn at(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        // The program may change its directory later.
        Self::new(std::path::absolute(path).unwrap_or_else(|_| path.to_owned()), DEFAULT_LIMIT)
    }

    /// The same folder with a limit of so many bytes, past which the entries that have been unused
    /// for longest are removed. A limit of 0 turns the cache off.
    #[must_use]
    pub fn with_limit(&self, bytes: u64) -> Self {
        Self::new(self.path().to_owned(), bytes)
    }

    fn new(path: PathBuf, limit: u64) -> Self {
        let folder = Folder::new(path, limit);
        Self(Arc::new(CacheState { folder, has_warned: AtomicBool::new(false) }))
    }

    /// Its folder.
    pub fn path(&self) -> &Path {
        &self.0.folder.path
    }

    /// The most bytes that it holds.
    pub fn limit(&self) -> u64 {
        self.0.folder.limit
    }

    /// What it holds now.
    ///
    /// # Errors
    ///
    /// `Io` if the folder cannot be read.
    pub fn usage(&self) -> Result<CacheUsage> {
        let usage = self.0.folder.usage();
        usage.map_err(|cause| error!(Io, "cannot read {}", self.path().display()).caused_by(cause))
    }

    /// Removes every entry, and tells how much that was. Other files in the folder stay.
    ///
    /// # Errors
    ///
    /// `Io` if the folder cannot be read, or an entry removed.
    pub fn clear(&self) -> Result<CacheUsage> {
        let removed = self.0.folder.clear();
        removed
            .map_err(|cause| error!(Io, "cannot clear {}", self.path().display()).caused_by(cause))
    }

    /// The place for what the compiler with this identity makes of `unit`, if it can be cached.
    pub(crate) fn slot(&self, unit: &Unit, compiler: &str) -> Option<Slot> {
        if self.limit() == 0 {
            return None;
        }
        let key = CacheKey::new(unit, compiler);
        if key.is_none() {
            tracing::debug!("not cached: the compiler reads files by itself");
        }
        Some(Slot { cache: self.clone(), key: key? })
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cache({})", self.path().display())
    }
}

/// The place of one entry.
pub(crate) struct Slot {
    cache: Cache,
    key: CacheKey,
}

impl Slot {
    /// Hands the entry to `accept`. One that is damaged or refused is as good as none.
    pub(crate) fn load<T>(&self, accept: impl FnOnce(Binary) -> Result<T>) -> Option<T> {
        let Self { cache, key } = self;
        let entry = cache.0.folder.read(key);
        let entry = entry.inspect_err(|cause| tracing::debug!(%key, "cache miss: {cause}")).ok()?;
        (key.decode(&entry).and_then(accept))
            .inspect(|_| tracing::debug!(%key, "cache hit"))
            .inspect_err(|error| tracing::warn!(%key, "compiling again: {error}"))
            .ok()
    }

    /// Stores an entry in place of the one before, or warns.
    pub(crate) fn store(&self, binary: &Binary) {
        let Self { cache, key } = self;
        if let Err(cause) = cache.0.folder.write(key, &key.encode(binary))
            && !cache.0.has_warned.swap(true, Ordering::Relaxed)
        {
            tracing::warn!("cannot cache compiled code in {}: {cause}", cache.path().display());
        }
    }
}
