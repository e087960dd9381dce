// Numbers as unsigned integers of their size, of the type Key.
//
// `mirror(bits) ^ flip` has the order that is wanted. `flip` has the sign bit for a signed type, and
// is inverted for a descending order.

#define KEY_BITS (8 * sizeof(Key))

// Among negative floats, a larger magnitude comes first. This is its own inverse.
INLINE Key mirror(Key bits) { return HAS_FLOAT_KEYS ? bits ^ (Key)((Key)(0 - (bits >> (KEY_BITS - 1))) >> 1) : bits; }

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

// What one pass sorts by.
typedef struct { uint shift, flip, mask; } Place;

INLINE Place place_at(uint shift, uint end_bit, ulong flip) {
    return (Place){shift % KEY_BITS, (uint)(flip >> shift), (1u << min(end_bit - shift, (uint)DIGIT_BITS)) - 1};
}

INLINE uint digit_of(Key mirrored, Place place) { return ((uint)(mirrored >> place.shift) ^ place.flip) & place.mask; }
