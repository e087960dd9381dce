// A scan, whose includer says what goes in and what becomes of each result:
//
//   Total, nothing(), combine(x, y)    what is scanned
//   Views, VIEW_PARAMETERS, GIVEN_VIEWS
//   load(views, i)
//   store(views, i, total)             `total` takes in the element itself if IS_INCLUSIVE
//   finish(views, total)               once, with the total of all
//
// The order is the same on every device. RUN elements make a run, SIDE runs a row and SIDE rows a
// tile. Each is folded from the left. A result is (tiles before + (rows before + runs before)) +
// elements before.

#define RUNS (SIDE * SIDE)
#define TILE (RUNS * RUN)

#if ITEMS == 1
#include "scan_serial.h"
#else
#include "scan_tiled.h"
#endif
