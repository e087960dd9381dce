// One of CUB's algorithms, on elements of the type ELEMENT. The other headers would double the build.

#include "call.h"

using T = ELEMENT;
constexpr bool IS_FLOAT = T(0.5) != 0;

#define INPUT (static_cast<T*>(c->input) + c->first)
#define OUTPUT static_cast<T*>(c->output)
// Its tunings for 32-bit offsets are the fastest.
#define LEN int(c->len)
#define STREAM static_cast<cudaStream_t>(c->queue)

#if defined(REDUCE)
#include <cub/device/device_reduce.cuh>

extern "C" int run(Call* c) { return cub::DeviceReduce::Sum(c->scratch, c->scratch_size, INPUT, OUTPUT, LEN, STREAM); }

#elif defined(SCAN)
#include <cub/device/device_scan.cuh>

extern "C" int run(Call* c) { return cub::DeviceScan::InclusiveSum(c->scratch, c->scratch_size, INPUT, OUTPUT, LEN, STREAM); }

#elif defined(SELECT)
#include <cub/device/device_select.cuh>

struct IsInLowerHalf {
    __device__ bool operator()(T x) const { return x < (IS_FLOAT ? T(0.5) : T(1u << 31)); }
};

extern "C" int run(Call* c) {
    return cub::DeviceSelect::If(c->scratch, c->scratch_size, INPUT, OUTPUT, static_cast<int*>(c->count), LEN, IsInLowerHalf(), STREAM);
}

#elif defined(HISTOGRAM)
#include <cub/device/device_histogram.cuh>

extern "C" int run(Call* c) {
    using Level = cuda::std::conditional_t<sizeof(T) == 1, int, T>;
    Level start = 0, end = IS_FLOAT ? 1 : sizeof(T) == 1 ? 256 : 1 << 24;
    auto counts = static_cast<unsigned*>(c->output);
    return cub::DeviceHistogram::HistogramEven(c->scratch, c->scratch_size, INPUT, counts, 257, start, end, LEN, STREAM);
}

#else
#include <cub/device/device_radix_sort.cuh>

// With two buffers it makes no copy, and a small sort may leave its result in the spare one.
extern "C" int run(Call* c) {
    cub::DoubleBuffer<T> keys(INPUT, static_cast<T*>(c->spare_keys));
#ifdef SORT
    return cub::DeviceRadixSort::SortKeys(c->scratch, c->scratch_size, keys, LEN, 0, 8 * sizeof(T), STREAM);
#else
    cub::DoubleBuffer<unsigned> values(static_cast<unsigned*>(c->values) + c->first, static_cast<unsigned*>(c->spare_values));
    return cub::DeviceRadixSort::SortPairs(c->scratch, c->scratch_size, keys, values, LEN, 0, 8 * sizeof(T), STREAM);
#endif
}

#endif
