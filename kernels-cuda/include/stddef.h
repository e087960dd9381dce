// NVRTC has `size_t`, `ptrdiff_t` and `NULL` built in.
#ifndef PK_STDDEF_H
#define PK_STDDEF_H

// libcu++ has one that is no constant expression.
#undef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))

namespace std {
using ::ptrdiff_t;
using ::size_t;
typedef decltype(nullptr) nullptr_t;
}

#endif
