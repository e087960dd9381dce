//! Kernels as instructions, for a device that runs each on many work items at once.
//!
//! A register holds one number of 32 or 64 bits for each work item. Narrower integers are kept
//! extended to 32 bits, a pointer is an address, and a vector or a struct is several registers.

use serde::{Deserialize, Serialize};

use crate::Place;

/// An index among a kernel's registers.
pub type Register = u32;

/// A place in a kernel's instructions.
pub type Label = u32;

/// The numbers from one element of a [column](Input::Column) to its next: one for each work item that
/// can run at once, and a few that keep the elements in different sets of a cache.
pub const COLUMN_STRIDE: usize = 1024 + 16;

/// In a safe form, the flags with which a work item that has returned still comes to a barrier.
pub const HAS_RETURNED: u32 = u32::MAX;

/// The code of a module.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Code {
    /// In the order of the interface.
    pub kernels: Vec<Routine>,
    /// The constants and variables that they share.
    pub statics: Vec<Static>,
}

/// The first content of a constant or a variable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Static {
    /// Its bytes.
    pub bytes: Vec<u8>,
    /// Where each pointer lies in it, and the static whose address is added to that.
    pub pointers: Vec<(usize, usize)>,
}

/// One kernel, with all its calls inlined.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Routine {
    /// Its body.
    pub instructions: Vec<Instruction>,
    /// For each register, whether it has 64 bits.
    pub is_wide: Vec<bool>,
    /// The registers that hold the same from start to end, and what that is.
    pub inputs: Vec<(Register, Input)>,
    /// What work items can share.
    pub memories: Vec<Memory>,
    /// The places in the source that its instructions come from.
    pub places: Vec<Place>,
    /// The bytes of local memory that it declares.
    pub local_bytes: usize,
    /// The bytes of one work item's arrays.
    pub private_bytes: usize,
    /// The same of its columns.
    pub column_bytes: usize,
}

/// A buffer or a variable, as messages speak of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Memory {
    /// Its name in the source.
    pub name: String,
    /// Where it is declared, among the places.
    pub place: u32,
    /// Where it starts.
    pub start: Input,
    /// The bytes in one element.
    pub element_size: usize,
}

/// What a register starts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant's docs cover its fields")]
pub enum Input {
    /// These bits.
    Constant(u64),
    /// A number at a byte of an argument.
    Value { argument: usize, offset: usize, format: Format },
    /// The address of an argument's own bytes.
    Bytes(usize),
    /// The address of an argument's buffer or image, or a sampler's `CLK_` bits.
    Object(usize),
    /// The address of an argument's local memory.
    LocalArgument(usize),
    /// The address of a byte of the local memory that is declared.
    Local(usize),
    /// The address of a byte of the work item's private memory.
    Private(usize),
    /// The address of a private array whose numbers all have one size. Each lies beside those of the
    /// other work items, so that they can all load the same element in one go.
    Column { offset: usize, size: usize },
    /// The address of a static.
    Static(usize),
    /// Along a side, as a 64-bit integer.
    Query(Query, usize),
}

/// What a work item can ask of its place in the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names are those of OpenCL's functions")]
pub enum Query {
    GlobalId,
    GlobalSize,
    GlobalOffset,
    LocalId,
    LocalSize,
    GroupId,
    NumGroups,
    WorkDim,
}

/// One operation, for each work item that is active.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Instruction {
    /// What it does.
    pub operation: Operation,
    /// The type of its operands, or of the index where it has an address.
    pub number: Number,
    /// The register that it sets.
    pub result: Option<Register>,
    /// The registers that it reads.
    pub operands: Vec<Register>,
    /// Its index among the places.
    pub place: u32,
}

/// What an instruction does.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant's docs cover its fields")]
pub enum Operation {
    /// Its operand.
    Move,
    /// On two numbers of one type.
    Binary(Operator),
    /// To another type. A float that becomes an integer saturates.
    Convert(Number),
    /// The second operand where the first, of 32 bits, is not zero, and otherwise the third.
    Select,
    /// One of OpenCL's functions on numbers, `from_half` or `to_half`.
    Function(String),
    /// An address, plus an index times a scale below 2³¹.
    Index,
    /// At a base and an index.
    Load(Access),
    /// The third operand, at a base and an index.
    Store(Access),
    /// One of OpenCL's atomic functions without its prefix, or `load`, at a base and an index.
    Atomic(Access, String, Number),
    /// Zeroes so many bytes from an address on.
    Zero(usize),
    /// Whether the operand is not zero for any active work item of the group.
    Any,
    /// The active lanes of the sub-group whose operand is not zero.
    Ballot,
    /// The first operand, of the sub-group's lane that the second names or that differs by its bits.
    Shuffle { is_xor: bool },
    /// Takes an image, a sampler and the coordinates. A channel's instruction then gives each result.
    ReadImage,
    /// Of the last read.
    Channel(usize),
    /// Takes an image, four channels and the coordinates.
    WriteImage,
    /// The end of a name that starts with `get_image_`.
    ImageFact(String),
    /// C's `printf`, with the type of each operand.
    Print(Vec<u8>, Vec<Number>),
    /// The group meets. It takes OpenCL's flags.
    Barrier,
    /// The sub-group does.
    SubGroupBarrier,
    /// Accesses before it come before those after it, for other groups too.
    Fence,
    /// To a label further on.
    Jump(Label),
    /// The same, for the work items whose test of the two operands has this outcome.
    Branch { test: Operator, outcome: bool, to: Label },
    /// Back to the label that starts a loop. No jump leads into one.
    Repeat(Label),
    /// Where those that have jumped join in again.
    Label(Label),
}

/// How an instruction reaches memory: at `base + index * scale + offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    /// What lies there.
    pub format: Format,
    /// It is below 2³¹.
    pub scale: u32,
    /// In bytes.
    pub offset: u64,
    /// Whether the memory is known to be the group's own.
    pub is_local: bool,
    /// Whether the source says so.
    pub is_volatile: bool,
}

/// How an operation takes a register's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names are Rust's")]
pub enum Number {
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

/// How a number lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names are Rust's")]
pub enum Format {
    I8,
    U8,
    I16,
    U16,
    U32,
    U64,
}

/// A test gives a 32-bit 0 or 1, and a division of integers by zero any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names are those of arithmetic")]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Xor,
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
}

impl Number {
    /// Whether it has 64 bits.
    pub fn is_wide(self) -> bool {
        matches!(self, Self::I64 | Self::U64 | Self::F64)
    }

    /// Whether it is no integer.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }
}

impl Format {
    /// Its bytes.
    pub fn size(self) -> usize {
        [1, 1, 2, 2, 4, 8][self as usize]
    }
}

impl Operator {
    /// Whether it compares.
    pub fn is_test(self) -> bool {
        matches!(self, Self::Less | Self::LessOrEqual | Self::Equal | Self::NotEqual)
    }
}
