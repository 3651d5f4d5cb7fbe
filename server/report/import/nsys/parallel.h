/* Sharing an import's work among the machine's cores. */
#pragma once

#include <stddef.h>

/* More threads would only wait for the parts that run in order. */
#define PARALLEL_THREADS_MAX 4

/* Calls `work` for each part below `count`, and returns when all are done. Parts are started in
 * order. `thread` is below PARALLEL_THREADS_MAX, and no two calls at once have the same. */
void parallel_run(size_t count, void (*work)(void *data, size_t part, size_t thread), void *data);
