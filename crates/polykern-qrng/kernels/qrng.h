// Quasirandom points and Brownian paths for kernels in the portable dialect.
//
//   uint   qrng_integer(table, dimension, index)        a coordinate of point `index`, times 2^32
//   uint   qrng_next(table, dimension, index, integer)  that of `index + 1`, given that of `index`
//   uint   qrng_owen(integer, dimension, seed)          what `Sequence::owen_scrambled` makes of it
//   float  qrng_uniform(integer)                        strictly inside (0, 1)
//   float  qrng_normal(integer)                         finite
//   float  qrng_inverse_normal(probability)
//   void   qrng_path_step(factors, bridge, table, index, step)
//
// `table` is a `GLOBAL const uint*` from `Generator::table`. The last four have forms that end in
// `_f64`, and the two normal ones have forms that end in `_moro` and `_moro_f64`.
//
// `qrng_path_step` takes path `index` through its steps, from 0 on, and `bridge` is from
// `Bridge::table`. `factors` points to a `QrngPath`, or `QrngPathF64`, for each factor, which need
// no initial values. After each call their `value` is that of the step.

#ifndef QRNG_H
#define QRNG_H

#define QRNG_INLINE DEVICE inline __attribute__((always_inline))

// A dimension has 16 entries for each of the index's 8 hexadecimal digits, then 32 for `qrng_flip`.
#define QRNG_DIGIT_ENTRIES 128u
#define QRNG_ENTRIES 160u

// A coordinate, from a dimension whose entries lie `pitch` apart. With Owen's scramble it is what
// `qrng_permute` takes.
QRNG_INLINE uint qrng_look_up(GLOBAL const uint* entries, uint pitch, uint index) {
    uint integer = 0;
#pragma unroll
    for (uint digit = 0; digit < 8; digit++) integer ^= (entries + (index >> 4 * digit & 15) * pitch)[16 * digit * pitch];
    return integer;
}

// The bits of that which change from `index` to the next. The mask lets a safe launch prove the read.
QRNG_INLINE uint qrng_flip(GLOBAL const uint* entries, uint pitch, uint index) {
    return (entries + QRNG_DIGIT_ENTRIES * pitch)[(popcount(index ^ (index + 1)) - 1 & 31) * pitch];
}

// The key of a dimension's Owen scramble: an odd factor, or 0 if it has none, and a term.
QRNG_INLINE uint2 qrng_key(GLOBAL const uint* entries, uint pitch) {
    return make_uint2(entries[16 * pitch], entries[32 * pitch]);
}

// Owen's scramble of a coordinate whose bits are reversed. src/owen.rs has the reasoning.
QRNG_INLINE uint qrng_permute(uint reversed, uint2 key) {
    reversed = reversed * key.x + key.y;
    reversed ^= reversed * 0x7f4a7c16u;
    reversed ^= reversed * 0x1ce4e5bau;
    return native_bit_reverse(reversed);
}

QRNG_INLINE ulong qrng_split_mix(ulong x) {
    x += 0x9e3779b97f4a7c15ul;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ul;
    x = (x ^ x >> 27) * 0x94d049bb133111ebul;
    return x ^ x >> 31;
}

QRNG_INLINE uint qrng_owen(uint integer, uint dimension, ulong seed) {
    ulong bits = qrng_split_mix(qrng_split_mix(seed) ^ dimension);
    return qrng_permute(native_bit_reverse(integer), make_uint2((uint)(bits >> 32) | 1u, (uint)bits));
}

QRNG_INLINE uint qrng_integer(GLOBAL const uint* table, uint dimension, uint index) {
    GLOBAL const uint* entries = table + dimension * QRNG_ENTRIES;
    uint2 key = qrng_key(entries, 1);
    uint integer = qrng_look_up(entries, 1, index);
    return key.x ? qrng_permute(integer, key) : integer;
}

QRNG_INLINE uint qrng_next(GLOBAL const uint* table, uint dimension, uint index, uint integer) {
    GLOBAL const uint* entries = table + dimension * QRNG_ENTRIES;
    if (qrng_key(entries, 1).x) return qrng_integer(table, dimension, index + 1);
    return integer ^ qrng_flip(entries, 1, index);
}

