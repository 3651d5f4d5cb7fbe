/* The ranks of a job, in a short summary. */
#pragma once

#include "report/analysis/sets/set_summary.h"
#include "report/present/page.h"

/* Adds the tables of ranks and collectives, each with up to `rows_max` rows. Of more ranks than
 * that, it shows those that are late most. Nothing for a `job` of NULL. */
void brief_add_ranks(Page *page, const Job *job, ReportWindow window, size_t rows_max);

/* Like brief_of_report. `rows_max` bounds each list; zero leaves that to `is_longer`. */
json_t *brief_of_set(const SetLanes *lanes, const SetSummary *summary, ReportWindow window,
                     bool is_longer, size_t rows_max);
