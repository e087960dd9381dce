use std::fmt;
use std::sync::Arc;

use crate::ordering::{Deferred, Mailbox, Schedule};
use crate::{DeviceInfo, Result, backend};

/// A backend's open device, and the way to call it.
pub(crate) struct Driver {
    pub(crate) id: String,
    pub(crate) info: DeviceInfo,
    pub(crate) schedule: Arc<Schedule>,
    raw: Deferred<Box<dyn backend::Device>>,
}

impl Driver {
    pub(crate) fn new(id: String, raw: Box<dyn backend::Device>) -> Self {
        let info = with_languages(raw.info().clone());
        let schedule = Schedule::new(&id, &info);
        Self { raw: Deferred::new(&schedule, raw, 0), id, info, schedule }
    }

    /// Calls the backend, unless the device has faulted.
    pub(crate) fn call<T>(&self, f: impl FnOnce(&dyn backend::Device) -> Result<T>) -> Result<T> {
        self.schedule.guard(|| f(&**self.raw))
    }

    /// As [`call`](Self::call), for an object whose drop will be deferred.
    pub(crate) fn create<T>(&self, f: impl FnOnce(&dyn backend::Device) -> Result<T>) -> Result<T> {
        self.schedule.make_room();
        self.call(f)
    }

    pub(crate) fn new_mailbox(&self) -> Result<Mailbox> {
        // SAFETY: every device allows a buffer so small.
        let raw = self.create(|device| unsafe { device.allocate(Mailbox::SIZE) })?;
        Ok(Mailbox::new(&self.schedule, raw))
    }

    pub(crate) fn defer<T: Send>(&self, object: T, bytes: usize) -> Deferred<T> {
        Deferred::new(&self.schedule, object, bytes)
    }
}

/// Adds to a backend's facts about a device the languages that polykern can hand to its compiler.
pub(crate) fn with_languages(mut info: DeviceInfo) -> DeviceInfo {
    info.languages = polykern_source::languages_for(info.language).to_vec();
    info
}

impl fmt::Display for Driver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.id, self.info.name)
    }
}
