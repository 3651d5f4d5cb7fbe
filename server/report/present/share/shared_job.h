/* Exporting the ranks of one job. */
#pragma once

#include "report/analysis/sets/set_summary.h"
#include "report/present/share/shared_page.h"
#include "report/present/share/trace.h"

typedef struct {
    const SetLanes *lanes;
    const SetSummary *summary;
} SharedJob;

/* These append a whole page to `out`. */
void shared_job_page(GString *out, SharedJob job, bool with_source);
void shared_job_comparison(GString *out, const Comparison *comparison, SharedJob base,
                           SharedJob new, bool with_source);

/* All of its reports, on the job's clock. */
Trace *shared_job_trace(Pool *pool, SharedJob shared, bool with_source);
