/* Imports exports that are written as SQL. */
#pragma once

#include "base/json.h"
#include "report/import/nsys/build.h"
#include "report/index/index_file.h"

/* The report starts at this second, and lasts for one. */
#define SAMPLE_START "2023-11-14T22:13:20"

#define ADD_KERNELS "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL (start, end, streamId, correlationId) "
#define ADD_CALLS "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME (start, end, correlationId) "
/* Starts a statement that selects from `numbers`, whose column `n` counts from 0. */
#define WITH_NUMBERS(count)                                                                        \
    "WITH numbers(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM numbers LIMIT " #count ") "

/* The bytes of the index of an export with empty tables, after `sql` has run on it. */
GBytes *sample_import(const char *sql, const ReportSource *source, Error **error);

/* The same, opened. `cells` and `sources` are JSON texts, or NULL. */
NsysIndex *sample_open(const char *sql, const char *cells, const char *sources);
