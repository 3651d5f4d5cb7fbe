/* What a summary says of the parts of an export that were not understood. */
#pragma once

#include "report/analysis/summary_parts.h"
#include "report/index/index.h"

/* Sets `unread_tables`, and warns of those that matter and of an unknown schema. */
void note_unread(Pool *pool, const NsysIndex *index, Summary *summary);
