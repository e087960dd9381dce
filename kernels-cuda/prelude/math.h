// OpenCL C's math and common built-ins.

PK_LIBRARY(acos)
PK_LIBRARY(acosh)
PK_LIBRARY(asin)
PK_LIBRARY(asinh)
PK_LIBRARY(atan)
PK_LIBRARY(atan2)
PK_LIBRARY(atanh)
PK_LIBRARY(cbrt)
PK_LIBRARY(ceil)
PK_LIBRARY(copysign)
PK_LIBRARY(cos)
PK_LIBRARY(cosh)
PK_LIBRARY(erf)
PK_LIBRARY(erfc)
PK_LIBRARY(exp)
PK_LIBRARY(exp2)
PK_LIBRARY(expm1)
PK_LIBRARY(fabs)
PK_LIBRARY(fdim)
PK_LIBRARY(floor)
PK_LIBRARY(fma)
PK_LIBRARY(fmax)
PK_LIBRARY(fmin)
PK_LIBRARY(fmod)
PK_LIBRARY(ilogb)
PK_LIBRARY(ldexp)
PK_LIBRARY(lgamma)
PK_LIBRARY(log)
PK_LIBRARY(log10)
PK_LIBRARY(log1p)
PK_LIBRARY(log2)
PK_LIBRARY(logb)
PK_LIBRARY(nextafter)
PK_LIBRARY(pow)
PK_LIBRARY(remainder)
PK_LIBRARY(rint)
PK_LIBRARY(round)
PK_LIBRARY(sin)
PK_LIBRARY(sinh)
PK_LIBRARY(sqrt)
PK_LIBRARY(tan)
PK_LIBRARY(tanh)
PK_LIBRARY(tgamma)
PK_LIBRARY(trunc)

// HIP has no float overloads of these.
#define PK_SUFFIXED(name) PK_FLOAT(name, [](auto x) { return decltype(x)(sizeof x == 4 ? name##f(x) : name(double(x))); })
PK_SUFFIXED(cospi)
PK_SUFFIXED(exp10)
PK_SUFFIXED(rsqrt)
PK_SUFFIXED(sinpi)

PK_FLOAT(mad, [](auto x, auto y, auto z) { return x * y + z; })
PK_FLOAT(powr, [](auto x, auto y) { return x < 0 ? decltype(x)(NAN) : pow(fabs(x), y); })
PK_FLOAT(degrees, [](auto x) { return x * decltype(x)(180 / M_PI); })
PK_FLOAT(radians, [](auto x) { return x * decltype(x)(M_PI / 180); })
PK_FLOAT(mix, [](auto x, auto y, auto t) { return x + (y - x) * t; })
// CUDA's own can round the largest double up to infinity.
PK_FLOAT(pk_hypot, [](auto x, auto y) {
    auto length = hypot(x, y), large = fmax(fabs(x), fabs(y)), small = fmin(fabs(x), fabs(y));
    return sizeof x == 8 && isinf(length) && !isinf(large) ? large + small * (small / large) / 2 : length;
})
#define hypot(...) pk_hypot(__VA_ARGS__)

// The exponent stays an integer, as a large odd one is even as a float.
template <class T, class N> __device__ auto pown(T base, N exponent) {
    auto power = [](auto x, int n) {
        auto size = pow(fabs(x), decltype(x)(n));
        return n & 1 ? copysign(size, x) : size;
    };
    if constexpr (pk::lanes<N>() > 1) return pk::map_float(power, base, exponent);
    else return pk::map_float([=](auto x) { return power(x, exponent); }, base);
}

PK_FLOAT(step, [](auto edge, auto x) { return decltype(x)(!(x < edge)); })
PK_FLOAT(sign, [](auto x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; })
PK_FLOAT(smoothstep, [](auto from, auto to, auto x) {
    auto t = fmin(fmax((x - from) / (to - from), decltype(x)(0)), decltype(x)(1));
    return t * t * (3 - 2 * t);
})

// The built-ins with a second result. It goes through a pointer, or a LOCAL_ARG.
template <class T, class P> PK_INLINE T sincos(T x, P cosine) {
    *cosine = cos(x);
    return sin(x);
}

template <class T, class P> PK_INLINE T fract(T x, P whole) {
    *whole = floor(x);
    return pk::map_float([](auto x) {
        using F = decltype(x);
        F below_one = pk::same<pk::element<T>, half>() ? 0x1.ffcp-1 : sizeof x == 4 ? 0x1.fffffep-1 : 0x1.fffffffffffffp-1;
        return isinf(x) ? copysign(F(0), x) : x == 0 || isnan(x) ? x : fmin(x - floor(x), below_one);
    }, x);
}

#define PK_SPLITTER(name) \
    template <class T, int N, class P> PK_INLINE pk::vector<T, N> name(pk::vector<T, N> v, P rest) { \
        for (int i = 0; i < N; i++) v[i] = name(v[i], &(*rest)[i]); \
        return v; \
    }
PK_SPLITTER(frexp)
PK_SPLITTER(modf)

// The hardware's approximations.
#define PK_NATIVE(name, function) PK_FLOAT(native_##name, [](auto... x) { return function(x...); })
PK_NATIVE(cos, __cosf)
PK_NATIVE(divide, __fdividef)
PK_NATIVE(exp, __expf)
PK_NATIVE(exp10, __exp10f)
PK_NATIVE(log, __logf)
PK_NATIVE(log10, __log10f)
PK_NATIVE(log2, __log2f)
PK_NATIVE(powr, __powf)
PK_NATIVE(sin, __sinf)
PK_NATIVE(tan, __tanf)
#define native_exp2(...) exp2(__VA_ARGS__)
#define native_recip(...) native_divide(1.0f, __VA_ARGS__)
#define native_rsqrt(...) rsqrt(__VA_ARGS__)

#ifdef PK_HIP
#define native_sqrt(...) sqrt(__VA_ARGS__)
#define native_log2_ftz(x) native_log2(x)
#define native_recip_ftz(x) native_recip(x)
#else
PK_INLINE float native_log2_ftz(float x) {
    asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

PK_INLINE float native_recip_ftz(float x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

PK_FLOAT(native_sqrt, [](float x) {
    asm("sqrt.approx.f32 %0, %0;" : "+f"(x));
    return x;
})
#endif
