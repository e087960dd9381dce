// What every kernel starts with. `types.h` and `expressions.h` are written for each use.

// A view comes as its allocation and its first byte, since OpenCL cannot pass one that starts anywhere.
#define INPUT(name) GLOBAL const uchar* name##_allocation, ulong name##_start
#define OUTPUT(name) GLOBAL uchar* name##_allocation, ulong name##_start
#define READ(Type, name) ((GLOBAL const Type*)(name##_allocation + name##_start))
#define WRITE(Type, name) ((GLOBAL Type*)(name##_allocation + name##_start))

#define INLINE DEVICE __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
// CUDA then uses few enough registers for a multiprocessor to hold this many groups.
#define GROUPS_OF(items, resident) GROUP_SIZE(items, 1, 1) __attribute__((launch_bounds(items, resident)))

#include "types.h"
#include "expressions.h"
