//! The layer between polykern and a driver: object-safe traits, and the plain data they exchange.
//!
//! A backend translates calls and reports facts. Checking, pooling, ordering and caching happen
//! once, in the `polykern` crate, which is the one that programs depend on.

mod backend;
mod command;
mod device_info;
mod diagnostic;
mod error;
mod image;
#[doc(hidden)]
pub mod layout;
mod library;
#[doc(hidden)]
pub mod machine;
mod raw;
mod reflection;
#[doc(hidden)]
pub mod safety;
mod types;
mod unit;
#[doc(hidden)]
pub mod v1;
mod violation;

pub use backend::{
    Backend, Buffer, Compiler, Device, Event, Graph, HostMemory, Kernel, Module, Queue, downcast,
    downcast_unchecked,
};
pub use command::{ArgValue, Command, GridOrigin, Launch};
pub use device_info::{Capability, DeviceInfo, DeviceKind, Language, format_uuid};
pub use diagnostic::{Diagnostic, Severity};
pub use error::{DriverStatus, Error, ErrorKind, Result};
pub use image::{Addressing, Filter, ImageInfo, SamplerInfo};
pub use raw::{RawBuffer, RawContext, RawQueue};
pub use reflection::{
    Access, AddressSpace, ArgInfo, ArgKind, FieldInfo, GlobalInfo, Interface, KernelInfo,
    KernelLimits,
};
pub use types::{Scalar, Type};
pub use unit::{Binary, Header, MathMode, Unit};
pub use violation::{Place, Problem, Related, Violation, WorkItem};
