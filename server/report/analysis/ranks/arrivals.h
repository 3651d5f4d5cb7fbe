/* Finding the ranks in a report, by their calls of collectives. */
#pragma once

#include "report/analysis/ranks/job_parts.h"

/* Adds a rank for each process of a member that communicates, with its arrivals on the member's
 * clock. The ranks have no numbers yet. */
void arrivals_find(Job *job, uint32_t member);

/* Adds a rank with no arrivals. The result is valid until the next is added. */
Rank *arrivals_add_rank(Job *job, uint32_t member, uint32_t pid);

/* Orders two Arrivals by their starts. */
int arrivals_compare(const void *left, const void *right);