QRNG_INLINE float qrng_uniform(uint integer) {
    // Clearing the bit under the 24 that fit makes the conversion round down, and so stay below 1.
    float value = (float)(integer & ~(integer >> 24)) * 0x1p-32f;
    return value > 0x1p-32f ? value : 0x1p-32f;
}

// For a normal x. OpenCL's `native_log2` promises no accuracy, and its `log2` is slow on a CPU.
QRNG_INLINE float qrng_series_log2(float x) {
    int exponent = (as_int(x) - 0x3f3504f3) >> 23; // leaves a factor between sqrt(1/2) and sqrt(2)
    float factor = as_float(as_int(x) - exponent * (1 << 23));
    float s = (factor - 1.0f) / (factor + 1.0f), t = s * s;
    return (float)exponent + s * (2.88539008f + t * (0.961796694f + t * (0.577078016f + t * 0.412198583f)));
}

#if defined(PK_PTX) && !defined(PK_DETERMINISTIC)
// No denormal comes here.
#define qrng_log2 native_log2_ftz
#define qrng_divide(x, y) ((x) * native_recip_ftz(y))
#else
#define qrng_log2 qrng_series_log2
#define qrng_divide(x, y) ((x) / (y))
#endif

// The formulas below take both tails' probabilities, so that each keeps its full precision.

// Takes 2p and 2(1 - p) as multiples of a constant power of two, for p from 2^-32 to 1 - 2^-32. The
// quantile over 2p - 1 is a smooth function of log2(4p(1 - p)), and one minimax ratio fits all of it
// to 3e-7, so no work item branches. Taking 2.25 out of the ratio leaves less of it to round in the tails.
QRNG_INLINE float qrng_ratio(float below, float above, float unit) {
    float t = qrng_log2(below * (unit * unit) * above);
    float top = -1.62334263f * unit + t * (4.19938751e-3f * unit + t * (-1.36271156e-2f * unit +
                t * (-1.97587913e-4f * unit + t * (3.21673469e-5f * unit + t * (-2.0106786e-6f * unit)))));
    float bottom = 1.0f + t * (-7.26354495e-2f + t * (1.59045272e-2f +
                   t * (-8.25280207e-4f + t * (4.05881219e-5f + t * -1.60906978e-7f))));
    return (below - above) * (2.25f * unit + qrng_divide(top, bottom));
}

// For p below 2^-32: a minimax correction to -sqrt(-2 ln p).
QRNG_INLINE float qrng_far_tail(float p) {
    float square = (qrng_series_log2(p * 0x1p32f) - 32.0f) * -1.38629436f;
    float t = qrng_series_log2(square) - 6.0f;
    return 0.379800295f + t * (-9.04505801e-2f + t * (8.93844387e-3f + t * (-3.4567166e-4f + t * -9.78943352e-6f))) -
           sqrt(square);
}

// Moro, "The full Monte" (1995).
#define QRNG_MORO(name, real) \
    QRNG_INLINE real name(real below, real above) { \
        real p = fmin(below, above), y = (below - above) / 2, t = y * y; \
        if (p > (real)0.08) { \
            return y * ((real)2.50662823884 + t * ((real)-18.61500062529 + t * ((real)41.39119773534 + \
                        t * (real)-25.44106049637))) / \
                   (1 + t * ((real)-8.4735109309 + t * ((real)23.08336743743 + t * ((real)-21.06224101826 + \
                    t * (real)3.13082909833)))); \
        } \
        t = log(-log(p)); \
        return copysign((real)0.337475482272615 + t * ((real)0.976169019091719 + t * ((real)0.160797971491821 + \
                        t * ((real)2.76438810333863e-2 + t * ((real)3.8405729373609e-3 + \
                        t * ((real)3.951896511919e-4 + t * ((real)3.21767881768e-5 + \
                        t * ((real)2.888167364e-7 + t * (real)3.960315187e-7))))))), y); \
    }
QRNG_MORO(qrng_moro, float)

// The quantile of what is not strictly between 0 and 1.
#define QRNG_LIMIT(p) ((p) == 0 ? -INFINITY : (p) == 1 ? INFINITY : NAN)

