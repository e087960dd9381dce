// `scan.h` for CPUs: each core takes batches of BATCH tiles in turn.
//
// It posts a batch's totals, and then writes the results while the batch is still in its cache. For
// that it needs the earlier totals. If they are late it goes on, and a second launch does the batch.

#include "bands.h"

#define ROW (SIDE * RUN)
// So many runs go side by side, as each step of one waits for the step before.
#define ABREAST 8

// Gives the row's total.
INLINE Total walk_row(Views views, ulong first, uint len, Total tiles_before, Total rows_before, bool writes) {
    Total within[ROW], runs = nothing();
    for (uint start = 0; start < len; start += ABREAST * RUN) {
        Total run[ABREAST];
        UNROLL for (uint r = 0; r < ABREAST; r++) run[r] = nothing();
        _Pragma("nounroll") for (ulong k = start; k < start + RUN; k++) {
            UNROLL for (uint r = 0; r < ABREAST; r++) {
                ulong at = k + r * RUN;
                Total next = len == ROW || at < len ? combine(run[r], load(views, first + at)) : run[r];
                if (writes) within[at] = IS_INCLUSIVE ? next : run[r];
                run[r] = next;
            }
        }
        for (uint r = 0; r < ABREAST; r++) {
            Total before = combine(tiles_before, combine(rows_before, runs));
            for (ulong k = 0, at = start + r * RUN; writes && k < RUN && (len == ROW || at + k < len); k++)
                store(views, first + at + k, combine(before, within[at + k]));
            runs = combine(runs, run[r]);
        }
    }
    return runs;
}

// Gives the tile's total.
INLINE Total walk_tile(Views views, ulong n, ulong tile, Total before, bool writes) {
    ulong first = tile * TILE, end = min(first + TILE, n);
    Total own = nothing();
#if IS_EXACT
    _Pragma("unroll 4") for (ulong i = first; writes && i < end; i++) {
        Total next = combine(own, load(views, i));
        store(views, i, combine(before, IS_INCLUSIVE ? next : own));
        own = next;
    }
    for (ulong i = first; !writes && i < end; i++) own = combine(own, load(views, i));
#else
    for (; first + ROW <= end; first += ROW) own = combine(own, walk_row(views, first, ROW, before, own, writes));
    if (first < end) own = combine(own, walk_row(views, first, (uint)(end - first) % ROW, before, own, writes));
#endif
    return own;
}

enum { UNTOUCHED, TOTALLED, WRITTEN };
// The looks at a state that take about as long as a few batches.
#define PATIENCE 4000

// `states` is zeroed: a count of tickets for each launch, and then each batch's state. A single group
// has no use for it or for `totals`, and does all in the second launch.
KERNEL GROUP_SIZE(1, 1, 1) void scan(VIEW_PARAMETERS, ulong tiles, GLOBAL uchar* totals, GLOBAL uint* states, uint is_second) {
    Views views = GIVEN_VIEWS;
    GLOBAL Total* each = (GLOBAL Total*)totals;
    bool is_alone = get_num_groups(0) == 1;
    Prefix prefix = {nothing(), nothing()};
    uint patience = PATIENCE;
    for (ulong known = 0;;) {
        ulong batch = is_alone ? known : atomic_inc(states + is_second), start = batch * BATCH, end = min(start + BATCH, tiles);
        if (start >= tiles) return;
        if (!is_second) {
            for (ulong tile = start; tile < end; tile++) each[tile] = walk_tile(views, n, tile, nothing(), false);
            atomic_store_release(states + 2 + batch, (uint)TOTALLED);
        } else if (!is_alone && atomic_load_acquire(states + 2 + batch) == WRITTEN) {
            continue;
        }

        while (known < batch) {
            if (atomic_load_acquire(states + 2 + known) != UNTOUCHED) {
                for (ulong tile = known * BATCH; tile < (known + 1) * BATCH; tile++) prefix = extend(prefix, tile, each[tile]);
                known++, patience = PATIENCE;
            } else if (patience == 0) {
                break;
            } else {
                patience--;
            }
        }
        if (known < batch) continue;

        for (ulong tile = start; tile < end; tile++) {
            Total before = total_of(prefix), own = walk_tile(views, n, tile, before, true);
            if (tile + 1 == tiles) finish(views, combine(before, own));
            prefix = extend(prefix, tile, own);
        }
        known++;
        if (!is_alone) atomic_store_release(states + 2 + batch, (uint)WRITTEN);
    }
}
