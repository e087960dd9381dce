// The first group to start clears the counts that all will add to, which saves a launch.

#include "board.h"

// All work items call both, and then meet at a barrier.
INLINE Ticket start_clearing(GLOBAL ulong* board, GLOBAL Count* counts, uint len) {
    Ticket ticket = {0};
    if (get_sub_group_id() > 0) return ticket;
    uint lane = get_sub_group_local_id();
    if (lane == 0) ticket = take_ticket(board);
    if (sub_group_shuffle(ticket.number, 0u) > 0) return ticket;
    for (uint k = lane; k < len; k += SUB_GROUP_SIZE) POST(counts + k, (Count)0);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    if (lane == 0) atomic_store_release(board + 1, tagged(ticket, 1, 0));
    return ticket;
}

INLINE void await_clearing(GLOBAL ulong* board, Ticket ticket) {
    if (get_local_id(0) == 0)
        while (state_of(ticket, atomic_load_acquire(board + 1)) == 0) {}
}
