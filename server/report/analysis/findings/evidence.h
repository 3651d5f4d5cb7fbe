/* What the rules share: the facts of one window, and ways to weigh and word a cost. */
#pragma once

#include "base/clock.h"
#include "report/analysis/finding.h"
#include "report/analysis/subject.h"
#include "report/format.h"
#include "report/index/runs.h"
#include "report/index/spans.h"

/* No finding costs less. */
#define MATERIAL_NS NS_PER_MS
/* The names of kernels that communicate with other GPUs. */
#define COLLECTIVE_PATTERN "^(nccl|msccl|nvshmem)"

typedef struct {
    Pool *pool;
    const NsysIndex *index;
    ReportWindow window;
    /* The part of the window that is judged: the cells and all GPU work; with no cells, from the
     * first GPU work to the last, which leaves out a program's start-up. */
    int64_t judged_ns;
    Cover idle;              /* The parts of it in which no GPU worked. */
    int64_t busy_ns;         /* The rest. */
    ReportWindow work;       /* From the whole report's first GPU work to its last. */
    Rows gpu_rows;           /* The window's time by name, of kernels and graphs at least. */
    int64_t launch_bound_ns; /* The idle time that find_tiny_kernels has explained. */
    const Subject *subject;
    const struct CriticalPath *python; /* See python_path. */
    GArray *findings;                  /* Of Finding, in the pool. */
} Evidence;

void evidence_init(Evidence *evidence, Pool *pool, const NsysIndex *index, ReportWindow window);
void evidence_finish(Evidence *evidence);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evidence, evidence_finish)

/* The events of a lane that count in the window, if the lane is of `kind`; else none. */
static inline Run evidence_events(const Evidence *evidence, const Lane *lane, LaneKind kind)
{
    return lane->kind == kind ? run_within(evidence->index, lane->run, evidence->window)
                              : (Run){0, 0};
}

/* The part of an event that lies in the window. */
static inline ReportWindow evidence_span(const Evidence *evidence, uint32_t event)
{
    return window_clip(evidence->window, event_window(evidence->index, event));
}

/* Whether a cost is at least MATERIAL_NS and `share` of the judged time. */
bool is_material(const Evidence *evidence, int64_t cost_ns, double share);

/* "420 ms (3.4% of the time)". */
typedef struct {
    char text[3 * FORMATTED_BYTES];
} CostText;
CostText describe_cost(const Evidence *evidence, int64_t cost_ns);

/* A sum of costs, which remembers where its largest part was. */
typedef struct {
    int64_t cost_ns;
    int64_t count;
    int64_t largest_ns;
    ReportWindow place;
    const Lane *lane;
} Tally;
void tally_add(Tally *tally, int64_t cost_ns, ReportWindow place, const Lane *lane);

/* What a rule has to say, but for its message. */
typedef struct {
    const char *id;
    const char *title;
    const char *fix;
    const char *code; /* Optional. */
    Tally tally;
    const char *file; /* Optional, with the next two. */
    int64_t line;
    const char *function;
    bool is_quiet;
} Claim;

void add_finding(Evidence *evidence, const Claim *claim, const char *message_format, ...)
    G_GNUC_PRINTF(3, 4);

const char *name_short_text(const NsysIndex *index, uint32_t name);

/* A flag for each name: whether it is of `kind`, and its short text matches `pattern`. */
bool *names_matching(const NsysIndex *index, EventKind kind, const char *pattern);

/* Whether any of those flags is set. A rule that asks first spares a pass over the events. */
bool names_any(const NsysIndex *index, const bool *flags);

/* The statistics of the costliest name of a kind among `rows`, or NULL; and those of all. */
const Row *top_row(const NsysIndex *index, Rows rows, EventKind kind, const bool *excluded);
Tally kind_total(const NsysIndex *index, Rows rows, EventKind kind);

/* The window's events of a name on lanes of `kind`, each at the cost of its duration. */
Tally tally_name(const Evidence *evidence, LaneKind kind, uint32_t name);

/* Runs `tally` on each thread's outermost CUDA calls, and gives the costliest result: threads wait
 * side by side, so their costs do not add up. */
Tally tally_worst_thread(const Evidence *evidence,
                         Tally (*tally)(const Evidence *, const Lane *, const bool *const *names),
                         const bool *const *names);

/* Whether a piece of GPU work, which may be NO_ID, copies from or to pageable memory. */
bool is_pageable_copy(const NsysIndex *index, uint32_t work);
