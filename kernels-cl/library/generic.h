// How the built-in functions are written: in OpenCL C, once for all the types that they take.
//
// The front end checks a function again for each type that a program calls it with. An `if` or a
// `?:` on a constant keeps only the branch that it takes. A pointer with no address space takes its
// argument's, and keeps it through casts. Names that start with `pk_` are for this library alone.

typedef int
    T,      // The type that the function is called with: a scalar or a vector.
    S,      // T's scalar.
    I, U,   // The signed and unsigned integers of T's shape.
    W,      // The integer of twice T's width.
    F,      // T, with float in the place of half.
    B,      // What a comparison of two T gives.
    intN,   // As many ints as T has lanes.
    V, UV,  // S and U, with the count of lanes in the function's name: `vload4`.
    R,      // The type in the function's name: `convert_int4`.
    ID;     // An index of a work item: `size_t`, or `uint` in the portable dialect.

// The constants are N, which is T's count of lanes; SATURATES, ROUNDING and IS_ALIGNED, from the
// function's name; IN_GLOBAL, if its first pointer is to global memory; and the target's facts
// IS_OPENCL, IS_HIP, IS_MACHINE, IS_CPU, HAS_PTX, HAS_GRID, IS_SAFE and SUB_GROUP_SIZE. The machine is the
// host device: it has an OpenCL driver's functions, and CUDA's for votes and sub-groups.
#define BITS (8 * (int)sizeof(S))
#define IS_FLOAT_TYPE(X) ((X)0.5f != 0)
#define IS_SIGNED_TYPE(X) ((X)-1 < 0)
#define IS_FLOAT IS_FLOAT_TYPE(S)
#define IS_SIGNED IS_SIGNED_TYPE(S)
#define HIGHEST(X) ((X)(ULONG_MAX >> (64 - 8 * sizeof(X) + IS_SIGNED_TYPE(X))))
#define LOWEST(X) ((X)~HIGHEST(X))

// The values of ROUNDING. With none, a result is cut to an integer, or is the nearest float.
#define RTE 1
#define RTZ 2
#define RTP 3
#define RTN 4

#define SIGNED char, short, int, long
#define UNSIGNED uchar, ushort, uint, ulong
#define INTEGERS SIGNED, UNSIGNED
#define FLOATS half, float, double
#define NUMBERS INTEGERS, FLOATS
#define VECTORS 2, 3, 4, 8, 16

// For these scalars, with these counts of lanes; or else for the scalars alone.
#define FOR(...) __attribute__((over(__VA_ARGS__)))
// For these scalars and all their vectors.
#define WHOLE(...) FOR(__VA_ARGS__, 1, VECTORS)
// The same, with a body for scalars that is applied to each lane.
#define LANES(...) WHOLE(__VA_ARGS__) __attribute__((lanewise))
// An OpenCL driver's own function of this name serves, except for half.
#define DRIVER __attribute__((driver))
// A safe form takes its body in, as it does that of each function with a pointer.
#define OPEN __attribute__((open))
// Only the portable dialect has it.
#define PORTABLE __attribute__((portable))

#define AS(X, x) __builtin_astype(x, X)
// Text for the target's compiler: a function's name, or an expression with `$0`, `$1` and so on.
#define NATIVE __builtin_native
