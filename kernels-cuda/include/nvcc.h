// What nvcc gives every file unasked, through the C library's headers.

#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

struct FILE;

// What only the host code used is now unused.
#pragma nv_diag_suppress 177
