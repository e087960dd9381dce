// What safe forms are built with. The front end calls the functions that start with `pk_`.

// The values of `Problem` that the library finds.
#define PROBLEM_READ 0
#define PROBLEM_WRITE 1
#define PROBLEM_ASSERTION 2

// An unchecked launch goes on whatever the condition.
OPEN void assert(bool condition) {
    if (IS_SAFE) if (!condition) __builtin_fail(PROBLEM_ASSERTION, 0, 0);
}

// The first to come fills in the host's `Report`.
void pk_report(__global ulong* report, uint tag, uint check, long index, ulong len) {
    if (atomic_cmpxchg((volatile __global uint*)report, 0u, tag) != 0) return;
    ((__global uint*)report)[1] = check;
    report[1] = index, report[2] = len;
    for (uint side = 0; side < 3; side++) report[3 + side] = get_global_id64(side);
}

// Whether any of the group votes for it. `round` counts the calls from 1, and there are two ballots.
// They take turns, so that one barrier is enough.
bool pk_anyone(bool vote, __local uint* ballots, uint round) {
    if (!IS_OPENCL || IS_MACHINE) return NATIVE(int, "::__syncthreads_or", vote);
    if (vote) ballots[round & 1] = round;
    barrier(CLK_LOCAL_MEM_FENCE);
    return ballots[round & 1] == round;
}

uint pk_active_lanes(void) {
    uint lanes = 1;
    if (HAS_PTX) __asm__ volatile("activemask.b32 %0;" : "=r"(lanes));
    return lanes;
}

// C++ may take it that a loop with no effect ends.
void pk_effect(void) {
    if (HAS_PTX) __asm__ volatile("");
}

// An index of a work item in its group: along one side, or with 3, through all of it.
uint pk_local_id(uint side) { return side < 3 ? get_local_id(side) : get_local_linear_id(); }
uint pk_group_items(void) { return get_local_linear_size(); }
