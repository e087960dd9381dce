// `scan.h` for GPUs: a group has a tile, and a work item a run.

#include "chain.h"

// An odd stride keeps the rows in different banks, as an odd RUN does the runs.
#define ROW_STRIDE (SIDE + 1)

// Replaces each by the total of those before it.
INLINE Total scan_side(LOCAL_PTR Total* totals) {
    Total running = nothing();
    UNROLL for (uint k = 0; k < SIDE; k++) {
        Total next = combine(running, totals[k]);
        totals[k] = running;
        running = next;
    }
    return running;
}

KERNEL GROUPS_OF(ITEMS, RESIDENT) void scan(VIEW_PARAMETERS, LINK_PARAMETERS) {
    LOCAL Total staged[TILE], runs[SIDE * ROW_STRIDE], rows[SIDE];
    LOCAL Chain chain;
    Views views = GIVEN_VIEWS;
    Links links = GIVEN_LINKS;
    uint id = get_local_id(0), tile = take_tile(links, &chain);
    ulong first = (ulong)tile * TILE + id;
    uint len = (uint)min(n - (ulong)tile * TILE, (ulong)TILE);

    // Neighbours move neighbouring elements, and local memory deals those out as runs.
    if (len == TILE) {
        Total loaded[RUN];
        UNROLL for (uint k = 0; k < RUN; k++) loaded[k] = load(views, first + k * RUNS);
        UNROLL for (uint k = 0; k < RUN; k++) staged[id + k * RUNS] = loaded[k];
    } else {
        UNROLL for (uint k = 0; k < RUN; k++) staged[id + k * RUNS] = id + k * RUNS < len ? load(views, first + k * RUNS) : nothing();
    }
    BARRIER;

    uint row = id / SIDE, place = row * ROW_STRIDE + id % SIDE;
    Total run = nothing();
    UNROLL for (uint k = 0; k < RUN; k++) run = combine(run, staged[id * RUN + k]);
    runs[place] = run;
    BARRIER;
    if (id < SIDE) rows[id] = scan_side(runs + id * ROW_STRIDE);
    BARRIER;
    Total own = IS_LEADER ? scan_side(rows) : nothing();
    Total tiles_before = total_before(links, &chain, own);
    if (ends_chain(links, tile)) finish(views, combine(tiles_before, own));

    Total before = combine(tiles_before, combine(rows[row], runs[place]));
    run = nothing();
    UNROLL for (uint k = 0; k < RUN; k++) {
        Total next = combine(run, staged[id * RUN + k]);
        staged[id * RUN + k] = combine(before, IS_INCLUSIVE ? next : run);
        run = next;
    }
    BARRIER;
    if (links.writes && len == TILE) {
        UNROLL for (uint k = 0; k < RUN; k++) store(views, first + k * RUNS, staged[id + k * RUNS]);
    } else if (links.writes) {
        for (uint k = id; k < len; k += RUNS) store(views, first - id + k, staged[k]);
    }
}
