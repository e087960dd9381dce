// Each kernel runs as 4 groups of 64, or of 8 by 8 if its name ends in `_2d`. Its fault names the two
// lines that are marked `!`. One with no marks is right.

#define KERNEL(name) __kernel void name(__global int* x, __global int* y, __local int* scratch)
#define ID ((int)get_global_id(0))
#define OWN ((int)get_local_id(0))
#define MEET barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

KERNEL(race_no_barrier) {
    scratch[OWN] = ID; // !
    x[ID] = scratch[63 - OWN]; // !
}

KERNEL(race_read_ahead_of_the_write) {
    int next = scratch[(OWN + 1) % 64]; // !
    scratch[OWN] = ID; // !
    x[ID] = next;
}

KERNEL(race_no_second_barrier) {
    for (int round = 0; round < 2; round++) {
        scratch[OWN] = ID + round; // !
        MEET;
        x[ID] += scratch[63 - OWN]; // !
    }
}

KERNEL(race_reduction_that_trusts_warps) {
    volatile __local int* sums = scratch;
    sums[OWN] = 1;
    MEET;
    for (int span = 32; span > 0; span /= 2) {
        if (OWN >= span) continue;
        int other = sums[OWN + span]; // !
        sums[OWN] += other; // !
    }
    if (OWN == 0) x[ID] = sums[0];
}

KERNEL(race_scan_in_place) {
    scratch[OWN] = 1;
    MEET;
    int before = OWN > 0 ? scratch[OWN - 1] : 0; // !
    scratch[OWN] += before; // !
}

KERNEL(race_one_slot) {
    __local int slot;
    slot = OWN; // ! !
    MEET;
    x[ID] = slot;
}

KERNEL(race_broadcast) {
    __local int first;
    if (OWN == 0) first = ID; // !
    x[ID] = first; // !
}

KERNEL(race_transpose_2d) {
    __local int tile[8][8];
    tile[get_local_id(1)][OWN] = ID; // !
    x[get_global_id(1) * 32 + ID] = tile[OWN][get_local_id(1)]; // !
}

KERNEL(race_counts_zeroed_late) {
    scratch[OWN] = 0; // !
    atomic_inc(&scratch[OWN / 2]); // !
}

KERNEL(race_counts_read_early) {
    scratch[OWN] = 0;
    MEET;
    atomic_inc(&scratch[OWN / 2]); // !
    x[ID] = scratch[OWN]; // !
}

KERNEL(race_fence_for_a_barrier) {
    scratch[OWN] = ID; // !
    mem_fence(CLK_LOCAL_MEM_FENCE);
    x[ID] = scratch[OWN ^ 1]; // !
}

KERNEL(race_sum) {
    int old = x[0]; // !
    x[0] = old + 1; // !
}

KERNEL(race_histogram) {
    x[y[ID]] = ID; // ! !
}

KERNEL(race_stencil_in_place) {
    int left = ID > 0 ? x[ID - 1] : 0; // !
    x[ID] = left + 1; // !
}

KERNEL(race_barrier_between_groups) {
    x[ID] = 1; // !
    MEET;
    y[ID] = x[(ID + 64) % 256]; // !
}

KERNEL(race_result_of_each_group) {
    if (OWN == 0) x[0] = ID; // ! !
}

KERNEL(race_counter_zeroed_by_the_first) {
    if (ID == 0) x[0] = 0; // !
    MEET;
    atomic_inc(x); // !
}

KERNEL(race_flag_with_no_fence) {
    if (ID == 0) {
        x[0] = 7; // !
        atomic_xchg(y, 1);
    }
    if (ID == 64 && atomic_or(y, 0)) x[1] = x[0]; // !
}

KERNEL(race_count_that_nobody_looks_at) {
    scratch[OWN] = ID; // !
    mem_fence(CLK_LOCAL_MEM_FENCE);
    atomic_inc(y);
    x[ID] = scratch[OWN ^ 1]; // !
}

