/* A verdict on two jobs. docs/ranks.md states the rule. */
#pragma once

#include "report/analysis/compare.h"
#include "report/analysis/ranks/job_parts.h"

/* The rows are those of one rank, the same in both. `kind` is as for compare_reports. */
Comparison *compare_jobs(Pool *pool, const Job *base, const Job *new, const char *kind);
