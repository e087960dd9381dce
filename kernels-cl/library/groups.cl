// Sub-groups, and reduce, scan and broadcast over a group of any size and shape.
//
// Values are combined along one binary tree over the linear ids, so a float sum has the same bits
// on every device. `scratch` holds one value for each work item.

PORTABLE uint get_sub_group_id(void) { return get_local_linear_id() / SUB_GROUP_SIZE; }
PORTABLE uint get_sub_group_local_id(void) { return get_local_linear_id() % SUB_GROUP_SIZE; }

#define SHUFFLE(name, mode) \
    FOR(ATOMS) T name(T x, uint by, uint members) { \
        if (SUB_GROUP_SIZE == 1) return x; \
        if (BITS == 64) return AS(T, upsample(name((uint)(AS(U, x) >> 32), by, members), name((uint)AS(U, x), by, members))); \
        if (!IS_OPENCL || IS_MACHINE) return NATIVE(T, mode == 0 ? "::__shfl_sync" : "::__shfl_xor_sync", members, x, by); \
        if (!HAS_PTX) return NATIVE(T, mode == 0 ? "sub_group_shuffle" : "sub_group_shuffle_xor", x, by % SUB_GROUP_SIZE); \
        uint got; \
        __asm__ volatile(mode == 0 ? "shfl.sync.idx.b32 %0, %1, %2, 31, %3;" : "shfl.sync.bfly.b32 %0, %1, %2, 31, %3;" \
                         : "=r"(got) : "r"(AS(U, x)), "r"(by), "r"(members)); \
        return AS(T, got); \
    }
SHUFFLE(pk_shuffle, 0)
SHUFFLE(pk_shuffle_xor, 1)

OPEN PORTABLE FOR(ATOMS) T sub_group_shuffle(T x, uint lane) { return pk_shuffle(x, lane, ~0u); }
OPEN PORTABLE FOR(ATOMS) T sub_group_shuffle_xor(T x, uint mask) { return pk_shuffle_xor(x, mask, ~0u); }
OPEN PORTABLE FOR(ATOMS) T sub_group_shuffle_up(T x, uint by) {
    uint lane = get_sub_group_local_id();
    return pk_shuffle(x, by <= lane ? lane - by : lane, ~0u);
}
OPEN PORTABLE FOR(ATOMS) T sub_group_shuffle_down(T x, uint by) {
    uint lane = get_sub_group_local_id();
    return pk_shuffle(x, by < SUB_GROUP_SIZE - lane ? lane + by : lane, ~0u);
}

// Safe forms change the third argument of each of these, as they do a shuffle's.

// The lanes whose `x` has any of `bits`.
uint pk_ballot(uint x, uint bits, uint members) {
    uint test = (x & bits) != 0, lanes = test;
    if (SUB_GROUP_SIZE > 1) {
        if (!IS_OPENCL || IS_MACHINE) return NATIVE(uint, "::__ballot_sync", members, test);
        if (!HAS_PTX) return NATIVE(uint, "sub_group_ballot((int)$0).x", test);
        __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
                         : "=r"(lanes) : "r"(test), "r"(members));
    }
    return lanes;
}

OPEN PORTABLE uint sub_group_ballot(bool test) { return pk_ballot(test, 1u, ~0u); }

// Among the lanes that take part, those whose `x` has `bit` as this one's does. Apart, its steps take twice the instructions.
uint pk_agree(uint x, uint bit, uint members) {
    if (!HAS_PTX) return pk_ballot(x, bit, members) ^ (x & bit ? 0 : ~0u);
    uint lanes;
    __asm__ volatile("{ .reg .pred p; .reg .b32 r; and.b32 r, %1, %2; setp.ne.u32 p, r, 0; vote.sync.ballot.b32 r, p, %3; "
                     "@!p not.b32 r, r; mov.b32 %0, r; }" : "=r"(lanes) : "r"(x), "r"(bit), "r"(members));
    return lanes;
}

