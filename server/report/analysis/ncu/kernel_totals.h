/* The launches of a Nsight Compute report, added up for each kernel. */
#pragma once

#include "report/analysis/ncu/bound.h"

typedef struct {
    const char *name;
    const char *short_name;
    int64_t count;
    int64_t total_ns; /* NO_NUMBER if no launch was timed. */
    double share;     /* Of all launches' time. */
    /* Of the launches that take most of its time, if they are not all bound alike. */
    Bound bound;
    int64_t launch; /* The id of the longest of those. */
    const char *message;
} KernelTotal;
extern const Shape kernel_total_shape;

/* The longest first, and no more than a hundred. `launches` is an array of GpuLaunch. */
GArray *kernel_totals(Pool *pool, const GArray *launches);
