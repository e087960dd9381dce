//! The prelude of a portable source that has native code. It is in parts, so that a kernel pays only for those it uses.

use std::collections::HashSet;

/// The files of `prelude/`, each under its own name for the compiler's messages.
macro_rules! files {
    ($($name:literal),+) => {
        concat!($(
            "#line 1 \"polykern/", $name, "\"\n", include_str!(concat!("../prelude/", $name))
        ),+)
    };
}

/// Whether a text holds the prelude, and so is in the portable dialect.
pub fn has_prelude(text: &str) -> bool {
    text.contains(files!("signature.h"))
}

/// Text that is needed only by a source which holds one of its words.
struct Part {
    text: &'static str,
    /// The names that it defines, with spaces between. `name*` stands for all that start so.
    words: &'static str,
    /// How many parts from the start of [`PARTS`] it builds on.
    builds_on: usize,
}

/// Declares the parts, and the whole that they make.
macro_rules! prelude {
    (first: $first:expr, $({ $text:expr, builds_on: $builds_on:literal, $words:literal },)+ last: $last:expr) => {
        const FIRST: &str = $first;
        const PARTS: &[Part] = &[$(Part { text: $text, words: $words, builds_on: $builds_on }),+];
        const LAST: &str = $last;

        /// What makes the portable dialect compile as CUDA C++17 or as HIP. It goes in front of
        /// the source.
        pub const PRELUDE: &str = concat!($first, $($text,)+ $last);
    };
}

prelude! {
    first: concat!(
        // Written out, since a header of the user's could have one of these names.
        "#ifdef __CUDACC_RTC__\n",
        include_str!("../include/float.h"),
        include_str!("../include/limits.h"),
        include_str!("../include/math.h"),
        "#endif\n",
        files!("signature.h", "keywords.h", "scalars.h", "constants.h"),
        files!("work_items.h", "sub_groups.h"),
    ),
    {
        files!("vectors.h", "lanewise.h", "integer.h"),
        builds_on: 0,
        "abs abs_diff add_sat clamp clz hadd mad24 mad_hi max min mul24 mul_hi popcount rhadd \
         rotate sub_sat upsample"
    },
    {
        files!("math.h", "relational.h"),
        builds_on: 1,
        "acos acosh all any asin asinh atan atan2 atanh bitselect cbrt ceil copysign cos cosh \
         cospi degrees erf erfc exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod fract \
         frexp hypot ilogb isequal isfinite isgreater* isinf isless* isnan isnormal isnotequal \
         isordered isunordered ldexp lgamma log log10 log1p log2 logb mad mix modf native_* \
         nextafter pow pown powr radians remainder rint round rsqrt select sign signbit sin sincos \
         sinh sinpi smoothstep sqrt step tan tanh tgamma trunc"
    },
    {
        concat!(files!("operators.h", "geometric.h", "conversions.h"), names!()),
        builds_on: 2,
        "as_* convert_* cross distance dot fast_* half* length make_* normalize vload* vstore* \
         char2 char3 char4 uchar2 uchar3 uchar4 short2 short3 short4 ushort2 ushort3 ushort4 \
         int2 int3 int4 uint2 uint3 uint4 long2 long3 long4 ulong2 ulong3 ulong4 \
         float2 float3 float4 double2 double3 double4"
    },
    { files!("atomics.h"), builds_on: 1, "atomic_*" },
    { files!("groups.h"), builds_on: 1, "work_group_*" },
    { files!("images.h"), builds_on: 3, "image2d_t image3d_t sampler_t" },
    last: files!("integer_keywords.h")
}

/// As much of [`PRELUDE`] as a source needs, given all its text: files, defines and options.
pub fn prelude_for<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let mut words = HashSet::new();
    for text in texts {
        // Pasting tokens can make any name.
        if text.contains("##") {
            return PRELUDE.to_owned();
        }
        words.extend(text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    }
    let is_mentioned = |name: &str| match name.strip_suffix('*') {
        Some(start) => words.iter().any(|word| word.starts_with(start)),
        None => words.contains(name),
    };
    let is_used = |part: &Part| part.words.split(' ').any(is_mentioned);
    let base = PARTS.iter().filter(|part| is_used(part)).map(|part| part.builds_on).max();
    let (base, rest) = PARTS.split_at(base.unwrap_or(0));
    let needed = base.iter().chain(rest.iter().filter(|part| is_used(part)));
    [FIRST].into_iter().chain(needed.map(|part| part.text)).chain([LAST]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(source: &str, expected: &[&str]) {
        let prelude = prelude_for([source]);
        let files = ["integer.h", "math.h", "operators.h", "atomics.h", "groups.h"];
        let is_present = |file: &&str| prelude.contains(&format!("\"polykern/{file}\""));
        assert_eq!(files.into_iter().filter(is_present).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_source_gets_the_parts_that_it_names() {
        check("float minimum = x[get_global_id(0)];", &[]);
        check("min(a,b)", &["integer.h"]);
        check("native_sin(x)", &["integer.h", "math.h"]);
        check("float4 v;", &["integer.h", "math.h", "operators.h"]);
        check("atomic_inc(p)", &["integer.h", "atomics.h"]);
        check("a ## b", &["integer.h", "math.h", "operators.h", "atomics.h", "groups.h"]);
    }
}
