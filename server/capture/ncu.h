/* Captures with Nsight Compute. It has no start and stop: it profiles whatever is launched inside
 * an NVTX range that kernel/steps.py opens, into one growing report for the whole session. */
#pragma once

#include "capture/backend.h"

/* As in kernel/steps.py. A second range in this domain is named after the capture's report. */
#define NCU_DOMAIN "cellsight"
#define NCU_COLLECTING_RANGE "collecting"

/* A user's configuration file could bring in any flag that we refuse. */
#define NCU_NO_CONFIG "--config-file=off"

extern const Backend ncu_backend;
