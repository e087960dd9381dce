//! The driver's context, which every object of an open device shares.

use std::sync::Arc;

use polykern_core::{Result, bail, error};

use crate::discovery::{Card, cards};
use crate::driver::{call, fetch};
use crate::sys::CUcontext;

#[derive(Debug)]
pub(crate) struct Context {
    pub(crate) card: &'static Card,
    pub(crate) raw: Handle<CUcontext>,
    is_borrowed: bool,
}

/// A driver's object.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Handle<T>(pub(crate) T);

// SAFETY: the driver's calls work from any thread.
unsafe impl<T> Send for Handle<*mut T> {}
// SAFETY: all are thread-safe but those on graphs, which change only behind `&mut`.
unsafe impl<T> Sync for Handle<*mut T> {}

impl Context {
    /// The context that every library in the process shares.
    pub(crate) fn primary(card: &'static Card) -> Result<Arc<Self>> {
        // SAFETY: the card is one of the driver's.
        let raw = unsafe { fetch!(cuDevicePrimaryCtxRetain(card.raw)) }?;
        Ok(Arc::new(Self { card, raw: Handle(raw), is_borrowed: false }))
    }

    /// # Safety
    ///
    /// `raw` is a context that outlives the result.
    pub(crate) unsafe fn borrowed(raw: CUcontext) -> Result<Arc<Self>> {
        let cards = cards()?;
        if raw.is_null() {
            bail!(Invalid, "the CUDA context is null");
        }
        // SAFETY: the context is alive, and the call only writes its result.
        let device = unsafe { with_current(raw, || fetch!(cuCtxGetDevice())) }?;
        let card = cards.iter().find(|card| card.raw == device);
        let card = card.ok_or_else(|| error!(Invalid, "the context is of no known CUDA device"))?;
        Ok(Arc::new(Self { card, raw: Handle(raw), is_borrowed: true }))
    }

    /// Runs `calls` with this context current. A thread that had another one gets it back.
    #[inline]
    pub(crate) fn enter<T>(&self, calls: impl FnOnce() -> Result<T>) -> Result<T> {
        // SAFETY: this context is alive.
        unsafe { with_current(self.raw.0, calls) }
    }

    /// As [`enter`](Self::enter), for `Drop`.
    pub(crate) fn clean_up(&self, calls: impl FnOnce() -> Result<()>) {
        log_cleanup(self.enter(calls));
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if !self.is_borrowed {
            // SAFETY: this gives back the one reference that it took.
            log_cleanup(unsafe { call!(cuDevicePrimaryCtxRelease_v2(self.card.raw)) });
        }
    }
}

/// # Safety
///
/// The context is alive.
#[inline]
unsafe fn with_current<T>(context: CUcontext, calls: impl FnOnce() -> Result<T>) -> Result<T> {
    // SAFETY: it only writes its result.
    let found = unsafe { fetch!(cuCtxGetCurrent()) }?;
    let is_other = found != context;
    if is_other {
        // SAFETY: passed on to the caller.
        unsafe { call!(cuCtxSetCurrent(context)) }?;
    }
    let result = calls();
    if is_other && !found.is_null() {
        // SAFETY: the driver checks the handle, which its owner may have destroyed.
        log_cleanup(unsafe { call!(cuCtxSetCurrent(found)) });
    }
    result
}

/// Logs a failure that there is no way to return.
fn log_cleanup(result: Result<()>) {
    if let Err(error) = result {
        tracing::debug!(%error, "CUDA clean-up failed");
    }
}
