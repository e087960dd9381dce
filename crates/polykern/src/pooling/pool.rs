//! Reuse of device memory. A block keeps its stamps through the pool, so its next owner's work is
//! ordered after the last one's like any other use of shared memory.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use polykern_core::{ImageInfo, error};

use super::Driver;
use crate::ordering::{Deferred, Timeline, Usage};
use crate::threads::{Mutex, lock};
use crate::{Capability, DeviceInfo, Error, ErrorKind, Result, backend};

/// What a device's memory pool holds, and how well it has served.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PoolStats {
    /// The bytes under live buffers and images. Each is rounded up, by an eighth at most beyond
    /// 4 KiB.
    pub used_bytes: usize,
    /// The most that `used_bytes` has been.
    pub peak_used_bytes: usize,
    /// The bytes kept for reuse.
    pub cached_bytes: usize,
    /// The allocations that reused memory.
    pub hits: u64,
    /// The allocations that went to the driver.
    pub misses: u64,
}

/// One allocation of the driver's.
pub(crate) struct Block {
    pub(crate) raw: Deferred<Box<dyn backend::Buffer>>,
    pub(crate) usage: Usage,
    pub(crate) size: usize,
    /// Zero on a device whose buffers have none.
    pub(crate) address: u64,
    pub(crate) image: Option<Arc<ImageInfo>>,
}

/// What blocks have in common when one can stand for another: a size, and what image they are.
type Sort = (usize, Option<Arc<ImageInfo>>);

impl Block {
    pub(crate) fn new(driver: &Driver, raw: Box<dyn backend::Buffer>, size: usize) -> Self {
        let address = raw.address().unwrap_or(0);
        Self { raw: driver.defer(raw, size), usage: Usage::default(), size, address, image: None }
    }
}

pub(crate) struct Pool(Mutex<Shelves>);

#[derive(Default)]
struct Shelves {
    /// The free blocks of each sort, oldest first, each with the time of its return.
    by_sort: BTreeMap<Sort, VecDeque<(u64, Block)>>,
    clock: u64,
    limit: usize,
    stats: PoolStats,
}

impl Pool {
    pub(crate) fn new(device: &DeviceInfo) -> Self {
        let limit = usize::try_from(device.memory / 4).unwrap_or(usize::MAX);
        Self(Mutex::new(Shelves { limit, ..Shelves::default() }))
    }

    pub(crate) fn stats(&self) -> PoolStats {
        lock(&self.0).stats
    }

    pub(crate) fn set_limit(&self, limit: usize) {
        lock(&self.0).limit = limit;
        self.trim(limit);
    }

    /// Frees the oldest blocks until at most `kept` bytes remain.
    pub(crate) fn trim(&self, kept: usize) {
        let evicted = lock(&self.0).evict(kept);
        drop(evicted);
    }

    /// A block of at least `size` bytes, which is `image` if that is given.
    ///
    /// # Safety
    ///
    /// The image is within the device's limits.
    pub(crate) unsafe fn take(
        &self,
        device: &Driver,
        timeline: &Arc<Timeline>,
        size: usize,
        image: Option<&Arc<ImageInfo>>,
    ) -> Result<Block> {
        device.schedule.check()?;
        let most = usize::try_from(device.info.max_allocation).unwrap_or(usize::MAX);
        if size > most {
            let cause = error!(OutOfMemory, "the largest buffer that it allows has {most} bytes");
            return Err(self.out_of_memory(device, size, cause));
        }
        let is_exact = device.info.has(Capability::BoundsChecks);
        let rounded = if is_exact { size.max(1) } else { size_class(size).min(most) };
        if let Some(block) = lock(&self.0).reuse(timeline, &(rounded, image.cloned())) {
            block.usage.recycle();
            return Ok(block);
        }

        let _span = tracing::debug_span!("allocate", bytes = rounded).entered();
        let allocate = |size| {
            // SAFETY: the size is neither zero nor too large, and the caller vouches for the image.
            let raw = device.create(|device| unsafe {
                match image {
                    Some(image) => device.allocate_image(image),
                    None => device.allocate(size),
                }
            })?;
            Ok(Block { image: image.cloned(), ..Block::new(device, raw, size) })
        };
        let is_full = |error: &Error| error.kind() == ErrorKind::OutOfMemory;
        let mut block: Result<Block> = allocate(rounded);
        if block.as_ref().is_err_and(is_full) {
            self.trim(0);
            device.schedule.flush_drops();
            block = allocate(size.max(1));
        }
        let block =
            block.map_err(|e| if is_full(&e) { self.out_of_memory(device, size, e) } else { e })?;
        let mut shelves = lock(&self.0);
        shelves.stats.misses += 1;
        shelves.count_as_used(block.size);
        Ok(block)
    }

