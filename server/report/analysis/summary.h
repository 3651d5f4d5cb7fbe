/* How long a run took, how busy its GPUs were, and why. */
#pragma once

#include "report/analysis/subject.h"
#include "report/analysis/summary_parts.h"

/* The summary of `window`, in a time that grows with its events. Fails with "invalid_window". */
Summary *summary_compute(Pool *pool, const Subject *subject, ReportWindow window, Error **error);

/* A summary's `event_count`, by itself. */
int64_t summary_count_events(const NsysIndex *index, ReportWindow window);
