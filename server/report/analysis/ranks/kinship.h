/* Whether files are of one job. Both checks fail with "not_one_job". */
#pragma once

#include "report/analysis/ranks/job_parts.h"

/* By what they say of themselves, once the ranks have numbers. */
bool kinship_check_claims(const Job *job, Error **error);

/* By when they were recorded, once the clocks are aligned. */
bool kinship_check_times(const Job *job, Error **error);
