// The math and common functions. Each target's library serves where it meets the specification.

#define LIBM_AS(Type, name, ...) NATIVE(Type, IS_OPENCL ? #name : BITS == 64 ? "::" #name : "::" #name "f", __VA_ARGS__)
#define LIBM(name, ...) LIBM_AS(F, name, __VA_ARGS__)
#define UNARY(name) DRIVER LANES(FLOATS) T name(T x) { return LIBM(name, (F)x); }
#define BINARY(name) DRIVER LANES(FLOATS) T name(T x, T y) { return LIBM(name, (F)x, (F)y); }

UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(cbrt) UNARY(ceil)
UNARY(cos) UNARY(cosh) UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp10) UNARY(exp2) UNARY(expm1)
UNARY(fabs) UNARY(floor) UNARY(lgamma) UNARY(log) UNARY(log10) UNARY(log1p) UNARY(log2) UNARY(logb)
UNARY(round) UNARY(rsqrt) UNARY(sin) UNARY(sinh) UNARY(sqrt) UNARY(tan) UNARY(tanh)
UNARY(tgamma) UNARY(trunc)
BINARY(atan2) BINARY(copysign) BINARY(fdim) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(pow) BINARY(remainder)

// PoCL's own is undefined for a constant that no int holds, and the whole kernel is then dropped.
LANES(FLOATS) T rint(T x) {
    if (!IS_CPU) return LIBM(rint, (F)x);
    F whole = floor(fabs((F)x)), rest = fabs((F)x) - whole;
    bool goes_up = rest > 0.5f || (rest == 0.5f && floor(whole / 2) * 2 != whole);
    return copysign(whole + goes_up, (F)x);
}

DRIVER LANES(FLOATS) T ldexp(T x, intN n) { return LIBM(ldexp, (F)x, n); }
LANES(FLOATS) T mad(T x, T y, T z) { return x * y + z; }

// In float, the sum of halves would be rounded twice. An inexact one is made odd, which no half is.
DRIVER LANES(FLOATS) T fma(T x, T y, T z) {
    if (BITS > 16) return LIBM(fma, x, y, z);
    float product = (float)x * y, sum = product + z, part = sum - product;
    float lost = (product - (sum - part)) + (z - part);
    bool is_inexact = isfinite(sum) && lost != 0;
    return is_inexact ? as_float((as_int(sum) - ((lost < 0) != (sum < 0))) | 1) : sum;
}

DRIVER LANES(FLOATS) T hypot(T x, T y) {
    F length = LIBM(hypot, (F)x, (F)y);
    if (BITS < 64) return length;
    // CUDA's can round the largest double up to infinity.
    T large = fmax(fabs(x), fabs(y)), small = fmin(fabs(x), fabs(y));
    return isinf(length) && !isinf(large) ? large + small * (small / large) / 2 : length;
}

LANES(FLOATS) T nextafter(T x, T y) {
    if (isunordered(x, y)) return x + y;
    if (x == y) return y;
    return x == 0 ? copysign(AS(T, (U)1), y) : AS(T, (U)(AS(U, x) + ((x < y) == (x > 0) ? 1 : -1)));
}

LANES(FLOATS) intN ilogb(T x) {
    return x == 0 ? FP_ILOGB0 : isfinite(x) ? LIBM_AS(int, ilogb, (F)x) : FP_ILOGBNAN;
}

LANES(FLOATS) T maxmag(T x, T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }
LANES(FLOATS) T minmag(T x, T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }

LANES(FLOATS) T nan(U code) { return AS(T, (U)(AS(U, (T)NAN) | (code & HIGHEST(I)))); }

LANES(FLOATS) T acospi(T x) { return acos((F)x) * (F)M_1_PI; }
LANES(FLOATS) T asinpi(T x) { return asin((F)x) * (F)M_1_PI; }
LANES(FLOATS) T atanpi(T x) { return atan((F)x) * (F)M_1_PI; }
LANES(FLOATS) T atan2pi(T y, T x) { return atan2((F)y, (F)x) * (F)M_1_PI; }

// From -1 to 1, exactly. Some OpenCL drivers multiply by pi before they reduce the range.
FOR(float, double) T pk_half_turns(T x) { return x - 2 * rint(x / 2); }

LANES(FLOATS) T sinpi(T x) {
    if (!IS_OPENCL) return LIBM(sinpi, (F)x);
    F turns = pk_half_turns((F)x), size = sin((F)M_PI * fmin(fabs(turns), 1 - fabs(turns)));
    return copysign(size, size == 0 ? x : turns);
}

LANES(FLOATS) T cospi(T x) { return IS_OPENCL ? sinpi((F)0.5f - fabs(pk_half_turns((F)x))) : LIBM(cospi, (F)x); }
LANES(FLOATS) T tanpi(T x) { return sinpi((F)x) / cospi((F)x); }

LANES(FLOATS) T powr(T x, T y) {
    bool is_undefined = x < 0 || isunordered(x, y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));
    return is_undefined ? (T)NAN : pow(fabs(x), y);
}

