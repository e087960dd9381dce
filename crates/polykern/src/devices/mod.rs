//! Finding and opening devices, and their queues.

mod device;
mod discovery;
mod event;
mod local_rank;
mod queue;
mod selector;

pub use self::device::Device;
pub(crate) use self::device::Ownership;
pub(crate) use self::discovery::backends;
pub use self::discovery::{Discovery, FoundDevice, MissingBackend, discover, register_backend};
pub use self::event::Event;
pub use self::queue::Queue;
