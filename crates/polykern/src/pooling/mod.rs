//! The driver's memory, on the device and pinned on the host, and its reuse.

mod driver;
mod pinned;
mod pool;
mod staging;
mod upload_ring;

pub(crate) use self::driver::{Driver, with_languages};
pub(crate) use self::pinned::Pinned;
pub use self::pool::PoolStats;
pub(crate) use self::pool::{Block, Pool};
pub(crate) use self::staging::{Lane, Lanes};
pub(crate) use self::upload_ring::UploadRing;
