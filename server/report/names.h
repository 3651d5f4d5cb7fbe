/* Names as people want to read them. */
#pragma once

/* A demangled C++ function without its return type, namespaces, template arguments and parameters:
 * "void blas::gemv_kernel<float, 128>(Params)" becomes "gemv_kernel". A generic launcher keeps
 * the name of what it runs: "vectorized_elementwise_kernel<CUDAFunctor_add>". Any other text comes
 * back as it is. Meant for kernels: an NVTX range's name may merely look like C++. Never NULL. */
char *name_shorten(const char *name);
