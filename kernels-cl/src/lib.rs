//! The OpenCL C text that polykern compiles into portable kernels.

/// Has each saturating conversion into these types see 0 for a NaN. NVIDIA's driver spells the
/// conversions of vectors with these same names.
macro_rules! without_nan {
    ($($ty:literal),+) => {
        concat!($(without_nan!(concat!("convert_", $ty, "_sat") => "", "_rte", "_rtz", "_rtp", "_rtn")),+)
    };
    ($name:expr => $($mode:literal),+) => {
        concat!($("#define ", $name, $mode, "(x) ", $name, $mode, "(pk_without_nan(x))\n"),+)
    };
}

macro_rules! files {
    ($($name:literal),+) => { &[$(($name, include_str!(concat!("../library/", $name)))),+] };
}

/// The macros that OpenCL C has on every device.
pub const CONSTANTS: &str = include_str!("../library/constants.h");

/// The built-in functions, as the names and texts of their files.
pub const LIBRARY: &[(&str, &str)] = files!(
    "generic.h",
    "work_items.cl",
    "integers.cl",
    "math.cl",
    "relations.cl",
    "geometry.cl",
    "conversions.cl",
    "atomics.cl",
    "groups.cl",
    "safety.cl",
    "images.cl"
);

/// The compiler's options for fast math. Not `-cl-fast-relaxed-math`, which also assumes infinities
/// and NaNs away.
pub const FAST_OPTIONS: &str = "-cl-unsafe-math-optimizations -cl-denorms-are-zero";

/// The compiler's options for deterministic math, which also needs [`DETERMINISTIC_PRAGMA`].
pub const DETERMINISTIC_OPTIONS: &str = "-cl-fp32-correctly-rounded-divide-sqrt";

/// The line that keeps `a * b + c` from being fused, for which there is no option.
pub const DETERMINISTIC_PRAGMA: &str = "#pragma OPENCL FP_CONTRACT OFF\n";

/// What makes the portable dialect compile as OpenCL C 1.2. It goes in front of a source that has
/// native code, and so is not translated.
pub const PRELUDE: &str = concat!(
    include_str!("../prelude/keywords.h"),
    include_str!("../prelude/workarounds.h"),
    include_str!("../prelude/vectors.h"),
    include_str!("../prelude/work_items.h"),
    include_str!("../prelude/sub_groups.h"),
    include_str!("../prelude/atomics.h"),
    include_str!("../prelude/groups.h"),
    include_str!("../prelude/images.h"),
    include_str!("../prelude/instructions.h"),
    include_str!("../prelude/nvidia.h"),
    "#ifdef PK_PTX\n",
    without_nan!("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"),
    "#endif\n",
);
