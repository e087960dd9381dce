// Plain CUDA C++. It has no `extern "C"`: polykern finds kernels and globals by their source names.

#include "formulas.h"

__constant__ unsigned c_Table[DIMENSIONS][DIGITS];

// The block's y is the dimension, and its x strides over the points.
__global__ void quasirandomGeneratorKernel(float* out, unsigned first, unsigned count) {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        out[threadIdx.y * count + i] = coordinate(c_Table[threadIdx.y], first + i);
}

__global__ void inverseCNDKernel(float* out, unsigned count) {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        out[i] = quantile(i, count);
}
