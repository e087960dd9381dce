use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::Device;
use crate::Result;
use crate::ordering::{Completion, Stamp};

/// A point in a queue's work, which the host or another queue can wait for.
///
/// It is also a future, on any executor. Dropping it cancels that wait, and nothing else.
///
/// ```
/// let queue = polykern::Device::best()?.queue();
/// let _cleared = queue.zeros::<u8>(1 << 20)?;
/// let event = queue.record()?;
/// event.wait()?;
/// assert!(event.is_complete()?);
/// # Ok::<(), polykern::Error>(())
/// ```
pub struct Event {
    pub(super) stamp: Stamp,
    pub(super) device: Device,
    /// Present while it is awaited.
    completion: Option<Completion<()>>,
}

impl Event {
    pub(crate) fn new(device: &Device, stamp: Stamp) -> Self {
        Self { stamp, device: device.clone(), completion: None }
    }

    /// Waits for the work before this point.
    ///
    /// # Errors
    ///
    /// Those of [`Queue::finish`](crate::Queue::finish).
    pub fn wait(&self) -> Result<()> {
        self.stamp.wait()?;
        self.stamp.take_violation()
    }

    /// Whether the work before this point has ended.
    ///
    /// # Errors
    ///
    /// Those of [`wait`](Self::wait).
    pub fn is_complete(&self) -> Result<bool> {
        if !self.stamp.is_complete()? {
            return Ok(false);
        }
        self.stamp.take_violation().map(|()| true)
    }
}

impl Future for Event {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<()>> {
        let mut completion = match self.completion.take() {
            Some(completion) => completion,
            None if self.is_complete()? => return Poll::Ready(Ok(())),
            None => self.stamp.then(|| Ok(())),
        };
        let outcome = Pin::new(&mut completion).poll(context);
        self.completion = outcome.is_pending().then_some(completion);
        outcome.map(|waited| waited.and_then(|()| self.stamp.take_violation()))
    }
}

impl Clone for Event {
    fn clone(&self) -> Self {
        Self::new(&self.device, self.stamp.clone())
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event(on {})", self.device)
    }
}
