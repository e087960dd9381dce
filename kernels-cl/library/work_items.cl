// Where a work item is, and how it waits for others.

// What CUDA's own variables do not tell. The backend fills it in.
struct pk_grid {
    ulong offset[3];
    uint dimensions;
};
#define GRID __builtin_grid(struct pk_grid)

#define BY_SIDE(d, x, y, z, beyond) (d == 0 ? x : d == 1 ? y : d == 2 ? z : beyond)
#define INDEX(name, cuda, beyond) \
    ID name(uint d) { \
        if (IS_OPENCL) return NATIVE(size_t, #name, d); \
        return BY_SIDE(d, NATIVE(uint, cuda ".x"), NATIVE(uint, cuda ".y"), NATIVE(uint, cuda ".z"), beyond); \
    }
INDEX(get_local_id, "::threadIdx", 0)
INDEX(get_local_size, "::blockDim", 1)
INDEX(get_group_id, "::blockIdx", 0)
INDEX(get_num_groups, "::gridDim", 1)

ID get_enqueued_local_size(uint d) { return get_local_size(d); }

uint get_work_dim(void) { return IS_OPENCL ? NATIVE(uint, "get_work_dim()") : HAS_GRID ? GRID.dimensions : 3; }

ulong pk_global_offset(uint d) {
    if (IS_OPENCL) return NATIVE(size_t, "get_global_offset", d);
    return HAS_GRID ? BY_SIDE(d, GRID.offset[0], GRID.offset[1], GRID.offset[2], 0) : 0;
}

#define GLOBAL_INDICES(Type, suffix) \
    Type get_global_id##suffix(uint d) { \
        if (IS_OPENCL) return NATIVE(size_t, "get_global_id", d); \
        return (Type)get_group_id(d) * get_local_size(d) + get_local_id(d) + (Type)pk_global_offset(d); \
    } \
    Type get_global_size##suffix(uint d) { \
        return IS_OPENCL ? NATIVE(size_t, "get_global_size", d) : (Type)get_num_groups(d) * get_local_size(d); \
    }
GLOBAL_INDICES(ID, )
GLOBAL_INDICES(PORTABLE ulong, 64)

ID get_global_offset(uint d) { return pk_global_offset(d); }

ID get_local_linear_id(void) {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

ID get_global_linear_id(void) {
    ID x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
    return ((get_global_id(2) - get_global_offset(2)) * get_global_size(1) + y) * get_global_size(0) + x;
}

PORTABLE uint get_local_linear_size(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

// `__syncthreads` orders both kinds of memory, whichever the kernel asks for.
void barrier(uint flags) {
    if (IS_OPENCL) NATIVE(void, "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)");
    else NATIVE(void, "::__syncthreads()");
}
OPEN void work_group_barrier(uint flags) { barrier(flags); }
OPEN void work_group_barrier(uint flags, memory_scope scope) {
    if (scope > memory_scope_work_group) mem_fence(flags);
    barrier(flags);
}

void mem_fence(uint flags) {
    if (IS_OPENCL) {
        // NVIDIA's own fence reaches only the group.
        if (HAS_PTX) if (flags & CLK_GLOBAL_MEM_FENCE) __asm__ volatile("membar.gl;" ::: "memory");
        NATIVE(void, "mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)");
    } else if (flags & CLK_GLOBAL_MEM_FENCE) NATIVE(void, "::__threadfence()");
    else NATIVE(void, "::__threadfence_block()");
}
void read_mem_fence(uint flags) { mem_fence(flags); }
void write_mem_fence(uint flags) { mem_fence(flags); }
