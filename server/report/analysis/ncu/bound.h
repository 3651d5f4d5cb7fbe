/* What limits a GPU kernel, by the throughputs that Nsight Compute measured. */
#pragma once

#include "base/pool.h"
#include "report/index/ncu/gpu_launch.h"

typedef enum {
    BOUND_UNKNOWN,
    BOUND_MEMORY,
    BOUND_COMPUTE,
    BOUND_BOTH,
    BOUND_LATENCY,
} Bound;
extern const char *const bound_words[];

/* From this share of its peak on, a unit leaves little to gain by keeping it busier. */
#define SATURATED_PERCENT 80

Bound launch_bound(const GpuLaunch *launch);

/* A sentence that begins "It is", or says that the bound is unknown. */
const char *launch_describe_bound(Pool *pool, const GpuLaunch *launch);

/* Whether one of ncu's rules speaks of something that cannot help, given what bounds the launch. */
bool bound_overrules(const GpuLaunch *launch, const char *rule);
