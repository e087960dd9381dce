// Atomics on integers and floats of 32 and 64 bits. Each returns the old value.

#define WORDS int, uint, long, ulong
#define ATOMS WORDS, float, double

// CUDA's overloads are for unsigned types, except where the sign matters.
#define HARDWARE(name, cuda, Type, ...) \
    (IS_OPENCL ? NATIVE(T, BITS == 64 ? "atom_" #name : "atomic_" #name, p, __VA_ARGS__) \
               : (T)NATIVE(Type, "::" #cuda, (Type*)p, __VA_ARGS__))
#define OPERAND(x) (IS_OPENCL ? x : (U)x)

FOR(WORDS) T atomic_cmpxchg(volatile T* p, T expected, T x) { return HARDWARE(cmpxchg, atomicCAS, U, OPERAND(expected), OPERAND(x)); }
FOR(WORDS) T atomic_and(volatile T* p, T x) { return HARDWARE(and, atomicAnd, U, OPERAND(x)); }
FOR(WORDS) T atomic_or(volatile T* p, T x) { return HARDWARE(or, atomicOr, U, OPERAND(x)); }
FOR(WORDS) T atomic_xor(volatile T* p, T x) { return HARDWARE(xor, atomicXor, U, OPERAND(x)); }

FOR(ATOMS) T atomic_xchg(volatile T* p, T x) {
    return IS_FLOAT ? AS(T, atomic_xchg((volatile U*)p, AS(U, x))) : HARDWARE(xchg, atomicExch, U, OPERAND(x));
}

// PTX makes a volatile load atomic. OpenCL C 1.2 does not, and has no atomic load.
FOR(ATOMS) T pk_atomic_load(volatile T* p) { return IS_OPENCL && !HAS_PTX ? AS(T, atomic_or((volatile U*)p, 0)) : *p; }

// Replaces `old` by `value`. Bits are compared, so a NaN cannot loop for ever.
#define UPDATE(value) { \
        U seen = pk_atomic_load((volatile U*)p), expected; \
        do { \
            expected = seen; \
            T old = AS(T, expected); \
            U wanted = AS(U, value); \
            if (wanted == expected) break; \
            seen = atomic_cmpxchg((volatile U*)p, expected, wanted); \
        } while (seen != expected); \
        return AS(T, seen); \
    }

FOR(ATOMS) T atomic_add(volatile T* p, T x) {
    if (!IS_FLOAT) return HARDWARE(add, atomicAdd, U, OPERAND(x));
    if (!IS_OPENCL) return NATIVE(T, "::atomicAdd", (T*)p, x);
    if (!HAS_PTX || !IN_GLOBAL || BITS == 64) UPDATE(old + x)
    T old;
    __asm__ volatile("atom.global.add.f32 %0, [%1], %2;" : "=f"(old) : "l"((ulong)p), "f"(x) : "memory");
    return old;
}

FOR(ATOMS) T atomic_sub(volatile T* p, T x) { return atomic_add(p, IS_FLOAT ? -x : -(U)x); }
FOR(ATOMS) T atomic_inc(volatile T* p) { return atomic_add(p, 1); }
FOR(ATOMS) T atomic_dec(volatile T* p) { return atomic_sub(p, 1); }

// Older HIP has no atomicMin of signed 64-bit integers.
#define EXTREME(name, cuda) \
    FOR(ATOMS) T atomic_##name(volatile T* p, T x) { \
        if (IS_FLOAT || (IS_HIP && BITS == 64 && IS_SIGNED)) UPDATE(name(old, x)) \
        return HARDWARE(name, cuda, T, x); \
    }
EXTREME(min, atomicMin)
EXTREME(max, atomicMax)

// The extensions' names.

#define ATOM(name) FOR(WORDS) T atom_##name(volatile T* p, T x) { return atomic_##name(p, x); }
ATOM(add) ATOM(sub) ATOM(min) ATOM(max) ATOM(and) ATOM(or) ATOM(xor)
FOR(ATOMS) T atom_xchg(volatile T* p, T x) { return atomic_xchg(p, x); }
FOR(WORDS) T atom_inc(volatile T* p) { return atomic_inc(p); }
FOR(WORDS) T atom_dec(volatile T* p) { return atomic_dec(p); }
FOR(WORDS) T atom_cmpxchg(volatile T* p, T expected, T x) { return atomic_cmpxchg(p, expected, x); }

// C11's forms: a relaxed operation between fences.

void atomic_work_item_fence(uint flags, memory_order order, memory_scope scope) {
    if (order != memory_order_relaxed) mem_fence(scope > memory_scope_work_group ? CLK_GLOBAL_MEM_FENCE : CLK_LOCAL_MEM_FENCE);
}

#define LIST(...) __VA_ARGS__
#define ORDERED(Types, Result, name, parameters, arguments, ...) \
    Types Result name##_explicit(LIST parameters, memory_order order, memory_scope scope) { \
        if (order != memory_order_acquire) atomic_work_item_fence(0, order, scope); \
        __VA_ARGS__; \
        if (order != memory_order_release) atomic_work_item_fence(0, order, scope); \
        return (Result)result; \
    } \
    Types Result name##_explicit(LIST parameters, memory_order order) { \
        return name##_explicit(LIST arguments, order, memory_scope_device); \
    } \
    Types Result name parameters { return name##_explicit(LIST arguments, memory_order_seq_cst); }
#define MODIFY(Types, Result, name, by) ORDERED(FOR(Types), Result, name, (volatile T* p, T x), (p, x), T result = by(p, x))

MODIFY(ATOMS, T, atomic_fetch_add, atomic_add)
MODIFY(ATOMS, T, atomic_fetch_sub, atomic_sub)
MODIFY(ATOMS, T, atomic_fetch_min, atomic_min)
MODIFY(ATOMS, T, atomic_fetch_max, atomic_max)
MODIFY(WORDS, T, atomic_fetch_and, atomic_and)
MODIFY(WORDS, T, atomic_fetch_or, atomic_or)
MODIFY(WORDS, T, atomic_fetch_xor, atomic_xor)
MODIFY(ATOMS, T, atomic_exchange, atomic_xchg)
ORDERED(FOR(ATOMS), void, atomic_store, (volatile T* p, T x), (p, x), T result = HAS_PTX ? (*p = x, x) : atomic_xchg(p, x))
ORDERED(FOR(ATOMS), T, atomic_load, (const volatile T* p), (p), T result = pk_atomic_load((volatile T*)p))
ORDERED(FOR(int), bool, atomic_flag_test_and_set, (volatile T* p), (p), T result = atomic_xchg(p, 1))
ORDERED(FOR(int), void, atomic_flag_clear, (volatile T* p), (p), T result = atomic_xchg(p, 0))

PORTABLE FOR(ATOMS) T atomic_load_acquire(const volatile T* p) { return atomic_load_explicit(p, memory_order_acquire); }
PORTABLE FOR(ATOMS) void atomic_store_release(volatile T* p, T x) { atomic_store_explicit(p, x, memory_order_release); }

#define COMPARE_EXCHANGE(name) \
    FOR(ATOMS) bool name##_explicit(volatile T* p, T* expected, T x, memory_order order, memory_order failure, memory_scope scope) { \
        atomic_work_item_fence(0, order, scope); \
        U wanted = AS(U, *expected), seen = atomic_cmpxchg((volatile U*)p, wanted, AS(U, x)); \
        atomic_work_item_fence(0, order, scope); \
        if (seen != wanted) *expected = AS(T, seen); \
        return seen == wanted; \
    } \
    FOR(ATOMS) bool name##_explicit(volatile T* p, T* expected, T x, memory_order order, memory_order failure) { \
        return name##_explicit(p, expected, x, order, failure, memory_scope_device); \
    } \
    FOR(ATOMS) bool name(volatile T* p, T* expected, T x) { \
        return name##_explicit(p, expected, x, memory_order_seq_cst, memory_order_seq_cst); \
    }
COMPARE_EXCHANGE(atomic_compare_exchange_strong)
COMPARE_EXCHANGE(atomic_compare_exchange_weak)

FOR(ATOMS) void atomic_init(volatile T* p, T x) { *p = x; }
