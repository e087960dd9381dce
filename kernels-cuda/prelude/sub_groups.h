// Shuffles between the work items that run in lockstep. HIP's warps have no constant width, so
// there each work item is a sub-group of its own.

#ifdef PK_HIP
#define SUB_GROUP_SIZE 1
template <class T> PK_INLINE T sub_group_shuffle(T x, uint) { return x; }
template <class T> PK_INLINE T sub_group_shuffle_xor(T x, uint) { return x; }
PK_INLINE uint sub_group_ballot(bool test) { return test; }
#define sub_group_barrier(flags) ((void)0)
#else
#define SUB_GROUP_SIZE 32
#define sub_group_shuffle(x, lane) __shfl_sync(~0u, x, lane)
#define sub_group_shuffle_xor(x, mask) __shfl_xor_sync(~0u, x, mask)
#define sub_group_ballot(test) __ballot_sync(~0u, bool(test))
#define sub_group_barrier(flags) __syncwarp()
#endif

#define get_sub_group_id() (get_local_linear_id() / SUB_GROUP_SIZE)
#define get_sub_group_local_id() (get_local_linear_id() % SUB_GROUP_SIZE)

template <class T> PK_INLINE T sub_group_shuffle_up(T x, uint by) {
    uint lane = get_sub_group_local_id();
    return sub_group_shuffle(x, by <= lane ? lane - by : lane);
}

template <class T> PK_INLINE T sub_group_shuffle_down(T x, uint by) {
    uint lane = get_sub_group_local_id();
    return sub_group_shuffle(x, by < SUB_GROUP_SIZE - lane ? lane + by : lane);
}

template <class T> PK_INLINE uint sub_group_match(T x, uint bits) {
    uint peers = sub_group_ballot(true);
    for (uint bit = 0; bit < bits && bit < 8 * sizeof(T); bit++) peers &= sub_group_ballot(x >> bit & 1) ^ (uint(x >> bit & 1) - 1);
    return peers;
}
