#pragma once

#include "report/index/index_file.h"

/* Runs each kind of query and drops the replies, for a sanitizer to watch. */
void run_every_query(const NsysIndex *index);
