/* The tables of a brief. */
#pragma once

#include "report/analysis/compare.h"
#include "report/present/page.h"

/* A row for each cell of a capture that has several, in the order in which they ran. Of repeated
 * runs it gives each cell's median. False if it adds nothing, as when the runs' cells differ. */
bool brief_add_cells(Page *page, const Subject *subject, const Summary *summary);

/* The top of each table that says where the time went; with `all`, of the lesser tables too.
 * `has_all_lines` says that the page has listed the Python lines already, and `has_all_cells` the
 * cells. */
void brief_add_tables(Page *page, const Subject *subject, const Summary *summary,
                      ReportWindow window, size_t rows_max, bool all, bool has_all_lines,
                      bool has_all_cells);

/* A comparison's largest changes. */
void brief_add_changes(Page *page, const Comparison *comparison, size_t rows_max);

/* "CUDA call". */
const char *change_kind_title(ChangeKind kind);
