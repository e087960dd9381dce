// The integer functions, and min, max and clamp, which take floats too.

LANES(NUMBERS) T min(T x, T y) { return IS_FLOAT ? fmin(x, y) : y < x ? y : x; }
LANES(NUMBERS) T max(T x, T y) { return IS_FLOAT ? fmax(x, y) : x < y ? y : x; }
LANES(NUMBERS) T clamp(T x, T low, T high) { return min(max(x, low), high); }

LANES(INTEGERS) U abs_diff(T x, T y) { return x < y ? (U)y - (U)x : (U)x - (U)y; }
LANES(INTEGERS) U abs(T x) { return abs_diff(x, (T)0); }
LANES(INTEGERS) T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }
LANES(INTEGERS) T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }

LANES(INTEGERS) T add_sat(T x, T y) {
    if (y > 0) return x > HIGHEST(T) - y ? HIGHEST(T) : x + y;
    return x < LOWEST(T) - y ? LOWEST(T) : x + y;
}

LANES(INTEGERS) T sub_sat(T x, T y) {
    if (y > 0) return x < LOWEST(T) + y ? LOWEST(T) : x - y;
    return x > HIGHEST(T) + y ? HIGHEST(T) : x - y;
}

DRIVER LANES(INTEGERS) T clz(T x) {
    return BITS == 64 ? NATIVE(int, "::__clzll", x) : NATIVE(int, "::__clz", (uint)(U)x) - (32 - BITS);
}

DRIVER LANES(INTEGERS) T popcount(T x) {
    return BITS == 64 ? NATIVE(int, "::__popcll", x) : NATIVE(int, "::__popc", (uint)(U)x);
}

PORTABLE FOR(uint) T native_bit_reverse(T x) {
    if (!HAS_PTX) {
        x = x >> 16 | x << 16;
        x = (x >> 8 & 0x00ff00ffu) | (x & 0x00ff00ffu) << 8;
        x = (x >> 4 & 0x0f0f0f0fu) | (x & 0x0f0f0f0fu) << 4;
        x = (x >> 2 & 0x33333333u) | (x & 0x33333333u) << 2;
        return (x >> 1 & 0x55555555u) | (x & 0x55555555u) << 1;
    }
    __asm__("brev.b32 %0, %0;" : "+r"(x));
    return x;
}

LANES(INTEGERS) T ctz(T x) { return popcount((U)(~x & ((U)x - 1))); }
LANES(INTEGERS) T rotate(T x, T by) {
    if (IS_MACHINE && BITS >= 32) return NATIVE(T, "rotate", x, by);
    return (U)x << ((U)by & (BITS - 1)) | (U)x >> (-(U)by & (BITS - 1));
}
LANES(char, uchar, short, ushort, int, uint) W upsample(T high, U low) { return (ulong)high << BITS | low; }

DRIVER LANES(INTEGERS) T mul_hi(T x, T y) {
    if (BITS == 64) return NATIVE(T, IS_SIGNED ? "::__mul64hi" : "::__umul64hi", x, y);
    if (BITS == 32) return NATIVE(T, IS_SIGNED ? "::__mulhi" : "::__umulhi", x, y);
    return (uint)x * (uint)y >> BITS;
}

LANES(INTEGERS) T mad_hi(T x, T y, T z) { return (U)mul_hi(x, y) + (U)z; }

LANES(INTEGERS) T mad_sat(T x, T y, T z) {
    if (BITS < 64) return clamp((W)((W)x * y + z), (W)LOWEST(T), (W)HIGHEST(T));
    U low = (U)x * (U)y + (U)z;
    T high = (U)mul_hi(x, y) + (low < (U)z) - (z < 0);
    if (high == (IS_SIGNED ? (T)low >> 63 : 0)) return low;
    return high < 0 ? LOWEST(T) : HIGHEST(T);
}

// Defined only for factors of 24 bits, where the full product is the same and no slower.
LANES(int, uint) T mul24(T x, T y) { return (U)x * (U)y; }
LANES(int, uint) T mad24(T x, T y, T z) { return (U)x * (U)y + (U)z; }

// The operators of a `wrapping` function.
LANES(INTEGERS) T pk_wrapping_add(T x, T y) { return (U)x + (U)y; }
LANES(INTEGERS) T pk_wrapping_subtract(T x, T y) { return (U)x - (U)y; }
LANES(INTEGERS) T pk_wrapping_multiply(T x, T y) { return 1u * (U)x * (U)y; }
LANES(INTEGERS) T pk_wrapping_divide(T x, T y) { return y == 0 ? 0 : IS_SIGNED && y == (T)-1 ? (T)-(U)x : x / y; }
LANES(INTEGERS) T pk_wrapping_remainder(T x, T y) { return y == 0 ? x : IS_SIGNED && y == (T)-1 ? 0 : x % y; }
