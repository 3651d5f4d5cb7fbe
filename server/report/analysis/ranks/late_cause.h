/* What a late rank does while the others wait for it. */
#pragma once

#include "report/analysis/python/own_lines.h"
#include "report/analysis/ranks/job_parts.h"

typedef struct {
    const Rank *rank;
    const Rank *peer;    /* One that waits for it. */
    ReportWindow window; /* In which the two are compared. */
    const Cover *times;  /* When the others wait. */
} Delays;

typedef struct {
    const char *sentences; /* Each after a space. */
    const char *fix;
    OwnLine line;  /* With no `file` if no line explains it. */
    uint32_t lane; /* Of the rank's member: where it shows. Or NO_ID. */
} LateCause;

LateCause late_cause_find(Pool *pool, const Job *job, const Delays *delays, int64_t cost_ns);
