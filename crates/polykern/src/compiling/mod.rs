//! From a source to a kernel that is ready to launch.

mod compiler;
mod element;
mod kernel;
mod load;
mod lookup;
mod module;
mod parameter;
mod safe_forms;
mod safe_kernel;
mod safety;
mod worksheet;

pub use self::compiler::Compiler;
pub(crate) use self::element::{Element, Key};
pub use self::kernel::Kernel;
pub(crate) use self::kernel::show_sides;
pub(crate) use self::lookup::{find_kernel, is_shortened_to, not_found};
pub use self::module::{Module, Origin};
pub use self::parameter::ArgName;
pub(crate) use self::parameter::Parameter;
pub(crate) use self::safe_kernel::SafeKernel;
pub use self::safety::{KeptCheck, Safety};
pub(crate) use self::worksheet::{Numbers, Worksheet};
