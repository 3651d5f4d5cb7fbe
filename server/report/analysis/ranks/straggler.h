/* The rank that holds the others up. docs/ranks.md gives the thresholds. */
#pragma once

#include "report/analysis/finding.h"
#include "report/analysis/ranks/job_parts.h"

typedef struct {
    const Rank *rank;
    Finding finding; /* For findings_add. Its lane is one of the rank's member, or NO_NUMBER. */
} Straggler;

/* By the collectives in `window`. NULL if no rank is late by more than noise, or all are in turn.
 */
Straggler *straggler_find(Pool *pool, const Job *job, ReportWindow window);