// A ballot for each bit runs on every card, and takes the same time however many values there are.
OPEN PORTABLE FOR(WORDS) uint sub_group_match(T x, uint bits) {
    if (SUB_GROUP_SIZE == 1) return 1;
    uint peers = pk_ballot(1u, 1u, ~0u);
    _Pragma("unroll") for (uint bit = 0; bit < BITS; bit++)
        if (bit < bits) peers &= pk_agree((uint)((U)x >> (bit & 32)), 1u << bit, ~0u);
    return peers;
}

void pk_meet_lanes(uint unused, uint also_unused, uint members) {
    if (HAS_PTX) __asm__ volatile("bar.warp.sync %0;" :: "r"(members) : "memory");
    else if (SUB_GROUP_SIZE > 1) NATIVE(void, "sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)");
}

OPEN PORTABLE void sub_group_barrier(uint flags) { pk_meet_lanes(0u, 0u, ~0u); }

#define MEET barrier(CLK_LOCAL_MEM_FENCE)

// Whether sub-groups are NVIDIA's, or the host device's likeness of those.
#define BY_LANES (HAS_PTX || (IS_MACHINE && SUB_GROUP_SIZE > 1))

// Shuffles climb the tree within a sub-group, and the first sub-group climbs the rest. The last
// one can be partial.
#define FIND_PLACE \
    uint lane = get_sub_group_local_id(), index = get_sub_group_id(); \
    uint count = (get_local_linear_size() + SUB_GROUP_SIZE - 1) / SUB_GROUP_SIZE; \
    uint size = index + 1 < count ? SUB_GROUP_SIZE : get_local_linear_size() - index * SUB_GROUP_SIZE; \
    uint members = ~0u >> (32 - size)

#define BY_SHUFFLES(op, combine, identity) \
    FOR(ATOMS) T pk_reduce_lanes_##op(T x, uint lane, uint n, uint members) { \
        _Pragma("unroll") for (uint span = 1; span < SUB_GROUP_SIZE; span *= 2) { \
            T right = pk_shuffle(x, lane + span, members); \
            if (lane + span < n) x = combine(x, right); \
        } \
        return x; \
    } \
    FOR(ATOMS) T pk_reduce_by_shuffles_##op(T x, __local T* scratch) { \
        FIND_PLACE; \
        x = pk_reduce_lanes_##op(x, lane, size, members); \
        if (lane == 0) scratch[index] = x; \
        MEET; \
        if (index == 0) { \
            x = pk_reduce_lanes_##op(lane < count ? scratch[lane] : x, lane, count, members); \
            if (lane == 0) scratch[0] = x; \
        } \
        return MEET, x = scratch[0], MEET, x; \
    } \
    FOR(ATOMS) T pk_scan_by_shuffles_##op(T x, __local T* scratch, uint skipped) { \
        FIND_PLACE; \
        _Pragma("unroll") for (uint span = 1; span < SUB_GROUP_SIZE; span *= 2) { \
            T left = pk_shuffle(x, (lane & -span) - 1, members); \
            if (lane & span) x = combine(left, x); \
        } \
        if (lane == size - 1) scratch[index] = x; \
        if (skipped) x = pk_shuffle(x, lane - 1, members); \
        MEET; \
        /* Each slot becomes the total of the largest aligned run of sub-groups that ends with it. */ \
        if (index == 0) { \
            T total = lane < count ? scratch[lane] : identity; \
            for (uint span = 1; 2 * span < count; span *= 2) { \
                T left = pk_shuffle(total, lane - span, members); \
                if (((lane + 1) & (2 * span - 1)) == 0) total = combine(left, total); \
            } \
            if (lane < count) scratch[lane] = total; \
        } \
        MEET; \
        bool is_empty = lane < skipped; \
        for (uint end = index; end > 0; end &= end - 1) { \
            x = is_empty ? scratch[end - 1] : combine(scratch[end - 1], x); \
            is_empty = false; \
        } \
        return MEET, is_empty ? identity : x; \
    }

