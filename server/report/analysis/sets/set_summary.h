/* What a set says as a whole. schema/api/sets.yaml says what each member means. */
#pragma once

#include "report/analysis/sets/set_lanes.h"

typedef struct {
    const char *tool;
    const char *name;
    ReportWindow events;
    const ReportWindow *focus;
    int64_t duration_ns;
    int64_t event_count;
    const Alignment *alignment;
    GArray *ranks;    /* Of RankRow. */
    GArray *problems; /* Of Problem. */
    GArray *findings; /* Of Finding: a straggler first, then the costliest. */
    GArray *warnings; /* Of texts. */
    GArray *tables;   /* The names of those that have rows. */
} SetSummary;

/* For a sound window of the job. It summarizes at most two members, however many there are. */
SetSummary *set_summary_compute(Pool *pool, const SetLanes *lanes, const char *name,
                                ReportWindow window);
