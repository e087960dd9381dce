// `qrng_normal_f64` for a whole group at once, with the same bits.
//
// Wichura's tails take four times as long as his centre. They are only 15% of the values, but
// nearly every sub-group has one, and all of it would wait. So the group gathers them in local
// memory, and works them out side by side. The includer defines GROUP, and COUNT for each work item.

#include "qrng.h"

// The least integer of the centre, which is 0.425 wide on each side.
#define CENTRE 322122548u
#define RING 1024u

#if GROUP * COUNT > RING
#error "the ring must hold all values, since all may lie in the tails"
#endif

typedef struct {
    // A tail's integer, and its place among the normal values.
    uint2 ring[RING];
    double normals[GROUP * COUNT];
    uint gathered;
} Tails;

QRNG_INLINE void clear_tails(LOCAL_PTR Tails* tails) {
    if (get_local_id(0) == 0) tails->gathered = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
}

QRNG_INLINE bool is_in_tail(uint integer) { return integer - CENTRE > 0u - 2 * CENTRE; }

// Divides, without the branch that `/` has for extreme operands. Before its last rounding the
// quotient has over 100 right bits.
QRNG_INLINE double quantile_of(double2 ratio, double p) {
    const uint REBIAS = (1023 - 127) << 20;
    float rough = native_recip_ftz(as_float((as_uint2(ratio.y).y - REBIAS) << 3));
    double inverse = as_double(make_uint2(0u, (as_uint(rough) >> 3) + REBIAS));
    double error = fma(-ratio.y, inverse, 1.0);
    inverse = fma(inverse, fma(error, error, error), inverse);
    double size = ratio.x * inverse;
    return copysign(fma(fma(-ratio.y, size, ratio.x), inverse, size), p - 0.5);
}

// `done` counts the tails of the group's earlier calls.
QRNG_INLINE void group_normals(double* normals, const uint* integers, LOCAL_PTR Tails* tails, uint* done) {
    uint own = 0, item = get_local_id(0);
#pragma unroll
    for (uint i = 0; i < COUNT; i++) own += is_in_tail(integers[i]);
    uint slot = atomic_add(&tails->gathered, own);
#pragma unroll
    for (uint i = 0; i < COUNT; i++) {
        if (is_in_tail(integers[i])) tails->ring[slot % RING] = make_uint2(integers[i], i * GROUP + item);
        slot += is_in_tail(integers[i]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint count = min(tails->gathered - *done, RING);
    for (uint i = item; i < count; i += GROUP) {
        uint2 tail = tails->ring[(*done + i) % RING];
        double p = qrng_uniform_f64(tail.x);
        tails->normals[min(tail.y, GROUP * COUNT - 1)] = quantile_of(qrng_wichura_tail(p), p);
    }
    *done += count;
#pragma unroll
    for (uint i = 0; i < COUNT; i++) {
        double p = integers[i] * 0x1p-32;
        normals[i] = quantile_of(qrng_wichura_centre(p), p);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
    for (uint i = 0; i < COUNT; i++) {
        if (is_in_tail(integers[i])) normals[i] = tails->normals[i * GROUP + item];
    }
}
