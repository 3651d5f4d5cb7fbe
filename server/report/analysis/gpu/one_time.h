/* Work that a program does once, and that a second run of the same code would not repeat. */
#pragma once

#include "report/analysis/gpu/steps.h"
#include "report/index/spans.h"

/* Where two causes overlap, the time goes to the earlier in this list. */
typedef enum {
    ONCE_COMPILING,
    ONCE_LOADING,
    ONCE_GRAPH_CAPTURE,
    ONCE_STARTING,
    ONCE_ALLOCATING,
    ONCE_BEFORE_LOADING, /* CPU time that ends in the loading of generated code. */
    ONCE_CAUSE_COUNT,
} OnceCause;

/* Gives each cause its spans in the whole report, which have a lane as their label. They are
 * united, do not overlap those of another cause, and live in the pool. */
void one_time_find(Pool *pool, const NsysIndex *index, const Steps *steps, GArray **causes);
