/* Captures with Nsight Compute. It has no start and stop: it profiles whatever is launched inside
 * an NVTX range that kernel/steps.py opens, into one growing report for the whole session. */
#pragma once

#include "capture/backend.h"

extern const Backend ncu_backend;