// Runs `step` for each `id` that is `active`, on each level of the tree. On a CPU one work item does
// it all: that is faster, and PoCL's compile time explodes with barriers in loops.
#define CLIMB(active, step) \
    uint size = get_local_linear_size(); \
    scratch[get_local_linear_id()] = x; \
    MEET; \
    if (IS_CPU) { \
        if (get_local_linear_id() == 0) \
            _Pragma("nounroll") for (uint span = 1; span < size; span *= 2) \
                _Pragma("nounroll") for (uint id = 0; active; id++) step; \
        MEET; \
    } else { \
        for (uint span = 1, id = get_local_linear_id(); span < size; span *= 2) { \
            if (active) step; \
            MEET; \
        } \
    }

// The `id`th index that has the bit `span`, and the last one before its run of such.
#define RIGHT (id + (id & -span) + span)
#define LEFT (2 * (id & -span) + span - 1)

// OpenCL C 2.0's forms bring their own scratch, which only CUDA lets a function declare.
#define OWN_SCRATCH(name) \
    DRIVER FOR(ATOMS) T name(T x) { \
        __local T scratch[BY_LANES ? 32 : 1024]; \
        return name(x, scratch); \
    }

#define COLLECTIVES(op, combine, identity) \
    BY_SHUFFLES(op, combine, identity) \
    PORTABLE FOR(ATOMS) T work_group_reduce_##op(T x, __local T* scratch) { \
        if (BY_LANES) return pk_reduce_by_shuffles_##op(x, scratch); \
        CLIMB(2 * span * id + span < size, \
              scratch[2 * span * id] = combine(scratch[2 * span * id], scratch[2 * span * id + span])) \
        return x = scratch[0], MEET, x; \
    } \
    FOR(ATOMS) T pk_scan_##op(T x, __local T* scratch, uint skipped) { \
        if (BY_LANES) return pk_scan_by_shuffles_##op(x, scratch, skipped); \
        CLIMB(RIGHT < size, scratch[RIGHT] = combine(scratch[LEFT], scratch[RIGHT])) \
        x = get_local_linear_id() < skipped ? identity : scratch[get_local_linear_id() - skipped]; \
        return MEET, x; \
    } \
    PORTABLE FOR(ATOMS) T work_group_scan_inclusive_##op(T x, __local T* scratch) { return pk_scan_##op(x, scratch, 0); } \
    PORTABLE FOR(ATOMS) T work_group_scan_exclusive_##op(T x, __local T* scratch) { return pk_scan_##op(x, scratch, 1); } \
    OWN_SCRATCH(work_group_reduce_##op) \
    OWN_SCRATCH(work_group_scan_inclusive_##op) \
    OWN_SCRATCH(work_group_scan_exclusive_##op)

#define SUM(a, b) ((a) + (b))
COLLECTIVES(add, SUM, (T)0)
COLLECTIVES(min, min, (IS_FLOAT ? (T)INFINITY : HIGHEST(T)))
COLLECTIVES(max, max, (IS_FLOAT ? (T)-INFINITY : LOWEST(T)))

PORTABLE FOR(ATOMS) T work_group_broadcast(T x, uint from, __local T* scratch) {
    if (get_local_linear_id() == from) scratch[0] = x;
    return MEET, x = scratch[0], MEET, x;
}

DRIVER FOR(ATOMS) T work_group_broadcast(T x, size_t i, size_t j, size_t k) {
    __local T scratch[1];
    return work_group_broadcast(x, (k * get_local_size(1) + j) * get_local_size(0) + i, scratch);
}
DRIVER FOR(ATOMS) T work_group_broadcast(T x, size_t i, size_t j) { return work_group_broadcast(x, i, j, 0); }
DRIVER FOR(ATOMS) T work_group_broadcast(T x, size_t i) { return work_group_broadcast(x, i, 0, 0); }

DRIVER int work_group_all(int test) { return NATIVE(int, "::__syncthreads_and", test); }
DRIVER int work_group_any(int test) { return NATIVE(int, "::__syncthreads_or", test); }
