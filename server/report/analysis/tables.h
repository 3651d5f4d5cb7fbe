/* The tables that are Cellsight's own, rather than those of `nsys stats`. Each function gives an
 * array of rows for a window, in no order; the cells are in the order in which they ran. */
#pragma once

#include "report/index/index.h"

json_t *table_python_lines(const NsysIndex *index, ReportWindow window);
json_t *table_threads(const NsysIndex *index, ReportWindow window);
json_t *table_cells(const NsysIndex *index, ReportWindow window);

/* The events of the cells' lane; none if there is no such lane. */
Run index_cells(const NsysIndex *index);
