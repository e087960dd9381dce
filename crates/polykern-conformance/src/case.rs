use std::fmt;
use std::sync::{Arc, RwLock};

use polykern::{Capability, DeviceInfo, DeviceKind, Language};
use serde::{Deserialize, Serialize};
use tracing::subscriber::{NoSubscriber, with_default};

use crate::check::{Check, Stop};
use crate::{Fixture, isolation};

/// One behaviour, and the way to check it on a device.
#[derive(Clone)]
pub struct Case {
    name: String,
    needs: Vec<Need>,
    faults: bool,
    fills_device: bool,
    environment: Environment,
    check: Arc<dyn Fn(&Fixture) -> Check + Send + Sync>,
}

/// Variables and their values.
pub(crate) type Environment = &'static [(&'static str, &'static str)];

/// How a case ended on one device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// The device behaved as it must.
    Passed,
    /// The case does not apply.
    #[non_exhaustive]
    Skipped {
        /// What the device lacks, such as `fp16`.
        needs: String,
    },
    /// The device behaved otherwise.
    #[non_exhaustive]
    Failed {
        /// What was expected, and what happened.
        message: String,
    },
}

impl Case {
    pub(crate) fn new(
        name: impl Into<String>,
        check: impl Fn(&Fixture) -> Check + Send + Sync + 'static,
    ) -> Self {
        let check = Arc::new(check);
        Self {
            name: name.into(),
            needs: Vec::new(),
            faults: false,
            fills_device: false,
            environment: &[],
            check,
        }
    }

    /// Skips the case on a device that lacks a capability or a language.
    pub(crate) fn needs(mut self, need: impl Into<Need>) -> Self {
        self.needs.push(need.into());
        self
    }

    /// Marks a case that leaves the device unusable.
    pub(crate) fn faulting(self) -> Self {
        Self { faults: true, ..self }
    }

    /// Marks a faulting case that takes all of a device's memory, so that no other runs beside it.
    pub(crate) fn filling(self) -> Self {
        Self { fills_device: true, ..self.faulting() }
    }

    /// Keeps the warnings that a case provokes out of the log, where they would alarm.
    pub(crate) fn provoking_warnings(self) -> Self {
        let check = self.check.clone();
        let quiet = move |t: &Fixture| with_default(NoSubscriber::new(), || check(t));
        Self { check: Arc::new(quiet), ..self }
    }

    pub(crate) fn is_isolated(&self) -> bool {
        self.faults || !self.environment.is_empty()
    }

    pub(crate) fn fills_device(&self) -> bool {
        self.fills_device
    }

    /// Runs the case in a process of its own, with these variables set.
    pub(crate) fn in_environment(self, environment: Environment) -> Self {
        Self { environment, ..self }
    }

    /// Its topic and subject, such as `arguments/wrong-count`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it faults the device on purpose, and so runs in a process of its own.
    pub fn faults(&self) -> bool {
        self.faults
    }

    /// Runs it on a fixture's device.
    pub fn run(&self, fixture: &Fixture) -> Outcome {
        static DEVICES: RwLock<()> = RwLock::new(());

        if let Err(skip) = self.needs.iter().try_for_each(|need| need.check(fixture.info())) {
            return Err(skip).into();
        }
        let _alone = self.fills_device.then(|| DEVICES.write());
        let _shared = (!self.fills_device).then(|| DEVICES.read());
        if self.is_isolated() {
            isolation::run_in_child(&self.name, fixture.device.id(), self.environment)
        } else {
            self.check(fixture).into()
        }
    }

    pub(crate) fn check(&self, fixture: &Fixture) -> Check {
        (self.check)(fixture)
    }
}

impl fmt::Debug for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Case({})", self.name)
    }
}

impl From<Check> for Outcome {
    fn from(check: Check) -> Self {
        match check {
            Ok(()) => Self::Passed,
            Err(Stop::Skip { needs }) => Self::Skipped { needs },
            Err(Stop::Fail { message }) => Self::Failed { message },
        }
    }
}

/// What a device must have for a case to apply.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Need {
    Capability(Capability),
    Language(Language),
    Kind(DeviceKind),
    /// A driver, with a compiler for native code and with handles of its own.
    Driver,
}

impl Need {
    fn check(self, device: &DeviceInfo) -> Check {
        match self {
            Self::Capability(needed) if !device.has(needed) => Err(Stop::skip(needed)),
            Self::Language(needed) if !device.takes(needed) => Err(Stop::skip(needed)),
            Self::Kind(needed) if device.kind != needed => Err(Stop::skip(needed)),
            Self::Driver if device.has(Capability::MachineCode) => Err(Stop::skip("a driver")),
            _ => Ok(()),
        }
    }
}

impl From<Capability> for Need {
    fn from(capability: Capability) -> Self {
        Self::Capability(capability)
    }
}

impl From<Language> for Need {
    fn from(language: Language) -> Self {
        Self::Language(language)
    }
}

impl From<DeviceKind> for Need {
    fn from(kind: DeviceKind) -> Self {
        Self::Kind(kind)
    }
}
