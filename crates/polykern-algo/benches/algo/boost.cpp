// One of Boost.Compute's algorithms, on elements of the type ELEMENT.

#define CL_TARGET_OPENCL_VERSION 120

#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>

#include "call.h"

namespace compute = boost::compute;

extern "C" int run(Call* c) try {
    compute::command_queue queue(static_cast<cl_command_queue>(c->queue));
    compute::buffer input(static_cast<cl_mem>(c->input)), output(static_cast<cl_mem>(c->output));
    auto first = compute::make_buffer_iterator<ELEMENT>(input, c->first), last = first + c->len;
#if defined(REDUCE)
    compute::reduce(first, last, compute::make_buffer_iterator<ELEMENT>(output), queue);
#elif defined(SCAN)
    compute::inclusive_scan(first, last, compute::make_buffer_iterator<ELEMENT>(output), queue);
#else
    compute::sort(first, last, queue);
#endif
    return 0;
} catch (const compute::opencl_error& error) {
    return error.error_code();
}