    /// Stops counting a block that will not come back.
    pub(crate) fn disown(&self, block: &Block) {
        lock(&self.0).stats.used_bytes -= block.size;
    }

    pub(crate) fn put_back(&self, block: Block) {
        let mut shelves = lock(&self.0);
        shelves.stats.used_bytes -= block.size;
        // One such block would push all the others out, and then go itself.
        if block.size > shelves.limit {
            drop(shelves);
            return;
        }
        shelves.stats.cached_bytes += block.size;
        shelves.clock += 1;
        let (now, limit) = (shelves.clock, shelves.limit);
        shelves
            .by_sort
            .entry((block.size, block.image.clone()))
            .or_default()
            .push_back((now, block));
        let evicted = shelves.evict(limit);
        drop(shelves);
        drop(evicted);
    }

    fn out_of_memory(&self, device: &Driver, size: usize, cause: Error) -> Error {
        let (used, total) = (self.stats().used_bytes, device.info.memory);
        cause.context(format!(
            "out of memory on {device} for {size} bytes, with {used} of its {total} in buffers"
        ))
    }
}

impl Shelves {
    /// Prefers a block that makes `timeline` wait for no other one. But a host that runs far ahead
    /// must not get new memory for every step, so with enough busy ones it takes the oldest.
    fn reuse(&mut self, timeline: &Arc<Timeline>, sort: &Sort) -> Option<Block> {
        const MOST_BUSY: usize = 4;

        let shelf = self.by_sort.get_mut(sort)?;
        let is_free = |(_, block): &(u64, Block)| block.usage.is_free_for(timeline);
        let index = shelf.iter().take(MOST_BUSY).position(is_free);
        let (_, block) = shelf.remove(index.or((shelf.len() >= MOST_BUSY).then_some(0))?)?;
        self.stats.hits += 1;
        self.stats.cached_bytes -= block.size;
        self.count_as_used(block.size);
        Some(block)
    }

    fn count_as_used(&mut self, size: usize) {
        self.stats.used_bytes += size;
        self.stats.peak_used_bytes = self.stats.peak_used_bytes.max(self.stats.used_bytes);
    }

    fn evict(&mut self, kept: usize) -> Vec<Block> {
        let mut evicted = Vec::new();
        while self.stats.cached_bytes > kept {
            self.by_sort.retain(|_, shelf| !shelf.is_empty());
            let oldest = self.by_sort.values_mut().min_by_key(|shelf| shelf[0].0);
            let Some((_, block)) = oldest.and_then(VecDeque::pop_front) else { break };
            self.stats.cached_bytes -= block.size;
            evicted.push(block);
        }
        evicted
    }
}

/// Rounds up to one of eight sizes per doubling, so that near sizes share their blocks.
fn size_class(size: usize) -> usize {
    const SMALLEST: usize = 512;

    let size = size.max(SMALLEST);
    size.next_multiple_of((1 << (size.ilog2() - 3)).max(SMALLEST))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::size_class;

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn a_size_class_wastes_at_most_an_eighth(size in 0..=isize::MAX as usize, shift in 0..63) {
            let size = size >> shift;
            let class = size_class(size);
            prop_assert!(class >= size && class - size <= (size / 8).max(512));
            prop_assert_eq!(size_class(class), class);
        }
    }
}
