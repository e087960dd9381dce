//! Stand-ins for the headers that CUDA files include and NVRTC lacks.

/// A header that passes on libcu++'s one of the same name. The functions that `math.h` puts in
/// `std` would hide its overloads for complex numbers, so those are named.
macro_rules! from_libcudacxx {
    ($name:literal $(, $overloaded:literal)*) => {
        (
            &[$name],
            concat!(
                "#include <cuda/std/",
                $name,
                ">\nnamespace std { using namespace ::cuda::std; ",
                $(
                    "template <class T, class... U> auto ", $overloaded,
                    "(const ::cuda::std::complex<T>& z, const U&... u) { return ::cuda::std::", $overloaded,
                    "(z, u...); }",
                )*
                "}\n"
            ),
        )
    };
}

/// The standard headers: the names that each goes by, and its text.
pub const STANDARD_HEADERS: &[(&[&str], &str)] = &[
    (&["float.h", "cfloat"], include_str!("../include/float.h")),
    (&["limits.h", "climits"], include_str!("../include/limits.h")),
    (&["math.h", "cmath"], include_str!("../include/math.h")),
    (&["stddef.h", "cstddef"], include_str!("../include/stddef.h")),
    (&["stdint.h", "cstdint", "inttypes.h", "cinttypes"], include_str!("../include/stdint.h")),
    (&["stdio.h", "cstdio"], include_str!("../include/stdio.h")),
    (&["stdlib.h", "cstdlib", "malloc.h"], include_str!("../include/stdlib.h")),
    (&["string.h", "cstring", "memory.h", "strings.h"], include_str!("../include/string.h")),
    // NVRTC has what these give built in.
    (&["assert.h", "cassert", "stdbool.h", "initializer_list", "new", "time.h", "ctime"], ""),
    (&["device_functions.h", "ciso646", "iso646.h", "cstdbool", "stdalign.h"], ""),
    (
        &["sys/types.h"],
        "#include <stdint.h>\ntypedef unsigned short ushort; typedef unsigned uint;",
    ),
    from_libcudacxx!("array"),
    from_libcudacxx!("bit"),
    from_libcudacxx!(
        "complex", "abs", "acos", "acosh", "asin", "asinh", "atan", "atanh", "cos", "cosh", "exp",
        "log", "log10", "pow", "sin", "sinh", "sqrt", "tan", "tanh"
    ),
    from_libcudacxx!("concepts"),
    from_libcudacxx!("limits"),
    from_libcudacxx!("optional"),
    from_libcudacxx!("ratio"),
    from_libcudacxx!("span"),
    from_libcudacxx!("tuple"),
    from_libcudacxx!("type_traits"),
    from_libcudacxx!("utility"),
    from_libcudacxx!("variant"),
];

/// The toolkit's headers whose device side NVRTC has built in. Where no toolkit is installed, an
/// empty file stands in for each.
pub const BUILT_IN_HEADERS: &[&str] = &[
    "cuda.h",
    "cuda_runtime.h",
    "cuda_runtime_api.h",
    "device_launch_parameters.h",
    "vector_functions.h",
    "vector_types.h",
];

/// The headers that only host code uses, with the templates and the classes that each declares. A
/// host function's signature may then name those types, and any other use of them is an error.
const HOST_HEADERS: &[(&str, &str, &str)] = &[
    ("atomic", "atomic", ""),
    ("deque", "deque", ""),
    ("fstream", "", "fstream ifstream istream ofstream ostream string"),
    ("functional", "function hash", ""),
    ("iomanip iosfwd iostream istream ostream", "", "istream ostream string"),
    ("list", "list", ""),
    ("map", "map multimap", ""),
    ("memory", "shared_ptr unique_ptr weak_ptr", ""),
    ("mutex", "", "mutex"),
    ("queue", "priority_queue queue", ""),
    ("random", "", "default_random_engine mt19937 mt19937_64"),
    ("set", "multiset set", ""),
    ("sstream", "", "istream istringstream ostream ostringstream string stringstream"),
    ("stack", "stack", ""),
    ("exception stdexcept string", "", "string"),
    ("string_view", "", "string_view"),
    ("thread", "", "thread"),
    ("unordered_map", "hash unordered_map", ""),
    ("unordered_set", "hash unordered_set", ""),
    ("vector", "vector", ""),
    (
        "algorithm bitset cctype cerrno chrono condition_variable csignal cstdarg ctype.h \
         cuda_profiler_api.h errno.h fcntl.h filesystem future getopt.h iterator numeric omp.h \
         pthread.h regex signal.h stdarg.h sys/mman.h sys/resource.h sys/stat.h sys/time.h \
         typeinfo unistd.h valarray windows.h",
        "",
        "",
    ),
];

/// The name and the text of each header that only host code uses.
pub fn host_headers() -> impl Iterator<Item = (&'static str, String)> {
    HOST_HEADERS.iter().flat_map(|(names, templates, classes)| {
        let templates =
            templates.split_whitespace().map(|it| format!("template <class...> class {it};"));
        let classes = classes.split_whitespace().map(|it| format!("class {it};"));
        let text: String = templates.chain(classes).collect();
        names.split_whitespace().map(move |name| {
            let inner = if name == "chrono" { "namespace chrono {}" } else { &text };
            (name, format!("namespace std {{ {inner} }}\n"))
        })
    })
}

/// The types that [`host_headers`] declare, and do not define.
pub fn host_types() -> impl Iterator<Item = &'static str> {
    HOST_HEADERS.iter().flat_map(|it| [it.1, it.2]).flat_map(str::split_whitespace).chain(["FILE"])
}

/// What nvcc includes in every file unasked.
pub const NVCC_HEADER: &str = include_str!("../include/nvcc.h");
