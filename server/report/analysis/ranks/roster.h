/* Which ranks a job has, and which it lacks. */
#pragma once

#include "report/analysis/ranks/job_parts.h"

/* Gives each rank its number, and puts the ranks in that order. Two may have the same. */
void roster_number(Job *job);

/* How many ranks a member says that its job has; zero if it does not say. */
int64_t roster_stated_size(const Member *member);

/* Names the ranks that are missing, damaged or much shorter than the others. */
void roster_list_problems(Job *job);
