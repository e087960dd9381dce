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
    double normals[RING];
    uint integers[RING];
    uint gathered;
} Tails;

QRNG_INLINE void clear_tails(LOCAL_PTR Tails* tails) {
    if (get_local_id(0) == 0) tails->gathered = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
}

QRNG_INLINE bool is_in_tail(uint integer) { return integer - CENTRE > 0u - 2 * CENTRE; }

// `done` counts the tails of the group's earlier calls.
QRNG_INLINE void group_normals(double* normals, const uint* integers, LOCAL_PTR Tails* tails, uint* done) {
    uint own = 0;
#pragma unroll
    for (uint i = 0; i < COUNT; i++) own += is_in_tail(integers[i]);
    uint first = atomic_add(&tails->gathered, own);
#pragma unroll
    for (uint i = 0, slot = first; i < COUNT; i++) {
        if (is_in_tail(integers[i])) tails->integers[slot++ % RING] = integers[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint count = min(tails->gathered - *done, RING);
    for (uint i = get_local_id(0); i < count; i += GROUP) {
        uint slot = (*done + i) % RING;
        double p = qrng_uniform_f64(tails->integers[slot]);
        double2 ratio = qrng_wichura_tail(p);
        tails->normals[slot] = copysign(ratio.x / ratio.y, p - 0.5);
    }
    *done += count;

    // A division branches, so with those last the polynomials share their constants.
    double2 ratios[COUNT];
#pragma unroll
    for (uint i = 0; i < COUNT; i++) ratios[i] = qrng_wichura_centre(integers[i] * 0x1p-32);
#pragma unroll
    for (uint i = 0; i < COUNT; i++) normals[i] = copysign(ratios[i].x / ratios[i].y, integers[i] * 0x1p-32 - 0.5);
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
    for (uint i = 0, slot = first; i < COUNT; i++) {
        if (is_in_tail(integers[i])) normals[i] = tails->normals[slot++ % RING];
    }
}
