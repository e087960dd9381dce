use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use polykern_core::{Event, Result, downcast};

use crate::context::{Context, Handle};
use crate::driver::{NOT_READY, call, check, fetch, functions};
use crate::sys::{self, CUevent, CUstream};

/// A point on a stream.
#[derive(Debug)]
pub(crate) struct Mark {
    raw: Handle<CUevent>,
    /// Whether a thread that waits for it sleeps, where it would spin.
    sleeps: bool,
    context: Arc<Context>,
}

impl Mark {
    /// A mark that is on no stream yet. A timestamp makes it several times dearer.
    pub(crate) fn new(context: &Arc<Context>, is_timed: bool, sleeps: bool) -> Result<Self> {
        let timing = if is_timed { 0 } else { sys::CU_EVENT_DISABLE_TIMING };
        let flags = timing | if sleeps { sys::CU_EVENT_BLOCKING_SYNC } else { 0 };
        // SAFETY: it only writes its result.
        let raw = context.enter(|| unsafe { fetch!(cuEventCreate(flags)) })?;
        Ok(Self { raw: Handle(raw), sleeps, context: context.clone() })
    }

    /// # Safety
    ///
    /// The stream is alive, and of this context, which is current.
    pub(crate) unsafe fn place_on(&self, stream: CUstream) -> Result<()> {
        // SAFETY: the event is alive, and the rest is passed on to the caller.
        unsafe { call!(cuEventRecord(self.raw.0, stream)) }
    }

    fn since(&self, earlier: &Self) -> Result<Duration> {
        // SAFETY: both events are alive.
        let milliseconds = (self.context)
            .enter(|| unsafe { fetch!(cuEventElapsedTime(earlier.raw.0, self.raw.0)) })?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        // SAFETY: the driver keeps an event that a stream has yet to reach.
        self.context.clean_up(|| unsafe { call!(cuEventDestroy_v2(self.raw.0)) });
    }
}

#[derive(Debug)]
pub(crate) struct CudaEvent {
    /// Only a command on a timed queue has one.
    pub(crate) start: Option<Mark>,
    pub(crate) end: Mark,
}

impl CudaEvent {
    pub(crate) fn raw(&self) -> CUevent {
        self.end.raw.0
    }
}

impl Event for CudaEvent {
    fn is_complete(&self) -> Result<bool> {
        self.end.context.enter(|| {
            // SAFETY: the event is alive.
            match unsafe { (functions().cuEventQuery)(self.raw()) } {
                NOT_READY => Ok(false),
                status => check("cuEventQuery", status).map(|()| true),
            }
        })
    }

    fn wait(&self) -> Result<()> {
        /// Waking up takes a part of this, which a short wait would feel.
        const SPIN: Duration = Duration::from_micros(200);

        let start = self.end.sleeps.then(Instant::now);
        while start.is_some_and(|start| start.elapsed() < SPIN) && !self.is_complete()? {}
        // SAFETY: the event is alive.
        self.end.context.enter(|| unsafe { call!(cuEventSynchronize(self.raw())) })
    }

    unsafe fn span_since(&self, origin: &dyn Event) -> Result<Range<Duration>> {
        // The driver answers in `f32`, so a short command late in a run is measured by itself.
        let first = self.start.as_ref().unwrap_or(&self.end);
        let start = first.since(&downcast::<Self>(origin)?.end)?;
        Ok(start..start + self.end.since(first)?)
    }
}
