use std::sync::Arc;

use super::Timeline;
use super::timeline::Fence;
use crate::Result;

/// One submission on one timeline.
#[derive(Clone)]
pub(crate) struct Stamp {
    pub(super) timeline: Arc<Timeline>,
    pub(super) sequence: u64,
}

impl Stamp {
    /// Ends a wait of the program's for it.
    pub(crate) fn take_violation(&self) -> Result<()> {
        self.timeline.take_violation()
    }

    /// Waits for the submission. It does so after a fault too, as callers go on to free memory.
    pub(crate) fn wait(&self) -> Result<()> {
        let timeline = &self.timeline;
        match timeline.fence_after(self.sequence) {
            Ok(Some(fence)) => timeline.waited(fence.sequence, fence.event.wait()),
            Ok(None) => timeline.schedule.review(Ok(())),
            Err(error) => timeline.finish().and(Err(timeline.schedule.note(error))),
        }
    }

    /// Whether the submission has ended.
    pub(crate) fn is_complete(&self) -> Result<bool> {
        let timeline = &self.timeline;
        let fence = timeline.schedule.guard(|| timeline.fence_after(self.sequence))?;
        let Some(Fence { sequence, event, .. }) = fence else {
            return timeline.schedule.review(Ok(())).map(|()| true);
        };
        if !timeline.schedule.guard(|| event.is_complete())? {
            return Ok(false);
        }
        timeline.waited(sequence, Ok(())).map(|()| true)
    }
}
