//! The pinned memory that large transfers of ordinary memory pass through.

use std::sync::Arc;

use super::{Driver, Pinned};
use crate::Result;
use crate::ordering::Timeline;
use crate::threads::{Mutex, copiers, lock};

/// One thread's pair of chunks.
pub(crate) type Lane = [Pinned; 2];

/// A device's lanes that no thread has at present.
#[derive(Default)]
pub(crate) struct Lanes(Mutex<Vec<Lane>>);

impl Lanes {
    pub(crate) const CHUNK_SIZE: usize = 2 << 20;

    /// Lends a lane for transfers on `timeline`. It is one that waits for no other queue, unless
    /// many do.
    pub(crate) fn lend(
        &self,
        driver: &Driver,
        timeline: &Arc<Timeline>,
        work: impl FnOnce(&Lane) -> Result<()>,
    ) -> Result<()> {
        let mut lanes = lock(&self.0);
        let is_free = |lane: &Lane| lane.iter().all(|chunk| chunk.usage.is_free_for(timeline));
        let oldest = (lanes.len() >= 2 * copiers::MOST_THREADS).then_some(0);
        let found = lanes.iter().rposition(is_free).or(oldest).map(|index| lanes.remove(index));
        drop(lanes);
        let lane = match found {
            Some(lane) => lane,
            None => {
                [Pinned::new(driver, Self::CHUNK_SIZE)?, Pinned::new(driver, Self::CHUNK_SIZE)?]
            }
        };
        let outcome = work(&lane);
        lock(&self.0).push(lane);
        outcome
    }
}
