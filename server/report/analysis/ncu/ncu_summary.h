/* Totals over the launches of a Nsight Compute report, and ncu's advice as findings. */
#pragma once

#include "report/analysis/summary_parts.h"
#include "report/index/ncu/ncu_index.h"

/* Fills in all that such a report has, but for its tool and its tables. */
void ncu_summarize(Pool *pool, const NcuIndex *index, Summary *summary);
