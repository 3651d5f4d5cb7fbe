/* Finds the threads that launch GPU work on another's behalf, as PyTorch's autograd thread does for
 * the caller of backward(). docs/steps.md gives the rule. */
#pragma once

#include "report/import/nsys/draft.h"

/* Sets each Thread's `group` and `serves`. Launches must be linked. */
void draft_find_served(Draft *draft);
