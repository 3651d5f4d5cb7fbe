/* The step that a report repeats, such as one batch of training. docs/steps.md gives the rules. */
#pragma once

#include "report/analysis/gpu/step.h"

/* The whole report's. Takes time in proportion to its events. */
Steps steps_find(Pool *pool, const NsysIndex *index, const RangeFamilies *families);

/* Whether all of a step lies in `window`. */
bool step_is_within(const Step *step, ReportWindow window);

/* For a sentence: its range's name in quotes if that tells it from the others, else "step 7". */
const char *step_title(Pool *pool, const Steps *steps, const Step *step);