KERNEL(race_volatile_counts_zeroed_late) {
    volatile __local int* counts = scratch;
    counts[OWN] = 0; // !
    atomic_inc(&counts[OWN / 2]); // !
}

KERNEL(race_byte_in_a_word) {
    if (ID == 1) ((__global char*)x)[2] = 1; // !
    if (ID == 2) y[0] = x[0]; // !
}

KERNEL(race_vectors_overlap) {
    if (ID < 8) vstore4((int4)(ID + 1), 0, x + 3 * ID); // ! !
}

void put(__global int* at, int value) {
    *at = value; // ! !
}
KERNEL(race_in_a_function) {
    put(x + ID / 2, ID);
}

KERNEL(race_with_no_safe_form) {
    __global int* same = (__global int*)(ulong)x;
    same[ID] = 1; // !
    y[ID] = x[ID ^ 1]; // !
}

KERNEL(divergence_in_a_branch) {
    if (OWN < 32) { // !
        MEET; // !
    }
}

KERNEL(divergence_with_a_branch_on_the_other_side) {
    if (OWN < 32) { // !
        if (OWN % 2) x[ID] = 1;
    } else {
        MEET; // !
    }
}

KERNEL(divergence_by_a_break) {
    for (int round = 0; round < 4; round++) {
        MEET; // !
        if (OWN == 5 && round == 2) break; // !
        if (OWN % 2) x[ID]++;
    }
}

KERNEL(divergence_in_a_loop) {
    for (int round = 0; round < OWN; round++) { // !
        MEET; // !
    }
}

KERNEL(divergence_by_a_return) {
    if (OWN >= 32) return; // !
    scratch[OWN] = ID;
    MEET; // !
    x[ID] = scratch[31 - OWN];
}

KERNEL(divergence_by_memory) {
    if (y[ID] == 1) { // !
        MEET; // !
    }
    x[ID] = 1;
}

KERNEL(unwritten_half_a_tile) {
    __local int tile[64]; // !
    if (OWN < 32) tile[OWN] = 1;
    MEET;
    x[ID] = tile[OWN]; // !
}

KERNEL(unwritten_counts) {
    __local int counts[4]; // !
    atomic_inc(&counts[OWN % 4]); // !
}

KERNEL(unwritten_in_a_later_group) {
    __local int value; // !
    if (ID == 0) value = 1;
    MEET;
    x[ID] = value; // !
}

KERNEL(right_exchange) {
    scratch[OWN] = ID;
    MEET;
    x[ID] = scratch[63 - OWN];
    MEET;
    scratch[OWN] = x[ID ^ 1];
}

KERNEL(right_neighbouring_bytes) {
    ((__global char*)x)[ID] = ID;
}

KERNEL(right_one_value) {
    x[0] = 1;
}

KERNEL(right_private_array) {
    int own[4] = {ID};
    own[y[ID]] = 1;
    x[ID] = own[0];
}

KERNEL(right_last_group_sums) {
    if (OWN > 0) return;
    x[1 + get_group_id(0)] = ID;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(x) == 3) y[0] = x[1] + x[2] + x[3] + x[4];
}

KERNEL(right_lock) {
    while (atomic_cmpxchg(x, 0, 1) != 0) {}
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    x[1]++;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(x, 0);
}

KERNEL(right_local_lock) {
    volatile __local int* lock = scratch;
    scratch[OWN] = 0;
    MEET;
    while (atomic_xchg(lock, 1) != 0) {}
    scratch[1]++;
    mem_fence(CLK_LOCAL_MEM_FENCE);
    *lock = 0;
    MEET;
    x[ID] = scratch[1];
}

KERNEL(right_loop_of_exchanges) {
    volatile __local int* sum = scratch;
    scratch[OWN] = 0;
    MEET;
    int old;
    do old = *sum;
    while (atomic_cmpxchg(sum, old, as_int(as_float(old) + OWN)) != old);
}

KERNEL(right_ends_with_a_loop_of_barriers) {
    for (int turn = 0; turn < 2; turn++) {
        MEET;
        for (int i = ID; i < y[1]; i += 256) x[y[i]]++;
    }
}
