/* One launch of a GPU kernel under Nsight Compute: its ranked advice, metrics and roofline. */
#pragma once

#include "base/error.h"
#include "report/index/ncu/ncu_index.h"

/* The weightiest first. */
typedef enum {
    ADVICE_OPTIMIZATION,
    ADVICE_WARNING,
    ADVICE_INFO,
    ADVICE_ERROR,
} AdviceKind;

typedef struct {
    RuleResult result;
    const char *title;
    AdviceKind kind;
    bool overruled; /* Whether what bounds the launch keeps it from helping. */
} Advice;

typedef struct {
    const char *name;
    double intensity; /* Operations for each byte of DRAM. A peak has none. */
    double flops;
} RooflinePoint;

typedef struct {
    const char *name;
    double bytes_per_s;
} Bandwidth;

typedef struct {
    GArray *peaks;      /* Of RooflinePoint. */
    GArray *bandwidths; /* Of Bandwidth. */
    GArray *points;     /* Of RooflinePoint. */
} Roofline;

typedef struct {
    GpuLaunch launch;
    const char *bound; /* A sentence. */
    GArray *advice;
    GArray *sections;         /* Of MetricSection. */
    const Roofline *roofline; /* NULL unless its metrics were recorded. */
} LaunchDetails;

/* How many launches come before this one in the report, or -1 and "launch_not_found". */
int64_t launch_position(const NcuIndex *index, int64_t id, Error **error);

/* Of Advice: by estimated speed-up, then by kind; none about the profiler. NULL if the index is
 * damaged. */
GArray *launch_advice(Pool *pool, const NcuIndex *index, size_t position);

/* Fails with "launch_not_found" or "stale_index". */
LaunchDetails *launch_details(Pool *pool, const NcuIndex *index, int64_t id, Error **error);

/* Fails with "stale_index". */
bool launch_fail_damaged(Error **error);
