/* The tables of a brief. */
#pragma once

#include "report/analysis/compare.h"
#include "report/present/page.h"

/* The top of each table that says where the time went; with `all`, of the lesser tables too.
 * `has_all_lines` says that the page has listed the Python lines already. */
void brief_add_tables(Page *page, const Subject *subject, const Summary *summary,
                      ReportWindow window, size_t rows_max, bool all, bool has_all_lines);

/* A comparison's largest changes. */
void brief_add_changes(Page *page, const Comparison *comparison, size_t rows_max);

/* "CUDA call". */
const char *change_kind_title(ChangeKind kind);
