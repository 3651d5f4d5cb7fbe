/* What a summary says of the steps. */
#pragma once

#include "report/analysis/gpu/steps.h"

typedef struct {
    int64_t count;
    int64_t warm_up; /* A count, like the next. */
    int64_t slow;
    const char *range;       /* As in Steps. */
    const StepTime *typical; /* The whole report's. */
    const char *message;
} StepsSummary;

/* Of the steps that lie wholly in `window`; NULL if there are none. */
const StepsSummary *steps_summarize(Pool *pool, const Steps *steps, ReportWindow window,
                                    bool has_gpu);
