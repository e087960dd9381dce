//! The name that each value of an enum is stored under.

use serde::{Deserialize, Serialize};

/// Declares `Stored: Live { Variant = "name" }`, with the conversions both ways.
macro_rules! stored_enums {
    ($($(#[$doc:meta])* $stored:ident: $live:ident { $($variant:ident = $name:literal,)+ })+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum $stored {
            $(#[serde(rename = $name)] $variant,)+
        }

        impl From<crate::$live> for $stored {
            fn from(live: crate::$live) -> Self {
                match live {
                    $(crate::$live::$variant => Self::$variant,)+
                }
            }
        }

        impl From<$stored> for crate::$live {
            fn from(stored: $stored) -> Self {
                match stored {
                    $($stored::$variant => Self::$variant,)+
                }
            }
        }
    )+};
}

stored_enums! {
    Access: Access {
        ReadOnly = "read_only",
        WriteOnly = "write_only",
        ReadWrite = "read_write",
    }
    AddressSpace: AddressSpace {
        Global = "global",
        Constant = "constant",
        Local = "local",
        Private = "private",
        Unknown = "unknown",
    }
    ArgKind: ArgKind {
        Value = "value",
        Pointer = "pointer",
        Local = "local",
        Image2d = "image2d",
        Image3d = "image3d",
        Texture = "texture",
        Surface = "surface",
        Sampler = "sampler",
        DeviceQueue = "device_queue",
        Unknown = "unknown",
    }
    Capability: Capability {
        Fp64 = "fp64",
        Fp16 = "fp16",
        Atomics64 = "atomics64",
        Images = "images",
        Image3dWrites = "image3d_writes",
        Deterministic = "deterministic",
        Globals = "globals",
        UnnamedLocalMemory = "unnamed_local_memory",
        DeclaredLocalMemory = "declared_local_memory",
        NativeGraphs = "native_graphs",
        StoredBinaries = "stored_binaries",
        DevicePointers = "device_pointers",
        DeviceQueues = "device_queues",
        BoundsChecks = "bounds_checks",
        OverlappingViews = "overlapping_views",
        SubGroups = "sub_groups",
        InlinePtx = "inline_ptx",
        MachineCode = "machine_code",
        AnyFillPattern = "any_fill_pattern",
    }
    DeviceKind: DeviceKind {
        Gpu = "gpu",
        Cpu = "cpu",
        Other = "other",
    }
    Language: Language {
        Cuda = "cuda",
        OpenCl = "opencl",
        Portable = "portable",
    }
    /// A language in a tuning file.
    LanguageTitle: Language {
        Cuda = "CUDA C++",
        OpenCl = "OpenCL C",
        Portable = "portable",
    }
    MathMode: MathMode {
        Standard = "standard",
        Fast = "fast",
        Deterministic = "deterministic",
    }
    Scalar: Scalar {
        Bool = "bool",
        I8 = "i8",
        U8 = "u8",
        I16 = "i16",
        U16 = "u16",
        I32 = "i32",
        U32 = "u32",
        I64 = "i64",
        U64 = "u64",
        F16 = "f16",
        Bf16 = "bf16",
        F32 = "f32",
        F64 = "f64",
    }
}
