//! What compilers and drivers report about a module's kernels.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Scalar, Type};

/// The kernels and globals that a module offers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Interface {
    /// The kernels.
    pub kernels: Vec<KernelInfo>,
    /// The `__constant__` and `__device__` variables.
    pub globals: Vec<GlobalInfo>,
}

/// A kernel's signature. It displays as `saxpy(y: *mut f32, x: *const f32, a: f32, n: u32)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KernelInfo {
    /// The name in the source, such as `ns::scale<float>`. Overloads share it.
    pub name: String,
    /// The name in the binary, which is mangled for a C++ kernel.
    pub symbol: String,
    /// Other spellings of the name: the instantiation expressions that led to this kernel.
    pub aliases: Vec<String>,
    /// The attributes that it was declared with, such as `reqd_work_group_size(64,1,1)`.
    pub attributes: Vec<String>,
    /// The only group size that it may be launched with.
    pub required_group_size: Option<[usize; 3]>,
    /// The parameters, in order.
    pub args: Vec<ArgInfo>,
    /// Whether its code takes a [`GridOrigin`](crate::GridOrigin) after these, as that of OpenCL C
    /// and of the dialect does on CUDA.
    #[serde(default)]
    pub takes_grid: bool,
}

/// One parameter of a kernel. What the driver or the binary does not tell is `None` or `Unknown`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ArgInfo {
    /// The parameter's name.
    pub name: Option<String>,
    /// What sort of argument it takes.
    pub kind: ArgKind,
    /// The type as the source spells it, such as `const real*`.
    pub declared_type: Option<String>,
    /// The resolved type of the value, or of the elements behind a pointer.
    pub element: Type,
    /// The size of one [`element`](Self::element) in bytes.
    pub element_size: Option<usize>,
    /// The size of the parameter itself in bytes: of the pointer, where it is one.
    pub size: Option<usize>,
    /// The memory that a pointer points into. A value is `Private`.
    pub address_space: AddressSpace,
    /// How an image may be used.
    pub access: Option<Access>,
    /// Whether a pointer points to `const`.
    pub is_const: bool,
    /// Whether a pointer is known to be `restrict`.
    pub is_restrict: bool,
    /// Whether a pointer points to `volatile`.
    pub is_volatile: bool,
    /// Whether any of the kernel's code writes through a pointer, whatever its type says.
    #[serde(default)]
    pub is_written: Option<bool>,
    /// The fields of a struct that is the [`element`](Self::element), where they are known.
    #[serde(default)]
    pub fields: Vec<FieldInfo>,
}

/// One field of a struct.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FieldInfo {
    /// Its name. A struct or a union inside another may have none.
    pub name: String,
    /// Its first byte in the struct.
    pub offset: usize,
    /// Its type, or that of an array's elements. A pointer is a `u64`.
    pub element: Type,
    /// The size of one [`element`](Self::element) in bytes.
    pub element_size: usize,
    /// An array's count of elements, through all its dimensions.
    pub len: Option<usize>,
    /// The fields of an element that is a struct. A union has none.
    pub fields: Vec<FieldInfo>,
}

/// The sort of argument that a parameter takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ArgKind {
    /// A number, vector or struct, by value.
    Value,
    /// A buffer, or null.
    Pointer,
    /// Local memory, sized at launch.
    Local,
    /// A two-dimensional image.
    Image2d,
    /// A three-dimensional image.
    Image3d,
    /// An image of either shape with its sampler: a `cudaTextureObject_t`.
    Texture,
    /// An image of either shape, to read and write: a `cudaSurfaceObject_t`.
    Surface,
    /// A sampler.
    Sampler,
    /// A device-side queue.
    DeviceQueue,
    /// The driver or the binary does not say.
    #[default]
    Unknown,
}

/// A region of device memory, under OpenCL's name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AddressSpace {
    /// The device's main memory.
    Global,
    /// Memory that kernels only read.
    Constant,
    /// Memory that one group shares: CUDA's shared memory.
    Local,
    /// One work item's own memory.
    Private,
    /// The driver or the binary does not say.
    #[default]
    Unknown,
}

