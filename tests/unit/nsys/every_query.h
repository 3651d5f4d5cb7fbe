#pragma once

#include "report/analysis/queries.h"

/* Runs each kind of query and drops the replies, for a sanitizer to watch. */
void run_every_query(const NsysIndex *index);
