// The geometric functions.

#define POINTS FOR(FLOATS, 1, 2, 3, 4)

POINTS S dot(T a, T b) {
    if (N == 1) return a * b;
    return N == 2 ? a.x * b.x + a.y * b.y : N == 3 ? dot(a.xy, b.xy) + a.z * b.z : dot(a.xyz, b.xyz) + a.w * b.w;
}

FOR(FLOATS, 3, 4) T cross(T a, T b) {
    T product = 0;
    product.x = a.y * b.z - a.z * b.y;
    product.y = a.z * b.x - a.x * b.z;
    product.z = a.x * b.y - a.y * b.x;
    return product;
}

POINTS S fast_length(T v) { return BITS == 32 ? native_sqrt(dot(v, v)) : sqrt(dot(v, v)); }
POINTS S fast_distance(T a, T b) { return fast_length(a - b); }
POINTS T fast_normalize(T v) { return dot(v, v) == 0 ? v : v * rsqrt(dot(v, v)); }

// The power of two that brings a vector's square back into range: almost always 1.
FOR(float, double) T pk_rescaling(T square) {
    if (square < (T)(BITS == 32 ? 0x1p-100 : 0x1p-960)) return BITS == 32 ? 0x1p100 : 0x1p600;
    return isinf(square) ? (T)(BITS == 32 ? 0x1p-70 : 0x1p-600) : 1;
}

POINTS S length(T v) {
    if (BITS == 16) return length((F)v);
    S scale = pk_rescaling(dot(v, v));
    if (scale == 1) return sqrt(dot(v, v));
    return sqrt(dot(v * scale, v * scale)) / scale;
}

POINTS S distance(T a, T b) { return length(a - b); }

POINTS T normalize(T v) {
    if (BITS == 16) return (T)normalize((F)v);
    S scale = pk_rescaling(dot(v, v));
    if (scale != 1) {
        v *= scale;
        if (isinf(dot(v, v))) v = copysign(isinf(v) ? (T)1 : (T)0, v);
    }
    return fast_normalize(v);
}
