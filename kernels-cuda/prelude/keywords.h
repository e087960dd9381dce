// The words that the two languages spell differently, and what the device can do.

// NVRTC has no headers, and gets their stand-ins instead.
#ifndef __CUDACC_RTC__
#include <float.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#endif

#ifdef __HIP__
#define PK_HIP 1
#else
#define PK_CUDA 1
#define PK_PTX 1
#define PK_IMAGES 1
#define PK_IMAGE3D_WRITES 1
#endif
#define PK_FP16 1
#define PK_FP64 1
#define PK_ATOMICS64 1

#define DEVICE __device__
#define GLOBAL
#define LOCAL __shared__
#define LOCAL_PTR
#define restrict __restrict__

// `__constant__` is refused on a parameter. A `const` table at file scope reaches the device anyway.
#define CONSTANT const

#define PK_INLINE __device__ __forceinline__

#ifndef PK_HIP
#pragma nv_diag_suppress 83 // `CONSTANT const` says it twice
#endif
