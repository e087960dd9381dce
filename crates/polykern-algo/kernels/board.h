// How the groups of one launch tell each other things, where a group that has started keeps running.
//
// A board's first word gives out tickets, in the order in which groups ask. A group waits only for
// those with lower tickets, so never for one that has not started. The word's upper half counts the
// launches. Every other word has that count in its tag, so a board is never cleared.

#define PEEK(p) atomic_load_explicit(p, memory_order_relaxed)
#define POST(p, x) atomic_store_explicit(p, x, memory_order_relaxed)

typedef struct { uint number, launch; } Ticket;

// One work item of each group calls it.
INLINE Ticket take_ticket(GLOBAL ulong* board) {
    ulong word = atomic_inc(board);
    if ((uint)word + 1 == get_num_groups(0)) atomic_add(board, (1ul << 32) - get_num_groups(0));
    return (Ticket){(uint)word, (uint)(word >> 32)};
}

// `state` is 1 or 2.
INLINE ulong tagged(Ticket ticket, uint state, uint bits) { return upsample(2 * ticket.launch + state, bits); }

// 0 for a word of another launch.
INLINE uint state_of(Ticket ticket, ulong word) {
    uint state = (uint)(word >> 32) - 2 * ticket.launch;
    return state <= 2 ? state : 0;
}