QRNG_INLINE float qrng_normal(uint integer) {
    // NVIDIA's compiler makes two instructions of a maximum with a plain 1.
    integer = max(integer, native_bit_reverse(1u << 31));
    return qrng_ratio((float)integer, (float)(0u - integer), 0x1p-31f);
}

QRNG_INLINE float qrng_normal_moro(uint integer) {
    integer = max(integer, 1u);
    return qrng_moro((float)integer * 0x1p-32f, (float)(0u - integer) * 0x1p-32f);
}

QRNG_INLINE float qrng_inverse_normal(float p) {
    if (p >= 0x1p-32f && p < 1.0f) return qrng_ratio(2.0f * p, 2.0f - 2.0f * p, 1.0f);
    return p > 0.0f && p < 1.0f ? qrng_far_tail(p) : QRNG_LIMIT(p);
}

QRNG_INLINE float qrng_inverse_normal_moro(float p) {
    return p > 0.0f && p < 1.0f ? qrng_moro(p, 1.0f - p) : QRNG_LIMIT(p);
}

// A bridge's table is rows of numbers, which src/bridge.rs describes: a heading, a row for each step,
// and then a matrix.
#define QRNG_ROW 8u
#define QRNG_FACTORS(bridge) ((uint)(bridge)[1])
#define QRNG_IS_INCREMENTS(bridge) ((bridge)[2] != 0)
#define QRNG_MATRIX(bridge) ((bridge) + QRNG_ROW * ((uint)(bridge)[0] + 1))
#define QRNG_CELL(bridge, row, column) ((bridge) + QRNG_ROW * (row))[QRNG_ROW + column]
#define QRNG_SHARE(bridge, split) QRNG_CELL(bridge, split, 0)
#define QRNG_DEVIATION(bridge, split) QRNG_CELL(bridge, split, 1)
#define QRNG_RANK(bridge, split) ((uint)QRNG_CELL(bridge, split, 2))
#define QRNG_FINISHED(bridge, split) ((uint)QRNG_CELL(bridge, split, 3))
#define QRNG_LEVEL(bridge, split) ((uint)QRNG_CELL(bridge, split, 4))
#define QRNG_LEFT_LEVEL(bridge, split) ((uint)QRNG_CELL(bridge, split, 5))
#define QRNG_RIGHT_LEVEL(bridge, split) ((uint)QRNG_CELL(bridge, split, 6))
#define QRNG_SPLITS_THROUGH(bridge, step) ((uint)QRNG_CELL(bridge, step, 7))

// The interval from `left` to `right` is split until it is one step long, and the right parts wait
// on a stack. For increments, each interval is measured from its own start.
#define QRNG_PATH(name, Path, real, normal) \
    typedef struct { \
        real value, right, waiting[16]; \
    } Path; \
    QRNG_INLINE void name(Path* factors, GLOBAL const real* bridge, GLOBAL const uint* table, uint index, uint step) { \
        uint count = QRNG_FACTORS(bridge), done = step ? QRNG_SPLITS_THROUGH(bridge, step - 1) : 0; \
        bool is_increments = QRNG_IS_INCREMENTS(bridge); \
        for (uint factor = 0; factor < count; factor++) { \
            Path* path = factors + factor; \
            real left = step && !is_increments ? path->right : 0, right = step ? path->waiting[done - step & 15] : 0; \
            for (uint split = done; split < QRNG_SPLITS_THROUGH(bridge, step); split++) { \
                real z = normal(qrng_integer(table, QRNG_RANK(bridge, split) * count + factor, index)); \
                real middle = left + QRNG_SHARE(bridge, split) * (right - left) + QRNG_DEVIATION(bridge, split) * z; \
                path->waiting[split - step & 15] = is_increments ? right - middle : right; \
                right = middle; \
            } \
            path->right = right; \
            real value = 0; \
            for (uint other = 0; other <= factor; other++) \
                value += QRNG_MATRIX(bridge)[factor * count + other] * factors[other].right; \
            path->value = value; \
        } \
    }
QRNG_PATH(qrng_path_step, QrngPath, float, qrng_normal)

