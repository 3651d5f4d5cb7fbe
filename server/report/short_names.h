/* Short names that tell the kernels of one report apart. */
#pragma once

#include <glib.h>

/* The name_shorten of each name, demangled. Where different names would read alike, each gets the
 * first words in which they differ: "gemm<float, 8>". Only for an import's process. */
GStrv short_names(const char *const *names, size_t count);

/* The same for any process: a name that is still mangled stays so. */
GStrv short_names_as_written(const char *const *names, size_t count);
