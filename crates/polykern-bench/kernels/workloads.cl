// Kernels of many kinds, in plain OpenCL C, written as people write them.

__kernel void saxpy(__global float* z, __global const float* x, __global const float* y, float a, uint n) {
    size_t i = get_global_id(0);
    if (i < n) z[i] = a * x[i] + y[i];
}

__kernel void strided(__global float* y, __global const float* x, float a, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) y[i] = a * x[i];
}

__kernel void stencil(__global float* next, __global const float* u, int nx, int ny, int nz) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x < 1 || y < 1 || z < 1 || x >= nx - 1 || y >= ny - 1 || z >= nz - 1) return;
    int i = (z * ny + y) * nx + x;
    next[i] = 0.4f * u[i] + 0.1f * (u[i - 1] + u[i + 1] + u[i - nx] + u[i + nx] + u[i - nx * ny] + u[i + nx * ny]);
}

__kernel void convolve(__global float* out, __global const float* in, __constant float* weights, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    float sum = 0.0f;
    for (int dy = -2; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
            int row = clamp(y + dy, 0, height - 1), column = clamp(x + dx, 0, width - 1);
            sum += weights[(dy + 2) * 5 + dx + 2] * in[row * width + column];
        }
    }
    out[y * width + x] = sum;
}

#ifdef __IMAGE_SUPPORT__
__constant sampler_t EDGE = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void blur(__write_only image2d_t out, __read_only image2d_t in) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0.0f;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) sum += read_imagef(in, EDGE, at + (int2)(dx, dy));
    }
    write_imagef(out, at, sum * (1.0f / 9.0f));
}
#endif

#define TILE 16

__kernel void transpose(__global float* out, __global const float* in, int width, int height) {
    __local float tile[TILE][TILE + 1];
    int tx = get_local_id(0), ty = get_local_id(1);
    int x = get_group_id(0) * TILE + tx, y = get_group_id(1) * TILE + ty;
    if (x < width && y < height) tile[ty][tx] = in[y * width + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    x = get_group_id(1) * TILE + tx;
    y = get_group_id(0) * TILE + ty;
    if (x < height && y < width) out[y * height + x] = tile[tx][ty];
}

__kernel void product(__global float* c, __global const float* a, __global const float* b, int n) {
    int column = get_global_id(0), row = get_global_id(1);
    if (row >= n || column >= n) return;
    float sum = 0.0f;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

__kernel void tiled_product(__global float* c, __global const float* a, __global const float* b, int n) {
    __local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int tx = get_local_id(0), ty = get_local_id(1);
    int column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int t = 0; t < n / TILE; t++) {
        a_tile[ty][tx] = a[row * n + t * TILE + tx];
        b_tile[ty][tx] = b[(t * TILE + ty) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++) sum += a_tile[ty][k] * b_tile[k][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

__kernel void nbody(__global float4* pulls, __global const float4* bodies, int n) {
    int i = get_global_id(0);
    if (i >= n) return;
    float3 own = bodies[i].xyz, pull = 0.0f;
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float3 away = other.xyz - own;
        float inverse = rsqrt(dot(away, away) + 0.01f);
        pull += away * (other.w * inverse * inverse * inverse);
    }
    pulls[i] = (float4)(pull, 0.0f);
}

__kernel void reduce(__global float* sums, __global const float* x, __local float* partial, uint n) {
    uint i = get_global_id(0), own = get_local_id(0);
    partial[own] = i < n ? x[i] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint span = get_local_size(0) / 2; span > 0; span >>= 1) {
        if (own < span) partial[own] += partial[own + span];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (own == 0) sums[get_group_id(0)] = partial[0];
}

__kernel void histogram(__global uint* counts, __global const uint* bins, __local uint* own, uint bin_count, uint n) {
    for (uint i = get_local_id(0); i < bin_count; i += get_local_size(0)) own[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&own[bins[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = get_local_id(0); i < bin_count; i += get_local_size(0)) atomic_add(&counts[i], own[i]);
}

__kernel void sparse(__global float* y, __global const uint* starts, __global const uint* columns,
                     __global const float* values, __global const float* x, uint rows) {
    uint row = get_global_id(0);
    if (row >= rows) return;
    float sum = 0.0f;
    for (uint j = starts[row]; j < starts[row + 1]; j++) sum += values[j] * x[columns[j]];
    y[row] = sum;
}

__kernel void gather(__global float* y, __global const float* x, __global const uint* from, uint n) {
    uint i = get_global_id(0);
    if (i < n) y[i] = x[from[i]];
}

__kernel void search(__global uint* found, __global const uint* sorted, uint len, __global const uint* keys, uint n) {
    uint i = get_global_id(0);
    if (i >= n) return;
    uint key = keys[i], low = 0, high = len;
    while (low < high) {
        uint middle = low + (high - low) / 2;
        if (sorted[middle] < key) low = middle + 1;
        else high = middle;
    }
    found[i] = low;
}

// Twenty rounds of adding, rotating and mixing four words.
__kernel void hash(__global uint4* digests, __global const uint4* blocks, uint n) {
    size_t i = get_global_id(0);
    if (i >= n) return;
    uint4 s = blocks[i];
    for (uint round = 0; round < 20; round++) {
        s += s.yzwx + round;
        s = rotate(s, (uint4)(7, 9, 13, 18)) ^ s.wxyz;
        s *= 0x9e3779b1;
    }
    digests[i] = s;
}

#define POINTS 512

// A group of 256 transforms one row of 512 complex numbers, by Stockham's method.
__kernel void fft(__global float2* out, __global const float2* in) {
    __local float2 row[POINTS];
    int j = get_local_id(0);
    size_t start = get_group_id(0) * POINTS;
    row[j] = in[start + j];
    row[j + POINTS / 2] = in[start + j + POINTS / 2];
    for (int span = 1; span < POINTS; span *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int k = j & (span - 1);
        float angle = -M_PI_F * k / span, c = cos(angle), s = sin(angle);
        float2 even = row[j], odd = row[j + POINTS / 2];
        odd = (float2)(odd.x * c - odd.y * s, odd.x * s + odd.y * c);
        barrier(CLK_LOCAL_MEM_FENCE);
        row[2 * j - k] = even + odd;
        row[2 * j - k + span] = even - odd;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[start + j] = row[j];
    out[start + j + POINTS / 2] = row[j + POINTS / 2];
}
