// Built-ins that one driver gets wrong. The condition makes an overload a better match than the
// driver's own.

#define PK_OVERRIDE(head) PK_INLINE head __attribute__((enable_if(1, "")))
#define PK_OVERRIDE_WIDTHS(each, T) each(T, ) each(T, 2) each(T, 3) each(T, 4)

// Intel's CPU runtime, given a NaN. Where negatives become zero, rounding down is rounding to zero.
#ifdef cl_intel_vec_len_hint
#define PK_OVERRIDE_INTEL(T, N) \
    PK_OVERRIDE(T##N step(T##N edge, T##N x)) { return x < edge ? (T##N)0 : (T##N)1; } \
    PK_OVERRIDE(uint##N convert_uint##N##_sat(T##N x)) { return convert_uint##N##_sat_rtn(x); } \
    PK_OVERRIDE(uint##N convert_uint##N##_sat_rtz(T##N x)) { return convert_uint##N##_sat_rtn(x); }
PK_OVERRIDE_WIDTHS(PK_OVERRIDE_INTEL, float)
PK_OVERRIDE_WIDTHS(PK_OVERRIDE_INTEL, double)
#endif

#ifdef PK_OCLGRIND
// It flips the sign of a zero, and multiplies by pi before it reduces the range.
#define PK_OVERRIDE_MATH(T, N) \
    PK_OVERRIDE(T##N sign(T##N x)) { return x == x ? copysign(x == 0 ? (T##N)0 : (T##N)1, x) : (T##N)0; } \
    PK_OVERRIDE(T##N sinpi(T##N x)) { \
        T##N turn = remainder(x, (T##N)2); \
        return copysign(sin((T)M_PI * fmin(fabs(turn), 1 - fabs(turn))), turn); \
    } \
    PK_OVERRIDE(T##N cospi(T##N x)) { return sinpi((T)0.5 - fabs(remainder(x, (T##N)2))); }
PK_OVERRIDE_WIDTHS(PK_OVERRIDE_MATH, float)
PK_OVERRIDE_WIDTHS(PK_OVERRIDE_MATH, double)

// It misses overflows of a `long`.
#define PK_OVERRIDE_SATURATION(T, N) \
    PK_OVERRIDE(T##N add_sat(T##N x, T##N y)) { \
        T##N sum = as_##T##N(as_u##T##N(x) + as_u##T##N(y)); \
        return ((x ^ sum) & (y ^ sum)) < 0 ? (x >> 63) ^ LONG_MAX : sum; \
    } \
    PK_OVERRIDE(T##N sub_sat(T##N x, T##N y)) { \
        T##N rest = as_##T##N(as_u##T##N(x) - as_u##T##N(y)); \
        return ((x ^ y) & (x ^ rest)) < 0 ? (x >> 63) ^ LONG_MAX : rest; \
    }
PK_OVERRIDE_WIDTHS(PK_OVERRIDE_SATURATION, long)

// From a float to an integer, it rounds negatives the wrong way, and saturates a NaN.
#define PK_OVERRIDE_CONVERSION(T, N, To, low, high, suffix, rounded) \
    PK_OVERRIDE(To##N convert_##To##N##suffix(T##N x)) { \
        To##N converted; \
        for (int i = 0; i < vec_step(x); i++) { \
            T lane = rounded(((T*)&x)[i]); \
            ((To*)&converted)[i] = lane != lane ? 0 : lane >= (T)high ? high : lane <= (T)low ? low : (To)lane; \
        } \
        return converted; \
    }
#define PK_OVERRIDE_MODES(T, N, To, low, high) \
    PK_OVERRIDE_CONVERSION(T, N, To, low, high, _rtp, ceil) \
    PK_OVERRIDE_CONVERSION(T, N, To, low, high, _rtn, floor) \
    PK_OVERRIDE_CONVERSION(T, N, To, low, high, _sat, trunc) \
    PK_OVERRIDE_CONVERSION(T, N, To, low, high, _sat_rte, rint) \
    PK_OVERRIDE_CONVERSION(T, N, To, low, high, _sat_rtz, trunc) \
    PK_OVERRIDE_CONVERSION(T, N, To, low, high, _sat_rtp, ceil) \
    PK_OVERRIDE_CONVERSION(T, N, To, low, high, _sat_rtn, floor)
#define PK_OVERRIDE_CONVERSIONS(T, N) \
    PK_OVERRIDE_MODES(T, N, char, CHAR_MIN, CHAR_MAX) PK_OVERRIDE_MODES(T, N, uchar, 0, UCHAR_MAX) \
    PK_OVERRIDE_MODES(T, N, short, SHRT_MIN, SHRT_MAX) PK_OVERRIDE_MODES(T, N, ushort, 0, USHRT_MAX) \
    PK_OVERRIDE_MODES(T, N, int, INT_MIN, INT_MAX) PK_OVERRIDE_MODES(T, N, uint, 0, UINT_MAX) \
    PK_OVERRIDE_MODES(T, N, long, LONG_MIN, LONG_MAX) PK_OVERRIDE_MODES(T, N, ulong, 0, ULONG_MAX)
PK_OVERRIDE_WIDTHS(PK_OVERRIDE_CONVERSIONS, float)
PK_OVERRIDE_WIDTHS(PK_OVERRIDE_CONVERSIONS, double)
#endif
