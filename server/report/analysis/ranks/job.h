/* Reading reports as the ranks of one job. */
#pragma once

#include "report/analysis/ranks/job_parts.h"

/* The job that `members`, an array of Member, hold. At least one must have an index. Takes time in
 * proportion to their GPU work and MPI calls. Fails with "not_one_job". */
Job *job_of_members(Pool *pool, GArray *members, Error **error);

/* The job inside one report; NULL unless it holds several ranks. */
Job *job_of_report(Pool *pool, const Subject *subject);

/* Whether job_of_report would give one, which is quicker to tell. */
bool report_has_ranks(const Subject *subject);

/* From the first event of any member to the last. */
ReportWindow job_bounds(const Job *job);

/* How long a rank's GPUs work in a window of the job; NO_NUMBER if it has no GPU work at all. */
int64_t rank_busy_ns(const Job *job, const Rank *rank, ReportWindow window);

/* How much of `window`, which may be open, is covered. */
int64_t covered_ns(const Cover *cover, ReportWindow window);
