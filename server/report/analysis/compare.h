/* Whether a change helped. */
#pragma once

#include "report/queries.h"

/* Comparison, as schema/api/analysis.yaml describes it. Fails with "different_tools". */
json_t *compare_reports(const Report *base, const Report *new, Error **error);

/* Its `verdict`, `message`, `measure` and `measures`, from two summaries of one tool. */
json_t *compare_summaries(const json_t *base, const json_t *new);

/* The time of all the cells in a summary; 0 if it has none. */
int64_t compare_cell_time_ns(const json_t *summary);
