/* Whose GPU time it is: the ranges and the Python line that launched each piece of GPU work. */
#pragma once

#include "report/analysis/gpu/range_names.h"

typedef struct {
    uint32_t work;
    int64_t gpu_ns; /* Its time in the window. */
    /* The names of the ranges around its launch, the outermost first. Those of a thread on whose
     * behalf it was launched come before the launching thread's own. */
    const uint32_t *ranges;
    size_t depth;
} OwnedWork;

/* Visits the GPU work in `window` that was launched inside some range, until `visit` gives false.
 * True if it never did. */
typedef bool (*WorkVisitor)(void *data, const OwnedWork *work);
bool owned_work_visit(const NsysIndex *index, ReportWindow window, WorkVisitor visit, void *data);

/* The texts of the ranges around one call of a thread's group, in the order of OwnedWork's. */
GArray *ranges_around_call(Pool *pool, const NsysIndex *index, uint32_t group, uint32_t call);

/* The families of the innermost operator, and of the innermost other range; each may be NO_ID. */
typedef struct {
    uint32_t operator_family;
    uint32_t range_family;
} WorkOwners;
WorkOwners work_owners(const RangeFamilies *families, const OwnedWork *work);

typedef struct {
    int64_t gpu_ns;
    bool is_estimate; /* Whether any of it comes from samples, rather than from backtraces. */
} LineGpuTime;

/* For each label of a Python line, the time in `window` of the GPU work that it launched. */
LineGpuTime *lines_gpu_time(const NsysIndex *index, ReportWindow window);

/* The same for the threads of one process. */
LineGpuTime *lines_gpu_time_of_process(const NsysIndex *index, uint32_t pid, ReportWindow window);
