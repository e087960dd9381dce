// Gives each group a tile, and then the total of all tiles before it. The includer defines Total,
// `nothing` and `combine`.
//
// BAND tiles make a band. Its tiles are combined from the left, and so are the bands, however far
// the other groups have got. So the bits are always the same.

// It does the serial steps, as the first work items are busy waiting.
#define IS_LEADER (get_local_id(0) == ITEMS - 1)

#if IS_SINGLE_PASS

// One launch, by decoupled look-back (Merrill and Garland, 2016) over the bands. A tile posts its
// total for the rest of its band. The last one posts the band's own total, and later that of all
// bands up to it. Without bands, each tile would fold a hundred totals one by one, and hold up the next.
//
// Each 32 bits share a word with the state, so a reader needs no fence: it has a whole total once
// the states agree.

#include "board.h"

enum { PENDING, OWN_TOTAL, RUNNING_TOTAL };
#define WORDS ((sizeof(Total) + 3) / 4)
typedef union { uint words[WORDS]; Total total; } Posting;

#define LINK_PARAMETERS GLOBAL ulong* board
#define GIVEN_LINKS {board, true}
typedef struct { GLOBAL ulong* board; bool writes; } Links;

// So many bands are looked at together.
#define WINDOW 32

typedef struct {
    Total tiles[BAND], bands[WINDOW], before;
    Ticket ticket;
    uint nearest;  // How far back the first band with a running total is.
} Chain;

// The board has a slot for each tile, and then one for each band.
INLINE void post(Links links, Ticket ticket, uint slot, uint state, Total total) {
    Posting posting = {{0}};
    posting.total = total;
    GLOBAL ulong* words = links.board + 1 + (ulong)slot * WORDS;
    UNROLL for (uint k = 0; k < WORDS; k++) POST(words + k, tagged(ticket, state, posting.words[k]));
}

// Waits until a slot has at least the state `least`, and gives its state.
INLINE uint await(Links links, Ticket ticket, uint slot, uint least, LOCAL_PTR Total* total) {
    GLOBAL ulong* words = links.board + 1 + (ulong)slot * WORDS;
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
    *total = posting.total;
    return lowest;
}

INLINE void look_back(Links links, Ticket ticket, LOCAL_PTR Chain* chain) {
    uint band = ticket.number / BAND, back = get_local_id(0) - BAND;
    if (back >= min(band, (uint)WINDOW)) return;
    if (await(links, ticket, get_num_groups(0) + band - 1 - back, OWN_TOTAL, chain->bands + back) == RUNNING_TOTAL)
        atomic_min(&chain->nearest, back);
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
    uint id = get_local_id(0), place = ticket.number % BAND, band = ticket.number / BAND, band_slot = get_num_groups(0) + band;
    bool ends_band = place == BAND - 1;
    if (IS_LEADER && !ends_band && get_num_groups(0) > 1) post(links, ticket, ticket.number, OWN_TOTAL, own);
    if (id < place) await(links, ticket, band * BAND + id, OWN_TOTAL, chain->tiles + id);
    else if (id < BAND) chain->tiles[id] = nothing();
    // A band's total must not wait for the bands before it.
    if (!ends_band) look_back(links, ticket, chain);
    BARRIER;

    Total tiles = nothing();
    if (IS_LEADER) {
        UNROLL for (uint k = 0; k < BAND - 1; k++) tiles = combine(tiles, chain->tiles[k]);
        if (ends_band && band > 0) post(links, ticket, band_slot, OWN_TOTAL, combine(tiles, own));
    }
    if (ends_band) look_back(links, ticket, chain);
    BARRIER;

    if (IS_LEADER) {
        Total bands = nothing();
        if (band > 0) {
            uint back = chain->nearest;
            // The first band posts only a running total, so a window without one is full.
            if (back == WINDOW) back--, await(links, ticket, band_slot - WINDOW, RUNNING_TOTAL, chain->bands + back);
            bands = chain->bands[back];
            _Pragma("nounroll") for (; back > 0; back--) bands = combine(bands, chain->bands[back - 1]);
        }
        if (ends_band) post(links, ticket, band_slot, RUNNING_TOTAL, combine(bands, combine(tiles, own)));
        chain->before = combine(bands, tiles);
    }
    BARRIER;
    return chain->before;
}

#else

// Three launches, in which no group waits for another. The includer's kernel runs first for the
// tiles' totals, then `accumulate`, and then that kernel again, which now `writes`.

#include "bands.h"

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
    Prefix prefix = {nothing(), nothing()};
    for (ulong tile = 0; tile < tiles; tile++) {
        prefix = extend(prefix, tile, each[tile]);
        each[tile] = total_of(prefix);
    }
}

#endif

INLINE bool ends_chain(Links links, uint tile) { return IS_LEADER && links.writes && tile + 1 == get_num_groups(0); }
