/* The cells that a kernel has run, in a file, so that a later daemon has them too. */
#pragma once

#include "base/error.h"

/* Notes that a cell has begun. `source` may be NULL, and `execution_count` 0. */
void journal_begin(const char *path, const char *source, int64_t execution_count, int64_t epoch_ns);

/* Notes that the cell that began last has ended. */
void journal_end(const char *path, int64_t epoch_ns);

/* `{cells, sources}` as ReportSource has them: the cells that ran between two clock times, clipped
 * to those, and the distinct sources of the cells before. */
json_t *journal_read(const char *path, int64_t from_ns, int64_t to_ns);

/* One element of `cells`, for a `cell` that has a `source` and perhaps a `count`. */
json_t *journal_describe(const json_t *cell, int64_t started_ns, int64_t ended_ns);
