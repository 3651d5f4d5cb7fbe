/* The two ways to find steps. Each appends steps that have only their names and times, which may
 * overlap, and says which GPU they use. */
#pragma once

#include "report/analysis/gpu/step.h"

/* Fewer repeats make no pattern. */
#define STEPS_MIN 3
/* The least share of the GPU's work that steps must hold. */
#define STEPS_SHARE_MIN 0.3

void steps_from_ranges(const NsysIndex *index, const RangeFamilies *families, Steps *steps,
                       size_t *gpu);
void steps_from_launches(const NsysIndex *index, Steps *steps, size_t *gpu);
