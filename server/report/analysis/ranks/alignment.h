/* Putting the members of a job on one clock. */
#pragma once

#include "report/analysis/ranks/job_parts.h"

/* Sets each member's offset and error, and the job's alignment and slack. Then moves all arrivals
 * onto the job's clock, whose zero is that of the member that began first. */
void clocks_align(Job *job);
