//! The names that an expression may use.

/// Those that only compute: they take no pointer, and know nothing of work items.
const FUNCTIONS: &str = "\
    abs abs_diff acos acosh acospi add_sat all any asin asinh asinpi atan atan2 atan2pi atanh atanpi \
    bitselect cbrt ceil clamp clz copysign cos cosh cospi cross ctz degrees distance dot erf erfc exp \
    exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod hadd hypot ilogb isfinite isinf isnan isnormal \
    ldexp length lgamma log log10 log1p log2 logb mad_hi mad_sat max maxmag min minmag mix mul_hi \
    nextafter normalize popcount pow pown powr radians remainder rhadd rint rootn rotate round rsqrt \
    select sign signbit sin sinh sinpi smoothstep sqrt step sub_sat tan tanh tanpi tgamma trunc upsample";

const CONSTANTS: &str = "\
    true false INFINITY NAN CHAR_MIN CHAR_MAX UCHAR_MAX SHRT_MIN SHRT_MAX USHRT_MAX INT_MIN INT_MAX \
    UINT_MAX LONG_MIN LONG_MAX ULONG_MAX FLT_MIN FLT_MAX FLT_EPSILON DBL_MIN DBL_MAX DBL_EPSILON \
    M_E M_E_F M_PI M_PI_F M_LN2 M_LN2_F M_SQRT2 M_SQRT2_F";

const SCALARS: &str = "char uchar short ushort int uint long ulong float double";

/// Those of C and OpenCL C.
const KEYWORDS: &str = "\
    asm auto bool break case const constant continue default do else enum extern false for generic \
    global goto half if inline kernel local pipe private read_only read_write register restrict return \
    signed sizeof static struct switch true typedef typeof union unsigned vec_step void volatile while \
    write_only";

fn has(list: &str, name: &str) -> bool {
    list.split(' ').any(|it| it == name)
}

pub(super) fn is_function(name: &str) -> bool {
    let converts_to = ["as_", "convert_", "make_"].iter().find_map(|it| name.strip_prefix(it));
    let is_suffix = |it: &str| has("sat rte rtz rtp rtn", it);
    has(FUNCTIONS, name)
        || converts_to.map(|rest| rest.split('_')).is_some_and(|mut parts| {
            parts.next().is_some_and(is_number_type) && parts.all(is_suffix)
        })
}

pub(super) fn is_constant(name: &str) -> bool {
    has(CONSTANTS, name)
}

pub(super) fn is_number_type(name: &str) -> bool {
    let lanes = ["2", "3", "4", "8", "16"].iter().find_map(|it| name.strip_suffix(it));
    name == "bool" || has(SCALARS, lanes.unwrap_or(name))
}

/// Whether C has a meaning for it that a field or an operand cannot replace.
pub(crate) fn is_reserved(name: &str) -> bool {
    has(KEYWORDS, name) || is_number_type(name)
}
