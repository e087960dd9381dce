// Built-ins in which NVIDIA's driver strays from OpenCL C.

#ifdef PK_PTX

#define PK_EACH_VECTOR(define, S) define(S##2, S) define(S##3, S) define(S##4, S) define(S##8, S) define(S##16, S)
#define PK_EACH_WIDTH(define, S) define(S, S) PK_EACH_VECTOR(define, S)

// Its `sign` loses that of zero, its `smoothstep` computes doubles as floats, and its saturating
// conversions turn a NaN into 0 only between types of at most 32 bits.
#define PK_OVERRIDE_FLOAT(T, S) \
    PK_INLINE T pk_sign(T x) { return x == (T)0 ? x : sign(x); } \
    PK_INLINE T pk_smoothstep(T from, T to, T x) { \
        T t = clamp((x - from) / (to - from), (S)0, (S)1); \
        return t * t * ((S)3 - (S)2 * t); \
    } \
    PK_INLINE T pk_without_nan(T x) { return isnan(x) ? (T)0 : x; }
#define PK_SCALAR_EDGES(T, S) PK_INLINE T pk_smoothstep(S from, S to, T x) { return pk_smoothstep((T)from, (T)to, x); }
#define PK_NO_NAN(T, S) PK_INLINE T pk_without_nan(T x) { return x; }
#define PK_FLOATS(S) PK_EACH_WIDTH(PK_OVERRIDE_FLOAT, S) PK_EACH_VECTOR(PK_SCALAR_EDGES, S)
#define PK_INTEGERS(S) PK_EACH_WIDTH(PK_NO_NAN, S) PK_EACH_WIDTH(PK_NO_NAN, u##S)

PK_FLOATS(float)
#ifdef PK_FP64
PK_FLOATS(double)
#endif
#ifdef PK_FP16
PK_FLOATS(half)
#endif
PK_INTEGERS(char)
PK_INTEGERS(short)
PK_INTEGERS(int)
PK_INTEGERS(long)

#define sign(x) pk_sign(x)
#define smoothstep(from, to, x) pk_smoothstep(from, to, x)

#endif
