/* Which calls of different ranks are one collective, and who waits for whom in it. */
#pragma once

#include "report/analysis/ranks/job_parts.h"

/* Fills in the job's collectives, and its arrivals' waits. The clocks must be aligned. */
void collectives_match(Job *job);
