// Tiles one after another, in the order of `chain.h`.

// The totals of the whole bands so far, and of the tiles after those.
typedef struct { Total bands, tiles; } Prefix;

INLINE Prefix extend(Prefix prefix, ulong tile, Total own) {
    Total tiles = combine(prefix.tiles, own);
    return tile % BAND == BAND - 1 ? (Prefix){combine(prefix.bands, tiles), nothing()} : (Prefix){prefix.bands, tiles};
}

INLINE Total total_of(Prefix prefix) { return combine(prefix.bands, prefix.tiles); }
