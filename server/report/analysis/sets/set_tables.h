/* The tables of a set: those of its job, and its members' statistics added up. */
#pragma once

#include "report/analysis/sets/set_lanes.h"
#include "report/analysis/tables/tables.h"

/* NULL after the last. */
const char *set_table_name(size_t nth);

/* Like table_compute, for a window of the job. */
Table *set_table_compute(Pool *pool, const SetLanes *lanes, const char *name, ReportWindow window,
                         int64_t limit, Error **error);

/* Whether a table that set_table_name gives has any row in a sound window. */
bool set_table_has_rows(const SetLanes *lanes, const char *name, ReportWindow window);

/* The rows of `ranks`, each with its folded row as its lane. */
GArray *set_rank_rows(Pool *pool, const SetLanes *lanes, ReportWindow window);

/* Fails with "invalid_window" if it is reversed. */
bool set_check_window(const SetLanes *lanes, ReportWindow window, Error **error);
