// What the benchmark asks of a peer: see `peer.rs`.

#include <cstddef>
#include <cstdint>

// The handles are the driver's. A sort works in place, on `len` elements from `first` on.
struct Call {
    void *queue, *input, *values, *output, *count;
    // As large as `input` and `values`, and enough scratch for any algorithm.
    void *spare_keys, *spare_values, *scratch;
    size_t scratch_size, first, len;
};
