__kernel void add(__global uint* x, uint amount, uint n) {
    size_t i = get_global_id(0);
    if (i < n) x[i] += amount;
}

__kernel void gather(__global uint* y, __global const uint* x, __global const uint* at) {
    size_t i = get_global_id(0);
    y[i] = x[at[i]];
}

__kernel void apart(__global uint* restrict y, __global const uint* a, __global const uint* b) {
    size_t i = get_global_id(0);
    y[i] = a[i] + b[i];
}

__kernel void look_up(__global uint* y, __constant uint* table) {
    size_t i = get_global_id(0);
    y[i] = table[i];
}

__kernel void reverse(__global uint* x, __local uint* scratch) {
    size_t i = get_local_id(0), n = get_local_size(0);
    scratch[i] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    x[i] = scratch[n - 1 - i];
}

__kernel void hoard(__global uint* x, uint at) {
    uint kept[4096];
    for (uint i = 0; i < 4096; i++) kept[i] = x[0] + i;
    barrier(CLK_GLOBAL_MEM_FENCE);
    x[1 + get_global_id(0)] = kept[at];
}

__kernel void wild(__global uint* y, ulong address, long at) {
    y[at] = address ? *(__global uint*)address : 7;
}
