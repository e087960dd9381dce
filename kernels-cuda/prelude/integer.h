// OpenCL C's integer built-ins, and min, max and clamp, which take floats too.

namespace pk {

template <class T> PK_INLINE T lesser(T x, T y) {
    if constexpr (is_float<T>()) return fmin(x, y);
    else return y < x ? y : x;
}

template <class T> PK_INLINE T greater(T x, T y) {
    if constexpr (is_float<T>()) return fmax(x, y);
    else return x < y ? y : x;
}

// `auto` is deduced at the call, which puts the user's line in the message.
template <class T> PK_INLINE auto difference(T x, T y) {
    static_assert(!is_float<T>(), "abs is for integers: write fabs");
    using U = unsigned_like<T>;
    return U(x < y ? U(y) - U(x) : U(x) - U(y));
}

template <class T> PK_INLINE T high_product(T x, T y) {
    if constexpr (sizeof(T) == 8) return is_signed<T>() ? T(__mul64hi(x, y)) : T(__umul64hi(x, y));
    else if constexpr (sizeof(T) == 4) return is_signed<T>() ? T(__mulhi(x, y)) : T(__umulhi(x, y));
    else return uint(x) * uint(y) >> width<T>();
}

template <class T> PK_INLINE T leading_zeros(T x) {
    if constexpr (sizeof(T) == 8) return __clzll(x);
    else return __clz(unsigned_like<T>(x)) - (32 - width<T>());
}

template <class T> PK_INLINE T ones(T x) {
    if constexpr (sizeof(T) == 8) return __popcll(x);
    else return __popc(unsigned_like<T>(x));
}

template <class T> PK_INLINE T rotated(T x, uint by) {
    unsigned_like<T> bits = x;
    return bits << (by & (width<T>() - 1)) | bits >> (-by & (width<T>() - 1));
}

template <class T> PK_INLINE T saturated_sum(T x, T y) {
    if (y > 0) return x > highest<T>() - y ? highest<T>() : x + y;
    return x < lowest<T>() - y ? lowest<T>() : x + y;
}

template <class T> PK_INLINE T saturated_difference(T x, T y) {
    if (y > 0) return x < lowest<T>() + y ? lowest<T>() : x - y;
    return x > highest<T>() + y ? highest<T>() : x - y;
}

template <class T> PK_INLINE auto joined(T high, unsigned_like<T> low) {
    using Wide = by_size<T, ushort, uint, ulong, void>;
    return choose<is_signed<T>(), signed_like<Wide>, Wide>(Wide(high) << width<T>() | low);
}

// CUDA has these three with other rules: a signed abs, and a min that mixes signs.
PK_ALIKE(abs, [](auto x) { return difference(x, decltype(x)(0)); })
PK_ALIKE(min, [](auto x, auto y) { return lesser(x, y); })
PK_ALIKE(max, [](auto x, auto y) { return greater(x, y); })

} // namespace pk

#define abs(...) pk::abs(__VA_ARGS__)
#define min(...) pk::min(__VA_ARGS__)
#define max(...) pk::max(__VA_ARGS__)

PK_ALIKE(clamp, [](auto x, auto low, auto high) { return pk::lesser(pk::greater(x, low), high); })
PK_ALIKE(abs_diff, [](auto x, auto y) { return pk::difference(x, y); })
PK_ALIKE(add_sat, [](auto x, auto y) { return pk::saturated_sum(x, y); })
PK_ALIKE(sub_sat, [](auto x, auto y) { return pk::saturated_difference(x, y); })
PK_ALIKE(hadd, [](auto x, auto y) { return decltype(x)((x & y) + ((x ^ y) >> 1)); })
PK_ALIKE(rhadd, [](auto x, auto y) { return decltype(x)((x | y) - ((x ^ y) >> 1)); })
PK_ALIKE(mul_hi, [](auto x, auto y) { return pk::high_product(x, y); })
PK_ALIKE(mad_hi, [](auto x, auto y, auto z) { return decltype(x)(pk::high_product(x, y) + z); })
PK_ALIKE(clz, [](auto x) { return pk::leading_zeros(x); })
PK_ALIKE(popcount, [](auto x) { return pk::ones(x); })
PK_ALIKE(rotate, [](auto x, auto by) { return pk::rotated(x, by); })
PK_BUILTIN(map, upsample, [](auto high, auto low) { return pk::joined(high, low); })
PK_INLINE uint native_bit_reverse(uint x) { return __brev(x); }

// Defined only for 24-bit factors, where the full product is the same and no slower.
namespace pk {
PK_ALIKE(mul24, [](auto x, auto y) { return decltype(x)(uint(x) * uint(y)); })
}
#define mul24(...) pk::mul24(__VA_ARGS__)
#define mad24(x, y, z) (mul24(x, y) + (z))
