/* The parts of a brief that say whether a change helped. */
#pragma once

#include "report/present/brief_facts.h"
#include "report/present/page.h"

/* That the run did not finish, or the median of its repeats. */
void brief_add_runs(Page *page, const Summary *summary);

/* The change since the cell's baseline, with up to `rows_max` rows, and its last captures. */
void brief_add_progress(Page *page, const Brief *brief, size_t rows_max);

/* The buttons that compare a report with its baseline, and make it one. */
void brief_add_baseline_buttons(Page *page, const Brief *brief);

/* A comparison by itself. */
void brief_add_verdict(Page *page, const Comparison *comparison, size_t rows_max);
