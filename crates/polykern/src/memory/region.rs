use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use polykern_core::{Command, ImageInfo, bail};

use super::Buffer;
use crate::devices::{Device, Queue};
use crate::ordering::Usage;
use crate::pooling::Block;
use crate::{Result, backend};

/// No small number, common float or address has this byte throughout.
pub(crate) const GUARD_BYTE: u8 = 0xa5;

/// A range of bytes in device memory: what a [`Buffer`](super::Buffer) is without its type.
pub(crate) struct Region {
    /// The driver's object for a range that the whole block cannot stand for. Only a kernel needs
    /// one.
    view: OnceLock<Box<dyn backend::Buffer>>,
    allocation: Arc<Allocation>,
    offset: usize,
    size: usize,
}

/// Each is equal only to itself, as it may have a driver's object of its own.
impl PartialEq for Region {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// A block that is in use.
struct Allocation {
    /// `None` only while it is dropped.
    block: Option<Block>,
    /// The bytes of the buffer. Those before them are a guard zone, as are as many after them.
    content: Range<usize>,
    is_pooled: AtomicBool,
    /// Whether its owner may free it as soon as this is dropped.
    is_borrowed: bool,
    device: Device,
}

impl Region {
    /// `size` bytes between two guard zones, in a block that goes back to the pool afterwards.
    pub(super) fn pooled(
        device: &Device,
        block: Block,
        size: usize,
        guard_size: usize,
    ) -> Arc<Self> {
        Self::whole(device, block, guard_size..guard_size + size, true)
    }

    /// A whole image with undefined content, to be used on `queue` first.
    ///
    /// # Safety
    ///
    /// The image is within the device's limits.
    pub(crate) unsafe fn for_image(queue: &Queue, image: &Arc<ImageInfo>) -> Result<Arc<Self>> {
        let (device, size) = (queue.device(), image.size());
        // SAFETY: passed on to the caller.
        let block =
            unsafe { device.pool().take(device.driver(), queue.timeline(), size, Some(image)) }?;
        Ok(Self::pooled(device, block, size, 0))
    }

    /// A block that something else frees.
    pub(super) fn borrowed(device: &Device, block: Block) -> Arc<Self> {
        let size = block.size;
        Self::whole(device, block, 0..size, false)
    }

    fn whole(device: &Device, block: Block, content: Range<usize>, is_pooled: bool) -> Arc<Self> {
        let (offset, size) = (content.start, content.len());
        let (block, is_borrowed, device) = (Some(block), !is_pooled, device.clone());
        let allocation =
            Allocation { block, content, is_pooled: is_pooled.into(), is_borrowed, device }.into();
        Arc::new(Self { view: OnceLock::new(), allocation, offset, size })
    }

    /// The zones before and after its allocation, in the checking mode.
    pub(crate) fn guards(&self) -> impl Iterator<Item = Arc<Self>> {
        let Range { start: size, end } = self.allocation.content;
        [0, end].into_iter().filter(move |_| size > 0).map(move |offset| {
            let allocation = self.allocation.clone();
            Arc::new(Self { view: OnceLock::new(), allocation, offset, size })
        })
    }

    pub(crate) fn paint_guards(&self) -> Result<()> {
        self.guards().try_for_each(|guard| {
            let queue = self.device().guard_queue()?;
            queue.fill(&Buffer::over(guard), GUARD_BYTE)?;
            // The pool passes a block over while another queue may be at work on it.
            queue.timeline().finish()
        })
    }

    /// Whether no code but polykern's has work on it.
    pub(super) fn is_pooled(&self) -> bool {
        self.allocation.is_pooled.load(Ordering::Relaxed)
    }

    /// Has its block freed, not reused, afterwards.
    pub(crate) fn leave_pool(&self) {
        if self.allocation.is_pooled.swap(false, Ordering::Relaxed) {
            self.device().pool().disown(self.block());
        }
    }

    /// Why a kernel whose elements have this alignment cannot take it, if that is so.
    #[inline]
    pub(crate) fn misalignment(&self, element_alignment: usize) -> Option<String> {
        let device = self.device();
        let alignment = device.info().view_alignment.max(element_alignment);
        (!self.offset.is_multiple_of(alignment)).then(|| {
            let start = self.offset - self.allocation.content.start;
            format!(
                "the view starts at byte {start}, but {device} needs a multiple of {alignment}; \
                 pass the whole buffer, and the offset as a number"
            )
        })
    }

