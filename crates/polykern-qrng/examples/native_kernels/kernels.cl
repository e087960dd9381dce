// Plain OpenCL C. The group's y is the dimension, and its x strides over the points.

#include "formulas.h"

__kernel void quasirandomGeneratorKernel(__global float* out, uint first, uint count, __constant uint* table) {
    uint dimension = get_local_id(1);
    for (uint i = get_global_id(0); i < count; i += get_global_size(0))
        out[dimension * count + i] = coordinate(table + dimension * DIGITS, first + i);
}

__kernel void inverseCNDKernel(__global float* out, uint count) {
    for (uint i = get_global_id(0); i < count; i += get_global_size(0)) out[i] = quantile(i, count);
}
