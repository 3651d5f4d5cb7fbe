/* Searching a table. */
#pragma once

#include "report/analysis/tables/tables.h"

/* Keeps the rows in which a column of text holds `text` as it was typed, or if none does, those
 * with all its words: up to `limit` of them, or REPORT_ALL_ROWS. */
void table_keep_matches(Table *table, const char *text, int64_t limit);
