//! What the front end tells the run time of a kernel's safe form.

mod formula;

pub use self::formula::{Formula, Input, Operation};
use crate::Problem;

/// One way to compile a kernel so that no access leaves its memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SafeForm {
    /// What a launch must satisfy, for the checks that are left out.
    pub conditions: Formula,
    /// The same, in words.
    pub requirements: Vec<String>,
    /// The checks that are kept. If there are any, the last parameter is a [`Report`].
    pub checks: Vec<Check>,
    /// The 64-bit parameters that follow the kernel's own.
    pub hidden: Vec<Input>,
    /// Tells its reports from those of forms with other checks. It is never zero.
    pub tag: u32,
    /// The bytes of private arrays and structs that each work item has.
    pub private_bytes: u64,
    /// The bytes of local memory that it declares, which not every driver tells.
    pub local_bytes: u64,
}

/// A check in a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Check {
    /// What it finds.
    pub problem: Problem,
    /// The file, the line and the column.
    pub place: (String, u32, u32),
    /// The name of the parameter, the variable or the field.
    pub memory: Option<String>,
    /// The parameter's position.
    pub argument: Option<usize>,
    /// What the reported index is divided by, to count elements.
    pub scale: u64,
}

/// The first fault of some launches, as kernels write it. All zero is none.
#[derive(Clone, Copy, Debug, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Report {
    /// That of the [`SafeForm`].
    pub tag: u32,
    /// The position among its checks, from 1.
    pub check: u32,
    /// Where the access went. For a divergence, this and `len` are the barrier's line and column.
    pub index: i64,
    /// The elements that there are.
    pub len: u64,
    /// The global ids of the work item.
    pub work_item: [u64; 3],
}