    /// `size` bytes from `offset` in this region, which has them.
    pub(crate) fn part(&self, offset: usize, size: usize) -> Arc<Self> {
        assert!(offset + size <= self.size, "a view must lie inside its buffer");
        let (allocation, offset) = (self.allocation.clone(), self.offset + offset);
        Arc::new(Self { view: OnceLock::new(), allocation, offset, size })
    }

    /// All of its allocation but the guard zones, and where it starts in that.
    pub(crate) fn in_allocation(self: &Arc<Self>) -> (Arc<Self>, usize) {
        let content = &self.allocation.content;
        let (offset, size) = (content.start, content.len());
        if self.size == size {
            return (self.clone(), 0);
        }
        let allocation = self.allocation.clone();
        (Arc::new(Self { view: OnceLock::new(), allocation, offset, size }), self.offset - offset)
    }

    /// Where `inner` starts in this region, if it lies wholly inside.
    pub(crate) fn offset_of(&self, inner: &Self) -> Option<usize> {
        let offset = inner.offset.checked_sub(self.offset)?;
        (self.shares_block_with(inner) && offset + inner.size <= self.size).then_some(offset)
    }

    #[inline]
    pub(crate) fn shares_block_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.allocation, &other.allocation)
    }

    #[inline]
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let end = (self.offset + self.size).min(other.offset + other.size);
        self.shares_block_with(other) && self.offset.max(other.offset) < end
    }

    #[inline]
    pub(crate) fn device(&self) -> &Device {
        &self.allocation.device
    }

    /// Whether it is on `device`, has any bytes, and starts where its block does.
    #[inline(always)]
    pub(crate) fn starts_block_on(&self, device: &Device) -> bool {
        (self.offset == 0) & (self.size != 0) & (self.device() == device)
    }

    /// Where it starts in its block.
    #[inline]
    pub(crate) fn offset(&self) -> usize {
        self.offset
    }

    /// Its address, or on a device that has none, its offset.
    #[inline]
    pub(crate) fn start(&self) -> u64 {
        self.block().address + self.offset as u64
    }

    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// What it is, if it is an image.
    pub(crate) fn image(&self) -> Option<&ImageInfo> {
        self.block().image.as_deref()
    }

    /// The work on its whole block.
    #[inline]
    pub(crate) fn usage(&self) -> &Usage {
        &self.block().usage
    }

    /// The driver's object for its whole block.
    #[inline]
    pub(crate) fn raw_block(&self) -> &dyn backend::Buffer {
        &**self.block().raw
    }

    #[inline]
    pub(crate) fn block_size(&self) -> usize {
        self.block().size
    }

    /// The driver's object for just this range, which has some bytes.
    pub(crate) fn raw_view(&self) -> Result<&dyn backend::Buffer> {
        if let Some(view) = self.view.get() {
            return Ok(&**view);
        }
        if let Some(problem) = self.misalignment(1) {
            bail!(Invalid, "{problem}");
        }
        // SAFETY: the range is aligned and lies in the block, which is no view and outlives this.
        let view =
            self.device().call(|_| unsafe { self.raw_block().view(self.offset, self.size) })?;
        Ok(&**self.view.get_or_init(|| view))
    }

    /// The command that copies this region to another on its device, or `None` if both are empty.
    /// At most one of them is an image.
    pub(crate) fn copy_command<'a>(&'a self, target: &'a Self) -> Result<Option<Command<'a>>> {
        if self.overlaps(target) {
            bail!(Invalid, "the source and the target of a copy overlap");
        }
        let (from, to) = (self.raw_block(), target.raw_block());
        Ok((self.size > 0).then(|| match (self.image(), target.image()) {
            (None, None) => Command::Copy {
                source: from,
                source_offset: self.offset,
                target: to,
                target_offset: target.offset,
                size: self.size,
            },
            (None, Some(info)) => {
                Command::CopyToImage { buffer: from, offset: self.offset, image: to, info }
            }
            (Some(info), _) => {
                Command::CopyFromImage { buffer: to, offset: target.offset, image: from, info }
            }
        }))
    }

    #[inline]
    fn block(&self) -> &Block {
        self.allocation.block.as_ref().expect("a block is taken only on drop")
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        match self.block.take() {
            Some(block) if *self.is_pooled.get_mut() => self.device.pool().put_back(block),
            // A fault is kept, and the next call on the device reports it.
            Some(block) if self.is_borrowed => _ = block.usage.wait(true),
            _ => {}
        }
    }
}
