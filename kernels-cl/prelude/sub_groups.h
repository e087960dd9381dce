// Shuffles between the work items that run in lockstep. NVIDIA's OpenCL has no sub-groups, but takes
// PTX. Elsewhere each work item is a sub-group of its own.

#ifdef PK_PTX
#define SUB_GROUP_SIZE 32
#define PK_SHUFFLE(name, mode) \
    PK_INLINE uint name(uint x, uint by) { \
        uint got; \
        __asm__ volatile("shfl.sync." mode ".b32 %0, %1, %2, 31, 0xffffffff;" : "=r"(got) : "r"(x), "r"(by)); \
        return got; \
    }
PK_INLINE uint pk_ballot(bool test) {
    uint lanes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, 0xffffffff; }" : "=r"(lanes) : "r"((uint)test));
    return lanes;
}
PK_INLINE void pk_meet_lanes(void) { __asm__ volatile("bar.warp.sync 0xffffffff;" ::: "memory"); }
#else
#define SUB_GROUP_SIZE 1
#define PK_SHUFFLE(name, mode) PK_INLINE uint name(uint x, uint by) { return x; }
PK_INLINE uint pk_ballot(bool test) { return test; }
PK_INLINE void pk_meet_lanes(void) {}
#endif

#define PK_SHUFFLE_AS(name, T, Bits) PK_INLINE T name(T x, uint by) { return as_##T(name(as_##Bits(x), by)); }
#define PK_SHUFFLES(name, mode) \
    PK_SHUFFLE(name, mode) \
    PK_INLINE ulong name(ulong x, uint by) { return (ulong)name((uint)(x >> 32), by) << 32 | name((uint)x, by); } \
    PK_SHUFFLE_AS(name, int, uint) \
    PK_SHUFFLE_AS(name, float, uint) \
    PK_SHUFFLE_AS(name, long, ulong)

PK_SHUFFLES(pk_shuffle, "idx")
PK_SHUFFLES(pk_shuffle_xor, "bfly")
#ifdef PK_FP64
PK_SHUFFLE_AS(pk_shuffle, double, ulong)
PK_SHUFFLE_AS(pk_shuffle_xor, double, ulong)
#endif

#undef get_sub_group_id
#undef get_sub_group_local_id
#undef sub_group_shuffle
#undef sub_group_shuffle_xor
#undef sub_group_shuffle_up
#undef sub_group_shuffle_down
#undef sub_group_ballot
#undef sub_group_barrier
#define get_sub_group_id() (get_local_linear_id() / SUB_GROUP_SIZE)
#define get_sub_group_local_id() (get_local_linear_id() % SUB_GROUP_SIZE)
#define sub_group_shuffle(x, lane) pk_shuffle(x, lane)
#define sub_group_shuffle_xor(x, mask) pk_shuffle_xor(x, mask)
#define sub_group_shuffle_up(x, by) pk_shuffle(x, pk_lane_below(get_sub_group_local_id(), by))
#define sub_group_shuffle_down(x, by) pk_shuffle(x, pk_lane_above(get_sub_group_local_id(), by))
#define sub_group_ballot(test) pk_ballot(test)
#define sub_group_barrier(flags) pk_meet_lanes()

PK_INLINE uint pk_lane_below(uint lane, uint by) { return by <= lane ? lane - by : lane; }
PK_INLINE uint pk_lane_above(uint lane, uint by) { return by < SUB_GROUP_SIZE - lane ? lane + by : lane; }

#define PK_MATCH(T) \
    PK_INLINE uint sub_group_match(T x, uint bits) { \
        uint peers = pk_ballot(true); \
        for (uint bit = 0; bit < bits && bit < 8 * sizeof(T); bit++) peers &= pk_ballot(x >> bit & 1) ^ ((uint)(x >> bit & 1) - 1); \
        return peers; \
    }
PK_MATCH(int) PK_MATCH(uint) PK_MATCH(long) PK_MATCH(ulong)
