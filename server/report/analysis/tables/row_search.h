/* Searching a table. */
#pragma once

#include "report/analysis/tables/tables.h"

/* Keeps the rows in which some column of text holds `text`, in any case: up to `limit` of them, or
 * REPORT_ALL_ROWS. */
void table_keep_matches(Table *table, const char *text, int64_t limit);
