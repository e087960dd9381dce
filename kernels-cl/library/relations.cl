// Tests, and choices by them.

#define RELATION(name, test) WHOLE(FLOATS) B name(T x, T y) { return test; }
RELATION(isequal, x == y)
RELATION(isnotequal, x != y)
RELATION(isgreater, x > y)
RELATION(isgreaterequal, x >= y)
RELATION(isless, x < y)
RELATION(islessequal, x <= y)
RELATION(islessgreater, x < y || x > y)
RELATION(isordered, x == x && y == y)
RELATION(isunordered, x != x || y != y)

#define PROPERTY(name, test) WHOLE(FLOATS) B name(T x) { return test; }
PROPERTY(isfinite, fabs(x) < (S)INFINITY)
PROPERTY(isinf, fabs(x) == (S)INFINITY)
PROPERTY(isnan, x != x)
PROPERTY(isnormal, isfinite(x) && fabs(x) >= (S)(BITS == 16 ? 0x1p-14 : BITS == 32 ? FLT_MIN : DBL_MIN))
PROPERTY(signbit, AS(I, x) < 0)

WHOLE(SIGNED) int any(T x) { return N == 1 ? x < 0 : N == 3 ? (x.x | x.y | x.z) < 0 : any((__typeof__(x.lo))(x.lo | x.hi)); }
WHOLE(SIGNED) int all(T x) { return !any((T)~x); }

LANES(NUMBERS) T bitselect(T x, T y, T mask) {
    return AS(T, (U)(AS(U, x) ^ ((AS(U, x) ^ AS(U, y)) & AS(U, mask))));
}

LANES(NUMBERS) T pk_by_sign(T x, T y, I test) { return test < 0 ? y : x; }
WHOLE(NUMBERS) T select(T x, T y, I test) { return N > 1 ? pk_by_sign(x, y, test) : test ? y : x; }
WHOLE(NUMBERS) T select(T x, T y, U test) { return select(x, y, AS(I, test)); }

// Bit by bit, as a variable index would put the vector in memory.
FOR(NUMBERS, 1, 2, 4, 8, 16) S pk_lane(T x, uint index) {
    return N == 1 ? x : index & N / 2 ? pk_lane(x.hi, index) : pk_lane(x.lo, index);
}

#define EACH_LANE(result, i) _Pragma("unroll") for (int i = 0; i < vec_step(result); i++) result[i]

FOR(NUMBERS, 2, 4, 8, 16) V shuffle(T x, UV mask) {
    V result;
    EACH_LANE(result, i) = pk_lane(x, mask[i]);
    return result;
}

FOR(NUMBERS, 2, 4, 8, 16) V shuffle2(T x, T y, UV mask) {
    V result;
    EACH_LANE(result, i) = mask[i] & N ? pk_lane(y, mask[i]) : pk_lane(x, mask[i]);
    return result;
}
