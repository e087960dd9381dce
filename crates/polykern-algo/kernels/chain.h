// Gives each group a tile, and then the total of all tiles before it. The includer defines Total,
// `nothing` and `combine`. Tiles are combined from the left, however far the other groups have got,
// so the bits are always the same.

// It does the serial steps, as the first work items are busy waiting.
#define IS_LEADER (get_local_id(0) == ITEMS - 1)

#if IS_SINGLE_PASS

// One launch, by decoupled look-back (Merrill and Garland, 2016). A tile posts its own total, and
// later that of all tiles up to it. Each 32 bits share a word with the state, so a reader needs no
// fence: it has a whole total once the states agree.

#include "board.h"

enum { PENDING, OWN_TOTAL, RUNNING_TOTAL };
#define WORDS ((sizeof(Total) + 3) / 4)
typedef union { uint words[WORDS]; Total total; } Posting;

#define LINK_PARAMETERS GLOBAL ulong* board
#define GIVEN_LINKS {board, true}
typedef struct { GLOBAL ulong* board; bool writes; } Links;

typedef struct {
    Total window[WINDOW], before;
    Ticket ticket;
    uint nearest;
} Chain;

INLINE void post(Links links, Ticket ticket, uint state, Total total) {
    Posting posting = {{0}};
    posting.total = total;
    GLOBAL ulong* words = links.board + 1 + (ulong)ticket.number * WORDS;
    UNROLL for (uint k = 0; k < WORDS; k++) POST(words + k, tagged(ticket, state, posting.words[k]));
}

// Waits until the tile `back + 1` before this one has at least the state `least`, and gives its state.
INLINE uint await(Links links, Ticket ticket, uint back, uint least, LOCAL_PTR Chain* chain) {
    GLOBAL ulong* words = links.board + 1 + (ulong)(ticket.number - 1 - back) * WORDS;
    Posting posting;
    uint lowest, highest;
    do {
        lowest = RUNNING_TOTAL, highest = PENDING;
        UNROLL for (uint k = 0; k < WORDS; k++) {
            ulong word = PEEK(words + k);
            posting.words[k] = (uint)word;
            lowest = min(lowest, state_of(ticket, word)), highest = max(highest, state_of(ticket, word));
        }
    } while (lowest < least || lowest != highest);
    chain->window[back] = posting.total;
    return lowest;
}

INLINE uint take_tile(Links links, LOCAL_PTR Chain* chain) {
    if (IS_LEADER) {
        chain->ticket = get_num_groups(0) > 1 ? take_ticket(links.board) : (Ticket){0};
        chain->nearest = WINDOW;
    }
    BARRIER;
    return chain->ticket.number;
}

// Only the leader's `own` counts. It has a barrier.
INLINE Total total_before(Links links, LOCAL_PTR Chain* chain, Total own) {
    Ticket ticket = chain->ticket;
    uint id = get_local_id(0), tile = ticket.number;
    if (IS_LEADER && tile > 0) post(links, ticket, OWN_TOTAL, own);
    if (id < min(tile, (uint)WINDOW) && await(links, ticket, id, OWN_TOTAL, chain) == RUNNING_TOTAL) atomic_min(&chain->nearest, id);
    BARRIER;
    if (IS_LEADER) {
        Total before = nothing();
        if (tile > 0) {
            uint back = chain->nearest;
            // The first tile posts only a running total, so a window without one is full.
            if (back == WINDOW) await(links, ticket, --back, RUNNING_TOTAL, chain);
            before = chain->window[back];
            _Pragma("unroll 8") for (; back > 0; back--) before = combine(before, chain->window[back - 1]);
        }
        if (tile + 1 < get_num_groups(0)) post(links, ticket, RUNNING_TOTAL, combine(before, own));
        chain->before = before;
    }
    BARRIER;
    return chain->before;
}

#else

// Three launches, in which no group waits for another. The includer's kernel runs first for the
// tiles' totals, then `accumulate`, and then that kernel again, which now `writes`.

#define LINK_PARAMETERS GLOBAL uchar* totals, uint writes
#define GIVEN_LINKS {(GLOBAL Total*)totals, writes}
typedef struct { GLOBAL Total* totals; bool writes; } Links;
typedef uint Chain;

INLINE uint take_tile(Links links, LOCAL_PTR Chain* chain) { return get_group_id(0); }

INLINE Total total_before(Links links, LOCAL_PTR Chain* chain, Total own) {
    uint tile = get_group_id(0);
    if (!links.writes && IS_LEADER) links.totals[tile] = own;
    BARRIER;
    return links.writes && tile > 0 ? links.totals[tile - 1] : nothing();
}

KERNEL GROUP_SIZE(1, 1, 1) void accumulate(GLOBAL uchar* totals, ulong tiles) {
    GLOBAL Total* each = (GLOBAL Total*)totals;
    Total running = nothing();
    for (ulong tile = 0; tile < tiles; tile++) each[tile] = running = combine(running, each[tile]);
}

#endif

INLINE bool ends_chain(Links links, uint tile) { return IS_LEADER && links.writes && tile + 1 == get_num_groups(0); }