#ifdef PK_FP64
QRNG_MORO(qrng_moro_f64, double)

#if defined(PK_PTX) && !defined(PK_DETERMINISTIC)
// Left to itself, NVIDIA's compiler fuses a step or not by the code around it.
#define QRNG_HORNER(t, a, b, c, d, e, f, g, h) \
    fma(t, fma(t, fma(t, fma(t, fma(t, fma(t, fma(t, h, g), f), e), d), c), b), a)
#else
#define QRNG_HORNER(t, a, b, c, d, e, f, g, h) (a + t * (b + t * (c + t * (d + t * (e + t * (f + t * (g + t * h)))))))
#endif

// Wichura, "Algorithm AS 241" (1988). Each part gives the top and the bottom of the quantile's size.
QRNG_INLINE double2 qrng_wichura_centre(double p) {
    double y = p - 0.5, t = 0.180625 - y * y;
    return make_double2(
        fabs(y) * QRNG_HORNER(t, 3.3871328727963666080, 133.14166789178437745, 1971.5909503065514427,
                              13731.693765509461125, 45921.953931549871457, 67265.770927008700853,
                              33430.575583588128105, 2509.0809287301226727),
        QRNG_HORNER(t, 1.0, 42.313330701600911252, 687.18700749205790830, 5394.1960214247511077,
                    21213.794301586595867, 39307.895800092710610, 28729.085735721942674, 5226.4952788528545610));
}

QRNG_INLINE double2 qrng_wichura_tail(double p) {
    double root = sqrt(-log(fmin(p, 1.0 - p)));
    if (root <= 5.0) {
        double t = root - 1.6;
        return make_double2(
            QRNG_HORNER(t, 1.42343711074968357734, 4.63033784615654529590, 5.76949722146069140550,
                        3.64784832476320460504, 1.27045825245236838258, 2.41780725177450611770e-1,
                        2.27238449892691845833e-2, 7.74545014278341407640e-4),
            QRNG_HORNER(t, 1.0, 2.05319162663775882187, 1.67638483018380384940, 6.89767334985100004550e-1,
                        1.48103976427480074590e-1, 1.51986665636164571966e-2, 5.47593808499534494600e-4,
                        1.05075007164441684324e-9));
    }
    double t = root - 5.0;
    return make_double2(
        QRNG_HORNER(t, 6.65790464350110377720, 5.46378491116411436990, 1.78482653991729133580,
                    2.96560571828504891230e-1, 2.65321895265761230930e-2, 1.24266094738807843860e-3,
                    2.71155556874348757815e-5, 2.01033439929228813265e-7),
        QRNG_HORNER(t, 1.0, 5.99832206555887937690e-1, 1.36929880922735805310e-1, 1.48753612908506148525e-2,
                    7.86869131145613259100e-4, 1.84631831751005468180e-5, 1.42151175831644588870e-7,
                    2.04426310338993978564e-15));
}

QRNG_INLINE double qrng_wichura(double p) {
    double2 ratio = fabs(p - 0.5) <= 0.425 ? qrng_wichura_centre(p) : qrng_wichura_tail(p);
    return copysign(ratio.x / ratio.y, p - 0.5);
}

QRNG_INLINE double qrng_uniform_f64(uint integer) { return (double)max(integer, 1u) * 0x1p-32; }

QRNG_INLINE double qrng_normal_f64(uint integer) { return qrng_wichura(qrng_uniform_f64(integer)); }

QRNG_INLINE double qrng_normal_moro_f64(uint integer) {
    return qrng_moro_f64(qrng_uniform_f64(integer), 1.0 - qrng_uniform_f64(integer));
}

QRNG_INLINE double qrng_inverse_normal_f64(double p) { return p > 0.0 && p < 1.0 ? qrng_wichura(p) : QRNG_LIMIT(p); }

QRNG_INLINE double qrng_inverse_normal_moro_f64(double p) {
    return p > 0.0 && p < 1.0 ? qrng_moro_f64(p, 1.0 - p) : QRNG_LIMIT(p);
}

QRNG_PATH(qrng_path_step_f64, QrngPathF64, double, qrng_normal_f64)
#endif

#endif
