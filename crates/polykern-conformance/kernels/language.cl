// Each kernel checks one part of OpenCL C, and notes the line of a check that fails.
// `one` is 1, and keeps compilers from working the answers out.

#define TEST(name) kernel void name(global int* failed, int one, local int* scratch)
#define CHECK(...) if (!(__VA_ARGS__)) *failed = __LINE__

typedef struct { int x, y; } Point;
typedef struct { char tag; Point corners[2]; union { int bits; float value; }; } Shape;
struct __attribute__((packed)) Packed { char a; int b; };
typedef struct { char a; short b __attribute__((aligned(8))); } Spread;
enum Colour { RED, GREEN = 5, BLUE };

constant Shape shapes[] = { [1] = { 'b', .corners[1].y = 4, .value = 1.0f }, { 'c', 1, 2, 3, 4 } };
constant float4 tints[] = { (float4)(2.0f), (float4)(4, 3, 2, 1) };
constant char word[] = "a\tb" "\x41";
constant int primes[] = { 2, 3, 5 };
constant int* constant last_prime = &primes[2];

TEST(initialisers) {
    CHECK(sizeof shapes / sizeof *shapes == 3 && shapes[one - 1].tag == 0);
    CHECK(shapes[one].corners[1].y == 4 && shapes[one].corners[1].x == 0 && shapes[one].bits == 0x3f800000);
    CHECK(shapes[one + 1].corners[1].x == 3 && tints[one].x == 4 && tints[one - 1].w == 2);
    CHECK(sizeof word == 5 && word[one] == 9 && word[one + 2] == 'A' && last_prime[-one] == 3);
    int sparse[6] = { one, [4] = 7, 8 };
    CHECK(sparse[one] == 0 && sparse[5] == 8);
    Point p = (Point){ .y = one };
    CHECK(p.x == 0 && p.y == 1 && ((int[]){ 4, 5, 6 })[one] == 5 && (&(Point){ 8, 9 })->y == 9);
}

TEST(layouts) {
    struct Packed packed[2] = { { 1, one }, { 2, 0x01020304 } };
    CHECK(sizeof packed == 10 && ((char*)packed)[6] == 4 && packed[one].b == 0x01020304);
    Spread spread[2];
    CHECK(sizeof spread == 32 && (char*)&spread[one].b - (char*)spread == 24);
    CHECK(sizeof(long16) == 128 && vec_step(short3) == 4 && BLUE == 6);
    struct { Point Point, other; } names = { { 1, 2 }, { 3, one } };
    CHECK(names.Point.y == 2 && names.other.y == 1);
    CHECK((uint)(failed + one) - (uint)failed == 4 && (uchar)failed == ((size_t)failed & 255));
}

static inline int collatz(int n) {
    int steps = 0;
again:
    switch (n == 1 ? -1 : n % 2) {
        case -1: goto done;
        case 1: n = 3 * n + 1; steps++;
        default: n /= 2; steps++;
    }
    int skipped = 1;
    goto again;
done:
    return steps;
}

int __attribute__((overloadable)) kind(float x) { return 1; }
int __attribute__((overloadable)) kind(int2 x) { return 2; }
int __attribute__((overloadable)) kind(global int* x) { return 3; }

TEST(control) {
    CHECK(collatz(27 * one) == 111 && kind(1.0f) + 10 * kind((int2)one) + 100 * kind(failed) == 321);
    int class = 0, new[3] = { 0 }, i = 0;
    do { if (i == 1) continue; class += 10; } while (++i < 3);
    i = 0;
    new[i++] += 5;
    new[i++] -= 0.5f;
    CHECK(class == 20 && i == 2 && new[0] == 5 && new[1] == 0);
    CHECK(({ int t = one + 2; t * t; }) == 9 && __builtin_expect(one, 0));
    for (int i = 0; i < 1; i++) { int i = 7; class = i; }
    CHECK(class == 7);
}

TEST(vectors) {
    int8 v = (int8)((int2)(0, 1), 2, (int4)(3, 4, 5, 6), 7) * one;
    v.odd.lo = v.s76;
    v.hi.xw += (int2)(10, 20);
    CHECK(all(v == (int8)(0, 7, 2, 6, 14, 5, 6, 27)));
    uchar3 small = (uchar3)(250, 1, 2) + (uchar)(10 * one);
    CHECK(small.x == 4 && all((small++).yz == (uchar2)(11, 12)) && small.z == 13);
    CHECK(all((!(float2)(0, one) || (int2)0) == (int2)(-1, 0)) && all((-v.lo >> 33) == (int4)(0, -4, -1, -3)));
    CHECK(all(shuffle2(v.lo, v.hi, (uint2)(12, one)) == (int2)(14, 7)) && shuffle(v, (uint16)(one + 6)).sf == 27);
    CHECK(as_uint(convert_uchar4_sat((int4)(-1, 300, one, 0))) == 0x0001ff00);
    volatile float2 slow = (float2)(one, 2);
    slow = slow.yx * 2;
    CHECK(slow.x == 4 && slow.y == 2);
}

TEST(memory) {
    local float4 tile[2];
    event_t copied = async_work_group_copy(scratch, (const global int*)failed + 1, 2, 0);
    wait_group_events(1, &copied);
    CHECK(scratch[0] == 11 && scratch[1] == 12);
    vstore3((float3)(1, 2, 3), one, (local float*)tile);
    CHECK(tile[0].w == 1 && vload2(2, (local float*)tile).y == 3);
    vstore_half_rtp(1.0001f * one, 0, (local half*)scratch);
    vstore_half_rtz(1e9f * one, 1, (local half*)scratch);
    CHECK(vload_half(0, (local half*)scratch) == 1 + 0x1p-10f && vload_half(1, (local half*)scratch) == 65504);
    CHECK(atom_add(&scratch[1], 3) == 12 && atomic_cmpxchg(&scratch[1], 15, 0) == 15 && scratch[1] == 0);
}

#ifdef C11_ATOMICS
TEST(c11_atomics) {
    local atomic_int* counter = (local atomic_int*)scratch;
    int expected = 4;
    atomic_init(counter, 2);
    CHECK(atomic_fetch_add_explicit(counter, 3, memory_order_relaxed, memory_scope_work_group) == 2);
    CHECK(!atomic_compare_exchange_strong(counter, &expected, 9) && expected == 5);
    CHECK(atomic_compare_exchange_strong(counter, &expected, 9) && atomic_load(counter) == 9);
}
#endif

#ifdef GENERIC
int next(int* anywhere) { return ++*anywhere; }

TEST(generic_pointers) {
    *scratch = 5;
    CHECK(next(failed + 1) + next(scratch) + next(&one) == 12 + 6 + 2);
    CHECK(work_group_reduce_add(one) == 2 && work_group_scan_exclusive_add(one) == 0 && work_group_all(one));
}
#endif
