// The dialect's functions that are one instruction on NVIDIA's cards.

#ifdef PK_PTX
#define PK_INSTRUCTION(T, name, ptx, kind) \
    PK_INLINE T name(T x) { \
        __asm__(ptx " %0, %0;" : kind(x)); \
        return x; \
    }
PK_INSTRUCTION(float, native_log2_ftz, "lg2.approx.ftz.f32", "+f")
PK_INSTRUCTION(float, native_recip_ftz, "rcp.approx.ftz.f32", "+f")
PK_INSTRUCTION(uint, native_bit_reverse, "brev.b32", "+r")
#else
#define native_log2_ftz(x) native_log2(x)
#define native_recip_ftz(x) native_recip(x)
PK_INLINE uint native_bit_reverse(uint x) {
    for (uint width = 16, mask = 0xffff; width > 0; width /= 2, mask ^= mask << width)
        x = (x >> width & mask) | (x & mask) << width;
    return x;
}
#endif
