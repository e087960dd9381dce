// Atomics on 32-bit and 64-bit integers and floats. Each returns the old value.

namespace pk {

// CUDA's overloads are for `unsigned long long`, which `ulong` need not be.
template <class T> using word = choose<sizeof(T) == 8, decltype(0ull), uint>;
template <class T> using number = choose<is_float<T>(), T, word<T>>;

template <class As, class P> PK_INLINE As* address(P p) {
    static_assert(sizeof(pointee<P>) >= 4, "atomics take 32-bit and 64-bit types");
    return (As*)&p[0];
}

// Replaces the value by f of it. Bits are compared, so a NaN cannot loop for ever.
template <class P, class F> PK_INLINE pointee<P> update(P p, F f) {
    using T = pointee<P>;
    word<T> seen = *address<volatile word<T>>(p), expected;
    do {
        expected = seen;
        word<T> wanted = as<word<T>>(f(as<T>(expected)));
        if (wanted == expected) break;
        seen = atomicCAS(address<word<T>>(p), expected, wanted);
    } while (seen != expected);
    return as<T>(seen);
}

// Older HIP has no atomicMin of signed 64-bit integers.
#ifdef PK_HIP
template <class T> PK_TRAIT bool has_atomic_order() { return !is_float<T>() && (sizeof(T) == 4 || !is_signed<T>()); }
#else
template <class T> PK_TRAIT bool has_atomic_order() { return !is_float<T>(); }
#endif
template <class T> using ordered = choose<is_signed<T>(), choose<sizeof(T) == 8, decltype(0ll), int>, word<T>>;

} // namespace pk

#define PK_ATOMIC(name) template <class P, class T = pk::pointee<P>> PK_INLINE T name(P p, pk::pointee<P> x)
#define PK_ATOMIC_BITS(name, function) \
    PK_ATOMIC(name) { \
        static_assert(!pk::is_float<T>(), "this atomic takes integers"); \
        return function(pk::address<pk::word<T>>(p), pk::word<T>(x)); \
    }
#define PK_ATOMIC_ORDER(name, function, pick) \
    PK_ATOMIC(name) { \
        if constexpr (pk::has_atomic_order<T>()) return function(pk::address<pk::ordered<T>>(p), pk::ordered<T>(x)); \
        else return pk::update(p, [x](T old) { return pick(old, x); }); \
    }

PK_ATOMIC(atomic_add) {
#if defined(PK_CUDA) && __CUDA_ARCH__ < 600
    if constexpr (pk::same<T, double>()) return pk::update(p, [x](T old) { return old + x; });
    else
#endif
        return atomicAdd(pk::address<pk::number<T>>(p), pk::number<T>(x));
}
PK_ATOMIC(atomic_sub) { return atomic_add(p, -pk::number<T>(x)); }
PK_ATOMIC(atomic_xchg) { return pk::as<T>(atomicExch(pk::address<pk::word<T>>(p), pk::as<pk::word<T>>(x))); }
PK_ATOMIC_ORDER(atomic_min, atomicMin, pk::lesser)
PK_ATOMIC_ORDER(atomic_max, atomicMax, pk::greater)
PK_ATOMIC_BITS(atomic_and, atomicAnd)
PK_ATOMIC_BITS(atomic_or, atomicOr)
PK_ATOMIC_BITS(atomic_xor, atomicXor)

// CUDA's atomicInc wraps at a bound instead.
#define atomic_inc(p) atomic_add(p, 1)
#define atomic_dec(p) atomic_sub(p, 1)

template <class P, class T = pk::pointee<P>> PK_INLINE T atomic_cmpxchg(P p, pk::pointee<P> expected, pk::pointee<P> x) {
    static_assert(!pk::is_float<T>(), "this atomic takes integers");
    return atomicCAS(pk::address<pk::word<T>>(p), pk::word<T>(expected), pk::word<T>(x));
}

template <class P, class T = pk::pointee<P>> PK_INLINE T atomic_load_acquire(P p) {
    T x = pk::as<T>(pk::word<T>(*pk::address<volatile pk::word<T>>(p)));
    __threadfence();
    return x;
}

template <class P> PK_INLINE void atomic_store_release(P p, pk::pointee<P> x) {
    __threadfence();
    atomic_xchg(p, x);
}
