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

// Neighbours move neighbouring elements, and local memory deals those out as runs.
INLINE void stage_tile(Views views, ulong start, uint len, LOCAL_PTR Total* staged) {
    uint id = get_local_id(0);
    ulong first = start + id;
    if (len == TILE) {
        Total loaded[RUN];
        UNROLL for (uint k = 0; k < RUN; k++) loaded[k] = load(views, first + k * RUNS);
        UNROLL for (uint k = 0; k < RUN; k++) staged[id + k * RUNS] = loaded[k];
    } else {
        UNROLL for (uint k = 0; k < RUN; k++) staged[id + k * RUNS] = id + k * RUNS < len ? load(views, first + k * RUNS) : nothing();
    }
}

INLINE void store_tile(Views views, ulong start, uint len, LOCAL_PTR const Total* staged) {
    uint id = get_local_id(0);
    ulong first = start + id;
    if (len == TILE) UNROLL for (uint k = 0; k < RUN; k++) store(views, first + k * RUNS, staged[id + k * RUNS]);
    else for (uint k = id; k < len; k += RUNS) store(views, start + k, staged[k]);
}

// A device with too little local memory for IS_STAGED has each work item move its own run.
#define ELEMENT(at) (IS_STAGED ? staged[at] : (at) < len ? load(views, start + (at)) : nothing())

KERNEL GROUPS_OF(ITEMS, RESIDENT) void scan(VIEW_PARAMETERS, LINK_PARAMETERS) {
    LOCAL Total staged[IS_STAGED ? TILE : 1], runs[SIDE * ROW_STRIDE], rows[SIDE];
    LOCAL Chain chain;
    Views views = GIVEN_VIEWS;
    Links links = GIVEN_LINKS;
    uint id = get_local_id(0), tile = take_tile(links, &chain);
    ulong start = (ulong)tile * TILE;
    uint len = (uint)min(n - start, (ulong)TILE);
    if (IS_STAGED) stage_tile(views, start, len, staged);
    BARRIER;

    uint row = id / SIDE, place = row * ROW_STRIDE + id % SIDE;
    Total run = nothing();
    UNROLL for (uint k = 0; k < RUN; k++) run = combine(run, ELEMENT(id * RUN + k));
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
        uint at = id * RUN + k;
        Total next = combine(run, ELEMENT(at)), result = combine(before, IS_INCLUSIVE ? next : run);
        if (IS_STAGED) staged[at] = result;
        else if (links.writes && at < len) store(views, start + at, result);
        run = next;
    }
    BARRIER;
    if (IS_STAGED && links.writes) store_tile(views, start, len, staged);
}
