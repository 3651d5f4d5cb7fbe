/* The tables of a report, by name. */
#pragma once

#include "report/analysis/tables/table_rows.h"

typedef struct {
    const char *name;
    const Shape *columns;
    GArray *rows; /* The costliest first. */
} Table;

/* The name of each table that the subject's tool has; NULL after the last. */
const char *table_name(const Subject *subject, size_t nth);

/* Up to `limit` rows, or REPORT_ALL_ROWS. Fails with "unknown_table" or "invalid_window". */
Table *table_compute(Pool *pool, const Subject *subject, const char *name, ReportWindow window,
                     int64_t limit, Error **error);

/* Whether a table that table_name gives has any row in a sound window. */
bool table_has_rows(const Subject *subject, const char *name, ReportWindow window);
