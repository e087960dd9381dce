// convert_T in all its forms, and packed data.

FOR(float, double) T pk_rounded(T x, int mode) {
    return mode == RTE ? rint(x) : mode == RTP ? ceil(x) : mode == RTN ? floor(x) : x;
}

// What to add to the bits of the nearest float to round another way, given the side that it fell on.
int pk_correction(int mode, bool is_negative, bool is_above, bool is_below) {
    bool goes_down = is_above && (mode == RTN || (mode == RTZ && !is_negative));
    bool goes_up = is_below && (mode == RTP || (mode == RTZ && is_negative));
    return goes_up || goes_down ? (goes_up != is_negative ? 1 : -1) : 0;
}

// A float that is out of range saturates, with or without `_sat`.
LANES(NUMBERS) R pk_convert(T x) {
    if (IS_FLOAT_TYPE(R)) {
        R nearest = x;
        if (ROUNDING <= RTE) return nearest;
        bool is_above, is_below;
        if (IS_FLOAT) {
            is_above = nearest > x, is_below = nearest < x;
        } else {
            is_above = nearest >= 2.0f * (HIGHEST(T) / 2 + 1) || (nearest != -INFINITY && (T)nearest > x);
            is_below = !is_above && (nearest == -INFINITY || (T)nearest < x);
        }
        int steps = pk_correction(ROUNDING, signbit(nearest), is_above, is_below);
        if (sizeof(R) == 2) return AS(R, (short)(as_short(nearest) + steps));
        return sizeof(R) == 4 ? AS(R, as_int(nearest) + steps) : AS(R, as_long(nearest) + steps);
    } else if (IS_FLOAT) {
        F y = ROUNDING ? pk_rounded((F)x, ROUNDING) : x;
        if (IS_MACHINE && sizeof(R) >= 4) return (R)y;
        // The instruction saturates, and from a float into 32 bits it makes 0 of a NaN.
        if (HAS_PTX && sizeof(F) == 4 && sizeof(R) <= 4) {
            __typeof__(IS_SIGNED_TYPE(R) ? 0 : 0u) whole;
            __asm__(IS_SIGNED_TYPE(R) ? "cvt.rzi.s32.f32 %0, %1;" : "cvt.rzi.u32.f32 %0, %1;" : "=r"(whole) : "f"(y));
            return sizeof(R) == 4 ? whole : whole > HIGHEST(R) ? HIGHEST(R) : whole < LOWEST(R) ? LOWEST(R) : whole;
        }
        return y >= (F)HIGHEST(R) ? HIGHEST(R) : y <= (F)LOWEST(R) ? LOWEST(R) : y == y ? (R)y : (R)0;
    } else {
        if (SATURATES && (ulong)HIGHEST(R) < (ulong)HIGHEST(T)) if (x > (T)HIGHEST(R)) return HIGHEST(R);
        if (SATURATES && (long)LOWEST(R) > (long)LOWEST(T)) if (x < (T)LOWEST(R)) return LOWEST(R);
        return x;
    }
}

// Packed lanes need no more alignment than one of them.
#define COUNT __builtin_lanes(V)
#define UNROLLED(i) _Pragma("unroll") for (int i = 0; i < COUNT; i++)

FOR(NUMBERS) V pk_vload(size_t index, const T* p) {
    V lanes;
    UNROLLED(i) lanes[i] = p[index * COUNT + i];
    return lanes;
}

FOR(NUMBERS) void pk_vstore(V lanes, size_t index, T* p) { UNROLLED(i) p[index * COUNT + i] = lanes[i]; }

// These two need no arithmetic on half.
float pk_from_half(ushort bits) {
    return IS_OPENCL && !IS_MACHINE ? NATIVE(float, "vload_half(0, (const half*)$0)", &bits) : (float)as_half(bits);
}

FOR(float, double) ushort pk_to_half(T x, int mode) {
    // Rounding to odd first makes two roundings as good as one.
    float narrow = BITS == 32 ? x : as_float(as_uint(convert_float_rtz(x)) | (convert_float_rtz(x) != x));
    ushort bits;
    if (IS_OPENCL && !IS_MACHINE) NATIVE(void, "vstore_half_rte($0, 0, (half*)$1)", narrow, &bits);
    else bits = as_ushort((half)narrow);
    return bits + pk_correction(mode, signbit(narrow), pk_from_half(bits) > narrow, pk_from_half(bits) < narrow);
}

#define HALVES (index * (IS_ALIGNED ? vec_step(V) : COUNT))

FOR(float) V pk_vload_half(size_t index, const half* p) {
    if (COUNT == 1) return pk_from_half(((const ushort*)p)[index]);
    V lanes;
    UNROLLED(i) lanes[i] = pk_from_half(((const ushort*)p)[HALVES + i]);
    return lanes;
}

FOR(float, double) void pk_vstore_half(V lanes, size_t index, half* p) {
    if (COUNT == 1) ((ushort*)p)[index] = pk_to_half(lanes, ROUNDING);
    else UNROLLED(i) ((ushort*)p)[HALVES + i] = pk_to_half(lanes[i], ROUNDING);
}

// The group copies at once, so to wait is to meet.

WHOLE(NUMBERS) void pk_copy(T* to, size_t to_stride, const T* from, size_t from_stride, size_t count) {
    for (size_t i = get_local_linear_id(); i < count; i += get_local_linear_size()) to[i * to_stride] = from[i * from_stride];
}

#define GROUP_COPIES(To, From, to_stride, from_stride) \
    WHOLE(NUMBERS) event_t async_work_group_copy(To T* to, const From T* from, size_t count, event_t event) { \
        return pk_copy(to, 1, from, 1, count), event; \
    } \
    WHOLE(NUMBERS) event_t async_work_group_strided_copy(To T* to, const From T* from, size_t count, size_t stride, event_t event) { \
        return pk_copy(to, to_stride, from, from_stride, count), event; \
    }
GROUP_COPIES(__local, __global, 1, stride)
GROUP_COPIES(__global, __local, stride, 1)

void wait_group_events(int count, const event_t* events) { barrier(CLK_LOCAL_MEM_FENCE); }
WHOLE(NUMBERS) void prefetch(const __global T* p, size_t count) {}
