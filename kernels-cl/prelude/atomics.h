// Atomics on 32-bit and 64-bit integers and floats, under the names of the 32-bit ones.

#define PK_ATOMIC(space, T, name) PK_INLINE T pk_atomic##name(volatile space T* p, T x)

// `op` starts with its underscore, and `family` is `atomic` or `atom`.
#define PK_DRIVER_ATOMIC(space, T, family, op) PK_ATOMIC(space, T, op) { return family##op(p, x); }
#define PK_INTEGER_ATOMICS(space, T, family) \
    PK_DRIVER_ATOMIC(space, T, family, _add) \
    PK_DRIVER_ATOMIC(space, T, family, _sub) \
    PK_DRIVER_ATOMIC(space, T, family, _xchg) \
    PK_DRIVER_ATOMIC(space, T, family, _min) \
    PK_DRIVER_ATOMIC(space, T, family, _max) \
    PK_DRIVER_ATOMIC(space, T, family, _and) \
    PK_DRIVER_ATOMIC(space, T, family, _or) \
    PK_DRIVER_ATOMIC(space, T, family, _xor) \
    PK_INLINE T pk_atomic_cmpxchg(volatile space T* p, T expected, T x) { return family##_cmpxchg(p, expected, x); }

// PTX makes a volatile load atomic. OpenCL C 1.2 does not, and has no atomic load.
#ifdef PK_PTX
#define PK_ATOMIC_LOAD(p) (*(p))
#else
#define PK_ATOMIC_LOAD(p) pk_atomic_or(p, 0)
#endif

// Replaces `old` by `value`. Bits are compared, so a NaN cannot loop for ever.
#define PK_UPDATE(space, T, Bits, op, value) \
    PK_ATOMIC(space, T, op) { \
        Bits seen = PK_ATOMIC_LOAD((volatile space Bits*)p), expected; \
        do { \
            expected = seen; \
            T old = as_##T(expected); \
            Bits wanted = as_##Bits(value); \
            if (wanted == expected) break; \
            seen = pk_atomic_cmpxchg((volatile space Bits*)p, expected, wanted); \
        } while (seen != expected); \
        return as_##T(seen); \
    }

// All but the addition, which some hardware has.
#define PK_FLOAT_ATOMICS(space, T, Bits) \
    PK_UPDATE(space, T, Bits, _min, fmin(old, x)) \
    PK_UPDATE(space, T, Bits, _max, fmax(old, x)) \
    PK_ATOMIC(space, T, _sub) { return pk_atomic_add(p, -x); } \
    PK_ATOMIC(space, T, _xchg) { return as_##T(pk_atomic_xchg((volatile space Bits*)p, as_##Bits(x))); }

#define PK_ORDERED_IN(space, T, Bits) \
    PK_INLINE T atomic_load_acquire(const volatile space T* p) { \
        Bits bits = PK_ATOMIC_LOAD((volatile space Bits*)p); \
        mem_fence(CLK_GLOBAL_MEM_FENCE); \
        return as_##T(bits); \
    } \
    PK_INLINE void atomic_store_release(volatile space T* p, T x) { \
        mem_fence(CLK_GLOBAL_MEM_FENCE); \
        pk_atomic_xchg(p, x); \
    }
#define PK_ORDERED(T, Bits) PK_ORDERED_IN(__global, T, Bits) PK_ORDERED_IN(__local, T, Bits)

PK_INTEGER_ATOMICS(__global, int, atomic)
PK_INTEGER_ATOMICS(__local, int, atomic)
PK_INTEGER_ATOMICS(__global, uint, atomic)
PK_INTEGER_ATOMICS(__local, uint, atomic)

#ifdef PK_PTX
PK_ATOMIC(__global, float, _add) {
    float old;
    __asm__ volatile("atom.global.add.f32 %0, [%1], %2;" : "=f"(old) : "l"((ulong)p), "f"(x) : "memory");
    return old;
}
#else
PK_UPDATE(__global, float, uint, _add, old + x)
#endif
PK_UPDATE(__local, float, uint, _add, old + x)
PK_FLOAT_ATOMICS(__global, float, uint)
PK_FLOAT_ATOMICS(__local, float, uint)
PK_ORDERED(int, uint) PK_ORDERED(uint, uint) PK_ORDERED(float, uint)

#ifdef PK_ATOMICS64
PK_INTEGER_ATOMICS(__global, long, atom)
PK_INTEGER_ATOMICS(__local, long, atom)
PK_INTEGER_ATOMICS(__global, ulong, atom)
PK_INTEGER_ATOMICS(__local, ulong, atom)
PK_ORDERED(long, ulong) PK_ORDERED(ulong, ulong)
#ifdef PK_FP64
PK_UPDATE(__global, double, ulong, _add, old + x)
PK_UPDATE(__local, double, ulong, _add, old + x)
PK_FLOAT_ATOMICS(__global, double, ulong)
PK_FLOAT_ATOMICS(__local, double, ulong)
PK_ORDERED(double, ulong)
#endif
#endif

#undef atomic_add
#undef atomic_sub
#undef atomic_xchg
#undef atomic_min
#undef atomic_max
#undef atomic_and
#undef atomic_or
#undef atomic_xor
#undef atomic_inc
#undef atomic_dec
#undef atomic_cmpxchg
#define atomic_add pk_atomic_add
#define atomic_sub pk_atomic_sub
#define atomic_xchg pk_atomic_xchg
#define atomic_min pk_atomic_min
#define atomic_max pk_atomic_max
#define atomic_and pk_atomic_and
#define atomic_or pk_atomic_or
#define atomic_xor pk_atomic_xor
#define atomic_cmpxchg pk_atomic_cmpxchg
#define atomic_inc(p) pk_atomic_add(p, 1)
#define atomic_dec(p) pk_atomic_sub(p, 1)