// A float holds a large exponent only in two parts.
LANES(FLOATS) T pown(T x, intN n) {
    int rest = BITS == 64 ? 0 : abs(n) >> 24 ? n % 256 : 0;
    F size = pow(fabs((F)x), (F)(n - rest));
    if (rest != 0) size *= pow(fabs((F)x), (F)rest);
    return n & 1 ? copysign(size, (F)x) : size;
}

// The exponent is divided as an integer, since the rounding of 1 / n grows with the logarithm.
LANES(FLOATS) T rootn(T x, intN n) {
    if (n == 0 || (x < 0 && n % 2 == 0)) return NAN;
    int whole = x != 0 && isfinite(x) ? ilogb(x) / n : 0;
    F root = ldexp(pow(ldexp(fabs((F)x), -whole * n), 1 / (F)n), whole);
    return n & 1 ? copysign(root, (F)x) : root;
}

// The functions with a second result.

WHOLE(FLOATS) T sincos(T x, T* cosine) {
    // A safe form hands no pointer to the driver's functions.
    if (IS_OPENCL || IS_SAFE || N > 1 || BITS == 16) return *cosine = cos(x), sin(x);
    T sine, other;
    LIBM_AS(void, sincos, x, &sine, &other);
    return *cosine = other, sine;
}

LANES(FLOATS) T pk_fraction(T x) {
    T below_one = AS(T, (U)(AS(U, (T)1) - 1));
    return isinf(x) ? copysign((T)0, x) : x == 0 || isnan(x) ? x : fmin(x - floor(x), below_one);
}
WHOLE(FLOATS) T fract(T x, T* whole) { return *whole = floor(x), pk_fraction(x); }

WHOLE(FLOATS) T modf(T x, T* whole) { return *whole = trunc(x), copysign(isinf(x) ? (T)0 : x - trunc(x), x); }

LANES(FLOATS) intN pk_exponent(T x) { return x != 0 && isfinite(x) ? ilogb(x) + 1 : 0; }
WHOLE(FLOATS) T frexp(T x, intN* exponent) { return ldexp(x, -(*exponent = pk_exponent(x))); }

// The low seven bits of the quotient, where CUDA's own gives three.
LANES(FLOATS) intN pk_quotient(T x, T y) {
    F rest = fmod(fabs((F)x), 128 * fabs((F)y));
    int quotient = convert_int_sat_rte((rest / 2 - remainder(rest, (F)y) / 2) / fabs((F)y) * 2) & 127;
    return signbit(x) == signbit(y) ? quotient : -quotient;
}
WHOLE(FLOATS) T remquo(T x, T y, intN* quotient) { return *quotient = pk_quotient(x, y), remainder(x, y); }

LANES(FLOATS) intN pk_gamma_sign(T x) { return x > 0 ? 1 : x != floor(x) && x == x ? (sinpi(x) < 0 ? -1 : 1) : 0; }
WHOLE(FLOATS) T lgamma_r(T x, intN* sign) { return *sign = pk_gamma_sign(x), lgamma(x); }

// The common functions.

LANES(FLOATS) T degrees(T x) { return x * (F)(180 / M_PI); }
LANES(FLOATS) T radians(T x) { return x * (F)(M_PI / 180); }
LANES(FLOATS) T mix(T x, T y, T t) { return x + (y - x) * t; }
LANES(FLOATS) T step(T edge, T x) { return x < edge ? 0 : 1; }
LANES(FLOATS) T sign(T x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; }

LANES(FLOATS) T smoothstep(T from, T to, T x) {
    T t = clamp((x - from) / (to - from), (T)0, (T)1);
    return t * t * (3 - 2 * t);
}

// The hardware's approximations. The `half_` forms promise a range that those lack.

#define APPROXIMATE(name, cuda) \
    DRIVER LANES(float) T native_##name(T x) { return NATIVE(T, cuda, x); } \
    WHOLE(float) T half_##name(T x) { return name(x); }
APPROXIMATE(cos, "::__cosf") APPROXIMATE(sin, "::__sinf") APPROXIMATE(tan, "::__tanf")
APPROXIMATE(exp, "::__expf") APPROXIMATE(exp2, "::exp2f") APPROXIMATE(exp10, "::__exp10f")
APPROXIMATE(log, "::__logf") APPROXIMATE(log2, "::__log2f") APPROXIMATE(log10, "::__log10f")
APPROXIMATE(rsqrt, "::rsqrtf")

DRIVER LANES(float) T native_divide(T x, T y) { return NATIVE(T, "::__fdividef", x, y); }
DRIVER LANES(float) T native_recip(T x) { return native_divide(1, x); }
DRIVER LANES(float) T native_powr(T x, T y) { return NATIVE(T, "::__powf", x, y); }

DRIVER LANES(float) T native_sqrt(T x) {
    if (!HAS_PTX) return sqrt(x);
    __asm__("sqrt.approx.f32 %0, %0;" : "+f"(x));
    return x;
}

WHOLE(float) T half_divide(T x, T y) { return x / y; }
WHOLE(float) T half_recip(T x) { return 1 / x; }
WHOLE(float) T half_powr(T x, T y) { return powr(x, y); }
WHOLE(float) T half_sqrt(T x) { return native_sqrt(x); }
