/* Names as people want to read them. */
#pragma once

#include <glib.h>

/* A demangled C++ function without its return type, namespaces, template arguments and parameters:
 * "void blas::gemv_kernel<float, 128>(Params)" becomes "gemv_kernel". A generic launcher keeps
 * the name of what it runs: "vectorized_elementwise_kernel<CUDAFunctor_add>". Any other text comes
 * back as it is. Meant for kernels: an NVTX range's name may merely look like C++. Never NULL. */
char *name_shorten(const char *name);

/* The function's own word alone, which is what ncu's -k matches. Other text comes back as it is. */
char *name_function(const char *name);

/* How much a word of a name says of what the kernel does, the most first. */
typedef enum {
    WORD_OPERATION,
    WORD_TYPE,
    WORD_NUMBER,
    WORD_OTHER,
} WordRank;

/* The words of a function's arguments and parameters, up to `rank`; for WORD_OTHER all of its
 * words. Other text has none. */
GPtrArray *name_words(const char *name, WordRank rank);

/* A copy of the name, demangled if it was mangled. A short name can take very long, so this is only
 * for an import's own process. */
char *name_demangle(const char *name);
