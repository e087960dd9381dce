use std::ops::Range;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use opencl_sys::{
    CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_PROFILING_COMMAND_END,
    CL_PROFILING_COMMAND_START, CL_PROFILING_INFO_NOT_AVAILABLE, cl_event, cl_profiling_info,
};
use polykern_core::{Event, Result, downcast};

use crate::api::{Class, Handle, call, query};
use crate::context::Context;
use crate::status::{failure, fault, status_of};

/// How long after a wait a driver may take to have the timestamps.
const LATEST_TIMESTAMP: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(crate) struct ClEvent {
    handle: Handle,
    context: Arc<Context>,
}

impl ClEvent {
    pub(crate) fn new(context: &Arc<Context>, handle: Handle) -> Self {
        Self { handle, context: context.clone() }
    }

    pub(crate) fn context(&self) -> &Arc<Context> {
        &self.context
    }

    pub(crate) fn raw(&self) -> cl_event {
        self.handle.raw()
    }

    /// Counted by the driver, because an `Arc` would allocate at each launch.
    pub(crate) fn try_clone(&self) -> Result<Self> {
        // SAFETY: the event is alive, and the new handle owns the added reference.
        unsafe {
            call!(clRetainEvent(self.raw()))?;
            Ok(Self::new(&self.context, Handle::new(Class::Event, self.raw())))
        }
    }

    /// A reading of the device's clock, in nanoseconds.
    fn timestamp(&self, which: cl_profiling_info) -> Result<u64> {
        let is_late = |error: &_| {
            self.context.adapter.quirks.has_late_timestamps
                && status_of(error) == Some(CL_PROFILING_INFO_NOT_AVAILABLE)
        };
        let start = Instant::now();
        loop {
            // SAFETY: the event is alive.
            match unsafe { query!(clGetEventProfilingInfo(self.raw(), which)) } {
                Err(error) if is_late(&error) && start.elapsed() < LATEST_TIMESTAMP => {
                    tracing::debug!("a timestamp is late");
                    self.wait()?;
                    thread::sleep(Duration::from_micros(100));
                }
                reading => return reading,
            }
        }
    }

    /// What the driver says, which does not yet make the command's writes visible.
    pub(crate) fn has_ended(&self) -> Result<bool> {
        // SAFETY: the event is alive.
        let status =
            unsafe { query!(clGetEventInfo(self.raw(), CL_EVENT_COMMAND_EXECUTION_STATUS)) };
        match status.map_err(fault)? {
            status @ ..0 => Err(fault(failure("an enqueued command", status))),
            status => Ok(status == CL_COMPLETE),
        }
    }
}

impl Event for ClEvent {
    fn is_complete(&self) -> Result<bool> {
        // Only a wait is a synchronisation point.
        if self.has_ended()? { self.wait().map(|()| true) } else { Ok(false) }
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the list holds one event, which is alive.
        let waited = unsafe { call!(clWaitForEvents(1, &self.raw())) };
        // The event's own status names the cause, and some drivers report a failure only there.
        self.has_ended()?;
        waited.map_err(fault)
    }

    unsafe fn span_since(&self, origin: &dyn Event) -> Result<Range<Duration>> {
        let origin = downcast::<Self>(origin)?.timestamp(CL_PROFILING_COMMAND_END)?;
        let since = |which| -> Result<_> {
            Ok(Duration::from_nanos(self.timestamp(which)?.saturating_sub(origin)))
        };
        Ok(since(CL_PROFILING_COMMAND_START)?..since(CL_PROFILING_COMMAND_END)?)
    }
}
