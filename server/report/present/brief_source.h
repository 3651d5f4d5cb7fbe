/* The part of a brief that shows the cells' own source, with each line's time beside it. */
#pragma once

#include "report/analysis/subject.h"
#include "report/analysis/summary_parts.h"
#include "report/format.h"
#include "report/present/page.h"

/* Lists the slowest cells. True if that shows every Python line that matters. */
bool brief_add_source(Page *page, const Subject *subject, const Summary *summary);

/* The part of a line's time in which it waited; PAGE_BLANK if that is next to none. */
Formatted format_waiting(int64_t waiting_ns, int64_t total_ns);