/// What a kernel may do with an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names are those of OpenCL's qualifiers")]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

impl Access {
    /// Whether this covers all that `wanted` does.
    pub fn allows(self, wanted: Self) -> bool {
        self == Self::ReadWrite || self == wanted
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A variable at a module's top level.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GlobalInfo {
    /// The name in the source, with its namespaces.
    pub name: String,
    /// The name in the binary.
    pub symbol: String,
    /// The size in bytes.
    pub size: usize,
    /// `Constant` for `__constant__`, `Global` for `__device__`.
    pub address_space: AddressSpace,
}

/// What one kernel needs and allows on one device.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KernelLimits {
    /// The most work items in a group.
    pub max_group_size: usize,
    /// Groups run best when their size is a multiple of this.
    pub preferred_multiple: usize,
    /// The bytes of local memory that the kernel declares, without those sized at launch. Zero on
    /// a device that lacks [`DeclaredLocalMemory`](crate::Capability::DeclaredLocalMemory).
    pub local_memory: usize,
    /// The bytes of private memory per work item that do not fit in registers.
    pub private_memory: usize,
    /// The registers per work item, where the driver tells.
    pub registers: Option<usize>,
    /// The most work items along each side of a grid, for a built-in kernel that has such a limit.
    pub max_work_items: Option<[usize; 3]>,
    /// Whether its grid may start at an offset.
    #[serde(default)]
    pub takes_offset: bool,
}

impl ArgInfo {
    /// Whether the kernel may write through this parameter. What is unknown may.
    pub fn may_write(&self) -> bool {
        !(self.is_const
            || self.address_space == AddressSpace::Constant
            || self.access == Some(Access::ReadOnly))
    }

    /// Whether the kernel does write through it, as far as that is known.
    pub fn writes(&self) -> bool {
        self.is_written.unwrap_or_else(|| self.may_write())
    }
}

impl FieldInfo {
    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.element_size.saturating_mul(self.len.unwrap_or(1))
    }

    /// The type and the count of the numbers in one element, if that is a number or a vector.
    pub fn numbers(&self) -> Option<(Scalar, usize)> {
        match self.element {
            Type::Scalar(scalar) => Some((scalar, 1)),
            Type::Vector(scalar, lanes) => Some((scalar, lanes.into())),
            _ => None,
        }
    }

    /// Its type, such as `f32x4`, or `[u8; 16]` for an array.
    pub fn type_name(&self) -> String {
        let element = &self.element;
        self.len.map_or_else(|| element.to_string(), |len| format!("[{element}; {len}]"))
    }
}

impl fmt::Display for ArgInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.name.as_deref().unwrap_or("_"))?;
        let element = &self.element;
        let mutability = if self.may_write() { "mut" } else { "const" };
        let access = self.access.unwrap_or(Access::ReadWrite);
        match (self.kind, self.size) {
            (ArgKind::Value, _) => write!(f, "{element}"),
            (ArgKind::Pointer, _) => write!(f, "*{mutability} {element}"),
            (ArgKind::Local, _) => write!(f, "local {element}"),
            (ArgKind::Image2d, _) => write!(f, "{access} image2d"),
            (ArgKind::Image3d, _) => write!(f, "{access} image3d"),
            (ArgKind::Texture, _) => f.write_str("texture"),
            (ArgKind::Surface, _) => f.write_str("surface"),
            (ArgKind::Sampler, _) => f.write_str("sampler"),
            (ArgKind::DeviceQueue, _) => f.write_str("queue"),
            (ArgKind::Unknown, Some(size)) => write!(f, "{size} bytes"),
            (ArgKind::Unknown, None) => f.write_str("unknown"),
        }
    }
}

impl fmt::Display for KernelInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let args: Vec<_> = self.args.iter().map(ArgInfo::to_string).collect();
        write!(f, "{}({})", self.name, args.join(", "))
    }
}
