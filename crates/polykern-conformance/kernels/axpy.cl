typedef struct { float slope; uint count; } Line;

__kernel void axpy(__global float* y, __global const float* x, Line line) {
    size_t i = get_global_id(0);
    if (i < line.count) y[i] += line.slope * x[i];
}
